"""Days as people say them. A phrase that could mean two days gives both."""

import contextlib
import re
from datetime import date, timedelta
from functools import lru_cache

from toolkit.reference.text.numbers import NUMERAL, to_number

NAMED_DAYS = {
    "day before yesterday": -2, "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1,
    "day after tomorrow": 2, "大前天": -3, "前天": -2, "昨天": -1, "昨晚": -1, "今天": 0, "今晚": 0,
    "明天": 1, "明早": 1, "明晚": 1, "后天": 2, "大后天": 3,
}  # fmt: skip
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAY_OF = {name: n for names in (WEEKDAYS, "一二三四五六日") for n, name in enumerate(names)}
SHIFTS = {"last": -1, "this": 0, "next": 1, "上": -1, "这": 0, "本": 0, "下": 1}
WEEKDAY_OF, SHIFTS = WEEKDAY_OF | {"天": 6}, SHIFTS | {"上上": -2, "下下": 2}
MONTHS = "january february march april may june july august september october november december"
MONTH_OF = {name[:size]: n for n, name in enumerate(MONTHS.split(), 1) for size in (9, 3)}

DAY, WEEK = f"(?P<weekday>{'|'.join(WEEKDAYS)})", "(?P<week>last|this|next) week"
SHIFT = "(?:(?P<week>(?<!一)下下?|(?<![早晚马])上上?|[这本])个?)?"  # the 下 of 查一下 is no date
COUNT = f"(?P<count>{NUMERAL}|a) ?个?(?:days?|天|(?P<weeks>weeks?|周|星期))"
NAME, MONTH = f"(?P<name>{'|'.join(NAMED_DAYS)})", f"(?P<month>{'|'.join(MONTH_OF)})"
NTH, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:,? (?P<year>20\d\d))?"
# Beside one of these, a bare weekday may be any week's: "the first Friday in April".
ANCHOR = re.compile(rf"\b(?:weeks?|months?|after|before|every|{MONTH})\b|[周月每]|星期", re.I)


def whole(*patterns: str) -> tuple[re.Pattern[str], ...]:
    """Patterns that do not match inside a word or a path, such as reports/monday.csv."""
    before, after = r"(?:(?<![a-z\d/_.])|(?![a-z\d]))", r"(?:(?![a-z\d/_]|\.[a-z])|(?<![a-z\d]))"
    return tuple(re.compile(before + pattern + after, re.I | re.ASCII) for pattern in patterns)


RELATIVE = whole(
    f"(?:in |过){COUNT}",
    f"{COUNT}(?: from (?:now|{NAME})|[以之]?后|(?P<back> ago|[以之]?前))",
    f"{DAY},? (?:of )?{WEEK}",
    f"{WEEK}(?:'s|,)? (?:on )?{DAY}",
    f"(?:(?P<near>last|this|next|coming) )?{DAY}",
    f"{SHIFT}(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?!次|气(?!温))",  # not 一周三次, 下周天气
    f"{NAME}(?!气(?!温))",  # not 目前天气
)
ON_CALENDAR = whole(
    r"(?P<year>20\d\d)[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?:t\d\d|[日号])?",
    rf"(?:(?P<month>{NUMERAL})月|(?P<shift>[上这本下])个?月)(?P<day>{NUMERAL})[日号]?",
    rf"{MONTH}\.? (?:the )?{NTH}{YEAR}",
    rf"(?:the )?{NTH} (?:of )?{MONTH}\.?{YEAR}",
    r"(?P<month>1[0-2]|0?[1-9])/(?P<day>[0-3]?\d)",
    r"(?P<day>\d\d?|[一二三四五六七八九十]{1,3})(?:st|nd|rd|th|[日号])",
)


@lru_cache
def phrases(patterns: tuple[re.Pattern[str], ...], text: str) -> list[tuple[str, dict[str, str]]]:
    """Each phrase, in order, with its named parts in lower case. The first to start wins an overlap."""
    found, end = [], 0
    for match in sorted((m for p in patterns for m in p.finditer(text)), key=re.Match.start):
        if match.start() >= end:
            found.append((match[0], {k: v.lower() for k, v in match.groupdict().items() if v}))
            end = match.end()
    return found


def weekday_offsets(parts: dict[str, str], today: date) -> list[int]:
    """Days from today to a weekday, the likelier first. People disagree on "next Friday"."""
    ahead = WEEKDAY_OF[parts["weekday"]] - today.weekday()
    if "week" in parts:
        return [ahead + 7 * SHIFTS[parts["week"]]]
    soon, coming, past = ahead % 7, (ahead - 1) % 7 + 1, ahead % 7 - 7
    near = {
        "this": [soon],
        "coming": [coming],
        "next": [ahead + 7, coming],
        "last": [past, ahead - 7],
    }
    return list(dict.fromkeys(near.get(parts.get("near", ""), [soon, past])))


def relative_days(text: str, today: date) -> list[tuple[str, date]]:
    """Each phrase that names a day relative to today, as written and in order, with that day."""
    found = []
    for phrase, parts in phrases(RELATIVE, text):
        days = int(to_number(parts.get("count", "0"))) * (7 if "weeks" in parts else 1)
        offsets = [NAMED_DAYS.get(parts.get("name", ""), 0) + (-days if "back" in parts else days)]
        if "weekday" in parts:
            offsets = weekday_offsets(parts, today)
        found += [(phrase, today + timedelta(offset)) for offset in offsets if abs(offset) < 9999]
    return found


def days_in(text: str, today: date, relative: bool = True) -> set[str]:
    """Every day that the text could name. With no month or no year, the nearest are meant."""
    days = {day for _, day in relative_days(text, today)} if relative else set()
    for _, parts in phrases(ON_CALENDAR, text):
        shifts = [SHIFTS[parts["shift"]]] if "shift" in parts else [-1, 0, 1]  # in months
        if month := parts.get("month"):
            shift = (MONTH_OF.get(month) or int(to_number(month))) - today.month
            years = int(parts.get("year", today.year)) - today.year
            shifts = [shift + 12 * years] + ([] if "year" in parts else [(shift + 6) % 12 - 6])
        for shift in shifts:
            year, number = divmod(12 * today.year + today.month - 1 + shift, 12)
            with contextlib.suppress(ValueError, OverflowError):  # February 30
                days.add(date(year, number + 1, int(to_number(parts["day"]))))
    return set(map(str, days))


@lru_cache
def without_dates(text: str) -> str:
    """The 3 of March 3 is no amount, and nor is the 三 of 周三."""
    for pattern in ON_CALENDAR + RELATIVE[2:]:
        text = pattern.sub(" ", text)
    return text


def date_note(text: str, today: date, system: str) -> str:
    """What the text's relative days are, for the model to read; "" if there is nothing to add."""
    days: dict[str, list[date]] = {}
    for phrase, day in dict.fromkeys(relative_days(text, today)):
        days.setdefault(phrase, []).append(day)
    facts = []
    for phrase, (day, *others) in days.items():
        if not others and not (day == today and str(today) in system):
            facts.append(f"{phrase} is {day}")
        elif others and len(days) == 1 and not ANCHOR.search(text.replace(phrase, "")):
            both = (f"{each} ({(each - today).days:+} days)" for each in (day, *others))
            facts.append(f"{phrase} is {' or '.join(both)}")
    return f"(Dates: {'; '.join(facts)}.)" if facts else ""
