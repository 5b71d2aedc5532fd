"""`workbook compare`: choose the replies, run the approaches, and lay out lesson 12's tables."""

import json
import os
from pathlib import Path

import pandas as pd

from toolkit.errors import InputError
from toolkit.evaluation import APPROACHES, ONE_CALL, evaluate, latency_cases, load_cases
from toolkit.models import EndpointError, Live, Model, NotRecorded, Recorded
from toolkit.paths import RECORDINGS

COUNTS = ["first_call_success", "task_success", "unwanted_side_effects", "requests"]
PAIRS = [("prompt", "native"), ("prompt", "prompt+scheduler"), ("native", "native+scheduler")]


def compare(
    cases: str | None,
    approaches: tuple[str, ...],
    base_url: str | None,
    model: str | None,
    api_key_env: str | None,
    record: Path | None,
    as_json: bool,
) -> str:
    names = [name.lower() for name in approaches] or list(APPROACHES)
    if unknown := [name for name in names if name not in APPROACHES]:
        raise InputError(f"No approach {unknown[0]!r}. Choose from {', '.join(APPROACHES)}.")
    chosen, loaded = {name: APPROACHES[name] for name in names}, load_cases(cases or "test")
    source = _source(base_url, model, api_key_env, record)
    try:
        frame = evaluate(source, loaded, chosen, progress=bool(base_url))
    except (NotRecorded, EndpointError) as error:
        raise InputError(" ".join([*getattr(error, "__notes__", []), str(error)])) from None
    if as_json:
        groups = frame.groupby("approach", observed=True)
        totals = groups[COUNTS + ["prompt_tokens", "completion_tokens"]].sum()
        totals.insert(0, "cases", len(loaded))
        return json.dumps(totals.reset_index().to_dict("records"), indent=2)
    # The course's main recording was made on a busy machine, so its times are never shown.
    timed = frame if base_url or record else None
    if timed is None and cases in (None, "test"):
        extra = ONE_CALL if "prompt" in chosen else {}
        timed = evaluate(Recorded(RECORDINGS / "latency"), latency_cases(), chosen | extra)
    origin = (
        f"{'Live' if base_url else 'Recorded'} replies of {source.name}, on {len(loaded)} cases."
    )
    return _layout(origin, frame, timed)


def _source(
    base_url: str | None, model: str | None, key_env: str | None, record: Path | None
) -> Model:
    if not (base_url and model):
        if base_url or model or key_env:
            raise InputError("Going live takes both --base-url and --model.")
        return Recorded(record) if record else Recorded()
    if key_env and not os.environ.get(key_env):
        raise InputError("--api-key-env takes the name of an environment variable that is set.")
    live = Live(base_url, model, os.environ[key_env].strip() if key_env else None)
    return Recorded(record, live) if record else live


def _layout(origin: str, frame: pd.DataFrame, timed: pd.DataFrame | None) -> str:
    from toolkit.evaluation import tables

    price = " and ".join(f"{yuan:g}" for yuan in tables.PRICE)
    sections = {"Success": tables.success_table(frame)}
    if timed is not None:
        title = (
            f"Latency, on {timed.case.nunique()} cases. Model time is measured, tool time simulated"
        )
        sections[title] = tables.latency_table(timed)
    sections[f"Cost, at {price} yuan for a million tokens in and out"] = tables.cost_table(frame)
    sections["Task success by kind of case"] = tables.breakdown(frame, "kind")
    sections["Task success by language"] = tables.breakdown(frame, "language")
    if pairs := [pair for pair in PAIRS if set(pair) <= set(frame.approach)]:
        sections["Task success, case by case"] = tables.paired(frame, *pairs)
    legend = (
        'In brackets: 95% intervals. "claimed": prompt only / native, as claimed in interview '
        "write-ups."
    )
    blocks = [f"{title}\n{table.to_string()}" for title, table in sections.items()]
    return "\n\n".join([f"{origin}\n{legend}", *blocks])
