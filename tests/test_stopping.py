"""A run that is stopped or gives up on a tool: nothing more is asked or run, and the command ends."""

import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from importlib.metadata import entry_points

import pytest

from toolkit.evaluation import APPROACHES, Case, evaluate
from toolkit.models import Scripted, calls
from toolkit.models.spending import NotApproved
from toolkit.reference.registry import Tool, ToolRegistry

# It never returns, is in and out of native code all the time, and prints.
BUSY_TOOL = """\
import atexit, sys, time
READ_ONLY = ["find"]
atexit.register(print, "tidied", file=sys.stderr)

def find():
    while True:
        print("still looking")
        time.sleep(0.0001)
"""
CASE = {"id": "a", "turns": ["Find it."], "calls": [{"name": "find", "arguments": {}}]}


@pytest.fixture
def compare(endpoint, tmp_path):
    """Starts the installed command, after the line `first`. The scripted model calls `find`."""
    (tmp_path / "cases.jsonl").write_text(json.dumps(CASE))
    (script,) = entry_points(group="console_scripts", name="workbook")

    def reply(request):
        asked = request["messages"][-1]["content"] == "Find it."
        return 200, Scripted([calls(("find", {})) if asked else "Done."]).answer(request).reply

    def start(tools, first=""):
        (tmp_path / "tools.py").write_text(tools)
        program = f"{first}\nimport {script.module} as module\nmodule.{script.attr}()"
        options = "--folder . compare --cases cases.jsonl --tools tools.py --approach native --json"
        live = ["--base-url", endpoint.url, "--model", "m", "--min-success", "1"]
        command = [sys.executable, "-c", program, *options.split(), *live]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True)

    endpoint.reply = reply
    return start


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_while_a_tool_is_busy_exits_with_130(compare):
    with compare(BUSY_TOOL) as process:
        assert any("still looking" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        said, results = process.stderr.read(), process.stdout.read()
    assert (process.returncode, results) == (130, "")
    assert "to resume" in said and "tidied" in said


def test_a_tool_that_runs_on_after_its_time_spoils_neither_the_json_nor_the_exit_code(compare):
    brief = """
from toolkit.startup import skip_slow_formats; skip_slow_formats()
from toolkit.evaluation import tool_program; tool_program.TOOL_SECONDS = 0.1"""
    with compare(BUSY_TOOL, brief) as process:
        results, said = process.communicate()
    assert process.returncode == 1 and "below --min-success" in said
    assert json.loads(results)[0]["task_success"] == 0


def test_with_no_work_left_python_ends_as_usual_and_runs_every_exit_handler(compare):
    earliest = "import atexit, sys; atexit.register(print, 'ended', file=sys.stderr)"
    with compare("READ_ONLY = ['find']\ndef find(): return 1", earliest) as process:
        said = process.communicate()[1]
    assert process.returncode == 0 and said.endswith("ended\n")


@pytest.mark.parametrize("done", [["reply"], ["reply", "tool"]])
def test_once_a_live_run_has_ended_its_other_cases_send_no_request_and_start_no_tool(done):
    """As after an error or an interrupt in a notebook, where the process lives on."""
    busy, ended, steps, workers = threading.Event(), threading.Event(), [], []

    def step(name):
        steps.append(name)
        if steps == done:
            workers.append(threading.current_thread())
            busy.set(), ended.wait()

    class Paid(Scripted):
        def answer(self, request):
            if "Fail." in str(request):
                busy.wait()
                raise NotApproved("No.")
            step("reply")
            return super().answer(request)

    async def find():
        step("tool")

    model = Paid([calls(("find", {})), "Done."])
    model.live, model.at_once = True, 2
    cases = [Case(id=turn, turns=[turn], calls=[]) for turn in ("Fail.", "Find it.")]
    tools = ToolRegistry([Tool("find", "Find it.", {"type": "object"}, find)])
    with pytest.raises(NotApproved):
        evaluate(model, cases, {"native": replace(APPROACHES["native"], registry=lambda _: tools)})
    ended.set()
    workers[0].join()
    assert steps == done
