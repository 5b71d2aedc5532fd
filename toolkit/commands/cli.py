"""The `workbook` command."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from toolkit.errors import InputError
from toolkit.startup import skip_slow_formats

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


class Workbook(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may have no Chinese
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (InputError, PermissionError, NotADirectoryError, FileExistsError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Workbook, invoke_without_command=True)
@click.option(
    "--folder",
    type=FOLDER,
    default="~/workbook-lessons",
    envvar="WORKBOOK_FOLDER",
    show_default=True,
    help="Where your copy of the lessons is.",
)
@click.option("--port", type=click.IntRange(1, 65535), default=8888, help="JupyterLab's port.")
@click.option("--no-browser", is_flag=True, help="Print JupyterLab's address and open no browser.")
@click.version_option(package_name="tool-use-workbook")
@click.pass_context
def main(ctx: click.Context, folder: Path, port: int, no_browser: bool) -> None:
    """The Tool Use Workbook. With no command, open your copy of the lessons in JupyterLab."""
    ctx.obj = folder.expanduser().resolve()
    skip_slow_formats()
    if ctx.invoked_subcommand is None:
        _open_lab(ctx)


def _open_lab(root: click.Context, page: str = "") -> None:
    from toolkit.commands import lab, workspace

    for note in workspace.deliver(root.obj):
        click.echo(note)
    click.echo(f"Your lessons are in {root.obj}")
    lab.launch(root.obj, root.params["port"], not root.params["no_browser"], page)


@main.command()
@click.argument("notebooks", nargs=-1, type=FILE)
@click.pass_obj
def check(folder: Path, notebooks: tuple[Path, ...]) -> None:
    """Grade saved notebooks (by default, all of yours). Exit 0 only if every exercise passes."""
    from toolkit.commands import grading

    paths = notebooks or grading.lessons_in(folder)
    passed = True
    for path in paths:
        reports = grading.grade(path)
        count = sum(report.state == "passed" for report in reports)
        click.echo(
            "\n".join([*map(repr, reports), f"{path.name}: {count} of {len(reports)} passed"])
        )
        passed &= count == len(reports)
    sys.exit(0 if passed else 1)


@main.command()
@click.pass_obj
def status(folder: Path) -> None:
    """Show which exercises you have passed, and how your interviews have gone."""
    from toolkit.exercises.session import Session
    from toolkit.interview.attempts import Attempts

    Session(folder).status()
    click.echo(Attempts(folder).summary())


@main.command()
@click.option("--problem", metavar="NAME", help="Print this problem, or grade an answer to it.")
@click.option("--answer", type=FILE, help="A Python file that defines `run`.")
@click.option("--json", "as_json", is_flag=True, help="Print the grade as JSON.")
@click.option("--list", "listing", is_flag=True, help="List the problems.")
@click.option("--pack", type=OUTPUT, help="Write the interviewer's page for a round, as HTML.")
@click.option("--minutes", type=int, default=30, help="The pack's round: 15, 30 or 45 minutes.")
@click.option("--seed", type=int, default=1, help="The pack's round: which one.")
@click.option("--anki", type=OUTPUT, help="Write the spoken questions as an Anki deck (.apkg).")
@click.pass_context
def interview(ctx: click.Context, /, **options: Any) -> None:
    """A timed mock interview. With no option, open the whiteboard in JupyterLab."""
    from toolkit.commands import interviewing

    if (text := interviewing.interview(ctx.obj, **options)) is None:
        _open_lab(ctx.find_root(), "13-whiteboard.ipynb")
    else:
        click.echo(text)


@main.command()
@click.option("--cases", metavar="FILE", help='A case file, "dev", or "test" (the default).')
@click.option("--tools", type=FILE, help="Your tools: a Python file, or a JSON list of specs.")
@click.option("--agent", type=FILE, help="Also score this file, which export() wrote.")
@click.option("--system", type=FILE, help="A file that holds your system prompt.")
@click.option("--today", type=click.DateTime(["%Y-%m-%d"]), help="The date, for your own tools.")
@click.option(
    "--approach", "approaches", metavar="NAME", multiple=True, help="Only this; repeatable."
)
@click.option("--base-url", metavar="URL", help="Go live, at this OpenAI-compatible endpoint.")
@click.option("--model", metavar="NAME", help="The model to ask there.")
@click.option(
    "--api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's key."
)
@click.option("--at-once", type=click.IntRange(1, 64), default=4, help="Live: cases at a time (4).")
@click.option(
    "--timeout", type=click.FloatRange(0.01), default=300, help="Live: seconds for a reply (300)."
)
@click.option("--max-tokens", type=click.IntRange(1), help="Live: the longest reply (2048).")
@click.option("--record", type=FOLDER, help="Live: keep the replies here. Else: replay them.")
@click.option(
    "--min-success", type=click.FloatRange(0, 1), help="Exit 1 if an approach is below this share."
)
@click.option("--report", type=OUTPUT, help="Also write one HTML page.")
@click.option("--csv", type=OUTPUT, help="Also write a row for each run.")
@click.option("--json", "as_json", is_flag=True, help="Print counts as JSON.")
@click.pass_obj
def compare(folder: Path, /, **options: Any) -> None:
    """Compare the approaches on a real model's replies: recorded ones, unless you go live."""
    from toolkit.commands import comparing, preparing

    comparing.compare(folder, preparing.Options(**options))


@main.command("import-bfcl")
@click.argument("wheel", type=FILE)
@click.argument("output", type=OUTPUT)
@click.option("--sample", type=click.IntRange(1), help="Only so many cases, drawn at random.")
@click.option("--seed", type=int, default=0, help="Which sample (0).")
def import_bfcl(wheel: Path, output: Path, sample: int | None, seed: int) -> None:
    """Make a case file of the Berkeley Function Calling Leaderboard, from the bfcl-eval wheel."""
    import json

    from toolkit.evaluation import bfcl
    from toolkit.files import write_beside

    entries = bfcl.entries(wheel)
    cases = map(bfcl.as_case, bfcl.sample(entries, sample or len(entries), seed))
    lines = [f"{json.dumps(case, ensure_ascii=False)}\n" for case in cases]
    click.echo(f"Wrote {len(lines)} cases to {write_beside(output, ''.join(lines).encode())}")
