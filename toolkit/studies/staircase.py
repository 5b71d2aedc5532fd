"""The staircase: a learner's own code on the test set, with one more piece on each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from toolkit import clock
from toolkit.errors import InputError
from toolkit.evaluation import Approach, Case
from toolkit.evaluation.following import DIVERGED, RAISED, Following, run_both
from toolkit.evaluation.own_agent import OwnAgent
from toolkit.evaluation.scoring import OUTCOMES
from toolkit.evaluation.statistics import wilson_interval
from toolkit.models import NotRecorded, Recorded
from toolkit.reference.calls import Json
from toolkit.studies.steps import PROMPT_ONLY, ROWS
from toolkit.viewer import CODE, Conversation

if TYPE_CHECKING:
    from toolkit.evaluation.plots import Plot

SHOWN_ERRORS = 3
_following = lru_cache(1)(Following)  # so that a second staircase need not run the reference again


@dataclass
class Opened:
    """One run: how it ended, where it first differs, and its conversation."""

    text: str
    conversation: Conversation

    def __repr__(self) -> str:
        return f"{self.text}\n{self.conversation!r}"

    def _repr_html_(self) -> str:
        return _as_html(self.text) + self.conversation._repr_html_()


@dataclass
class Staircase:
    """Shows itself as a table. Each frame has a row for each case, with the step as `approach`."""

    yours: pd.DataFrame
    reference: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """Counts of cases. Yours add up to all of them."""
        parts = {
            "yours": _counts(self.yours, [*OUTCOMES, DIVERGED, RAISED]),
            "the reference": _counts(self.reference, [o for o in OUTCOMES if o != "wrong"]),
        }
        table = pd.concat(parts, axis="columns")
        return table.rename_axis(index=None, columns=[self.reference.source[0], ""])

    def lost(self) -> pd.DataFrame:
        """The cases that end otherwise than the reference's, each at the first step where it does."""
        runs = self.yours.assign(reference=self.reference.outcome, step=self.yours.approach)
        differing = runs[runs.outcome != runs.reference].drop_duplicates("case")
        return differing.set_index("case")[["step", "outcome", "reference"]]

    def open(self, case: str | None = None, step: str | None = None) -> Opened:
        """One of your runs. By default the first lost case, at the step where it is lost."""
        lost, last = self.lost(), self.yours[self.yours.approach != PROMPT_ONLY].iloc[-1]
        case = case or next(iter(lost.index), last.case)
        step = step or str(lost.step.get(case, last.approach))
        found = self.yours[(self.yours.case == case) & (self.yours.approach == step)]
        if found.empty:
            steps = ", ".join(self.yours.approach.unique())
            raise InputError(f"No run of {case!r} at {step!r}. The steps are: {steps}.")
        run, theirs = found.iloc[0], self.reference.outcome[found.index[0]]
        head = f'{case}, at "{step}". Yours: {run.outcome}. The reference: {theirs}.'
        return Opened(f"{head}\n{run.detail}".strip(), Conversation(run.messages))

    def plot(self) -> "Plot":
        # Imported here, since matplotlib and scipy take a second to load.
        from toolkit.evaluation.plots import BLUE, ORANGE, Plot, canvas

        table, total = self.table(), self.yours.case.nunique()
        mine, theirs = table["yours", "right"], table["the reference", "right"]
        figure, axes = canvas(list(table.index))
        rows = range(len(table))
        axes.barh(rows, mine, 0.6, color=BLUE, label="yours")
        ends = [[total * end for end in wilson_interval(right, total)] for right in mine]
        axes.hlines(rows, [low for low, _ in ends], [high for _, high in ends], "black")
        axes.plot(theirs, rows, "D", color=ORANGE, markeredgecolor="black", label="the reference")
        axes.set(xlim=(0, total), xlabel=f"Cases that are right, of {total}, with 95% intervals")
        top = table.index.drop(PROMPT_ONLY, errors="ignore")[-1]
        title = f"Your code goes from {mine.iloc[0]} to {mine[top]} right, as the reference does"
        if (gaps := theirs - mine).any():
            step = str(gaps.abs().idxmax())
            title = (
                f'At "{step}", your code gets {mine[step]} right, and the reference {theirs[step]}'
            )
        figure.suptitle(title)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        numbers = [f"{step}: {mine[step]}, the reference {theirs[step]}" for step in table.index]
        return Plot(figure, numbers, self.reference.source[0])

    def __repr__(self) -> str:
        return f"{self.table().to_string()}\n{self._summary()}"

    def _repr_html_(self) -> str:
        return self.table().to_html() + _as_html(self._summary())

    def _summary(self) -> str:
        errors = self.yours[self.yours.outcome == RAISED].detail.value_counts()[:SHOWN_ERRORS]
        lines = [f"{count} run(s) raised this. {text}" for text, count in errors.items()]
        if lost := len(self.lost()):
            lines.append(
                f"{lost} case(s) end otherwise than the reference's: see .lost() and .open()."
            )
        elif differing := self.yours[self.yours.detail != ""].case.unique().tolist():
            lines.append(
                f"Every case ends as the reference's does, but {len(differing)} take another way "
                f"there, such as {differing[0]}."
            )
        return "\n".join(lines) or "Every step is the same as the reference's."


def climb(
    recording: Recorded,
    cases: Sequence[Case],
    agent: OwnAgent,
    steps: Mapping[str, Approach] = ROWS,
) -> Staircase:
    if not cases:
        raise InputError('The staircase needs cases, such as load_cases("test").')
    agent.use_recorded_prompt()
    model, yours, reference = _following(recording), list[Json](), list[Json]()

    async def run_all() -> None:
        for step, approach in steps.items():
            for case in cases:
                theirs, mine = await run_both(model, case, approach, agent)
                # A recording knows few other ways, and a lucky one must not put a fault on top.
                if mine["task_success"] and not (theirs["task_success"] or recording.live):
                    mine |= {"task_success": False, "outcome": DIVERGED, "failure": DIVERGED}
                reference.append(theirs | {"approach": step})
                yours.append(mine | {"approach": step})

    try:
        clock.run(run_all())
    except NotRecorded as error:  # by the reference, so a traceback would show nothing of theirs
        raise InputError(" ".join([*getattr(error, "__notes__", []), str(error)])) from None
    order = {"approach": pd.CategoricalDtype(list(steps))}
    return Staircase(pd.DataFrame(yours).astype(order), pd.DataFrame(reference).astype(order))


def _counts(runs: pd.DataFrame, outcomes: list[str]) -> pd.DataFrame:
    return pd.crosstab(runs.approach, runs.outcome).reindex(columns=outcomes, fill_value=0)


def _as_html(text: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{CODE}">{escape(text)}</div>'
