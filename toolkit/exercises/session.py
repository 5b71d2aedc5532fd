"""What a learner calls: check, hint, status, and `use` for the cells that run their code."""

import inspect
import pickle
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolkit.evaluation import Case
from toolkit.exercises import kept
from toolkit.exercises.catalogue import EXERCISES, LESSONS
from toolkit.exercises.history import History
from toolkit.exercises.overview import Overview
from toolkit.exercises.packing import CannotPack, is_stub, namespace_of, pack
from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report
from toolkit.exercises.sandbox import Sandbox
from toolkit.models import Recorded

if TYPE_CHECKING:
    from toolkit.exercises.export.assembly import AgentText
    from toolkit.studies.staircase import Staircase

UNKNOWN = "The course has no exercise of this name. Check its spelling; or an update removed it."


class Session:
    def __init__(self, folder: Path) -> None:
        self.progress, self.sandbox = Progress(folder), Sandbox()
        self._hints_seen: Counter[str] = Counter()
        self._history, self._passing = History(), set[tuple[str, str]]()

    def check(self, answer: Callable[..., Any] | str) -> Report:
        """Try your answer on its exercise's scenarios, as in check(find_calls)."""
        name = _name_of(answer)
        if name not in EXERCISES:
            return Report(name, "not started", UNKNOWN)
        if isinstance(answer, str):
            answer = inspect.stack(0)[1].frame.f_globals.get(name, "")
        report = self.grade(name, answer)
        self.progress.record(report)
        return report

    def grade(self, name: str, answer: Any) -> Report:
        if not callable(answer):
            return Report(name, "not started", f"No function {name} is defined. Run its cell.")
        if is_stub(answer):
            task = "Fix" if EXERCISES[name].starter else "Fill in"
            return Report(name, "not started", f"{task} the cell above, or ask for hint({name}).")
        try:
            report = self.sandbox.run(name, *pack(answer))
        except CannotPack as error:
            return Report(name, "failed", str(error))
        if report.state == "passed":
            namespace = namespace_of(answer)
            report.source = kept.cut(name, self._history.cells(namespace), namespace)
        return report

    def hint(self, answer: Callable[..., Any] | str) -> None:
        """Show one hint more each time: a nudge, then the approach, then nearly the code."""
        if not (exercise := EXERCISES.get(name := _name_of(answer))):
            print(f"{name}: {UNKNOWN}")
            return
        self._hints_seen[exercise.name] += 1
        for number, text in enumerate(exercise.hints[: self._hints_seen[exercise.name]], 1):
            print(f"Hint {number} of {len(exercise.hints)}: {text}".replace(" // ", "\n    "))

    def status(self, lesson: int | str | None = None) -> None:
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
        name, sources = _name_of(answer), self.progress.sources()
        mine = kept.load(name, sources) if isinstance(answer, str) else answer
        if name not in EXERCISES:
            print(f"{name}: {UNKNOWN}" + (" Using yours, unchecked." if mine else ""))
            return mine
        if self.grade(name, mine).state == "passed":
            print(f"Using your {name}.")
            return pickle.loads(pack(mine)[0])
        advice = f" To use yours, run its check in lesson {EXERCISES[name].lesson} once more."
        outdated = isinstance(answer, str) and self.progress.states().get(name) == "passed"
        print(f"Using the finished {name}.{advice if outdated else ''}")
        return EXERCISES[name].solution

    def export(self, path: str | Path = "my_agent.py") -> Path | None:
        """Write an agent that is made of your answers, and needs no toolkit. Overwrites nothing."""
        from toolkit.exercises.export import writing

        sources = self.progress.sources()
        return writing.write(self._agent(sources), sources, Path(path))

    def staircase(
        self, recording: Recorded, cases: Sequence[Case], /, **swapped: Callable[..., Any]
    ) -> "Staircase":
        """Your answers on these cases, from the plain loop to the whole scheduler. To try any
        other function in the place of one, name it: staircase(recording, cases, validate=mine)."""
        from toolkit.evaluation.own_agent import PROMPT_NOTE, RECORDED_PROMPT, OwnAgent
        from toolkit.exercises.export.library import reached
        from toolkit.studies.staircase import climb  # with pandas, which most cells do without

        running = {*reached("Scheduler", "run_agent", "Native", "PromptOnly")} - {*RECORDED_PROMPT}
        places = [name for name in EXERCISES if name in running]
        for name, function in swapped.items():
            if name not in running or not callable(function):
                raise TypeError(f"Give a function for one of these: {', '.join(places)}.")
        agent = self._agent({n: s for n, s in self.progress.sources().items() if n not in swapped})
        yours = [*(name for name in places if name in agent.yours), *swapped]
        print(f"Yours: {', '.join(yours) or 'none yet'}.")
        if finished := [name for name in places if name not in yours]:
            print(f"Finished versions stand in for: {', '.join(finished)}.")
        if RECORDED_PROMPT.keys() & agent.yours:
            print(PROMPT_NOTE)
        return climb(recording, cases, OwnAgent(agent.text, "my_agent.py", swapped))

    def _agent(self, sources: Mapping[str, str]) -> "AgentText":
        """The agent with those of the answers that pass today. Says which are left out."""
        from toolkit.exercises.export.assembly import assemble, has_place

        answers = {name: source for name, source in sources.items() if has_place(name)}
        outdated = [name for name, source in answers.items() if not self._passes(name, source)]
        if outdated:
            names = ", ".join(f"{name} (lesson {EXERCISES[name].lesson})" for name in outdated)
            print(f"Not used, since the stored answer does not pass today's check: {names}.")
        if removed := [name for name in sources if name not in EXERCISES]:
            print(f"Not used, since the course no longer has the exercise: {', '.join(removed)}.")
        agent = assemble({name: answers[name] for name in answers if name not in outdated})
        for name, reason in agent.left_out.items():
            print(f"Your {name} is not used, since {reason}.")
        return agent

    def _passes(self, name: str, source: str) -> bool:
        """Whether it passes alone, beside finished versions, so that no other answer is blamed."""
        if (name, source) not in self._passing:
            if self.grade(name, kept.load(name, {name: source})).state != "passed":
                return False
            self._passing.add((name, source))
        return True

    def contents(self) -> Overview:
        """Every lesson with your progress, and what to do next."""
        return Overview(self.progress.states())


def _name_of(answer: Any) -> str:
    name = answer if isinstance(answer, str) else getattr(answer, "__name__", None)
    if not isinstance(name, str):
        raise LookupError(
            f"{answer!r} is not an exercise. Pass the function itself, as in check(find_calls)."
        )
    return name
