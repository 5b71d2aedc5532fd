"""One round, from the first problem to the debrief. It knows nothing of how it is shown."""

import time
from collections.abc import Callable
from dataclasses import asdict

from toolkit.interview.attempts import Attempt, Attempts, Stage
from toolkit.interview.grading import MAX_CHARACTERS, grade
from toolkit.interview.problems import PROBLEMS, Problem

FIX_UP_SECONDS = 120


class Sitting:
    def __init__(
        self, attempt: Attempt, store: Attempts, now: Callable[[], float] = time.time
    ) -> None:
        self.attempt, self._store, self.now = attempt, store, now

    @property
    def stage(self) -> Stage:
        return self.attempt.stages[min(self.attempt.at, len(self.attempt.stages) - 1)]

    @property
    def problem(self) -> Problem:
        return PROBLEMS[self.stage.problem]

    @property
    def phase(self) -> str:
        if self.attempt.finished:
            return "debrief"
        if self.stage.grade:
            return "follow-ups"
        return "ready" if self.stage.started is None else "fix-up" if self.stage.typo else "writing"

    def start(self) -> None:
        """Start the clock. A turn begins with the candidate's own code on the board."""
        if self.phase == "ready":
            builds = self.problem.after and self.attempt.at
            self.stage.text = (
                self.attempt.stages[self.attempt.at - 1].text if builds else self._blank()
            )
            self.stage.started = self.now()
            self.stage.deadline = self.stage.started + 60 * self.problem.minutes
            self._store.save(self.attempt)

    def write(self, text: str, edited: float) -> None:
        if self.phase in ("writing", "fix-up") and edited >= self.stage.edited:
            self.stage.text, self.stage.edited = text, edited
            self._store.save(self.attempt)

    def clarify(self, number: int) -> None:
        if self.phase == "writing" and number not in self.stage.asked:
            self.stage.asked.append(number)
            self._store.save(self.attempt)

    def hand_in(self) -> None:
        stage = self.stage
        if self.phase not in ("writing", "fix-up"):
            return
        if stage.seconds is None:
            stage.seconds = min(self.now() - (stage.started or 0), 60 * self.problem.minutes)
        result = grade(self.problem, stage.text[:MAX_CHARACTERS])
        if result.typo and not stage.typo and self._has_code():
            stage.typo, stage.deadline = result.typo, self.now() + FIX_UP_SECONDS
        else:
            stage.grade = asdict(result)
        self._store.save(self.attempt)

    def go_on(self) -> None:
        if self.phase == "follow-ups":
            self.attempt.at += 1
            self._store.save(self.attempt)
            self.start()

    def tick(self, stage: int, point: str, said: bool) -> None:
        ticked = self.attempt.stages[stage].ticked
        ticked[:] = [other for other in ticked if other != point] + [point] * said
        self._store.save(self.attempt)

    def _blank(self) -> str:
        """A turn that is sat alone starts from the model answer to its opener."""
        return self.problem.opener.model_answer if self.problem.after else self.problem.starter

    def _has_code(self) -> bool:
        return bool(self.stage.text.strip())
