"""The problems, and the rounds that are made of them."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from toolkit.errors import InputError
from toolkit.paths import DATASETS

LENGTHS = (15, 30, 45)
LEVELS = ("closed_loop", "protocol", "engineering")
ANNOTATIONS = re.compile(r": (?:list\[Any\]|Any|str|float|int)(?=[,)\n ])| -> [^:\n]+(?=:)")


@dataclass(frozen=True)
class Problem:
    name: str
    title: str
    minutes: int
    statement: str
    clarifying: list[list[str]]  # what a candidate may ask, and the reply
    hints: list[str]
    points: list[str]  # to be said aloud
    probes: list[list[str]]  # for an interviewer: at each level, a question and its answer
    harder: list[str]  # for a flawless answer
    signature: str = ""
    given: str = ""
    starter: str = ""
    after: str = ""  # the opener that a turn builds on
    extra: str = ""  # the parameters that a turn adds

    @property
    def opener(self) -> "Problem":
        return PROBLEMS[self.after] if self.after else self

    @property
    def model_answer(self) -> str:
        name = "native" if self.name == "review" else self.name.replace("-", "_")
        typed = (Path(__file__).parent / "answers" / f"{name}.py").read_text(encoding="utf-8")
        source = ANNOTATIONS.sub("", typed)  # nobody writes them on a whiteboard
        source = re.sub(r"^(def \w+\()\n +(.*)\n\)", r"\1\2)", source, flags=re.MULTILINE)
        return source.replace("from typing import Any\n", "").lstrip()

    def entry_point(self, earlier: Sequence["Problem"] = ()) -> str:
        """The signature, with the parameters that this turn and those before it have added."""
        added = (name for p in [*earlier, self] if p.extra for name in p.extra.split(", "))
        return ", ".join([self.opener.signature.removesuffix(")"), *dict.fromkeys(added)]) + ")"


_FILE = tomllib.loads((DATASETS / "problems.toml").read_text(encoding="utf-8"))
PROBLEMS = {name: Problem(name, **fields) for name, fields in _FILE.items()}


def problem_named(name: str) -> Problem:
    if found := PROBLEMS.get(name.strip().lower().replace("_", "-")):
        return found
    raise InputError(f"No problem {name!r}. Choose from {', '.join(PROBLEMS)}.")


def round_of(minutes: int, seed: int) -> list[Problem]:
    """Problems that fill these minutes exactly. The same seed gives the same round."""
    if minutes not in LENGTHS:
        raise InputError(f"A round takes {', '.join(map(str, LENGTHS))} minutes.")
    rounds, dice = list(_rounds([], minutes)), random.Random(f"{minutes} {seed}").random
    # The native loop is what is asked most, so it opens more often than the others.
    openers = [*dict.fromkeys(stages[0].name for stages in rounds), "native", "native"]
    opener = openers[int(dice() * len(openers))]  # random() alone is the same in every Python
    rounds = [stages for stages in rounds if stages[0].name == opener]
    return rounds[int(dice() * len(rounds))]


def _rounds(stages: list[Problem], minutes: int) -> Iterator[list[Problem]]:
    if not minutes:
        yield stages
    for problem in PROBLEMS.values():
        if problem.minutes <= minutes and problem not in stages and _may_follow(problem, stages):
            yield from _rounds([*stages, problem], minutes - problem.minutes)


def _may_follow(problem: Problem, stages: list[Problem]) -> bool:
    if not stages:
        return not problem.after
    if stages[-1].name == "review":  # mended, it is the native loop
        return problem.after == "native"
    if problem.name == "review":
        return stages[0].name in ("prompt", "registry")
    return problem.after == ("native" if stages[0].name == "review" else stages[0].name)
