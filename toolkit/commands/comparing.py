"""`workbook compare`: run the approaches, and report."""

import contextlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import click
import pandas as pd

from toolkit.commands.preparing import Options, Prepared, prepare
from toolkit.errors import InputError
from toolkit.evaluation import evaluate
from toolkit.evaluation.following import DIVERGED, evaluate_beside
from toolkit.evaluation.own_agent import PROMPT_NOTE
from toolkit.evaluation.worlds import BLIND, in_world
from toolkit.files import write_whole
from toolkit.models import EndpointError, NotRecorded, Recorded
from toolkit.paths import RECORDINGS
from toolkit.studies import timing
from toolkit.studies.second_model import across_models

COUNTS = ["first_call_success", "task_success", "unwanted_side_effects", "requests"]
COUNTS += ["prompt_tokens", "completion_tokens"]


def compare(folder: Path, options: Options) -> None:
    with contextlib.redirect_stdout(sys.stderr):  # a user's tools may print
        job = prepare(folder, options)
        frame = _run(job)
    totals, notes = _totals(frame, job), _notes(frame, job, options)
    if options.as_json:
        click.echo("\n".join(notes), err=True, nl=bool(notes))
        click.echo(json.dumps(totals, indent=2))
    if options.report or options.csv or not options.as_json:
        _present(frame, job, options, notes)
    if job.live and not options.record and not frame.attrs["provider_failures"]:
        shutil.rmtree(job.model.folder)  # it was for resuming: the next run should ask afresh
    if options.min_success is not None:
        _check_threshold(totals, options.min_success)


def _run(job: Prepared) -> pd.DataFrame:
    resume = "The replies so far are kept: run the same command again to resume." * job.model.live
    try:
        if job.agent:
            return evaluate_beside(job.model, job.cases, job.approaches, job.agent)
        return evaluate(job.model, job.cases, job.approaches, progress=job.model.live)
    except (NotRecorded, EndpointError) as error:
        raise InputError(" ".join([*getattr(error, "__notes__", []), str(error), resume])) from None
    except KeyboardInterrupt:
        click.echo(f"\nStopped. {resume}", err=True)
        sys.exit(130)


def _totals(frame: pd.DataFrame, job: Prepared) -> list[dict[str, Any]]:
    failures, totals = frame.attrs["provider_failures"], []
    for name in frame.approach.cat.categories:
        runs = frame[frame.approach == name]
        row: dict[str, Any] = {"approach": name, "cases": len(runs)}
        row |= {count: int(runs[count].sum()) for count in COUNTS}
        if frame.first_only.any():
            row |= {"task_success": None, "checked_first_call": row["task_success"]}
        if job.agent:
            row[DIVERGED] = int((runs.failure == DIVERGED).sum())
        failed = sum(failure["approach"] == name for failure in failures)
        totals.append(row | {"provider_failures": failed, "source": job.model.source})
    return totals


def _notes(frame: pd.DataFrame, job: Prepared, options: Options) -> list[str]:
    refused = sorted(job.live.refused if job.live else [])
    notes = [f"The model refuses `{name}`, so that was not sent as such." for name in refused]
    if (job.live or options.record) and (cut := frame.cut_off.sum()):
        notes.append(f"{cut} replies were cut off at the token limit; see --max-tokens.")
    if crashes := ", ".join(dict.fromkeys(filter(None, frame.crashes))):
        notes.append(f"Your tools crashed, which fails a case: {crashes}.")
    prompted = any(name.startswith("prompt") for name in job.approaches)
    if job.agent and prompted and not (job.live or options.record):
        notes.append(PROMPT_NOTE)
    if len(diverged := frame[frame.failure == DIVERGED]):
        first = diverged.iloc[0]
        notes.append(
            f"{len(diverged)} run(s) of your agent diverged from the recording, and count as failed. "
            f"Go live to score them. The first is {first.case}, under {first.approach}."
        )
        notes.append(first.detail)
    return notes


def _present(frame: pd.DataFrame, job: Prepared, options: Options, notes: list[str]) -> None:
    from toolkit.evaluation import race
    from toolkit.evaluation.reporting import Comparison  # with scipy, which --json does without

    comparison = Comparison(frame, notes=[*filter(None, [job.warning]), *notes])
    if job.live or options.record:
        comparison.timed = None if frame.first_only.any() else frame
    elif options.cases in (None, "test") and not job.agent:
        # The main recording's times are a busy machine's.
        comparison.timed = timing.protocols()
        comparison.unseen = race.beside(in_world(BLIND), BLIND)
        second = Recorded(RECORDINGS / "second-model")
        comparison.second = across_models(second)
        comparison.notes.append(f'"Works across models" is task success on {second.name}.')
    if not options.as_json:
        click.echo(comparison.text())
    try:
        if options.report:
            write_whole(options.report, comparison.html().encode(errors="replace"))
        if options.csv:  # with a BOM, without which Excel garbles Chinese
            write_whole(options.csv, comparison.csv().encode("utf-8-sig", "replace"))
    except OSError as error:
        raise InputError(f"A file could not be written: {error}. The replies are kept.") from None


def _check_threshold(totals: list[dict[str, Any]], least: float) -> None:
    faults = []
    for row in totals:
        passed, name = row.get("checked_first_call", row["task_success"]), row["approach"]
        if row["provider_failures"]:
            faults.append(f"{name} has {row['provider_failures']} case(s) that were not scored")
        elif passed / row["cases"] < least:
            faults.append(f"{name} passes {passed} of {row['cases']}")
    if faults:
        raise click.ClickException(f"Below --min-success {least:g}: {'; '.join(faults)}.")
