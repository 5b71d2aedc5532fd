"""A learner's answers: cut from their notebook, kept, and used in another."""

import subprocess
import sys

import pytest
from learner import ANSWERS, notebook, session_with

from toolkit.exercises import kept
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import excerpt
from toolkit.exercises.judge import judge
from toolkit.exercises.session import Session
from toolkit.reference.validation import validate


def test_an_excerpt_holds_the_last_definitions_that_are_needed_and_no_others():
    cells = [
        "import json, os\nfrom math import pi as PI\nKEY = 'unused'",
        "def helper(): return 'old'",
        "def broken(:",
        "TABLE = {}\nfor n in (1, 2):\n    TABLE[n] = n\nTABLE.update(a=1); size = 1; size += 1",
        "def helper():\n    return json.dumps([TABLE, PI > 3, size])",
        "def answer(os=None):\n    return helper(), os\nprint(answer())\nx = await answer()",
    ]
    source = excerpt(cells, "answer")
    assert notebook(source)["answer"]() == ('[{"1": 1, "2": 2, "a": 1}, true, 2]', None)
    assert not any(word in source for word in ("import os", "KEY", "old", "print", "await"))


def test_an_answer_reaches_another_notebook_and_outlives_a_later_failure(
    stored_progress, tmp_path, capsys
):
    first, second = session_with(tmp_path, {}), session_with(tmp_path, {})
    cells = (
        "CAP = 8",
        "def backoff(n, dice=None):\n return min(CAP, 2 ** min(n - 1, 9)) * (1 + dice()) / 2",
    )
    assert first.check(notebook(*cells)["backoff"]).state == "passed"
    assert first.check(notebook("def backoff(n, dice=None): return n")["backoff"]).state == "failed"
    assert second.use("backoff").__code__.co_varnames[0] == "n"
    assert second.use("tokens") is EXERCISES["tokens"].solution
    assert capsys.readouterr().out == "Using your backoff.\nUsing the finished tokens.\n"


def test_progress_without_sources_opens_and_says_what_to_do(stored_progress, tmp_path, capsys):
    (tmp_path / ".workbook").mkdir()
    line = '{"version": 1, "exercise": "validate", "state": "passed", "at": "2027-01-02T10:00:00"}'
    (tmp_path / ".workbook" / "progress.jsonl").write_text(f"\n{line}")
    session = Session(tmp_path)
    assert session.use("validate") is validate
    assert "run its check in lesson 7" in capsys.readouterr().out
    assert f"1 of {len(EXERCISES)} passed. Next: call_tool" in repr(session.contents())


@pytest.mark.parametrize("name", EXERCISES)
def test_every_kept_answer_still_passes(name):
    assert judge(EXERCISES[name], kept.load(name, ANSWERS), {}, print).state == "passed"


@pytest.mark.parametrize(
    "filling",
    [
        "TABLE.setdefault('a', []).append(1)",
        "TABLE['a'] = []\nTABLE['a'].insert(0, 1)",
        "def fill(table): table['a'] = [1]\nfill(TABLE)",
    ],
)
def test_a_helper_is_kept_as_it_was_filled(filling):
    namespace = notebook("TABLE = {}", filling, "TABLE.get('b')\ndef backoff(): return TABLE")
    source = kept.cut("backoff", namespace["In"], namespace)
    assert notebook(source)["backoff"]() == {"a": [1]} and "get" not in source


def test_a_helper_may_have_the_name_of_another_lessons_exercise():
    own = notebook("def tokens(text): return 'mine'", "def backoff(): return tokens('')")
    assert kept.load("backoff", {"backoff": kept.cut("backoff", own["In"], own)})() == "mine"
    fetched = ["from toolkit.lesson import use\ntokens = use('tokens')", own["In"][1]]
    assert kept.cut("backoff", fetched, {}) == own["In"][1]


def test_what_is_kept_is_what_the_kernel_ran(tmp_path):
    cells = [
        "def backoff(): return 'old'",
        "%%time\nCAP = 8\ndef backoff(): return CAP\n1 / 0\nCAP = 9",
        "1 / 0\ndef backoff(): return 'never defined'",
    ]
    script = f"""
from IPython import InteractiveShell
from traitlets.config import Config
from toolkit.exercises.history import History
shell, history = InteractiveShell.instance(config=Config(HistoryManager=dict(enabled=False))), History()
for cell in {cells!r}:
    shell.run_cell(cell, store_history=True)
open("cells.py", "w").write("\\n".join(history.cells(shell.user_ns)))"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    source = excerpt([(tmp_path / "cells.py").read_text()], "backoff")
    assert source == "CAP = 8\ndef backoff(): return CAP"


def test_an_exercise_that_was_removed_is_no_error(tmp_path, capsys):
    source = "def declined(text): return 'mine'"
    session = session_with(tmp_path, {"declined": source})
    assert "no exercise of this name" in repr(session.check(notebook(source)["declined"]))
    assert session.use("declined")("") == "mine" and session.use("never_known") is None
    session.hint("declined")
    assert capsys.readouterr().out.count("no exercise of this name") == 3
    assert f"0 of {len(EXERCISES)} passed" in repr(session.contents())


def test_a_stored_answer_that_no_longer_passes_is_not_used(tmp_path, capsys):
    session = session_with(tmp_path, {"validate": "def validate(tool, arguments): pass"})
    assert session.use("validate") is validate
    assert "run its check in lesson 7" in capsys.readouterr().out
