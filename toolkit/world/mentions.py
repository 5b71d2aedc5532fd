"""The values of each kind that a text mentions, so that a scheduler can tell given from invented.

Each gives the same string for a value however it is written. "?" stands for a value that was
spoken of without being named.
"""

import contextlib
import itertools
import re
from datetime import date

from toolkit.numerals import NUMBER, to_number
from toolkit.world.places import CITIES, find_city

NOT = r"(?<!not )(?<!not to )(?<!not in )(?<!不是)"
NAMES = [name for city, (chinese, _) in CITIES.items() for name in (city, chinese)] + ["NYC"]
SPELLINGS = "|".join(re.sub("[ ']", "[ '’-]?", name) for name in NAMES)
CITY = re.compile(rf"{NOT}(?:{SPELLINGS})", re.IGNORECASE)
ADDRESS = re.compile(rf"{NOT}(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII | re.IGNORECASE)
DAY = re.compile(r"20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])")
SOME_DAY = re.compile(
    r"(?:next|first|last|following) \w+day|day (?:after|in)|weekend"
    r"|(?:day|night)s? (?:after|before)|following|through|\d[/.]\d"
    r"|(?-i:[A-Z][\w']+ Day)|easter|周末|节|紧接|天[前后]|个(?:周|星期)|[日号][到至]",
    re.I,
)
STAY = re.compile(
    rf"{NOT}({NUMBER}|\ban?\b|single)[ -]?个?(?:more |extra )?"
    r"(night|day|week|fortnight|晚|夜|宿|天|周|星期)",
    re.I,
)
ERRAND = re.compile(
    r"\b(?:please|can|could|would|you|i|want|need|to|for|me|an?|quick|send|write|e?-?mail|message)\b"
    r"|请|麻烦|帮我?|我[想要]|给|[发写]送?|[一封个下吧]|邮件",
    re.I,
)
DAYS_IN = {"week": 7, "周": 7, "星期": 7, "fortnight": 14}
ONE_NIGHT = re.compile(
    r"(?:for|just|only) (?:the night|that night|tonight|tomorrow night)|overnight|[今明那当]晚",
    re.I,
)
PARTY = re.compile(
    r"\b(?:wife|husband|partner|couple|both|double|friend|and (?:I|me)|me and)\b|和|跟|俩|夫妻|双人",
    re.I,
)


def cities(text: str) -> set[str]:
    return {city for name in CITY.findall(text) if (city := find_city(name))}


def addresses(text: str) -> set[str]:
    return {address.lower() for address in ADDRESS.findall(text)}


def days(text: str) -> set[str]:
    """Expects relative dates to have been written out."""
    return set(DAY.findall(text)) | ({"?"} if SOME_DAY.search(text) else set())


def numbers(text: str) -> set[str]:
    return {str(to_number(number)) for number in re.findall(NUMBER, DAY.sub("", text), re.I)}


def nights(text: str) -> set[str]:
    """A length of stay: counted, or between two dates, or a number given alone as an answer."""
    found = {to_number(n) * DAYS_IN.get(unit.lower(), 1) for n, unit in STAY.findall(text)}
    found |= {1} if ONE_NIGHT.search(text) else set()
    listed = re.search(r"\d\d\)? ?(?:and|or|和|、|或) ?\S+ \(20", text)  # two days, not a range
    for first, second in itertools.pairwise([] if listed else DAY.findall(text)):
        with contextlib.suppress(ValueError):
            found.add((date.fromisoformat(second) - date.fromisoformat(first)).days)
    return {str(n) for n in found if n > 0} | (
        numbers(text) if len(text.split()) < 4 and len(text) < 16 else set()
    )


def people(text: str) -> set[str]:
    """A party's size: a number, two numbers added up, or a companion."""
    counts = [1, *map(int, numbers(text))]
    if text.isdecimal():
        return {text}
    return {str(n) for n in counts + [a + b for a, b in itertools.combinations(counts[:6], 2)]} | (
        {"2"} if PARTY.search(text) else set()
    )


def operands(text: str) -> set[str]:
    """Whether there is anything to work out. Which numbers go into it is the model's to say."""
    amounts = re.findall(rf"\d[\d.,]*|(?:{NUMBER}|[百千万])+", DAY.sub("", text), re.I)
    return {"?"} if len(amounts) > 1 else set()


def message(text: str) -> set[str]:
    """Whether there is anything to say; numbers too long to be a day or an hour; and the gaps
    that a model leaves for one, such as [price]."""
    substance = {"?"} if re.search(r"\w", ERRAND.sub("", ADDRESS.sub("", text))) else set()
    plain = re.sub(r"(?<=\d),(?=\d{3})|20\d\d(?!\d)", "", text)
    found = {number.lstrip("0") for number in re.findall(r"\d+(?:\.\d*[1-9])?", plain)}
    return (
        substance
        | {number for number in found if len(number) > 2}
        | set(re.findall(r"[\[{<][\w ]+[\]}>]", text))
    )
