"""Small whole numbers as people write them: 12, twelve, 十二."""

ENGLISH = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
    "twenty",
]  # fmt: skip
ORDINALS = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
]  # fmt: skip
ORDINAL = f"(?:(?:twenty|thirty)[- ])?(?:{'|'.join(ORDINALS)})|thirtieth"
CHINESE = dict(zip("一二三四五六七八九", range(1, 10), strict=True)) | {"两": 2, "俩": 2, "仨": 3}
VALUES = {word: number for words in (ENGLISH, ORDINALS) for number, word in enumerate(words, 1)}
VALUES |= {"a": 1, "an": 1, "single": 1, "thirty": 30, "thirtieth": 30}
NUMBER = (
    rf"(?:(?<![\d.])\d{{1,3}}(?!\d)|(?<![a-z])(?:{'|'.join(ENGLISH)})(?![a-z])"
    r"|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九两俩仨])"
)


def to_number(text: str) -> int:
    """The value of something that NUMBER or ORDINAL matched, or of "a"."""
    text = text.lower()
    if text.isdecimal():
        return int(text)
    if text.isascii():
        return sum(VALUES[word] for word in text.replace("-", " ").split())
    tens, ten, units = text.partition("十")
    return CHINESE.get(tens, 1) * 10 + CHINESE.get(units, 0) if ten else CHINESE[text]
