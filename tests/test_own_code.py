"""A learner's answers: kept, used in another notebook, put on the test set, and exported."""

import ast
import inspect
import json
import subprocess
import sys

import pytest
from answers import right_core, right_more

from toolkit.errors import ToolError
from toolkit.evaluation import load_cases
from toolkit.exercises import kept
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import excerpt
from toolkit.exercises.judge import judge
from toolkit.exercises.session import Session
from toolkit.models import Recorded, Scripted, calls
from toolkit.reference import parse_reply, run_agent
from toolkit.reference.validation import validate
from toolkit.studies.own_code import own_table, with_your_code

CASES = load_cases("test")[::4]
ANSWERS = {
    name: excerpt([inspect.getsource(module)], name, EXERCISES)
    for module in (right_core, right_more)
    for name in vars(module)
    if name in EXERCISES
}


def notebook(*cells):
    namespace = {"__name__": "__main__", "In": list(cells)}
    for cell in cells:
        exec(cell, namespace)
    return namespace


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
    first, second = Session(tmp_path), Session(tmp_path)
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


def swapped(approach="native+scheduler", cases=CASES, **yours):
    runs = with_your_code(Recorded(), cases, approach, **yours)
    return runs[runs.approach == "yours"], runs[runs.approach == approach], own_table(runs)


@pytest.mark.parametrize("approach", ["native+scheduler", "prompt+scheduler"])
def test_right_code_scores_as_the_reference_does(approach):
    yours = {"parser": parse_reply, "validator": right_core.validate, "loop": right_core.run_agent}
    mine, theirs, _ = swapped(approach, **yours)
    assert not mine.diverged.any()
    assert mine.task_success.tolist() == theirs.task_success.tolist()


def looping(change):
    async def loop(client, model, messages, registry, protocol, run, max_steps):
        return await run_agent(client, model, messages, registry, protocol, change(run), max_steps)

    return loop


def test_other_words_for_a_result_are_forgiven():
    def reworded(run):
        async def runner(tool, arguments):
            return f"结果：{await run(tool, arguments)}"

        return runner

    mine, theirs, _ = swapped(loop=looping(reworded))
    assert mine.task_success.tolist() == theirs.task_success.tolist()


def test_other_calls_are_not_forgiven_though_the_recorded_answer_would_pass():
    def elsewhere(run):
        async def runner(tool, arguments):
            await run(tool, arguments)
            return await tool.function(city="Berlin", date="2027-04-30")

        return runner

    mine, _, table = swapped(cases=CASES[:1], loop=looping(elsewhere))
    assert "only yours" in mine.detail.item()
    assert table.loc["yours", ["passed", "failed", "diverged"]].tolist() == [0, 0, 1]


def test_an_error_in_place_of_a_result_and_another_prompt_diverge():
    def refuse(tool, arguments):
        raise ToolError("No.")

    assert "(an error)" in swapped(cases=CASES[:1], validator=refuse)[0].detail.item()
    case = [case for case in load_cases("test") if case.id == "rain-xian"]
    mine = swapped(cases=case, dates=lambda text, today: [("tomorrow", today)])[0]
    assert "messages[1]" in mine.detail.item() and not mine.task_success.item()


def test_a_crash_is_that_cases_failure_and_the_reference_is_put_back():
    mine, _, _ = swapped("prompt+scheduler", CASES[:2], parser=lambda text, names: 1 / 0)
    assert set(mine.failure) == {"your code raised"} and "ZeroDivision" in mine.detail.iloc[0]
    assert swapped("prompt+scheduler", CASES[:1])[0].task_success.all()


@pytest.mark.parametrize("answers", [{}, ANSWERS], ids=["no answers", "every answer"])
def test_the_exported_agent_runs_without_the_toolkit(answers, endpoint, tmp_path):
    text = kept.agent_file(answers)
    (tmp_path / "my_agent.py").write_text(text, encoding="utf-8")
    model = Scripted([calls(("calc", {"expr": "17*23"}), ("calc", {"x": 1})), "三百九十一"])
    endpoint.reply = lambda request: ((e := model.answer(request)).status, e.reply)
    without = "import sys, runpy; sys.modules['toolkit'] = None; "
    without += "runpy.run_path('my_agent.py', run_name='__main__')"
    options = ["--base-url", endpoint.url, "--model", "m", "明天 17*23?"]
    done = subprocess.run(
        [sys.executable, "-c", without, *options], cwd=tmp_path, capture_output=True
    )
    assert done.stdout.decode().strip() == "三百九十一", done.stderr.decode()
    results = [json.loads(m["content"]) for m in endpoint.seen[1][1]["messages"][3:]]
    assert results[0] == {"result": 391} and "expr" in results[1]["error"]
    lint = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--select=F821,F811",
        "my_agent.py",
    ]
    assert subprocess.run(lint, cwd=tmp_path, capture_output=True).stdout.startswith(b"All checks")
    defined = {getattr(node, "name", "") for node in ast.parse(text).body}
    assert set(kept.exported(answers)) <= defined
    assert ("def given(detail, value)" in text) == bool(answers)


def test_two_answers_may_use_one_name_for_different_helpers():
    answers = {
        "is_empty": "def helper(): return 1\ndef is_empty(r): return helper()",
        "redact": "def helper(): return 2\ndef redact(r): return helper(), is_empty(r)",
    }
    assert notebook(kept.agent_file(answers).partition("if __name__")[0])["redact"](0) == (2, 1)


def test_an_export_overwrites_nothing(tmp_path):
    session, path = Session(tmp_path), tmp_path / "my_agent.py"
    assert session.export(path) == session.export(path) == path
    path.write_text("# mine")
    assert session.export(path).name == "my_agent-v2.py" and path.read_text() == "# mine"
