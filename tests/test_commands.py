import json
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from jupyter_client.provisioning import local_provisioner

from toolkit.commands.cli import main
from toolkit.exercises.progress import Progress
from toolkit.paths import NOTEBOOKS, SOLUTIONS

FIRST = "00-start-here.ipynb"


def workbook(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def cases(tmp_path):
    (tmp_path / "cases.jsonl").write_text(
        '{"id": "a", "kind": "chat", "turns": ["Hi"], "calls": []}'
    )
    return tmp_path / "cases.jsonl"


def test_help_loads_nothing_heavy():
    program = "import sys, toolkit.commands.cli; print({'openai', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_check_passes_a_solved_notebook_and_notes_it(tmp_path, stored_progress):
    (tmp_path / FIRST).write_bytes(
        b"\xef\xbb\xbf" + (SOLUTIONS / FIRST).read_bytes().replace(b"\n", b"\r\n")
    )
    result = workbook("--folder", tmp_path, "check")
    assert result.exit_code == 0 and "2 of 2 passed" in result.output
    assert Progress(tmp_path).states() == {"call_tool": "passed", "round_trip": "passed"}
    assert "Start here: 2 of 2 passed" in workbook("--folder", tmp_path, "status").output


@pytest.mark.skipif(sys.platform == "win32", reason="its kernels need ports")
def test_check_works_while_another_program_takes_the_ports_that_were_free(tmp_path, monkeypatch):
    launch = local_provisioner.launch_kernel

    def take_a_port_first(command, **options):
        chosen = json.loads(Path(command[command.index("-f") + 1]).read_text())
        if chosen["transport"] == "tcp":
            rival.bind((chosen["ip"], chosen["stdin_port"]))
        return launch(command, **options)

    monkeypatch.setattr(local_provisioner, "launch_kernel", take_a_port_first)
    cells = [nbformat.v4.new_code_cell('check("call_tool")')]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / FIRST)
    with socket.socket() as rival:
        assert "call_tool: not started" in workbook("check", tmp_path / FIRST).output


def test_check_trusts_no_stored_output_and_spends_nothing(tmp_path, endpoint):
    notebook = nbformat.read(SOLUTIONS / FIRST, 4)
    notebook.cells = [cell for cell in notebook.cells if "round_trip" not in cell.source]
    live = f"from toolkit.models import Live\nLive({endpoint.url!r}, 'm').answer(dict(messages=[]))"
    notebook.cells += map(nbformat.v4.new_code_cell, [live, "def call_tool(a, b, c): return 1"])
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import re\nimport no_such_package"))
    nbformat.write(notebook, tmp_path / FIRST)
    result = workbook("check", tmp_path / FIRST)
    assert "No module named 'no_such_package'" in result.output.splitlines()[0]
    assert result.exit_code == 1 and endpoint.seen == []
    assert "call_tool: failed" in result.output and "round_trip: not started" in result.output


@pytest.mark.parametrize("text", ["", "[]", nbformat.writes(nbformat.v4.new_notebook())])
def test_check_refuses_what_is_no_lesson(tmp_path, text):
    (tmp_path / FIRST).write_text(text)
    result = workbook("check", tmp_path / FIRST)
    assert result.exit_code == 1 and FIRST in result.output


def test_compare_records_live_and_replays_offline(endpoint, cases, tmp_path):
    common = [
        "compare",
        "--cases",
        cases,
        "--record",
        tmp_path / "recording",
        "--approach",
        "Native",
    ]
    live = workbook(*common, "--json", "--base-url", endpoint.url, "--model", "m")
    (row,) = json.loads(live.stdout)
    counts = {"cases": 1, "first_call_success": 1, "task_success": 1, "unwanted_side_effects": 0}
    assert row.items() >= (counts | {"approach": "native"}).items()
    assert json.loads(workbook(*common, "--json").stdout) == [row | {"source": "recorded: m"}]
    assert "100% (21-100)" in workbook(*common).stdout
    assert len(endpoint.seen) == 2  # the probe, and the case


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "never recorded"),
        (["--approach", "magic"], "native+scheduler"),
        (["--model", "m"], "--base-url"),
        (["--record", NOTEBOOKS], "not a recording"),
    ],
)
def test_compare_explains_what_is_wrong(cases, options, words):
    result = workbook("compare", "--cases", cases, *options)
    assert result.exit_code == 1 and words in result.output
