"""What a scheduler knows of its conversation: what the user said, and what really ran."""

import re
from dataclasses import dataclass, field

from toolkit.reference.dates import Calendar


@dataclass
class Attempt:
    """A call that was let through to its tool."""

    tool: str
    identity: tuple[object, ...]
    turn: int
    outcome: str = "running"  # then "ok", "unknown" (it may have taken effect) or "failed"
    result: str = ""


@dataclass
class Memory:
    calendar: Calendar
    said: list[str] = field(default_factory=list)  # each user turn, with its dates written out
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        """Where a value may come from. Not an error message, which may quote an invented one."""
        whole = ["\n".join(self.said)] if len(self.said) > 1 else []  # a stay may span two turns
        return (
            self.said
            + whole
            + [attempt.result for attempt in self.attempts if attempt.outcome == "ok"]
        )

    def in_their_language(self, english: str, chinese: str) -> str:
        return chinese if re.search("[\u4e00-\u9fff]", self.said[-1]) else english

    def this_turn(self, *outcomes: str) -> list[Attempt]:
        now = [attempt for attempt in self.attempts if attempt.turn == len(self.said)]
        return [attempt for attempt in now if not outcomes or attempt.outcome in outcomes]

    def tried(self, tool: str, *outcomes: str) -> bool:
        return any(attempt.tool == tool for attempt in self.this_turn(*outcomes))

    def said_since(self, tool: str) -> list[str]:
        """The turns since this tool last did its work: a request is good for one turn's action."""
        done = (a.turn for a in self.attempts if a.tool == tool and a.outcome != "failed")
        return self.said[max((turn for turn in done if turn < len(self.said)), default=0) :]
