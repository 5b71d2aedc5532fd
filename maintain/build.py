"""Build notebooks/ and solutions/ from lessons/: python -m maintain.build [--check] [LESSON...]."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click
import nbformat
from nbclient import NotebookClient

from maintain.cells import assemble
from toolkit.exercises.catalogue import prefix_of
from toolkit.paths import COURSE, NOTEBOOKS, SOLUTIONS

WIDGET = "application/vnd.jupyter.widget-view+json"


def targets(source: Path) -> dict[Path, Any]:
    name = source.with_suffix(".ipynb").name
    return {NOTEBOOKS / name: assemble(source, False), SOLUTIONS / name: assemble(source, True)}


def executed(notebook: Any, folder: Path) -> bytes:
    """The notebook with fresh outputs, and nothing that differs from run to run."""
    metadata = dict(notebook.metadata)
    client = NotebookClient(notebook, timeout=120, record_timing=False, coalesce_streams=True)
    client.execute(
        cwd=str(folder),
        env=os.environ | {"WORKBOOK_NO_PROGRESS": "1", "WORKBOOK_OFFLINE": "1"},
        stderr=subprocess.DEVNULL,
    )
    notebook.metadata = nbformat.from_dict(metadata)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop(WIDGET, None)  # a random id, of a widget that is gone
    return f"{nbformat.writes(notebook)}\n".encode()


def drifted(sources: list[Path]) -> list[Path]:
    """Notebooks whose cells are not what their source gives. Outputs are nbval's to compare."""

    def outline(notebook: Any) -> Any:
        return notebook.metadata, [(c.cell_type, c.source, c.metadata) for c in notebook.cells]

    wanted = {path: outline(n) for source in sources for path, n in targets(source).items()}
    stored = [*NOTEBOOKS.glob("*.ipynb"), *SOLUTIONS.glob("*.ipynb")]
    found = {path: outline(nbformat.read(path, 4)) for path in stored}
    return sorted(path for path in wanted | found if wanted.get(path) != found.get(path))


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; fail if a notebook has drifted.")
@click.argument("starts", nargs=-1)
def main(check: bool, starts: tuple[str, ...]) -> None:
    sources = sorted((COURSE / "lessons").glob("*.md"))
    if check:
        names = [path.relative_to(COURSE).as_posix() for path in drifted(sources)]
        sys.exit(f"Out of date: {', '.join(names)}. Run python -m maintain.build" if names else 0)
    for source in sources:
        if not starts or {source.stem, source.stem.partition("-")[0]} & {*map(prefix_of, starts)}:
            for path, notebook in targets(source).items():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(executed(notebook, path.parent))
                click.echo(path.relative_to(COURSE))


if __name__ == "__main__":
    main()
