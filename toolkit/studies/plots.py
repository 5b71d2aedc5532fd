"""The lessons' plots. Each title is worked out from the data that it stands over."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from toolkit.evaluation.plots import BLUE, ORANGE, Plot, canvas
from toolkit.evaluation.statistics import wilson_interval
from toolkit.evaluation.tables import estimate, rate, resampled, source_of

GREEN = "#009E73"
Spans = list[tuple[str, float, float]]  # a label, a start and an end


def rate_plot(runs: pd.DataFrame, column: str) -> Plot:
    groups = {
        str(name): g[column] for name, g in runs.groupby("approach", observed=True, sort=False)
    }
    figure, axes = canvas(list(groups))
    for row, outcomes in enumerate(groups.values()):
        axes.hlines(row, *_percent_interval(outcomes), BLUE)
        axes.plot(100 * outcomes.mean(), row, "o", color=BLUE, clip_on=False)
    axes.set(xlim=(0, 100), xlabel=f"Share of {runs.case.nunique()} cases (%), with 95% intervals")
    means = pd.Series({name: outcomes.mean() for name, outcomes in groups.items()})
    figure.suptitle(
        f"{column.replace('_', ' ').capitalize()} goes from {means.min():.0%} ({means.idxmin()}) "
        f"to {means.max():.0%} ({means.idxmax()})"
    )
    return Plot(
        figure, [f"{name}: {rate(outcomes)}" for name, outcomes in groups.items()], source_of(runs)
    )


def timeline(runs: Mapping[str, Spans]) -> Plot:
    """A bar for each call of each run."""
    bars = [(run, *span) for run, spans in runs.items() for span in spans]
    figure, axes = canvas([f"{run}: {label}" for run, label, _, _ in bars])
    for row, (run, _, start, end) in enumerate(bars):
        first = run == next(iter(runs))
        axes.barh(row, end - start, 0.6, start, color=ORANGE if first else BLUE, hatch="//" * first)
    axes.set_xlabel("Simulated time (s)")
    totals = (f"{run} takes {max(end for *_, end in spans):.1f} s" for run, spans in runs.items())
    figure.suptitle(", and ".join(totals).capitalize())
    return Plot(figure, [f"{run}: {label}, {a:.1f} to {b:.1f}" for run, label, a, b in bars])


def fault_plot(runs: pd.DataFrame) -> Plot:
    figure, numbers = Figure(figsize=(8, 3.8), dpi=100, layout="constrained"), []
    left, right = figure.subplots(1, 2)
    styles = zip((ORANGE, BLUE, GREEN), "so^", (-1.2, 0, 1.2), strict=True)
    for (name, arm), (colour, marker, shift) in zip(runs.groupby("approach"), styles, strict=True):
        groups = [group for _, group in arm.groupby("fault_rate")]
        x = np.array([100 * group.fault_rate.iloc[0] for group in groups]) + shift
        left.plot(
            x, [100 * g.task_success.mean() for g in groups], f"-{marker}", color=colour, label=name
        )
        left.vlines(
            x, *zip(*(_percent_interval(g.task_success) for g in groups), strict=True), colour
        )
        right.plot(x, [g.tool_seconds.mean() for g in groups], f"-{marker}", color=colour)
        right.vlines(
            x, *zip(*(resampled(np.mean, g.tool_seconds) for g in groups), strict=True), colour
        )
        numbers += [
            f"{name}, {g.fault_rate.iloc[0]:.0%}: {rate(g.task_success)}, "
            f"{estimate(g.tool_seconds, np.mean)} s"
            for g in groups
        ]
    left.set(ylim=(0, 102), ylabel="Task success (%), with 95% intervals")
    right.set(ylim=(0, None), ylabel="Mean simulated tool time (s)")
    for axes in (left, right):
        axes.set(xlabel="Tries that fail (%)", xticks=100 * runs.fault_rate.unique())
        axes.spines[["top", "right"]].set_visible(False)
    worst = runs[runs.fault_rate == runs.fault_rate.max()].groupby("approach").task_success.mean()
    figure.suptitle(
        f"When {runs.fault_rate.max():.0%} of tries fail, the defences take success "
        f"from {worst.iloc[0]:.0%} to {worst.iloc[-1]:.0%}"
    )
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return Plot(figure, numbers, source_of(runs))


def _percent_interval(outcomes: "pd.Series[bool]") -> tuple[float, float]:
    low, high = wilson_interval(int(outcomes.sum()), len(outcomes))
    return 100 * low, 100 * high
