"""What a learner calls: check, hint, status, and `use` for the cells that run their code."""

import inspect
import pickle
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from toolkit.exercises import kept
from toolkit.exercises.catalogue import EXERCISES, LESSONS
from toolkit.exercises.excerpts import excerpt
from toolkit.exercises.exercise import Exercise
from toolkit.exercises.overview import Overview
from toolkit.exercises.packing import CannotPack, is_stub, namespace_of, pack
from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report
from toolkit.exercises.sandbox import Sandbox
from toolkit.files import write_beside


class Session:
    def __init__(self, folder: Path) -> None:
        self.progress, self.sandbox = Progress(folder), Sandbox()
        self._hints_seen: Counter[str] = Counter()

    def check(self, answer: Callable[..., Any] | str) -> Report:
        """Try your answer on its exercise's scenarios, as in check(find_calls)."""
        exercise = _exercise(answer)
        if isinstance(answer, str):
            answer = inspect.stack(0)[1].frame.f_globals.get(exercise.name, "")
        report = self.grade(exercise.name, answer)
        self.progress.record(report)
        return report

    def grade(self, name: str, answer: Any) -> Report:
        if not callable(answer):
            return Report(name, "not started", f"No function {name} is defined. Run its cell.")
        if is_stub(answer):
            task = "Mend" if EXERCISES[name].starter else "Fill in"
            return Report(name, "not started", f"{task} the cell above, or ask for hint({name}).")
        try:
            report = self.sandbox.run(name, *pack(answer))
        except CannotPack as error:
            return Report(name, "failed", str(error))
        if report.state == "passed":  # a kernel keeps the cells that it has run in `In`
            report.source = excerpt(namespace_of(answer).get("In", []), name, EXERCISES)
        return report

    def hint(self, answer: Callable[..., Any] | str) -> None:
        """Show one hint more each time: a nudge, then the approach, then nearly the code."""
        exercise = _exercise(answer)
        self._hints_seen[exercise.name] += 1
        for number, text in enumerate(exercise.hints[: self._hints_seen[exercise.name]], 1):
            print(f"Hint {number} of {len(exercise.hints)}: {text}".replace(" // ", "\n    "))

    def status(self, lesson: int | None = None) -> None:
        """Show where you stand, in one lesson or in all."""
        if lesson is not None and lesson not in LESSONS:
            raise LookupError(f"The lessons are {', '.join(map(str, LESSONS))}.")
        states = self.progress.states()
        for number in LESSONS if lesson is None else [lesson]:
            if not (exercises := [e for e in EXERCISES.values() if e.lesson == number]):
                continue
            passed = sum(states.get(e.name) == "passed" for e in exercises)
            print(f"Lesson {number}, {LESSONS[number]}: {passed} of {len(exercises)} passed")
            for exercise in exercises:
                state = states.get(exercise.name, "not started")
                print(f"  {state:12} {exercise.name}{'' if exercise.core else ' (stretch)'}")

    def use(self, answer: Callable[..., Any] | str) -> Any:
        """Your answer if it passes, and the finished version until then. Given a name, as in
        use("read_reply"), your last answer that passed, in whichever notebook."""
        exercise = _exercise(answer)
        name = exercise.name
        mine = kept.load(name, self.progress.sources()) if isinstance(answer, str) else answer
        passed = self.grade(name, mine).state == "passed"
        forgotten = mine is None and self.progress.states().get(name) == "passed"
        print(
            f"Using {'your' if passed else 'the finished'} {name}."
            + forgotten * f" To use yours, run its check in lesson {exercise.lesson} once more."
        )
        return pickle.loads(pack(mine)[0]) if passed else exercise.solution

    def export(self, path: str | Path = "my_agent.py") -> Path:
        """Write an agent that is made of your answers, and needs no toolkit. Overwrites nothing."""
        sources = self.progress.sources()
        target = write_beside(Path(path), kept.agent_file(sources).encode())
        print(f"{target.name} holds {len(kept.exported(sources))} of your answers.")
        return target

    def contents(self) -> Overview:
        """Every lesson with your progress, and what to do next."""
        return Overview(self.progress.states())


def _exercise(answer: Any) -> Exercise:
    name = answer if isinstance(answer, str) else getattr(answer, "__name__", None)
    if name not in EXERCISES:
        raise LookupError(
            f"{name or answer!r} is not an exercise. Pass the function itself, under the name that "
            "the lesson gave it, as in check(find_calls)."
        )
    return EXERCISES[name]
