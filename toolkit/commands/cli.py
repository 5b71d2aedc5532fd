"""The `workbook` command."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from toolkit.errors import InputError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


class Workbook(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may have no Chinese
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (InputError, PermissionError, NotADirectoryError) as error:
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
    if ctx.invoked_subcommand is None:
        from toolkit.commands import lab, workspace

        for note in workspace.deliver(ctx.obj):
            click.echo(note)
        click.echo(f"Your lessons are in {ctx.obj}")
        lab.launch(ctx.obj, port, browser=not no_browser)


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
    """Show which exercises you have passed."""
    from toolkit.exercises.session import Session

    Session(folder).status()


@main.command()
@click.option("--cases", metavar="FILE", help='A case file, "dev", or "test" (the default).')
@click.option(
    "--approach", "approaches", metavar="NAME", multiple=True, help="Only this; repeatable."
)
@click.option("--base-url", metavar="URL", help="Go live, at this OpenAI-compatible endpoint.")
@click.option("--model", metavar="NAME", help="The model to ask there.")
@click.option(
    "--api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's key."
)
@click.option(
    "--record", type=FOLDER, help="Live: keep replies here, and resume. Else: replay them."
)
@click.option("--json", "as_json", is_flag=True, help="Print counts as JSON.")
def compare(**options: Any) -> None:
    """Compare the approaches on a real model's replies: recorded ones, unless you go live."""
    from toolkit.commands import comparing

    click.echo(comparing.compare(**options))
