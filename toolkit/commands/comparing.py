"""`workbook compare`: run the approaches, and report."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any, TextIO

import click
import pandas as pd
from openai import APIConnectionError

from toolkit.commands.course_results import add_course_results
from toolkit.commands.preparing import Options, Prepared, prepare
from toolkit.errors import InputError
from toolkit.evaluation import evaluate
from toolkit.evaluation.following import DIVERGED, evaluate_beside
from toolkit.evaluation.own_agent import PROMPT_NOTE
from toolkit.evaluation.reporting import Comparison, finished, printable
from toolkit.files import write_whole
from toolkit.language import tr
from toolkit.leaving import prints_to_stderr
from toolkit.models import EndpointError, NotRecorded, probing
from toolkit.models.spending import NotApproved

COUNTS = ["first_call_success", "task_success", "unwanted_side_effects", "requests"]
COUNTS += ["prompt_tokens", "completion_tokens"]


def compare(folder: Path, options: Options) -> None:
    try:
        with prints_to_stderr() as out:
            job = prepare(folder, options)
            frame = _run(job)
            totals = _totals(frame, job)
            _present(frame, totals, job, options, out)
    except InputError as error:  # it may quote a file or a provider
        raise InputError(printable(str(error))) from None
    except OSError as error:
        if isinstance(error, BrokenPipeError):  # as after `| head`, which click ends quietly
            raise
        raise InputError(tr("A file could not be written: {error}.", error=error)) from None
    if job.live and not options.record and not frame.attrs["provider_failures"]:
        shutil.rmtree(job.model.folder)  # it was for resuming: the next run should ask afresh
    if problems := [*_unscored(frame, job), *_below(totals, options.min_success)]:
        raise click.ClickException(printable("\n".join(problems)))


def _run(job: Prepared) -> pd.DataFrame:
    kept = tr("The replies so far are kept: run the same command again to resume.")
    resume = [kept] if job.live else []
    try:
        if job.agent:
            return evaluate_beside(job.model, job.cases, job.approaches, job.agent)
        return evaluate(job.model, job.cases, job.approaches, progress=job.model.live)
    except NotApproved as error:
        message = [str(error), tr("Pass --yes to allow it, or --recorded to replay.")]
    except (NotRecorded, EndpointError) as error:
        message = [*getattr(error, "__notes__", []), str(error), *resume]
    except (APIConnectionError, OSError) as error:  # the client wraps a recording's disk error
        cause = error.__cause__ or error
        message = [tr("A file could not be written: {error}.", error=cause), *resume]
    except KeyboardInterrupt:
        click.echo(" ".join(["\n" + tr("Stopped."), *resume]), err=True)
        sys.exit(130)
    raise InputError(" ".join(message))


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


def _notes(frame: pd.DataFrame, job: Prepared) -> list[str]:
    notes = [*job.warnings, *(probing.notes(job.live) if job.live else [])]
    if failures := frame.attrs["provider_failures"]:
        notes.append(f"The provider's first failure was: {failures[0]['error']}")
    if not job.course_recording and (cut := frame.cut_off.sum()):
        notes.append(f"{cut} replies were cut off at the token limit; see --max-tokens.")
    if crashes := ", ".join(dict.fromkeys(filter(None, frame.crashes))):
        notes.append(f"Your tools crashed, which fails a case: {crashes}.")
    prompted = any(name.startswith("prompt") for name in job.approaches)
    if job.agent and prompted and job.course_recording:
        notes.append(PROMPT_NOTE)
    if len(diverged := frame[frame.failure == DIVERGED]):
        first = diverged.iloc[0]
        notes.append(
            f"{len(diverged)} run(s) of your agent diverged from the recording, and count as failed. "
            f"Go live to score them. The first is {first.case}, under {first.approach}."
        )
        notes.append(first.detail)
    return notes


def _present(
    frame: pd.DataFrame, totals: list[dict[str, Any]], job: Prepared, options: Options, out: TextIO
) -> None:
    comparison = Comparison(frame, job.cases, _notes(frame, job))
    if options.as_json:
        for note in comparison.notes[len(job.warnings) :]:  # those were shown before the run
            click.echo(printable(note), err=True)
    if not job.course_recording:  # whose times are a busy machine's
        comparison.timed = {} if frame.first_only.any() else {"Latency": finished(frame)}
    elif (
        options.cases in (None, "test")
        and not job.agent
        and (options.report or not options.as_json)
    ):
        add_course_results(comparison, list(job.approaches) if options.approaches else None)
    click.echo(json.dumps(totals, indent=2) if options.as_json else comparison.text(), out)
    if options.report:
        from toolkit.evaluation.report_page import page  # with Jinja, which the rest does without

        write_whole(options.report, page(comparison).encode(errors="replace"))
    if options.csv:  # with a BOM, without which Excel garbles Chinese
        write_whole(options.csv, comparison.csv().encode("utf-8-sig", "replace"))


def _unscored(frame: pd.DataFrame, job: Prepared) -> list[str]:
    """An approach that was asked for and has no score at all is an error, with the provider's words."""
    errors = {failure["approach"]: failure["error"] for failure in frame.attrs["provider_failures"]}
    return [
        tr("{approach} could not be scored. {reason}", approach=name, reason=reason)
        for name, reason in (job.refused | errors).items()
        if name not in set(frame.approach)
    ]


def _below(totals: list[dict[str, Any]], least: float | None) -> list[str]:
    problems = []
    for row in totals if least is not None else []:
        passed, name = row.get("checked_first_call", row["task_success"]), row["approach"]
        if failed := row["provider_failures"]:
            problems.append(
                tr("{name} has {count} case(s) with no score.", name=name, count=failed)
            )
        elif passed / row["cases"] < least:
            problems.append(
                tr(
                    "{name} passes {passed} of {cases}, which is below --min-success {least}.",
                    name=name,
                    passed=passed,
                    cases=row["cases"],
                    least=least,
                )
            )
    return problems
