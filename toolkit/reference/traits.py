"""What is particular to a tool is declared with it. The scheduler itself knows no tool."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

VAGUE = "?"  # among a detail's values: one was spoken of, but not named


@dataclass(frozen=True)
class Detail:
    """How to tell that an argument was given, and how to ask for it when it was not."""

    find: Callable[[str], set[str]]  # the values that a text mentions, each in its one form
    questions: tuple[str, ...] = ()  # in English, then in Chinese
    default: Any = None  # the tool's own, which nobody has to say
    worked_out: bool = False  # a date or a count, in which a model may slip; not a name


@dataclass(frozen=True)
class Traits:
    keywords: str = ""  # a regex: how a user asks for this tool
    commands: str = ""  # a regex: those keywords that order a side effect, not just name its topic
    claims: str = ""  # a regex: how an answer sounds that rests on this tool
    details: Mapping[str, Detail] = field(default_factory=dict)
    # Given the user's text and a result: where each test of that result stands, and if it holds.
    tests: Callable[[str, Any], list[tuple[int, bool]]] | None = None
    after: tuple[str, ...] = ()  # tools whose results its arguments may need
    backup: str = ""  # a tool with the same parameters, for when this one is down
    timeout: float = 5.0


@cache
def words(pattern: str) -> re.Pattern[str]:
    """Whole words in English, and anywhere in Chinese, which has no spaces. "" matches nothing."""
    edge = "(?:(?<![a-z])|(?![a-z]))"
    return re.compile(f"{edge}(?:{pattern}){edge}" if pattern else "(?!)", re.IGNORECASE)
