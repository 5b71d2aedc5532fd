"""What a program decides about its scheduler."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from toolkit.reference.calls import Json
from toolkit.reference.fallback import Cache
from toolkit.reference.registry import Tool
from toolkit.reference.trace import Trace

Confirm = Callable[[Tool, Json], bool | Awaitable[bool]]


@dataclass(frozen=True)
class Pieces:
    """Each can be switched off, which is how its worth is measured."""

    timeouts: bool = True
    retries: bool = True
    backup: bool = True
    shortening: bool = True
    retrieval: bool = True
    parser: bool = True
    coercion: bool = True
    validation: bool = True
    dates: bool = True
    grounding: bool = True
    order: bool = True
    repeats: bool = True
    missed_calls: bool = True
    second_try: bool = True


@dataclass
class Settings:
    confirm: Confirm | None = None
    today: date | None = None  # in the user's time zone; by default this machine's
    pieces: Pieces = Pieces()
    at_once: int = 4
    max_result: int = 2000  # characters
    summarise: Callable[[str, Any], Awaitable[Any]] | None = None  # (question, result); else cut
    cache: Cache = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)
    dice: Callable[[], float] = random.random
    pause_in: Path | None = None  # a folder. With neither this nor `confirm`, no side effect runs
    allowed_tools: bool = False  # whether the server honours that form of `tool_choice`
