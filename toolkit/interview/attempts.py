"""Interviews, kept beside the learner's notebooks: one file each, rewritten whole at every change."""

import json
import os
import time
import uuid
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from toolkit.files import write_whole
from toolkit.interview.grading import Grade

VERSION = 1
TREND = 10  # the latest answers, from which the trend and the weakest topic are taken


@dataclass
class Stage:
    problem: str
    text: str = ""
    edited: float = 0.0  # when, by the browser's clock
    started: float | None = None
    deadline: float | None = None
    seconds: float | None = None  # used; None for a file, which was not timed
    asked: list[int] = field(default_factory=list)  # clarifying questions
    typo: str = ""  # for which a fix-up was allowed
    ticked: list[str] = field(default_factory=list)
    grade: dict[str, Any] | None = None

    @property
    def graded(self) -> Grade | None:
        return Grade(**self.grade) if self.grade else None


@dataclass
class Attempt:
    stages: list[Stage]
    title: str = ""  # of the round, such as "30 minutes, seed 4"
    at: int = 0  # the stage on the board; past the last, the debrief
    id: str = field(default_factory=lambda: f"{time.time_ns() // 1000}-{uuid.uuid4().hex[:6]}")
    version: int = VERSION

    @property
    def finished(self) -> bool:
        return self.at >= len(self.stages)


class Attempts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / ".workbook" / "attempts"
        self._stored = "WORKBOOK_NO_PROGRESS" not in os.environ

    def save(self, attempt: Attempt) -> None:
        if self._stored:
            write_whole(self.folder / f"{attempt.id}.json", json.dumps(asdict(attempt)).encode())

    def all(self) -> list[Attempt]:
        """Oldest first. A file that cannot be read is left where it is."""
        attempts = []
        for path in sorted(self.folder.glob("*.json")) if self._stored else []:
            try:
                fields = json.loads(path.read_bytes())
                stages = [Stage(**stage) for stage in fields.pop("stages")]
                attempts += [Attempt(stages, **fields)] if fields["version"] == VERSION else []
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
        return attempts

    def summary(self) -> str:
        from toolkit.exercises.catalogue import LESSONS

        grades = [g for attempt in self.all() for stage in attempt.stages if (g := stage.graded)]
        if not grades:
            return "Lesson 13, The whiteboard: no attempts yet"
        latest = grades[-TREND:]
        lines = [f"Lesson 13, The whiteboard: {len(grades)} answered. The latest, oldest first:"]
        lines += [f"  {'#' * g.reached:.<3} {g.level:12} {g.problem}" for g in latest]
        if half := len(latest) // 2:
            before, after = (
                sum(g.reached for g in gs) / half for gs in (latest[:half], latest[-half:])
            )
            way = "rising" if after > before else "falling" if after < before else "level"
            lines.append(f"  Trend: {way}, from {before:.1f} to {after:.1f} of 3 levels.")
        if weak := Counter(n for g in latest for n in {s["lesson"] for s in g.first_faults}):
            ((lesson, count),) = weak.most_common(1)
            lines.append(
                f"  Weakest topic: lesson {lesson}, {LESSONS[lesson]}, in {count} of these."
            )
        return "\n".join(lines)
