"""Lesson 12: a learner's code in place of the reference's, as far as a recording can follow it.

One thing is forgiven: the wording of a result. A run that sends anything else which no model has
seen, or that words its results anew and runs other calls too, has *diverged*, and is no success.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any
from unittest.mock import patch

import pandas as pd
from openai import OpenAIError

from toolkit import clock
from toolkit.evaluation import APPROACHES, Case, scoring, tables
from toolkit.evaluation.runs import run_case
from toolkit.models import Exchange, Model, Recorded, matching
from toolkit.reference import dates
from toolkit.reference.calls import Json, is_error
from toolkit.world import World

Function = Callable[..., Any]
SEAMS = {
    "parser": "toolkit.reference.rescue.parse_reply",
    "validator": "toolkit.reference.dispatch.validate",
    "dates": "toolkit.reference.dates.find_dates",
    "loop": "toolkit.reference.scheduler.run_agent",
}


class Diverged(OpenAIError):
    """The message is the first difference."""


class Following(Model):
    """Replays a recording, and notes the requests. Given a script, it forgives results' wording."""

    def __init__(self, recording: Recorded) -> None:
        super().__init__(recording.name)
        self.recording, self.source = recording, recording.source
        self.follow([])

    def follow(self, script: list[Exchange]) -> None:
        self.script, self.forgave = script, False
        self.seen: list[Exchange] = []
        self.messages: list[Json] = []

    def answer(self, request: Json) -> Exchange:
        self.messages = request["messages"]
        exchange = self.recording.find(request) or self._forgive(request)
        self.seen.append(exchange)
        return exchange

    def _forgive(self, request: Json) -> Exchange:
        if not self.script:
            return self.recording.answer(request)  # which says what is missing
        request = self.recording.manifest["settings"] | request
        theirs = self.script[min(len(self.seen), len(self.script) - 1)]
        if matching.key(_wordless(request)) != matching.key(_wordless(theirs.request)):
            raise Diverged(matching.difference(_wordless(request), [_wordless(theirs.request)]))
        self.forgave = True
        return replace(theirs, request=request)


def with_your_code(
    recording: Recorded,
    cases: Sequence[Case],
    approach: str = "native+scheduler",
    **yours: Function,
) -> pd.DataFrame:
    """The approach's runs and, as "yours", the same with your parser, validator, dates or loop."""
    if unknown := yours.keys() - SEAMS.keys():
        raise TypeError(f"You can swap {', '.join(SEAMS)}, but not {min(unknown)}.")
    if "scheduler" not in approach:
        raise ValueError('The pieces are in "native+scheduler" and "prompt+scheduler".')
    model, rows = Following(recording), []

    async def run_all() -> None:
        for case in cases:
            model.follow([])
            theirs = await run_case(model, case, APPROACHES[approach])
            model.follow(model.seen)
            with _swapped(yours):
                mine = await _yours(model, case, approach, theirs)
            rows.append(theirs | {"approach": approach, "diverged": False, "detail": ""})
            rows.append(mine | {"approach": "yours"})

    clock.run(run_all())
    return pd.DataFrame(rows).astype({"approach": pd.CategoricalDtype([approach, "yours"])})


async def _yours(model: Following, case: Case, approach: str, theirs: Json) -> Json:
    world = World(case.faults)
    try:
        row = await run_case(model, case, APPROACHES[approach], world)
        ran, recorded = (Counter(map(repr, run["ran"])) for run in (row, theirs))
        if model.forgave and ran != recorded:
            extra, lacking = list(ran - recorded), list(recorded - ran)
            raise Diverged(f"Other calls ran.\n  only yours: {extra}\n  only recorded: {lacking}")
        return row | {"diverged": False, "detail": ""}
    except Exception as error:
        diverged = isinstance(error, Diverged)
        return {key: theirs[key] for key in ("case", "kind", "language")} | {
            "task_success": False,
            "unwanted_side_effects": scoring.unwanted_side_effects(case, world.log),
            "failure": "diverged" if diverged else "your code raised",
            "diverged": diverged,
            "detail": str(error) if diverged else repr(error),
            "messages": model.messages,
        }


def own_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Passed, failed and diverged, for each approach. They add up to the number of cases."""
    runs = runs.assign(diverged=runs.diverged.eq(True))
    groups = runs.groupby("approach", observed=True)
    passed, diverged = groups.task_success.sum(), groups.diverged.sum()
    counts = {"passed": passed, "failed": groups.size() - passed - diverged, "diverged": diverged}
    table = pd.DataFrame(counts).join(
        tables.compared(runs, "task_success", "unwanted_side_effects")
    )
    return table.rename_axis(index=None, columns=tables.source_of(runs))


def losses(runs: pd.DataFrame) -> pd.DataFrame:
    """Your runs that did not succeed, by case, with those that the reference passes first."""
    yours, theirs = (
        runs[(runs.approach == "yours") == own].set_index("case") for own in (True, False)
    )
    lost = yours.assign(
        **{"the reference": theirs.task_success.map({True: "passes", False: "fails"})}
    )
    return lost[~lost.task_success].sort_values("the reference", ascending=False, kind="stable")


@contextlib.contextmanager
def _swapped(yours: dict[str, Function]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for seam, function in yours.items():
            stand_in = _as_find_dates(function) if seam == "dates" else function
            stack.enter_context(patch(SEAMS[seam], stand_in))
        yield


def _as_find_dates(relative_days: Function, finished: Function = dates.find_dates) -> Function:
    """The learner's resolver reads relative days. Dates such as March 19 stay the reference's."""

    def find_dates(text: str, today: date, last: date | None = None) -> list[Any]:
        found = [pair for pair in finished(text, today, last) if _numbered(pair[0])]
        position = 0
        for phrase, day in relative_days(text, today):
            if match := re.compile(re.escape(phrase), re.IGNORECASE).search(text, position):
                position = match.end()
                found.append((match, day))
        return sorted(found, key=lambda pair: pair[0].start())

    return find_dates


def _numbered(phrase: re.Match[str]) -> bool:
    return bool(phrase.groupdict().get("day") and not phrase.groupdict().get("which"))


def _wordless(request: Json) -> Json:
    """The request with each result cut down to whether it is an error."""

    def outcome(result: str) -> str:
        return "(an error)" if is_error(result.strip()) else "(a result)"

    def cut(message: Json) -> Json:
        content = str(message.get("content"))
        if message.get("role") == "tool":
            return message | {"content": outcome(content)}
        results = re.findall("<tool_response>(.*?)</tool_response>", content, re.DOTALL)
        return message | {"content": " ".join(map(outcome, results))} if results else message

    return request | {"messages": [cut(message) for message in request["messages"]]}
