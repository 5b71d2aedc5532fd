"""`workbook check`: run a saved notebook in a fresh kernel, then grade what it defined."""

import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from toolkit.errors import InputError
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report
from toolkit.invocation import command
from toolkit.kernels import without_ports
from toolkit.language import current, edition_in, home_of, tr

CELL_SECONDS = 120  # by the wall clock, so it is generous, and ends the command with no verdict
FIRST = "import toolkit.lesson"  # so that it sees where each later cell stops, the imports' too
# The checks run in a cell of ours: stored outputs, and a check cell that was deleted, don't count.
VERDICT = """\
from IPython.display import JSON, display
from toolkit.lesson import _session
display(JSON(vars(_session.grade({name!r}, globals().get({name!r})).report)))"""


@dataclass
class GradedNotebook:
    reports: list[Report]
    failed_cells: list[str]  # for each, where it is and what it raised


def lessons_in(folder: Path) -> list[Path]:
    folder = edition_in(folder, current())
    if lessons := sorted(set(folder.glob("[0-9][0-9][-a-z]*.ipynb")) - set(folder.glob("13-*"))):
        return lessons
    raise InputError(
        tr(
            "There are no lessons in {folder}. Run `{start}`, or name a notebook.",
            folder=folder,
            start=command(""),
        )
    )


def grade(path: Path) -> GradedNotebook:
    notebook = _read(path)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checked = re.findall(
        r"""^check\(["']?(\w+)""", "\n".join(c.source for c in cells), re.MULTILINE
    )
    declared = notebook.metadata.get("workbook", {}).get("exercises", [])
    names = [name for name in dict.fromkeys([*declared, *checked]) if name in EXERCISES]
    if not names:
        raise InputError(tr("{path} holds no exercises.", path=path))
    sources = [
        cell.source for cell in cells if not re.fullmatch(r"\s*check\(\S+\)\s*", cell.source)
    ]
    _, *ran = _execute(path, [FIRST, *sources, *(VERDICT.format(name=name) for name in names)])
    reports = [_report(name, cell) for name, cell in zip(names, ran[len(sources) :], strict=True)]
    for report in reports:
        Progress(home_of(path.resolve().parent)).record(report)
    return GradedNotebook(reports, [text for cell in ran[: len(sources)] for text in _errors(cell)])


def _read(path: Path) -> Any:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, RecursionError, nbformat.ValidationError) as error:
        raise InputError(tr("{path} is not a notebook: {error}", path=path, error=error)) from None


def _execute(path: Path, sources: list[str]) -> list[Any]:
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    client = NotebookClient(
        notebook,
        allow_errors=True,
        timeout=CELL_SECONDS,
        kernel_name="python3",
        config=without_ports(),
    )
    client.shutdown_kernel = "immediate"
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel, which has the toolkit
    environment = os.environ | {"WORKBOOK_NO_PROGRESS": "1", "WORKBOOK_OFFLINE": "1"}
    try:
        client.execute(cwd=str(path.resolve().parent), env=environment, stderr=subprocess.DEVNULL)
    except (CellTimeoutError, DeadKernelError):
        stuck = [cell for cell in notebook.cells if "execution" in cell.metadata][-1]
        raise InputError(
            tr(
                "{path}: this cell ran for over {seconds} s, or ended the kernel:\n{cell}",
                path=path,
                seconds=CELL_SECONDS,
                cell=stuck.source,
            )
        ) from None
    return list(notebook.cells)


def _report(name: str, cell: Any) -> Report:
    for output in cell.outputs:
        if verdict := output.get("data", {}).get("application/json"):
            return Report(**verdict)
    return Report(name, "failed", tr("The notebook left its kernel unable to run the check."))


def _errors(cell: Any) -> list[str]:
    return [
        tr(
            "The cell that begins with `{start}` failed. {error}",
            start=cell.source.strip().partition("\n")[0],
            error=textwrap.shorten(f"{output.ename}: {output.evalue}", 400),
        )
        for output in cell.outputs
        if output.output_type == "error"
    ]
