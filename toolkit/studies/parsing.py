"""Lesson 2: parsers on labelled replies, and on the recorded model's own."""

import json
from collections.abc import Callable, Collection, Mapping

import pandas as pd

from toolkit.evaluation import APPROACHES, evaluate, load_cases, scoring, tables
from toolkit.evaluation.cases import SERVICES
from toolkit.models import Model
from toolkit.paths import DATASETS
from toolkit.reference import Call
from toolkit.reference.calls import Json

Parser = Callable[[str, Collection[str]], list[Call]]
OUTCOMES = ["right", "refused", "taken for an answer", "wrongly run"]


def corpus() -> list[Json]:
    """Awkward replies, each labelled `calls`, `answer` or `error`. A model wrote both."""
    files = (DATASETS / name for name in ("replies.jsonl", "replies-wider.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def on_corpus(parsers: Mapping[str, Parser]) -> pd.DataFrame:
    rows = []
    for name, parser in parsers.items():
        for reply in corpus():
            calls = _attempt(parser, reply["text"])
            wanted = [Call(**call) for call in reply.get("calls") or []]
            right = calls == (None if reply["expect"] == "error" else wanted)
            rows.append((name, reply["id"], reply["text"], _outcome(calls, right)))
    return pd.DataFrame(rows, columns=["approach", "case", "text", "outcome"])


def on_recording(model: Model, parsers: Mapping[str, Parser]) -> pd.DataFrame:
    """The model's first prompt-only replies. Right means the calls that the case wants, so a
    sound reading of a wrong call counts as wrongly run, for every parser alike."""
    cases = [*load_cases("test"), *load_cases("dev")]
    runs = evaluate(model, cases, {"prompt": APPROACHES["prompt"]})
    rows = []
    for name, parser in parsers.items():
        for case, messages in zip(cases, runs.messages, strict=True):
            calls = _attempt(parser, text := messages[2]["content"] or "")
            right = calls is not None and scoring.first_call_success(case, calls)
            rows.append((name, case.id, text, _outcome(calls, right)))
    return pd.DataFrame(rows, columns=["approach", "case", "text", "outcome"])


def tally(runs: pd.DataFrame) -> pd.DataFrame:
    """How often each parser had each outcome, and the share that was right."""
    counts = pd.crosstab(runs.approach, runs.outcome).rename_axis(index=None, columns=None)
    shares = (runs.outcome == "right").groupby(runs.approach).agg(tables.rate)
    ordered = counts.reindex(index=runs.approach.unique(), columns=OUTCOMES, fill_value=0)
    return ordered.assign(**{"share right": shares})


def _attempt(parser: Parser, text: str) -> list[Call] | None:
    try:
        return parser(text, list(SERVICES))
    except ValueError:
        return None


def _outcome(calls: list[Call] | None, right: bool) -> str:
    return OUTCOMES[0 if right else 1 if calls is None else 3 if calls else 2]
