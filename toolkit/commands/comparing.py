"""`workbook compare`: read the user's files, choose the replies, run the approaches, and report."""

import contextlib
import datetime as dt
import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import pandas as pd

from toolkit.errors import InputError
from toolkit.evaluation import (
    APPROACHES,
    ONE_CALL,
    Approach,
    Case,
    evaluate,
    latency_cases,
    load_cases,
)
from toolkit.evaluation.own_specs import OwnService
from toolkit.evaluation.own_tools import load_tools
from toolkit.files import read_text, write_whole
from toolkit.models import EndpointError, Live, NotRecorded, Recorded, choosing
from toolkit.models.live import SETTINGS
from toolkit.paths import RECORDINGS
from toolkit.reference import Pieces
from toolkit.studies.second_model import across_models

if TYPE_CHECKING:  # it loads scipy, which --json does without
    from toolkit.evaluation.reporting import Comparison

OWN_STEPS = 10  # requests a turn, for every approach alike
COUNTS = ["first_call_success", "task_success", "unwanted_side_effects", "requests"]
COUNTS += ["prompt_tokens", "completion_tokens"]
NEUTRAL = (
    "Use a tool when one fits the request, and never make up a result. If a required detail is "
    "missing, ask for it. If a tool fails, say so. Answer briefly, in the user's language."
)
NO_CALLS = {
    "are ignored": "The probe got no native call back: this model or server may ignore `tools`.",
    "are refused": "The endpoint refuses `tools`, so the native approaches are left out.",
}


@dataclass
class Options:
    cases: str | None
    tools: Path | None
    system: Path | None
    today: dt.datetime | None
    approaches: tuple[str, ...]
    base_url: str | None
    model: str | None
    api_key_env: str | None
    at_once: int
    timeout: float
    max_tokens: int | None
    record: Path | None
    min_success: float | None
    report: Path | None
    csv: Path | None
    as_json: bool


def compare(folder: Path, options: Options) -> None:
    _check_outputs(options)
    notes: list[str] = []
    with contextlib.redirect_stdout(sys.stderr):  # a user's tools may print
        cases, live = _cases(options), _live(options)
        system = read_text(options.system).strip() if options.system else None
        names = _names(options, cases, live, notes)
        if live:
            scratch = choosing.kept_in(folder, live, [case.turns for case in cases], options.today)
            model = Recorded(options.record or scratch, live)
        else:
            model = Recorded(options.record) if options.record else Recorded()
        if options.max_tokens not in (None, fixed := model.manifest["settings"].get("max_tokens")):
            raise InputError(f"{model.folder} was begun with {fixed} tokens. Use another folder.")
        approaches = _approaches(names, options, cases, system, model.manifest)
        frame = _run(model, cases, approaches)
    notes += [
        f"The model refuses `{name}`, so that was not sent as such."
        for name in sorted(live.refused if live else [])
    ]
    if (live or options.record) and (cut := frame.cut_off.sum()):
        notes.append(f"{cut} replies were cut off at the token limit; see --max-tokens.")
    if crashes := ", ".join(dict.fromkeys(filter(None, frame.crashes))):
        notes.append(f"Your tools crashed, which fails a case: {crashes}.")
    totals = _totals(frame, names)
    comparison = cache(
        partial(_comparison, frame, options, names, bool(live), notes)
    )  # not for JSON
    if options.as_json:
        click.echo("\n".join(notes), err=True, nl=bool(notes))
        click.echo(json.dumps(totals, indent=2))
    else:
        click.echo(comparison().text())
    _write(comparison, options)
    if live and not options.record and not frame.attrs["provider_failures"]:
        shutil.rmtree(scratch)  # it was for resuming: the next run should ask afresh
    _check_threshold(totals, options.min_success)


def _check_outputs(options: Options) -> None:
    inputs = {Path(p).resolve() for p in (options.cases, options.tools, options.system) if p}
    for output in filter(None, (options.report, options.csv)):
        if output.resolve() in inputs:
            raise InputError(f"{output} is named twice, and would be overwritten.")
        inputs.add(output.resolve())
        output.parent.mkdir(parents=True, exist_ok=True)  # fail now, not after the run


def _cases(options: Options) -> list[Case]:
    if options.tools and not options.cases:
        raise InputError("--tools needs --cases: the course's own cases are for its own tools.")
    key_variable = options.api_key_env or "".join(choosing.live_setting()[2:])
    tools = load_tools(options.tools, key_variable) if options.tools else None
    cases = load_cases(options.cases or "test", tools)
    if options.today and not _own_tools(cases):
        raise InputError("--today is for tools of your own. The practice tools live on 2027-03-10.")
    return cases


def _own_tools(cases: list[Case]) -> bool:
    return any(isinstance(next(iter(case.services.values())), OwnService) for case in cases)


def _live(options: Options) -> Live | None:
    given = [options.base_url, options.model, options.api_key_env]
    base_url, model, key, *_ = given if any(given) else [*choosing.live_setting(), None, None, None]
    if not (base_url and model):
        if any(given):
            raise InputError("Going live takes both --base-url and --model.")
        return None
    settings = SETTINGS | ({"max_tokens": options.max_tokens} if options.max_tokens else {})
    limits = {"timeout": options.timeout, "at_once": options.at_once}
    return choosing.connect(base_url, model, key, settings=settings, **limits)


def _names(options: Options, cases: list[Case], live: Live | None, notes: list[str]) -> list[str]:
    """The approaches to run. The first request goes out here, once all the files have been read."""
    names = list(dict.fromkeys(name.strip().lower() for name in options.approaches or APPROACHES))
    if unknown := [name for name in names if name not in APPROACHES]:
        raise InputError(f"No approach {unknown[0]!r}. Choose from {', '.join(APPROACHES)}.")
    tools = cases[0].services.values()
    if real := [
        s.name for s in tools if isinstance(s, OwnService) and s.runs and not s.side_effect
    ]:
        click.echo(
            f"These run for real, unless listed in SIDE_EFFECTS: {', '.join(real)}.", err=True
        )
    if live:
        click.echo(f"Probing {live.address}", err=True)
        try:
            native = choosing.probe(live)
        except EndpointError as error:
            raise InputError(str(error)) from None
        if native != "work" and any(name.startswith("native") for name in names):
            click.echo(NO_CALLS[native], err=True)
            notes += [NO_CALLS[native]] * (not options.as_json)
            names = [n for n in names if native == "are ignored" or not n.startswith("native")]
    if not names:
        raise InputError("Nothing is left to run. Try --approach prompt.")
    return names


def _approaches(
    names: list[str],
    options: Options,
    cases: list[Case],
    system: str | None,
    manifest: dict[str, str],
) -> dict[str, Approach]:
    changes: dict[str, Any] = {}
    today = APPROACHES["native"].today
    if _own_tools(cases):  # the day of the recording, so that it still replays tomorrow
        today = options.today.date() if options.today else dt.date.fromisoformat(manifest["date"])
        changes = {
            "today": today,
            "system": f"{NEUTRAL} Today is {today:%A} {today}.",
            "max_steps": OWN_STEPS,
        }
    if system is not None:
        untold = options.today and "{today}" not in system
        changes["system"] = f"{system}{' Today is {today}.' * bool(untold)}".replace(
            "{today}", str(today)
        )
    approaches = {name: replace(APPROACHES[name], **changes) for name in names}
    if _own_tools(cases):  # without keywords, retrieval would hide a needed tool too often
        pieces = Pieces(retrieval=False)
        approaches |= {n: replace(a, pieces=pieces) for n, a in approaches.items() if a.pieces}
    return approaches


def _run(model: Recorded, cases: list[Case], approaches: dict[str, Approach]) -> pd.DataFrame:
    resume = "The replies so far are kept: run the same command again to resume." * model.live
    try:
        return evaluate(model, cases, approaches, progress=model.live)
    except (NotRecorded, EndpointError) as error:
        raise InputError(" ".join([*getattr(error, "__notes__", []), str(error), resume])) from None
    except KeyboardInterrupt:
        click.echo(f"\nStopped. {resume}", err=True)
        sys.exit(130)


def _totals(frame: pd.DataFrame, names: list[str]) -> list[dict[str, Any]]:
    failures, totals = frame.attrs["provider_failures"], []
    for name in names:
        runs = frame[frame.approach == name]
        row: dict[str, Any] = {"approach": name, "cases": len(runs)}
        row |= {count: int(runs[count].sum()) for count in COUNTS}
        if frame.first_only.any():
            row |= {"task_success": None, "checked_first_call": row["task_success"]}
        failed = sum(failure["approach"] == name for failure in failures)
        totals.append(row | {"provider_failures": failed, "source": frame.source.iloc[0]})
    return totals


def _comparison(
    frame: pd.DataFrame, options: Options, names: list[str], live: bool, notes: list[str]
) -> "Comparison":
    from toolkit.evaluation.reporting import Comparison

    # The course's main recording was made on a busy machine, so its times are never shown.
    timed, second = frame if live or options.record else None, None
    if timed is None and options.cases in (None, "test"):
        chosen = {name: APPROACHES[name] for name in names} | (
            ONE_CALL if "prompt" in names else {}
        )
        timed = evaluate(Recorded(RECORDINGS / "latency"), latency_cases(), chosen)
        second = across_models(Recorded(RECORDINGS / "second-model"))
        notes.append(f'"Works across models" is task success where replies are {second.source[0]}.')
    return Comparison(frame, None if frame.first_only.any() else timed, notes, second)


def _write(comparison: Callable[[], "Comparison"], options: Options) -> None:
    try:
        if options.report:
            write_whole(options.report, comparison().html().encode(errors="replace"))
        if options.csv:  # with a BOM, without which Excel garbles Chinese
            write_whole(options.csv, comparison().csv().encode("utf-8-sig", "replace"))
    except OSError as error:
        raise InputError(f"A file could not be written: {error}. The replies are kept.") from None


def _check_threshold(totals: list[dict[str, Any]], least: float | None) -> None:
    faults = []
    for row in totals if least is not None else []:
        passed, name = row.get("checked_first_call", row["task_success"]), row["approach"]
        if row["provider_failures"]:
            faults.append(f"{name} has {row['provider_failures']} case(s) that were not scored")
        elif passed / row["cases"] < least:
            faults.append(f"{name} passes {passed} of {row['cases']}")
    if faults:
        raise click.ClickException(f"Below --min-success {least:g}: {'; '.join(faults)}.")
