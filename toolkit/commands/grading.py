"""`workbook check`: run a saved notebook in a fresh kernel, then grade what it defined."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from toolkit.errors import InputError
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report

CELL_SECONDS = 30
# The checks run in a cell of ours: stored outputs, and a check cell that was deleted, don't count.
VERDICT = """\
from IPython.display import JSON, display
from toolkit.lesson import _session
_report = _session.grade({name!r}, globals().get({name!r}))
display(JSON({{"state": _report.state, "text": repr(_report), "source": _report.source}}))"""


def lessons_in(folder: Path) -> list[Path]:
    if lessons := sorted(set(folder.glob("[0-9][0-9][-a-z]*.ipynb")) - set(folder.glob("13-*"))):
        return lessons
    raise InputError(f"There are no lessons in {folder}. Run `workbook`, or name a notebook.")


def grade(path: Path) -> list[Report]:
    notebook = _read(path)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checked = re.findall(
        r"""^check\(["']?(\w+)""", "\n".join(c.source for c in cells), re.MULTILINE
    )
    declared = notebook.metadata.get("workbook", {}).get("exercises", [])
    names = [name for name in dict.fromkeys([*declared, *checked]) if name in EXERCISES]
    if not names:
        raise InputError(f"{path} holds no exercises.")
    sources = [
        cell.source for cell in cells if not re.fullmatch(r"\s*check\(\S+\)\s*", cell.source)
    ]
    ran = _execute(path, [*sources, *(VERDICT.format(name=name) for name in names)])
    reports = [_report(name, cell) for name, cell in zip(names, ran[len(sources) :], strict=True)]
    for report in reports:
        Progress(path.parent).record(report)
    return reports


def _read(path: Path) -> Any:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, RecursionError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a notebook: {error}") from None


def _execute(path: Path, sources: list[str]) -> list[Any]:
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    client = NotebookClient(
        notebook, allow_errors=True, timeout=CELL_SECONDS, kernel_name="python3"
    )
    client.shutdown_kernel = "immediate"
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel, which has the toolkit
    environment = os.environ | {"WORKBOOK_NO_PROGRESS": "1", "WORKBOOK_OFFLINE": "1"}
    try:
        client.execute(cwd=str(path.resolve().parent), env=environment, stderr=subprocess.DEVNULL)
    except (CellTimeoutError, DeadKernelError):
        stuck = [cell for cell in notebook.cells if "execution" in cell.metadata][-1]
        raise InputError(
            f"{path}: this cell ran for over {CELL_SECONDS} s, or ended the kernel:\n{stuck.source}"
        ) from None
    return list(notebook.cells)


def _report(name: str, cell: Any) -> Report:
    for output in cell.outputs:
        if verdict := output.get("data", {}).get("application/json"):
            summary = verdict["text"].partition(". ")[2]
            return Report(name, verdict["state"], summary, source=verdict["source"])
    return Report(name, "failed", "The notebook left its kernel unable to run the check.")
