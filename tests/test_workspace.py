import json
import shutil

import nbformat
import pytest

from toolkit.commands.workspace import deliver
from toolkit.paths import NOTEBOOKS

FIRST, SECOND = "00-start-here.ipynb", "01-prompt-only-loop.ipynb"


@pytest.fixture
def folder(tmp_path):
    deliver(tmp_path / "我的 lessons")
    return tmp_path / "我的 lessons"


@pytest.fixture
def upgrade(tmp_path):
    newer = shutil.copytree(NOTEBOOKS, tmp_path / "newer")
    for path in newer.glob("*.ipynb"):
        path.write_bytes(path.read_bytes().replace(b"Say it aloud", b"Say it clearly"))
    return newer


def test_the_copy_is_a_valid_notebook_that_has_not_been_run(folder):
    notebook = nbformat.read(folder / FIRST, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert (folder / "solutions" / FIRST).exists()


def test_a_second_run_keeps_work_and_restores_what_was_deleted(folder):
    (folder / FIRST).write_text("my work")
    (folder / SECOND).unlink()
    assert deliver(folder) == []
    assert (folder / FIRST).read_text() == "my work" and (folder / SECOND).exists()


def test_an_upgrade_goes_beside_work_once_and_over_an_untouched_lesson(folder, upgrade):
    (folder / FIRST).write_text("my work")
    (note,) = deliver(folder, upgrade)
    beside = folder / "00-start-here-v2.ipynb"
    assert beside.name in note and b"clearly" in beside.read_bytes()
    assert b"clearly" in (folder / SECOND).read_bytes()
    beside.write_text("more work")
    assert deliver(folder, upgrade) == []
    assert [path.read_text() for path in (folder / FIRST, beside)] == ["my work", "more work"]


def test_work_is_safe_without_the_ledger(folder):
    ledger = folder / ".workbook" / "delivered.jsonl"
    assert {json.loads(line)["version"] for line in ledger.read_text().splitlines()} == {1}
    ledger.unlink()
    (folder / FIRST).write_text("my work")
    deliver(folder)
    assert (folder / FIRST).read_text() == "my work"
