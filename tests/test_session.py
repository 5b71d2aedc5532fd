"""check, hint, status and use, on answers that are defined as a notebook's cells define them."""

import itertools
import linecache

import pytest

from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report
from toolkit.exercises.session import Session
from toolkit.viewer import show

CELLS = itertools.count()
SIGNATURE = "def call_tool(name, arguments, functions):\n    "
RIGHT = "return json.dumps(functions[name](**json.loads(arguments)), ensure_ascii=False)"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    session = Session(tmp_path_factory.mktemp("lessons"))
    yield session
    session.sandbox.stop()


def cell(source, name="call_tool"):
    filename, namespace = f"<cell {next(CELLS)}>", {"__name__": "__main__"}
    source = f"import json, sys, time, os\n{source}"
    linecache.cache[filename] = (0, None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), namespace)
    return namespace[name]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "while True:\n        try: time.sleep(99)\n        except BaseException: pass",
            "still running",
        ),
        ("n = 9\n    return n ** n ** n", "still running"),
        ("os._exit(1)", "brought down"),
        ("sys.exit()", "SystemExit"),
        ("input()", "EOFError"),
        ("print('看这里')", "看这里"),
        ("json.loads(arguments)", "Is a return missing?"),
        ("return call_tool(name, arguments, functions)", "RecursionError"),
    ],
)
def test_an_accident_is_explained_and_the_next_check_works(session, body, words):
    report = session.check(cell(SIGNATURE + body))
    assert report.state == "failed" and words in repr(report)
    assert "passed by name" in report.scenario
    assert session.check(cell(SIGNATURE + RIGHT)).state == "passed"


def test_a_slow_import_is_no_endless_loop(session, tmp_path, monkeypatch):
    for name in ("slow_a", "slow_b"):
        (tmp_path / f"{name}.py").write_text("import time; time.sleep(0.8)")
    monkeypatch.syspath_prepend(tmp_path)
    assert session.check(cell(f"{SIGNATURE}import slow_a, slow_b; {RIGHT}")).state == "passed"


def test_a_traceback_holds_the_learners_lines_only(session):
    helper = "def parse(text):\n    return json.loads(text[1:])\n"
    report = session.check(cell(helper + SIGNATURE + "return parse(arguments)"))
    assert report.details["Where"].splitlines() == [
        "line 5, in call_tool: return parse(arguments)",
        "line 3, in parse: return json.loads(text[1:])",
    ]


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("def run_call(call, registry, run=None): return ''", "run_call", "async def run_call"),
        ("async " + SIGNATURE + RIGHT, "call_tool", "not async"),
        ("def call_tool(name): return name", "call_tool", "(name, arguments, functions)"),
        (
            "from threading import Lock\nlock = Lock()\n" + SIGNATURE + "return lock",
            "call_tool",
            "copied",
        ),
        (
            "from toolkit.models import Scripted\nc = Scripted([]).client\n"
            + SIGNATURE
            + "return c",
            "call_tool",
            "passed in",
        ),
    ],
)
def test_the_wrong_shape_is_named(session, source, name, words):
    assert words in session.check(cell(source, name)).summary


def test_an_undone_exercise_blocks_no_other(session, capsys):
    source = f"""{SIGNATURE}raise NotImplementedError
def round_trip(client, model, messages, tools, functions):
    response = client.chat.completions.create(model=model, messages=messages, tools=tools)
    message = response.choices[0].message
    if not message.tool_calls:
        return message.content
    call = message.tool_calls[0]
    result = call_tool(call.function.name, call.function.arguments, functions)
    messages += [message, dict(role="tool", tool_call_id=call.id, content=result)]
    return round_trip(client, model, messages, tools, functions)"""
    answer = cell(source, "round_trip")
    assert session.check(answer).state == "passed"
    assert session.check(answer.__globals__["call_tool"]).state == "not started"
    assert session.use(answer).__module__ == "__main__"
    assert session.use(answer.__globals__["call_tool"]).__module__.startswith("toolkit")
    assert capsys.readouterr().out == "Using your round_trip.\nUsing the finished call_tool.\n"


def test_hints_come_in_steps(session, capsys):
    counts = []
    for _ in range(4):
        session.hint("find_calls")
        counts.append(capsys.readouterr().out.count("Hint"))
    assert counts == [1, 2, 3, 3]


def test_progress_outlives_a_fresh_copy_a_second_notebook_and_a_crash(
    stored_progress, tmp_path, capsys
):
    first, second = Progress(tmp_path), Progress(tmp_path)
    first.record(Report("call_tool", "passed", ""))
    second.record(Report("find_calls", "passed", ""))
    first.file.write_bytes(first.file.read_bytes()[:-5])
    second.record(Report("call_tool", "not started", ""))
    second.record(Report("round_trip", "failed", ""))
    assert first.states() == {"call_tool": "passed", "round_trip": "failed"}
    Session(tmp_path).status(0)
    assert "1 of 2 passed" in capsys.readouterr().out


def test_text_stays_text():
    evil = "<script>alert(1)</script>"
    call = {"id": evil, "function": {"name": evil, "arguments": evil}}
    messages = [
        {"role": "system", "content": evil * 50},
        {"role": evil, "content": evil, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": evil, "content": evil},
        evil,
    ]
    html = Report(evil, "failed", evil, evil, {"Got": evil}, show(messages, 1, evil))._repr_html_()
    assert "<script" not in html and "&lt;script" in html


def test_the_viewer_pairs_a_result_with_its_call():
    call = {"id": "a", "function": {"name": "calc", "arguments": "{}"}}
    results = [{"role": "tool", "tool_call_id": i, "content": "1"} for i in "ab"]
    text = repr(show([{"role": "assistant", "tool_calls": [call]}, *results]))
    assert "result of calc  [id a]" in text and "result of no known call  [id b]" in text
