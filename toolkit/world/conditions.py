"""The tests that a user may put in an "if", decided by code: a small model finds 6.5 above 10.

Each function takes the user's text and a result, and gives every test's place and whether it holds.
"""

import re
from typing import Any

ABOVE = "over|above|more than|warmer than|higher than|tops|exceeds|at least|高于|超过|大于|不低于"
BELOW = "under|below|less than|colder than|cheaper than|at most|低于|不到|小于|不超过|不高于"
AMOUNT = r"-?\d[\d,]{0,15}(?:\.\d{1,9})?"  # bounded, or a long run of digits takes quadratic time
THRESHOLD = re.compile(
    rf"(?P<no>(?:not|n't) )?(?:(?P<above>{ABOVE})|{BELOW}) ?[¥￥]?(?P<limit>{AMOUNT})"
    rf"|(?P<first>{AMOUNT})[元块度]?(?:(?P<up>以上)|以[下内])",
    re.IGNORECASE,
)
SKIES = {"rain": "rain|下雨|有雨", "sunny": "sunny|晴", "fog": "fog|有雾", "cloudy": "cloudy|多云"}
NO = r"(?P<no>(?:\bnot|n't|\bno) (?:going to |be )*|不会?是?|没有?)?"


def weather(text: str, result: dict[str, Any]) -> list[tuple[int, bool]]:
    skies = [
        (test.start(), (result["sky"] == sky) != bool(test["no"]))
        for sky, names in SKIES.items()
        for test in re.finditer(f"{NO}(?:{names})", text, re.IGNORECASE)
    ]
    return skies + _thresholds(text, result["temperature"])


def fares(text: str, result: dict[str, Any]) -> list[tuple[int, bool]]:
    prices = [flight["price_cny"] for flight in result["flights"]]
    return _thresholds(text, min(prices)) if prices else []


def _thresholds(text: str, value: float) -> list[tuple[int, bool]]:
    tests = []
    for test in THRESHOLD.finditer(text):
        limit = float((test["limit"] or test["first"]).replace(",", ""))
        if value != limit:  # on the line, the wording would decide
            holds = (value > limit) == bool(test["above"] or test["up"])
            tests.append((test.start(), holds != bool(test["no"])))
    return tests
