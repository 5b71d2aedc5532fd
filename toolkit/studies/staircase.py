"""The staircase: a learner's own code on the test set, with one more piece on each step."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from toolkit import clock
from toolkit.errors import InputError
from toolkit.evaluation import Approach, Case
from toolkit.evaluation.following import DIVERGED, RAISED, Following, run_both
from toolkit.evaluation.own_agent import OwnAgent
from toolkit.evaluation.scoring import OUTCOMES
from toolkit.evaluation.statistics import wilson_interval
from toolkit.language import tr, translatable
from toolkit.models import NotRecorded, Recorded, matching
from toolkit.reference.calls import Json
from toolkit.studies.steps import PROMPT_ONLY, ROWS
from toolkit.viewer import CODE, Conversation

if TYPE_CHECKING:
    from toolkit.evaluation.plots import Plot

Run = TypeVar("Run")
YOURS, REFERENCE = translatable("yours"), translatable("the reference")
LOST_COLUMNS = [translatable("step"), translatable("outcome"), translatable("reference")]
SHOWN_ERRORS = 3
_following = lru_cache(1)(Following)  # so that a second staircase need not run the reference again


@dataclass
class Opened:
    """One case: how the two runs ended, where they first differ, and both conversations."""

    text: str
    conversations: dict[str, Conversation]  # by heading

    def __repr__(self) -> str:
        parts = (f"{heading}\n{shown!r}" for heading, shown in self.conversations.items())
        return "\n\n".join([self.text, *parts])

    def _repr_html_(self) -> str:
        columns = "".join(
            f'<div style="flex:1 1 24em;min-width:0"><b>{heading}</b>{shown._repr_html_()}</div>'
            for heading, shown in self.conversations.items()
        )
        style = "display:flex;flex-wrap:wrap;gap:1em;margin-top:1em"
        return f'{_as_html(self.text)}<div style="{style}">{columns}</div>'


@dataclass
class Staircase:
    """Shows itself as a table. Each frame has a row for each case, with the step as `approach`."""

    yours: pd.DataFrame
    reference: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """Counts of cases. Yours add up to all of them."""
        parts = {
            YOURS: _counts(self.yours, [*OUTCOMES, DIVERGED, RAISED]),
            REFERENCE: _counts(self.reference, [o for o in OUTCOMES if o != "wrong"]),
        }
        table = pd.concat(parts, axis="columns")
        return table.rename_axis(index=None, columns=[self.reference.source[0], ""])

    def lost(self) -> pd.DataFrame:
        """The cases that end differently from the reference's, each at the first such step."""
        runs = self.yours.assign(reference=self.reference.outcome, step=self.yours.approach)
        differing = runs[runs.outcome != runs.reference].drop_duplicates("case")
        return differing.set_index("case")[LOST_COLUMNS]

    def open(self, case: str | None = None, step: str | None = None) -> Opened:
        """One of your runs. By default the first lost case, at the step where it is lost."""
        lost, last = self.lost(), self.yours[self.yours.approach != PROMPT_ONLY].iloc[-1]
        case = case or next(iter(lost.index), last.case)
        step = step or str(lost.step.get(case, last.approach))
        found = self.yours[(self.yours.case == case) & (self.yours.approach == step)]
        if found.empty:
            steps = ", ".join(self.yours.approach.unique())
            message = translatable(
                "There is no run of {case!r} at {step!r}. The steps are: {steps}."
            )
            raise InputError(tr(message, case=case, step=step, steps=steps))
        mine, theirs = found.iloc[0], self.reference.loc[found.index].iloc[0]
        head = tr(
            'Case {case}, at the step "{step}". Yours: {yours}. The reference: {theirs}.',
            case=case,
            step=tr(step),
            yours=tr(mine.outcome),
            theirs=tr(theirs.outcome),
        )
        conversations = {
            tr("Your run"): _marked(mine.messages, theirs.messages),
            tr("The reference's run"): _marked(theirs.messages, mine.messages),
        }
        return Opened(f"{head}\n{mine.detail}".strip(), conversations)

    def plot(self) -> "Plot":
        # Imported here, since matplotlib and scipy take a second to load.
        from toolkit.evaluation.plots import BLUE, ORANGE, Plot, canvas

        table, total = self.table(), self.yours.case.nunique()
        mine, theirs = table[YOURS, "right"], table[REFERENCE, "right"]
        figure, axes = canvas(list(table.index))
        rows = range(len(table))
        axes.barh(rows, mine, 0.6, color=BLUE, label=tr(YOURS))
        ends = [[total * end for end in wilson_interval(right, total)] for right in mine]
        axes.hlines(rows, [low for low, _ in ends], [high for _, high in ends], "black")
        axes.plot(theirs, rows, "D", color=ORANGE, markeredgecolor="black", label=tr(REFERENCE))
        label = tr("Cases that are right, of {total}, with 95% intervals", total=total)
        axes.set(xlim=(0, total), xlabel=label)
        figure.suptitle(_finding(mine, theirs))
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        numbers = [f"{tr(step)}: {mine[step]} / {theirs[step]}" for step in table.index]
        return Plot(figure, numbers, self.reference.source[0])

    def __repr__(self) -> str:
        return f"{self._translated().to_string()}\n{self._summary()}"

    def _repr_html_(self) -> str:
        return self._translated().to_html() + _as_html(self._summary())

    def _translated(self) -> pd.DataFrame:
        return self.table().rename(index=tr, columns=tr)

    def _summary(self) -> str:
        errors = self.yours[self.yours.outcome == RAISED].detail.value_counts()[:SHOWN_ERRORS]
        lines = [
            tr("{count} run(s) raised this. {error}", count=count, error=error)
            for error, count in errors.items()
        ]
        if lost := len(self.lost()):
            message = translatable(
                "{count} case(s) end differently from the reference. See .lost() and .open()."
            )
            lines.append(tr(message, count=lost))
        elif differing := self.yours[self.yours.detail != ""].case.unique().tolist():
            message = translatable(
                "Every case ends like the reference. The path differs in {count} case(s), such as "
                "{case}."
            )
            lines.append(tr(message, count=len(differing), case=differing[0]))
        return "\n".join(lines) or tr("Every step is the same as the reference's.")


def climb(
    recording: Recorded,
    cases: Sequence[Case],
    agent: OwnAgent,
    steps: Mapping[str, Approach] = ROWS,
) -> Staircase:
    """Among the steps of one protocol, each must keep the pieces of the steps before it."""
    if not cases:
        raise InputError(tr('The staircase needs cases, such as load_cases("test").'))
    agent.use_recorded_prompt()
    model, yours, reference = _following(recording), list[Json](), list[Json]()

    async def run(case: Case, step: str) -> tuple[Json, Json]:
        theirs, mine = await run_both(model, case, steps[step], agent)
        # A recording knows few other paths, and a lucky one must not put a bug on top.
        if mine["task_success"] and not (theirs["task_success"] or recording.live):
            mine |= {"task_success": False, "outcome": DIVERGED, "failure": DIVERGED}
        return theirs, mine

    async def run_all() -> None:
        for _, group in groupby(steps, lambda step: type(steps[step].protocol)):
            names = list(group)
            runs = [await bisected(partial(run, case), names) for case in cases]
            for step in names:
                for theirs, mine in (of_case[step] for of_case in runs):
                    reference.append(theirs | {"approach": step})
                    yours.append(mine | {"approach": step})

    try:
        clock.run(run_all())
    except NotRecorded as error:  # by the reference, so a traceback would show nothing of theirs
        raise InputError(" ".join([*getattr(error, "__notes__", []), str(error)])) from None
    order = {"approach": pd.CategoricalDtype(list(steps))}
    return Staircase(pd.DataFrame(yours).astype(order), pd.DataFrame(reference).astype(order))


async def bisected(run: Callable[[str], Awaitable[Run]], steps: list[str]) -> dict[str, Run]:
    """Each step's run. If two are equal, the pieces between them did nothing, so those are not run."""
    runs = {step: await run(step) for step in dict.fromkeys([steps[0], steps[-1]])}

    async def fill(low: int, high: int) -> None:
        if runs[steps[low]] == runs[steps[high]]:
            runs.update(dict.fromkeys(steps[low:high], runs[steps[low]]))
        elif (middle := (low + high) // 2) > low:
            runs[steps[middle]] = await run(steps[middle])
            await fill(low, middle)
            await fill(middle, high)

    await fill(0, len(steps) - 1)
    return runs


def _finding(mine: "pd.Series[int]", theirs: "pd.Series[int]") -> str:
    """The plot's title, from the counts of right cases at each step."""
    if (gaps := theirs - mine).any():
        step = str(gaps.abs().idxmax())
        title = translatable(
            'At "{step}", your code gets {yours} right, and the reference {theirs}'
        )
        return tr(title, step=tr(step), yours=mine[step], theirs=theirs[step])
    top = mine.drop(PROMPT_ONLY, errors="ignore").iloc[-1]
    title = translatable("Your code goes from {first} to {last} right, as the reference does")
    return tr(title, first=mine.iloc[0], last=top)


def _marked(messages: list[Json], others: list[Json]) -> Conversation:
    """Without the system prompt, and marked at the first message that the other run lacks."""
    shown, others = ([m for m in each if m.get("role") != "system"] for each in (messages, others))
    left, right = (matching.meaning({"messages": each})["messages"] for each in (shown, others))
    mark = next((at for at, message in enumerate(left) if right[at : at + 1] != [message]), None)
    return Conversation(shown, mark, tr("The first message that differs."))


def _counts(runs: pd.DataFrame, outcomes: list[str]) -> pd.DataFrame:
    return pd.crosstab(runs.approach, runs.outcome).reindex(columns=outcomes, fill_value=0)


def _as_html(text: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{CODE}">{escape(text)}</div>'
