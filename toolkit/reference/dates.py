"""Days as people say them, in English and Chinese.

A wrong date given to a model as fact is worse than none, so what could mean two days is left alone.
"""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta

from toolkit.numerals import NUMBER, ORDINAL, to_number

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS_AWAY = {
    "day after tomorrow": 2, "tomorrow": 1, "tmrw": 1, "tmr": 1, "today": 0, "tonight": 0,
    "this morning": 0, "this afternoon": 0, "this evening": 0,
    "大大后天": 4, "大后天": 3, "后天": 2, "明天": 1, "明日": 1, "明儿": 1, "明早": 1, "明晚": 1,
    "今天": 0, "今日": 0, "今儿": 0, "今晚": 0, "今夜": 0,
}  # fmt: skip

Parts = dict[str, str]


def on_calendar(parts: Parts, today: date, last: date | None) -> date | None:
    name, day = parts["month"][:3], to_number(parts["day"])
    month = MONTHS.index(name) + 1 if name in MONTHS else to_number(parts["month"])
    found = date(int(parts.get("year", today.year)), month, day)
    # In December, January 5 is next year's. Last week's date is just in the past.
    long_past = "year" not in parts and (today - found).days > 180
    return found.replace(year=today.year + 1) if long_past else found


def in_month(parts: Parts, today: date, last: date | None) -> date | None:
    which, day = parts.get("which"), to_number(parts["day"]) if "day" in parts else None
    start = today if which else last or today
    passed = day and not which and day < start.day - (14 if last else 0)  # "the 20th, or the 18th"
    if which in ("next", "下") or passed:
        start = start.replace(day=28) + timedelta(days=4)
    return start.replace(day=day or calendar.monthrange(start.year, start.month)[1])


def in_week(parts: Parts, today: date, last: date | None) -> date | None:
    name, which = parts["weekday"][:3], parts.get("which", "")
    weekday = (
        WEEKDAYS.index(name) if name in WEEKDAYS else 6 if name in "日天" else to_number(name) - 1
    )
    ahead = weekday - today.weekday()
    if which in ("last", "every", "上", "每") or (which in ("这", "本") and ahead < 0):
        return None
    if which == "next" and ahead > 1:  # on a Wednesday, "next Friday" is this week's to some
        return None
    if weeks := {"next": 1, "next week": 1, "下": 1, "week after next": 2, "下下": 2}.get(which):
        return today + timedelta(days=ahead + 7 * weeks)
    start = today if which else last or today  # "from next Monday to Friday"
    return start + timedelta(days=(weekday - start.weekday()) % 7 + _days(parts, default=0))


def from_today(parts: Parts, today: date, last: date | None) -> date | None:
    if "later" in parts and last not in (None, today):  # 三天后: after today, or after that day?
        return None
    return today + timedelta(days=DAYS_AWAY.get(parts.get("name", ""), 0) + _days(parts, default=0))


def from_last(parts: Parts, today: date, last: date | None) -> date | None:
    return last and last + timedelta(days=_days(parts, default=1) * (-1 if "back" in parts else 1))


def unsure(parts: Parts, today: date, last: date | None) -> None:
    """For a phrase that holds a simpler one, which must not be resolved by itself."""


def _days(parts: Parts, default: int) -> int:
    if "unit" not in parts:
        return default
    size = {"day": 1, "天": 1, "fortnight": 14}.get(parts["unit"], 7)
    return to_number(parts["count"]) * size


MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = (
    r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|thur?s?|fri|(?-i:Wed|Sat))"
)
NOT_A_DAY = r"%|[.:]\d| ?(?:nights?|days?|guests?|people|of us|[ap]m)\b"
NTH = rf"(?P<day>\d\d?|{ORDINAL})(?:st|nd|rd|th)?(?!{NOT_A_DAY})"
YEAR = r"(?:,? (?P<year>20\d\d)(?!-))?"
SPAN = rf"(?P<count>{NUMBER}|an?) (?P<unit>day|week|fortnight)s?"
SPAN_ZH = rf"(?P<count>{NUMBER})个?(?P<unit>天|周|星期|礼拜)"
NAME = f"(?P<name>{'|'.join(DAYS_AWAY)})"
WEEKS = "(?P<which>next week|week after next)"
OF_MONTH = "of (?:the )?(?P<which>this|next|) ?month"

# Where two match, the one that starts first wins, and then the one that is listed first.
RULES: list[tuple[str, Callable[[Parts, date, date | None], date | None]]] = [
    (r"(?P<year>20\d\d)[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)[日号]?", on_calendar),
    (rf"(?P<month>{NUMBER})月份?(?P<day>{NUMBER})[日号]?", on_calendar),
    (rf"{MONTH}\.? (?:the )?{NTH}{YEAR}", on_calendar),
    (rf"(?:the )?{NTH} (?:of )?{MONTH}{YEAR}", on_calendar),
    (
        r"(?<![/.])(?P<month>1[0-2]|0?[1-9])/(?P<day>1[3-9]|2\d|3[01])(?![/.]\d| ?[-+*=])",
        on_calendar,
    ),
    (
        rf"(?:the )?(?:{ORDINAL}|last|\dth|following) {WEEKDAY}|(?:第.|最后一)个(?:周|星期|礼拜).",
        unsure,
    ),
    (rf"{WEEKDAY} (?:after|before|in {MONTH})", unsure),
    (rf"(?:the )?{NTH} {OF_MONTH}", in_month),
    (rf"(?:last day|end) {OF_MONTH}", in_month),
    (r"(?P<which>[这本下])个?月的?(?:最后一天|底)", in_month),
    (
        rf"(?:(?P<which>[这本下])个?月的?)?(?P<day>{NUMBER})(?:号(?![线楼门房口厅馆登航站])|日(?![元游本]))",
        in_month,
    ),
    (
        r"the (?P<day>\d\d?)(?:st|nd|rd|th)(?! (?:floor|time|one|flight|night|day|row|of)\b)",
        in_month,
    ),
    (rf"{SPAN} (?:from|after|on) (?:this )?{WEEKDAY}", in_week),
    (rf"{SPAN} (?:from |after )?(?:now|{NAME})", from_today),
    (rf"in {SPAN}(?:'?s?'? time)?", from_today),
    (rf"{SPAN_ZH}(?P<later>[以之]?后)", from_today),
    (rf"过{SPAN_ZH}", from_today),
    (rf"{WEEKDAY},? (?:of |in )?(?:the )?{WEEKS}", in_week),
    (rf"{WEEKS}(?:'s|,)? (?:on )?{WEEKDAY}", in_week),
    (rf"(?:(?P<which>this|coming|next|last|every) )?{WEEKDAY}", in_week),
    (
        r"(?P<which>下下|[下这本上每])?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天1-7])(?![次晚共起下]|气[^温])",
        in_week,
    ),
    (rf"(?<![然之以最先午])(?<!如今){NAME}", from_today),
    (rf"{SPAN} (?:later|after that|(?P<back>earlier|before that))", from_last),
    (
        r"the (?:next day|following day|day after(?! tom)(?: that)?|(?P<back>day before(?! yes)))",
        from_last,
    ),
    (rf"(?:推迟|往后推?|(?P<back>提前|往前推?)){SPAN_ZH}", from_last),
    (r"第二天|次日|后一天|(?P<back>前一天)", from_last),
]
EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"  # \b, except that Chinese has no spaces between words
PATTERNS = [(re.compile(EDGE + pattern + EDGE, re.IGNORECASE), rule) for pattern, rule in RULES]
# The rest of a list or range: March 16, 17 and 18.
MORE = re.compile(
    rf"(?:, ?| and |, and | or | to |-|–| through | until ){NTH}{EDGE}(?!/| of | ?{MONTH})", re.I
)


def find_dates(
    text: str, today: date, last: date | None = None
) -> list[tuple[re.Match[str], date]]:
    """Each phrase that names one day, with that day. `last` is the day spoken of before."""
    matches = [(match, rule) for pattern, rule in PATTERNS for match in pattern.finditer(text)]
    numbered = {match.start() for match, _ in matches if match.groupdict().get("day")}
    found, end = [], 0
    for match, rule in sorted(matches, key=lambda pair: pair[0].start()):
        if rule is in_week and numbered.intersection(range(match.end(), match.end() + 3)):
            continue  # in "Friday, March 19" the number decides
        phrase: re.Match[str] | None = match
        while phrase and phrase.start() >= end:
            end = phrase.end()
            parts = {key: value.lower() for key, value in phrase.groupdict().items() if value}
            if rule is in_week and not last and re.search("next week|下个?(周|星期)", text, re.I):
                parts.setdefault("which", "next week")  # "Next week I travel. Is Friday dry?"
            try:
                day = rule(parts, today, last)
            except (ValueError, OverflowError):  # February 30
                day = None
            if day:
                found.append((phrase, day))
                last = day if day >= today else last
            phrase, rule = (MORE.match(text, end) if day and "day" in parts else None), in_month
    return found


class Calendar:
    """Follows one conversation, in which "the day after" leans on the day spoken of before."""

    def __init__(self, today: date) -> None:
        self.today = today
        self.last: date | None = None
        self.written: dict[str, str] = {}  # each phrase with its date, and as the user had it

    def write_out(self, text: str) -> tuple[str, str]:
        """The text for the model and for the checks, with dates after their phrases, as in
        "Friday (2027-03-12)". If all are as plain as "March 19", the model is left to read them."""
        found = find_dates(text, self.today, self.last)
        self.written |= {f"{phrase[0]} ({day})": phrase[0] for phrase, day in found}
        self.last = next((day for _, day in reversed(found) if day >= self.today), self.last)
        written_out = _annotate(text, found)
        return text if all(self._plain(*pair) for pair in found) else written_out, written_out

    def take_back(self, text: str) -> str:
        """The user's own words again: what was added for the model must not end up in an email."""
        for annotated, phrase in self.written.items():
            text = text.replace(annotated, phrase)
        return text

    def _plain(self, phrase: re.Match[str], day: date) -> bool:
        this_year = "month" in phrase.groupdict() and day.year == self.today.year
        return this_year or phrase[0].lower() in ("today", "今天")


def _annotate(text: str, found: list[tuple[re.Match[str], date]]) -> str:
    pieces, end = [], 0
    for phrase, day in found:
        if str(day) not in text[phrase.start() : phrase.end() + 12]:
            pieces += [text[end : phrase.end()], f" ({day})"]
            end = phrase.end()
    return "".join(pieces) + text[end:]
