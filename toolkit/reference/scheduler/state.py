"""The scheduler's nouns. Memory is plain data, so that a paused run can be stored."""

import re
from dataclasses import dataclass, field

from toolkit.errors import ToolError
from toolkit.reference.calls import Json
from toolkit.reference.registry import Tool


@dataclass
class Nudge:
    """One more request, for a call of one of these tools or, given none, for a plain answer."""

    text: str
    tools: list[Tool]
    required: bool = False  # a look-up: no other tool is on offer, and no answer is allowed


@dataclass
class Hold(ToolError):
    """Raised by a check: why a call does not run now."""

    reason: str  # for the model, in place of a result
    outcome: str = "held"  # or "waiting" (it is still wanted), "repeat" or "bad arguments"
    question: str = ""  # for the user
    look_up: Nudge | None = None  # tried before the user is asked


@dataclass
class Attempt:
    name: str
    arguments: Json
    turn: int  # from 0
    outcome: str = "unknown"  # it may have worked; or "ok", "failed", "refused", or a hold's
    result: str = ""


@dataclass
class Memory:
    said: list[str] = field(default_factory=list)  # by the user, one for each turn
    answers: list[str] = field(default_factory=list)  # to the user
    attempts: list[Attempt] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)  # still open, by the tool's name
    began: int = 0  # the request's first turn: an answer to our question goes on with it
    steps_left: int = 0

    @property
    def request(self) -> str:
        return " ".join(self.said[self.began :])

    def since(self, turn: int, *outcomes: str) -> list[Attempt]:
        """The attempts from that turn on, or those of them that had one of these outcomes."""
        recent = [attempt for attempt in self.attempts if attempt.turn >= turn]
        return [attempt for attempt in recent if not outcomes or attempt.outcome in outcomes]

    def sources(self) -> str:
        """Where a value may come from. Not an error, which may quote an invented one."""
        questions = [text for text in self.answers if re.search("[?？]", text)]
        return "\n".join(self.said + questions + [a.result for a in self.since(0, "ok")])

    def phrase(self, wordings: tuple[str, str], *names: str) -> str:
        """An English or a Chinese wording, as the user writes, with these names in it."""
        english, chinese = wordings
        wording = chinese if re.search("[\u4e00-\u9fff]", "".join(self.said)) else english
        return wording.format("; ".join(dict.fromkeys(names)).replace("_", " "))
