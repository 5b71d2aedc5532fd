"""`workbook interview` with options: everything that needs no browser."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from toolkit.errors import InputError
from toolkit.files import read_text, write_beside
from toolkit.interview.attempts import Attempt, Attempts, Stage
from toolkit.interview.grading import Grade, grade
from toolkit.interview.problems import PROBLEMS, Problem, problem_named, round_of


def interview(
    folder: Path,
    problem: str | None,
    answer: Path | None,
    as_json: bool,
    listing: bool,
    pack: Path | None,
    minutes: int,
    seed: int,
    anki: Path | None,
) -> str | None:
    """What to print, or None if the options ask for the whiteboard."""
    if (answer or as_json) and not (problem and answer):
        raise InputError("Grading takes both --problem and --answer.")
    if problem and (pack or anki or listing):
        raise InputError("--problem goes alone, or with --answer. A pack is for a whole round.")
    if problem and answer:
        result = _graded(folder, problem_named(problem), read_text(answer))
        return json.dumps(asdict(result), indent=2) if as_json else _debrief(result)
    if problem:
        return _statement(problem_named(problem))
    if listing:
        return "\n".join(f"{p.name:11} {p.minutes} min  {p.title}" for p in PROBLEMS.values())
    if not (pack or anki):
        return None
    from toolkit.interview.pages import render
    from toolkit.interview.questions import anki_deck

    written = []
    if pack:
        page = render("pack.html", problems=round_of(minutes, seed), minutes=minutes, seed=seed)
        written.append(write_beside(pack, page.encode()))
    if anki:
        written.append(write_beside(anki, anki_deck()))
    return "\n".join(f"Wrote {path}" for path in written)


def _graded(folder: Path, problem: Problem, source: str) -> Grade:
    result = grade(problem, source)
    try:
        stage = Stage(problem.name, source, grade=asdict(result))
        Attempts(folder).save(Attempt([stage], f"a file, for {problem.name}", at=1))
    except OSError as error:  # the grade still stands
        click.echo(f"The attempt could not be kept in {folder}: {error.strerror}.", err=True)
    return result


def _statement(problem: Problem) -> str:
    paragraphs = [f"{problem.title} ({problem.minutes} minutes)", problem.statement]
    paragraphs += [f"It builds on your answer to `{problem.after}`."] * bool(problem.after)
    paragraphs += [f"def {problem.entry_point()}", problem.opener.given]
    asks = [f"- {question} {reply}" for question, reply in problem.clarifying]
    blocks = [*map(_filled, paragraphs), "\n".join(["If you ask:", *map(_filled, asks)])]
    return "\n\n".join([*blocks, problem.starter]).strip()


def _filled(text: str) -> str:
    return textwrap.fill(text, 96, subsequent_indent="  " * text.startswith("- "))


def _debrief(result: Grade) -> str:
    from toolkit.viewer import Conversation

    marks = (
        f"{name.replace('_', ' ')}: {'yes' if ok else 'no'}" for name, ok in result.levels.items()
    )
    lines = [f"Level reached: {result.level} ({', '.join(marks)})", result.typo, *result.notes]
    for scenario in result.failed:
        level = (
            "a finer point"
            if scenario["level"] == "polish"
            else scenario["level"].replace("_", " ")
        )
        lines.append(f"\nFailed ({level}): {scenario['title']}. See lesson {scenario['lesson']}.")
        if scenario in result.first_faults:
            found = [f"{label}: {text}" for label, text in scenario["details"].items() if text]
            found += [repr(Conversation(**shown)) for shown in [scenario["conversation"]] if shown]
            lines.append(textwrap.indent("\n".join(found), "  "))
    lines += [
        "\nThe interviewer asks:",
        *(_filled(f"- {question}") for question in result.follow_ups),
    ]
    return "\n".join(filter(None, lines))
