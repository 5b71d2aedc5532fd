"""The claims of the interview write-ups, and one rule that judges them all.

A claim is an effect: the difference, or the ratio, between two arms on the same cases. It does not
hold if the whole 95% interval falls short of it. It holds if the interval reaches it, and leaves out
"no effect". Otherwise this data cannot tell.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from toolkit.evaluation.tables import did_the_work, resampled, source_of, yuan_per_thousand


@dataclass(frozen=True)
class Claim:
    text: str
    column: str
    arms: tuple[str, str]  # before, after
    claimed: tuple[float, float] | Literal["rises", "falls"]
    unit: Literal["rate", "rate ratio", "ratio", "yuan"] = "rate"


def _three(column: str) -> str:
    return f"{column}, three tools"


FIRST, PROTOCOLS, DATES = (
    "first_call_success",
    ("prompt", "native"),
    ("nothing", "dates as a note"),
)
SERIAL = "serial", "parallel"
# fmt: off
CLAIMS = {
    "descriptions": [
        Claim("Detail raises first-call success", FIRST, ("vague", "detailed"), (0.62, 0.89)),
        Claim("An example helps further", FIRST, ("detailed", "with an example"), "rises"),
    ],
    "required_parameters": [
        Claim("Fewer required parameters help", FIRST, ("8 required", "3 required"), "rises"),
    ],
    "guessing": [
        Claim("Allowing a guess makes it skip tools", "skipped_the_tool", ("say so", "may guess"), "rises"),
        Claim("Silence on failure cuts guesses", "made_up_a_figure", ("say so", "never mentioned"), "falls"),
    ],
    "serial_or_parallel": [
        Claim("Parallel cuts the time of three tools", _three("tool_seconds"), SERIAL, (2.4, 0.9), "ratio"),
    ],
    "error_wording": [
        Claim("A model mends a call from its error", "task_success",
              ("says only that it failed", "says what to change"), "rises"),
    ],
    "date_handling": [
        Claim("Date handling cuts parameter errors", "parameter_error", DATES, (0.28, 0.06)),
        Claim("Date handling raises task success", "task_success", DATES, (0.72, 0.91)),
    ],
    "missed_calls": [
        Claim("Keywords cut missed calls", "missed_call",
              ("native", "with fallback"), (1, 0.4), "rate ratio"),
    ],
    "tool_counts": [
        Claim("Thirty tools confuse the model", FIRST, ("3, all offered", "30, all offered"), "falls"),
        Claim("Retrieval helps with thirty", FIRST, ("30, all offered", "30, retrieval"), "rises"),
    ],
    "logging_cost": [
        Claim("Logs slow a task, at a given delay", "seconds", ("queued", "blocking"), (1, 1.15), "ratio"),
    ],
    "success": [
        Claim("Native gets more first calls right", FIRST, PROTOCOLS, (0.85, 0.96)),
        Claim("Native costs more, at the example price", "yuan", PROTOCOLS, (0, 0.5), "yuan"),
    ],
    "latency": [
        Claim("Native is quicker with one tool", "seconds, one tool", PROTOCOLS, (1.2, 0.8), "ratio"),
        Claim("Native is quicker with three", _three("seconds"), PROTOCOLS, (3.1, 1.1), "ratio"),
    ],
    "across_models": [
        Claim("On a second model, native calls less well", FIRST, PROTOCOLS, "falls"),
        Claim("On it, native finishes fewer tasks", "task_success", PROTOCOLS, "falls"),
    ],
}
# fmt: on


def judged(**studies: pd.DataFrame) -> pd.DataFrame:
    """Each claim that these runs bear on, as in judged(descriptions=runs)."""
    rows = {c.text: _judge(c, runs) for name, runs in studies.items() for c in CLAIMS[name]}
    sources = ", ".join(dict.fromkeys(map(source_of, studies.values()))).replace(", recorded:", ",")
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(columns=sources)


def verdict(low: float, high: float, claimed: float | None, rises: bool, null: float) -> str:
    """`claimed` is None for a claim that gives a direction and no size."""
    if not rises:
        return verdict(-high, -low, None if claimed is None else -claimed, True, -null)
    if high < (null if claimed is None else claimed):
        return "does not hold"
    return "holds" if low > null else "cannot tell"


def _judge(claim: Claim, runs: pd.DataFrame) -> dict[str, object]:
    before, after = _paired(claim, runs)
    if len(before) < 2:  # such as when a live model never made its three calls
        return {"cases": len(before), "verdict": "cannot tell"}
    null = 1.0 if "ratio" in claim.unit else 0.0

    def effect(first: Any, second: Any, axis: int = -1) -> Any:
        first, second = np.mean(first, axis), np.mean(second, axis)
        return second / np.maximum(first, 1e-9) if null else second - first

    rates = claim.unit == "rate"
    low, high = _rate_interval(before, after) if rates else resampled(effect, before, after)
    size = None if isinstance(claim.claimed, str) else effect(*np.array([claim.claimed]).T)
    rises = claim.claimed == "rises" if size is None else size > null
    level = {"ratio": "{:.1f} s", "yuan": "{:.2f}"}.get(claim.unit, "{:.0%}").format
    sign = {"rate": "{:+.0f}", "yuan": "{:+.2f}"}.get(claim.unit, "x{:.2f}")

    def change(value: float, unit: str = "") -> str:
        return sign.format(100 * value) + unit if rates else sign.format(value)

    return {
        "cases": len(before),
        "measured": f"{level(before.mean())} to {level(after.mean())}",
        "change": f"{change(effect(before, after), ' points')} ({change(low)} to {change(high)})",
        "beyond noise": "no" if low <= null <= high else "yes",
        "claimed": claim.claimed if size is None else change(size, " points"),
        "verdict": verdict(low, high, size, rises, null),
    }


def _rate_interval(before: Any, after: Any) -> tuple[float, float]:
    """Bonett and Price's, for paired rates. A bootstrap has no width when no case differs."""
    total = len(before) + 2
    won, lost = ((np.sum(changed) + 1) / total for changed in (after > before, after < before))
    half = 1.96 * np.sqrt((won + lost - (won - lost) ** 2) / total)
    return max(-1.0, won - lost - half), min(1.0, won - lost + half)


def _paired(claim: Claim, runs: pd.DataFrame) -> tuple[Any, Any]:
    """The two arms' values, on the cases that both have."""
    column, _, only = claim.column.partition(", ")
    runs = did_the_work(runs, 3 if "three" in only else 1) if only else runs
    runs = runs.assign(yuan=yuan_per_thousand(runs)) if column == "yuan" else runs
    both = runs.pivot(index="case", columns="approach", values=column)
    both = both.reindex(columns=list(claim.arms)).dropna()
    return both.to_numpy(float).T[0], both.to_numpy(float).T[1]
