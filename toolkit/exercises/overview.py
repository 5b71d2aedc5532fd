"""The contents page's picture of a learner's progress."""

from dataclasses import dataclass
from html import escape

from toolkit.exercises.catalogue import EXERCISES, LESSONS, file_of
from toolkit.exercises.exercise import Lesson
from toolkit.exercises.report import COLOURS

MARKS = {"passed": "●", "failed": "✕", "not started": "○"}


@dataclass
class Overview:
    states: dict[str, str]

    def __repr__(self) -> str:
        rows = [
            f"{number:>2}. {LESSONS[number]:34} {' '.join(MARKS[s] for s in states.values())}"
            for number, states in self._lessons().items()
        ]
        return "\n".join([*rows, self._summary()])

    def _repr_html_(self) -> str:
        rows = ""
        for number, states in self._lessons().items():
            marks = " ".join(
                f'<span title="{name}: {state}" style="color:{COLOURS[state]}">{MARKS[state]}</span>'
                for name, state in states.items()
            )
            link = f'<a href="{file_of(number)}">{number}. {escape(LESSONS[number])}</a>'
            count = f"{list(states.values()).count('passed')} of {len(states)}"
            cells = (f'<td style="text-align:left">{cell}</td>' for cell in (link, marks, count))
            rows += f"<tr>{''.join(cells)}</tr>"
        legend = ", ".join(f"{mark} {state}" for state, mark in MARKS.items())
        return f"<table>{rows}</table><p>{legend}. {self._summary()}</p>"

    def _lessons(self) -> dict[Lesson, dict[str, str]]:
        lessons: dict[Lesson, dict[str, str]] = {}
        for name, exercise in EXERCISES.items():
            lessons.setdefault(exercise.lesson, {})[name] = self.states.get(name, "not started")
        return lessons

    def _summary(self) -> str:
        left = [e for e in EXERCISES.values() if self.states.get(e.name) != "passed"]
        done = f"{len(EXERCISES) - len(left)} of {len(EXERCISES)} passed."
        upcoming = min(left, key=lambda exercise: not exercise.core, default=None)
        return f"{done} Next: {upcoming.name}, in lesson {upcoming.lesson}." if upcoming else done
