"""Days as people say them. A phrase that could mean two days gives both."""

import contextlib
import re
from datetime import date, timedelta

from toolkit.reference.text.numbers import NUMERAL, to_number

NAMED_DAYS = {
    "day before yesterday": -2, "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1,
    "day after tomorrow": 2, "大前天": -3, "前天": -2, "昨天": -1, "昨晚": -1, "今天": 0, "今晚": 0,
    "明天": 1, "明早": 1, "明晚": 1, "后天": 2, "大后天": 3,
}  # fmt: skip
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS += "一二三四五六日"  # the place of a name, % 7, is its date.weekday()
SHIFTS = {
    "last": -1,
    "this": 0,
    "next": 1,
    "上上": -2,
    "上": -1,
    "这": 0,
    "本": 0,
    "下": 1,
    "下下": 2,
}
MONTHS = "january february march april may june july august september october november december"

BEFORE, AFTER = r"(?:(?<![a-z\d/_.])|(?![a-z\d]))", r"(?:(?![a-z\d/_]|\.[a-z])|(?<![a-z\d]))"
DAY, WEEK = f"(?P<weekday>{'|'.join(WEEKDAYS[:7])})", "(?P<week>last|this|next) week"
SHIFT = (
    "(?:(?P<week>(?<!一)下下?|(?<![早晚马])上上?|[这本])个?)?"  # 查一下 ends in 下, and is no date
)
COUNT = f"(?P<count>{NUMERAL}|a) ?个?(?P<unit>days?|weeks?|天|周|星期)"
NAME = f"(?P<name>{'|'.join(NAMED_DAYS)})"
MONTH = rf"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS.split())})\.?"
NTH, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:,? (?P<year>20\d\d))?"
RELATIVE = [
    f"(?:in |过){COUNT}",
    f"{COUNT}(?: from (?:now|{NAME})|[以之]?后|(?P<back> ago|[以之]?前))",
    f"{DAY},? (?:of )?{WEEK}",
    f"{WEEK}(?:'s|,)? (?:on )?{DAY}",
    f"(?:(?P<near>last|this|next|coming) )?{DAY}",
    f"{SHIFT}(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])",
    f"(?<![然之以最提]){NAME}",
]
ON_CALENDAR = [
    r"(?P<year>20\d\d)[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?:t[\d:]+z?|[日号])?",
    rf"(?:(?P<month>{NUMERAL})月|(?P<shift>[上这本下])个?月)(?P<day>{NUMERAL})[日号]?",
    f"{MONTH} (?:the )?{NTH}{YEAR}",
    f"(?:the )?{NTH} (?:of )?{MONTH}{YEAR}",
    r"(?P<month>1[0-2]|0?[1-9])/(?P<day>[0-3]?\d)",
    rf"(?P<day>\d\d?|[一二三四五六七八九十]+)(?:st|nd|rd|th|[日号])",
]
# Beside one of these, a bare weekday may be any week's: "the first Friday in April".
ANCHOR = re.compile(
    rf"\b(?:weeks?|months?|after|before|every|{MONTH[:-3]})\b|[周月每]|星期", re.IGNORECASE
)


def phrases(patterns: list[str], text: str) -> list[tuple[str, dict[str, str]]]:
    """Each whole phrase, in order, with its named parts. The first to start wins an overlap."""
    found = (m for p in patterns for m in re.finditer(BEFORE + p + AFTER, text, re.IGNORECASE))
    kept, end = [], 0
    for match in sorted(found, key=re.Match.start):
        if match.start() >= end:
            kept.append((match[0], {k: v.lower() for k, v in match.groupdict().items() if v}))
            end = match.end()
    return kept


def relative_days(text: str, today: date) -> list[tuple[str, date]]:
    """Each phrase that names a day relative to today, as written and in order, with that day."""
    found = []
    for phrase, parts in phrases(RELATIVE, text):
        if "weekday" in parts:
            ahead = WEEKDAYS.index(parts["weekday"].replace("天", "日")) % 7 - today.weekday()
            offsets = weekday_offsets(ahead, parts)
        else:
            count = int(to_number(parts.get("count", "0").replace("a", "1")))
            days = count if parts.get("unit") in ("day", "days", "天") else 7 * count
            offsets = [
                NAMED_DAYS.get(parts.get("name", ""), 0) + (-days if "back" in parts else days)
            ]
        found += [(phrase, today + timedelta(offset)) for offset in offsets if abs(offset) < 9999]
    return found


def weekday_offsets(ahead: int, parts: dict[str, str]) -> list[int]:
    """Days from today to a weekday that is `ahead` in this week. People differ on "next Friday"."""
    coming, past = (ahead - 1) % 7 + 1, ahead % 7 - 7
    if "week" in parts:
        return [ahead + 7 * SHIFTS[parts["week"]]]
    near = {
        "coming": [coming],
        "this": [ahead % 7],
        "next": [ahead + 7, coming],
        "last": [past, ahead - 7],
    }
    return list(dict.fromkeys(near.get(parts.get("near", ""), [ahead % 7, past])))


def calendar_days(text: str, today: date) -> set[date]:
    """Every day that a date in the text could be. With no month or year, the nearest are meant."""
    days, names = set(), [name[:3] for name in MONTHS.split()]
    for _, parts in phrases(ON_CALENDAR, text):
        month = parts.get("month", "")[:3]
        shifts = [SHIFTS[parts["shift"]]] if "shift" in parts else [-1, 0, 1]
        if month:  # in December, January 5 is next year's
            shift = (
                names.index(month) + 1 if month in names else int(to_number(month))
            ) - today.month
            shifts = (
                [shift + 12 * (int(parts["year"]) - today.year)]
                if "year" in parts
                else [shift, (shift + 6) % 12 - 6]
            )
        for shift in shifts:
            year, number = divmod(12 * today.year + today.month - 1 + shift, 12)
            with contextlib.suppress(ValueError, OverflowError):  # February 30
                days.add(date(year, number + 1, int(to_number(parts["day"]))))
    return days


def days_in(text: str, today: date) -> set[str]:
    return {*map(str, calendar_days(text, today)), *(str(d) for _, d in relative_days(text, today))}


def without_dates(text: str) -> str:
    """The 3 of March 3 is no amount."""
    for phrase, _ in sorted(phrases(ON_CALENDAR + RELATIVE[2:], text), key=lambda p: -len(p[0])):
        text = text.replace(phrase, " ")
    return text


def date_note(text: str, today: date, system: str) -> str:
    """What the relative days in a text are, for the model to read; "" if it has nothing to learn."""
    days: dict[str, list[date]] = {}
    for phrase, day in dict.fromkeys(relative_days(text, today)):
        days.setdefault(phrase, []).append(day)
    facts = []
    for phrase, options in days.items():
        leans = len(options) > 1 and (len(days) > 1 or ANCHOR.search(text.replace(phrase, "")))
        if not leans and not (options == [today] and str(today) in system):
            labelled = [f"{day} ({(day - today).days:+} days)" for day in options]
            facts.append(f"{phrase} is {' or '.join(labelled) if options[1:] else options[0]}")
    return f"(Dates: {'; '.join(facts)}.)" if facts else ""
