"""Build notebooks/ and solutions/ from lessons/: python -m maintain.build [--check] [LESSON...]."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import nbformat
from nbclient import NotebookClient

from maintain.cells import LESSON_SOURCES, assemble, draw_diagrams, sources_named
from maintain.translation.catalogues import LANGUAGE, README, catalogue_of, translator_of
from maintain.translation.prose import translate_markdown
from maintain.warm_kernels import use_warm_kernels
from toolkit.kernels import without_ports
from toolkit.language import ENGLISH, LANGUAGES, edition_in, speaking, tr
from toolkit.paths import COURSE, NOTEBOOKS, SOLUTIONS

FOLDERS = [edition_in(folder, each) for each in LANGUAGES for folder in (NOTEBOOKS, SOLUTIONS)]
CHINESE_README = COURSE / "README.zh.md"
WIDGET = "application/vnd.jupyter.widget-view+json"


def targets(source: Path, languages: Iterable[str] = LANGUAGES) -> dict[Path, Any]:
    """A lesson's notebooks, in English and in each language that it has a catalogue for."""
    notebooks, name = {}, source.with_suffix(".ipynb").name
    for language in languages:
        if language != ENGLISH and not catalogue_of(LESSON_SOURCES / source.name).exists():
            continue
        translator = str if language == ENGLISH else translator_of(LESSON_SOURCES / source.name)
        with speaking(language):
            for folder, solved in ((NOTEBOOKS, False), (SOLUTIONS, True)):
                notebooks[edition_in(folder, language) / name] = assemble(
                    source, solved, translator
                )
    return notebooks


def chinese_readme() -> str:
    text = translate_markdown(README.read_text(encoding="utf-8"), translator_of(README))
    title, _, body = re.sub(r"\]\((notebooks|solutions)/", r"\g<0>zh/", text).partition("\n")
    with speaking(LANGUAGE):
        credit = tr("A model translated this page from the [English](README.md).")
    return f"{title}\n\n{credit}\n{body}"


def executed(notebook: Any, folder: Path) -> bytes:
    """The notebook with fresh outputs, and nothing that differs from run to run."""
    metadata = dict(notebook.metadata)
    client = NotebookClient(
        notebook, timeout=120, record_timing=False, coalesce_streams=True, config=without_ports()
    )
    client.extra_arguments = [
        "--IPKernelApp.log_level=CRITICAL"
    ]  # a warm kernel shares our terminal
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
    stored = [path for folder in FOLDERS for path in folder.glob("*.ipynb")]
    found = {path: outline(nbformat.read(path, 4)) for path in stored}
    return sorted(path for path in wanted | found if wanted.get(path) != found.get(path))


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; fail if a notebook has drifted.")
@click.option("--language", type=click.Choice(list(LANGUAGES)), help="Build only this edition.")
@click.argument("names", nargs=-1)
def main(check: bool, language: str | None, names: tuple[str, ...]) -> None:
    """NAMES are lessons, such as 8b or glossary, or README.md. With none, it is everything."""
    everything = sorted(LESSON_SOURCES.glob("*.md"))
    readme = chinese_readme().encode() if catalogue_of(README).exists() else b""
    if check:
        stale = drifted(everything)
        if readme and not (CHINESE_README.exists() and CHINESE_README.read_bytes() == readme):
            stale.append(CHINESE_README)
        listed = ", ".join(path.relative_to(COURSE).as_posix() for path in stale)
        sys.exit(f"Out of date: {listed}. Run python -m maintain.build" if stale else 0)
    if unknown := [name for name in names if name != README.name and not sources_named(name)]:
        raise click.UsageError(f"There is no lesson {', '.join(unknown)}.")
    if readme and (not names or README.name in names):
        CHINESE_README.write_bytes(readme)
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # its warning would reach our terminal
    use_warm_kernels()
    for source in [path for name in names for path in sources_named(name)] if names else everything:
        for path, notebook in targets(source, [language] if language else LANGUAGES).items():
            path.parent.mkdir(exist_ok=True)
            draw_diagrams(notebook)
            path.write_bytes(executed(notebook, path.parent))
            click.echo(path.relative_to(COURSE))


if __name__ == "__main__":
    main()
