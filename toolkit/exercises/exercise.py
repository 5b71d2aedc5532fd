"""An exercise is a finished version, hints, and scenarios that any right answer gets through."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from toolkit.exercises.trial import Trial

Scenario = Callable[[Trial], None]


@dataclass
class Exercise:
    lesson: int
    solution: Callable[..., Any]  # gives the exercise its name, and stands in while it is undone
    hints: tuple[str, str, str]  # a nudge, the approach, nearly the code
    core: bool = True
    scenarios: dict[str, Scenario] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.solution.__name__

    def scenario(self, title: str) -> Callable[[Scenario], Scenario]:
        return lambda scenario: self.scenarios.setdefault(title, scenario)

    def example(self, title: str, *arguments: Any, gives: Any) -> None:
        """The commonest scenario: these arguments give this value."""
        self.scenarios[title] = lambda trial: trial.equal(trial.call(*arguments), gives)
