"""What a scheduler knows of its conversation. It is plain data, so that a run can be stored."""

import re
from dataclasses import dataclass, field

from toolkit.reference.calls import Json


@dataclass
class Attempt:
    name: str
    arguments: Json
    turn: int  # from 0
    outcome: str  # "ok", "failed", "held", "repeat", "refused" or "unknown" (it may have worked)
    result: str = ""


@dataclass
class Memory:
    said: list[str] = field(default_factory=list)  # by the user, one for each turn
    answers: list[str] = field(default_factory=list)  # to the user
    attempts: list[Attempt] = field(default_factory=list)
    began: int = 0  # the turn in which the request began: an answer to a question goes on with it
    waiting: list[str] = field(default_factory=list)  # tools whose calls were put off
    questions: dict[str, str] = field(default_factory=dict)  # for the user, by tool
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
        results = [attempt.result for attempt in self.attempts if attempt.outcome == "ok"]
        return "\n".join(self.said + questions + results)

    def phrase(self, wordings: tuple[str, str], *names: str) -> str:
        """One of `wording`'s pairs, in the user's language, with these names in it."""
        english, chinese = wordings
        wording = chinese if re.search("[\u4e00-\u9fff]", "".join(self.said)) else english
        return wording.format("; ".join(dict.fromkeys(names)).replace("_", " "))
