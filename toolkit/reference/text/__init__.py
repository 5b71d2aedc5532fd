"""What a text holds: numbers, days, times and codes, in English and Chinese."""

import re
from datetime import date

from toolkit.reference.text.dates import days_in, without_dates
from toolkit.reference.text.numbers import numbers_in, times_in

__all__ = ["CLOCK", "CODE", "ISO_DAY", "Known", "numbers_in", "without_dates"]

ISO_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d).*)?")
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::00)?")
CODE = re.compile(  # a figure, an id, an address, a path, or a gap such as [name]
    r"(?<![\w.+-])\+?[a-z-]*+(?:[\d@/_]|\.\w)[\w@/.+-]*(?<![.-])|\[[\w ]+\]", re.A | re.I
)


class Known:
    """What some text holds. The system prompt's today is not a day that anyone chose."""

    def __init__(self, sources: str, today: date, system: str = "") -> None:
        self.sources, self.text = sources, f"{sources}\n{system}".lower()
        plain = [without_dates(re.sub(r"(?<=\d)T(?=\d\d:)", " ", t)) for t in (sources, system)]
        self.numbers = {number for text in plain for number in numbers_in(text)}
        self.times = {time for text in plain for time in times_in(text)}
        self.days = days_in(sources, today) | days_in(system, today, relative=False) - {str(today)}

    def count(self, text: str) -> int:
        """How often it stands there whole, in any letter case: A17 is not in A1700."""
        whole = rf"(?<![\w@/.-]){re.escape(text.lower())}(?![\w@/]|[.-]\w)"
        pattern = whole if text.isascii() else re.escape(text.lower())  # Chinese has no spaces
        return len(re.findall(pattern, self.text, re.ASCII))
