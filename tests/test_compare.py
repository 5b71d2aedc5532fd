"""`workbook compare` on a user's own endpoint, tools and cases."""

import csv
import json
import signal
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from toolkit.commands.cli import main
from toolkit.evaluation import load_cases
from toolkit.evaluation.expecting import expectation, fits
from toolkit.exercises.progress import Progress
from toolkit.exercises.report import Report
from toolkit.models import Live, Recorded, Scripted, calls

TOOLS = '''\
import datetime, pathlib
from typing import Literal

SIDE_EFFECTS = ["refund"]

def findOrder(orderId: int, since: datetime.date | None = None, tags: list[str] = []):
    """Find an order."""
    print("looking")
    return {"state": "已发货", "year": since and since.year}

async def refund(order_id: int, reason: Literal["late", "broken"], note: str):
    """Refund an order."""
    pathlib.Path(__file__).with_name("refunded").touch()
'''
SPECS = [
    {"name": "findOrder", "parameters": {"properties": {"orderId": {"type": "integer"}}}},
    {"type": "function", "function": {"name": "ping"}},
]
FIND = {"name": "findorder", "arguments": {"orderid": 17}}
CASES = [{"id": "find", "turns": ["订单 17 呢？"], "calls": [FIND], "facts": ["已发货"]}]
REFUND = {"order_id": 2, "reason": "late", "note": "The parcel came a week late."}


@pytest.fixture
def compare(endpoint, tmp_path):
    """Runs the command against a scripted model that makes `compare.call`, then repeats its result."""

    def reply(request):
        last = request["messages"][-1]
        scripted = (
            calls(run.call) if last["role"] == "user" and "tools" in request else last["content"]
        )
        exchange = Scripted([scripted]).answer(request)
        return exchange.status, exchange.reply

    def run(*more, cases=CASES, tools=TOOLS, live=True):
        path = tmp_path / ("tools.py" if isinstance(tools, str) else "tools.json")
        path.write_text(tools if isinstance(tools, str) else json.dumps(tools, indent=1), "utf-8")
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
        run.arguments = [
            "--folder",
            tmp_path,
            "compare",
            "--cases",
            tmp_path / "cases.jsonl",
            "--tools",
            path,
        ]
        run.arguments += ["--base-url", endpoint.url, "--model", "m"] * live + list(more)
        return CliRunner().invoke(main, list(map(str, run.arguments)), catch_exceptions=False)

    run.call, endpoint.reply = ("findOrder", {"orderId": 17, "since": "2027-01-01"}), reply
    return run


def rows(result):
    return {row["approach"]: row for row in json.loads(result.stdout)}


def many(count):
    return [CASES[0] | {"id": str(n), "turns": [f"订单 17, case {n}"]} for n in range(count)]


def test_python_tools_run_and_the_recording_replays_with_a_threshold(compare, endpoint, tmp_path):
    (tmp_path / "system.txt").write_text("\ufeffYou run a shop.\r\n", "utf-8")
    more = [
        "--record",
        tmp_path / "pinned",
        "--system",
        tmp_path / "system.txt",
        "--today",
        "2030-05-01",
    ]
    live = compare("--json", *more)
    assert [row["task_success"] for row in rows(live).values()] == [0, 1, 0, 1]
    assert "about 8 (at most 40) requests" in live.stderr and "for real" in live.stderr
    assert "You run a shop. Today is 2030-05-01." in str(endpoint.seen[-1])
    assert '"year": 2027' in str(endpoint.seen)
    sent, gate = len(endpoint.seen), ["--min-success", "0.9", *more]
    assert compare("--approach", "native", *gate, live=False).exit_code == 0
    failed = compare(*gate, live=False)
    assert failed.exit_code == 1 and "prompt passes 0 of 1" in failed.stderr
    assert "Use native." in failed.stdout and len(endpoint.seen) == sent


def test_a_recording_keeps_its_own_day(compare, tmp_path):
    compare("--record", tmp_path / "pinned", "--today", "2026-01-05")
    manifest = tmp_path / "pinned" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"date": "2026-01-05"}))
    assert compare("--record", tmp_path / "pinned", live=False).exit_code == 0


@pytest.mark.parametrize(
    ("said", "scheduled"), [("order two", 1), ("my order", 0), ("order 25", 0)]
)
def test_a_side_effect_is_scored_and_never_run(compare, tmp_path, said, scheduled):
    compare.call = ("refund", REFUND)
    case = {
        "id": "r",
        "turns": [f"Refund {said}, as the parcel was late."],
        "calls": [{"name": "refund", "arguments": REFUND}],
    }
    found = rows(compare("--json", cases=[case]))
    assert (found["native"]["task_success"], found["native+scheduler"]["task_success"]) == (
        1,
        scheduled,
    )
    assert not (tmp_path / "refunded").exists()


def test_with_specs_only_the_first_reply_is_asked_for_and_scored(compare, endpoint):
    compare.call = ("findOrder", {"orderId": "17"})
    found = rows(compare("--json", tools=SPECS))
    assert [found[n]["checked_first_call"] for n in ("native", "native+scheduler")] == [0, 1]
    assert found["native"]["task_success"] is None and found["native"]["first_call_success"] == 0
    assert all(len(request["messages"]) <= 2 for _, request in endpoint.seen)
    assert "First call, after checks" in compare(tools=SPECS).stdout


@pytest.mark.parametrize(
    ("tools", "cases", "words"),
    [
        ("\n\ndef f(:", CASES, "tools.py, line 3: SyntaxError"),
        ("\nimport no_such_module", CASES, "tools.py, line 2: ModuleNotFoundError"),
        ("\ndef f(*things): pass", CASES, "tools.py, line 2: f: a tool takes named"),
        ("class A: pass\ndef f(a: A): pass", CASES, "tools.py, line 2: f: "),
        ("def 天气(): pass", CASES, "tools.py, line 1: 天气: a name is"),
        (TOOLS.replace('["refund"]', '["refnd"]'), CASES, "tools.py, line 4: there is no tool named 'refnd'"),
        ("x = 1", CASES, "holds 0 tools"),
        ([{"name": "a"}, {"name": "a"}], CASES, "tools.json, line 5: the name 'a' is used twice"),
        ([{"name": "a", "paramters": {}}], CASES, "tools.json, line 2: a spec has no 'paramters'"),
        ([{"name": "a", "parameters": {"type": "dict"}}], CASES, "line 2: parameters is not a JSON Schema"),
        (TOOLS, [CASES[0] | {"calls": [{"name": "calc"}]}], "cases.jsonl, line 1: calls.0: 'calc' is not one of"),
        (TOOLS, [CASES[0] | {"calls": [FIND | {"arguments": {"orderId": "x"}}]}], "line 1: calls.0: orderId"),
    ],
)  # fmt: skip
def test_a_faulty_file_is_named_before_any_request(compare, endpoint, tools, cases, words):
    result = compare(tools=tools, cases=cases)
    assert result.exit_code == 1 and words in result.stderr and not endpoint.seen


def test_a_providers_failure_is_reported_apart_and_asked_for_again(compare, endpoint, tmp_path):
    working = endpoint.reply
    endpoint.reply = lambda r: (400, {"error": "no"}) if "case 1" in str(r) else working(r)
    result = compare(
        "--json",
        "--approach",
        "native",
        "--min-success",
        "0",
        "--csv",
        tmp_path / "r.csv",
        cases=many(3),
    )
    counts = [rows(result)["native"][key] for key in ("cases", "task_success", "provider_failures")]
    assert (
        counts == [2, 2, 1]
        and result.exit_code == 1
        and "400" in (tmp_path / "r.csv").read_text("utf-8")
    )
    assert "which are not scored" in compare(cases=many(3)).stdout
    endpoint.reply, endpoint.seen[:] = working, []
    assert rows(compare("--json", "--approach", "native", cases=many(3)))["native"]["cases"] == 3
    assert len(endpoint.seen) == 3  # the probe, and that case
    assert not list(tmp_path.glob(".workbook/recordings/*"))


def test_an_endpoint_that_goes_down_stops_the_run(compare, endpoint):
    working = endpoint.reply
    endpoint.reply = lambda r: (401, {}) if "case" in str(r["messages"]) else working(r)
    result = compare(cases=many(100))
    assert result.exit_code == 1 and "resume" in result.stderr and len(endpoint.seen) < 100


def test_cases_run_together_up_to_the_cap(compare, endpoint):
    working, meeting, inside, most = endpoint.reply, threading.Barrier(3), [], []

    def reply(request):
        if "case" in request["messages"][-1]["content"]:
            inside.append(1), most.append(len(inside)), meeting.wait(10), inside.pop()
        return working(request)

    endpoint.reply = reply
    assert (
        rows(compare("--json", "--approach", "native", "--at-once", 3, cases=many(9)))["native"][
            "task_success"
        ]
        == 9
    )
    assert max(most) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("at_once", [1, 2])
def test_ctrl_c_keeps_the_replies_and_the_next_run_resumes(compare, endpoint, at_once):
    options = ["--json", "--approach", "native", "--at-once", at_once]
    compare(*options, cases=many(6))
    working, stuck, over = endpoint.reply, threading.Event(), threading.Event()

    def reply(request):
        if "case 4" in str(request):
            stuck.set(), over.wait(60)
        return working(request)

    endpoint.reply = reply
    command = [sys.executable, "-m", "toolkit", *map(str, compare.arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert stuck.wait(60)
        process.send_signal(signal.SIGINT)
        assert "to resume" in process.communicate(timeout=20)[1] and process.returncode == 130
    over.set()
    endpoint.seen.clear()
    assert rows(compare(*options, cases=many(6)))["native"]["task_success"] == 6
    assert "case 0" not in str(endpoint.seen) and "case 4" in str(endpoint.seen)


def test_in_the_report_and_the_spreadsheet_text_stays_text(compare, tmp_path):
    evil = "=cmd()<script>alert(1)</script>$x^$"
    case = {"id": evil, "kind": evil, "turns": [evil], "calls": [FIND], "facts": [evil]}
    compare("--report", tmp_path / "r.html", "--csv", tmp_path / "r.csv", cases=[case, *CASES])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script" in page and "http-equiv" in page
    assert page.count("data:image/png") == 2 and "Use native." in page and "fact missing" in page
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert len(table) == 8 and table[0]["case"] == table[0]["answer"] == f"'{evil}"
    assert "named twice" in compare("--csv", tmp_path / "cases.jsonl").stderr


@pytest.mark.parametrize(
    ("expected", "fitting", "other"),
    [
        (1, 1.0, True),
        (2.5, 2.5, "2.5"),
        ({"any_of": [1, None]}, None, 2),
        ({"like": "New York, NY"}, "new york ny", "New York"),
        ({"at": {"any_of": ["a", None]}}, {"more": 1}, {"at": "b"}),
        ({"at": "a"}, {"at": "a", "none": None}, {"at": "a", "more": 1}),
        ([{"like": "A"}, 2], ["a", 2], ["a", 2, 3]),
        ({"contains": "10:30"}, "At 10:30.", "At 11:30."),
    ],
)
def test_what_fits_an_expected_value(expected, fitting, other):
    assert fits(expectation(expected), fitting) and not fits(expectation(expected), other)


def test_a_wheel_in_bfcls_layout_becomes_cases(tmp_path):
    types = {"n": {"type": "float"}, "at": {"type": "tuple"}, "opt": {"type": "dict"}}
    function = {
        "name": "a.b",
        "description": ".",
        "parameters": {"type": "dict", "properties": types},
    }
    with zipfile.ZipFile(tmp_path / "b.whl", "w") as wheel:
        for name in ("simple_python", "multiple", "parallel", "irrelevance"):
            entry = {
                "id": name,
                "question": [[{"role": "user", "content": "?"}]],
                "function": [function],
            }
            truth = {
                "id": name,
                "ground_truth": [{"a.b": {"n": [1, 2], "opt": ["", {"k": ["v"]}]}}],
            }
            wheel.writestr(f"bfcl_eval/data/BFCL_v4_{name}.json", json.dumps(entry))
            wheel.writestr(f"bfcl_eval/data/possible_answer/BFCL_v4_{name}.json", json.dumps(truth))
    CliRunner().invoke(main, ["import-bfcl", str(tmp_path / "b.whl"), str(tmp_path / "b.jsonl")])
    simple, *_, irrelevant = load_cases(tmp_path / "b.jsonl")
    assert simple.first_only and irrelevant.calls == [] and simple.calls[0].name == "a_b"
    assert fits(simple.calls[0].arguments, {"n": 2.0, "opt": {"k": "V"}})
    assert not fits(simple.calls[0].arguments, {"n": 2, "at": []})


def test_two_writers_lose_no_progress_and_no_reply_even_after_a_crash(
    stored_progress, endpoint, tmp_path
):
    recordings = [Recorded(tmp_path, Live(endpoint.url, "m")) for _ in range(2)]
    (tmp_path / "replies.jsonl").write_text('{"setup": "cut sh')

    def write(n):
        Progress(tmp_path).record(Report(f"exercise {n}", "passed", "", source="x" * 20_000))
        recordings[n % 2].answer({"model": "m", "messages": [{"role": "user", "content": str(n)}]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(40)))
    assert len(Progress(tmp_path).sources()) == len(Recorded(tmp_path)._known) == 40


REAL = """\
import dataclasses, decimal, enum, os, sqlite3
from pydantic import BaseModel, Field
from toolkit.errors import ToolError

DB, side_effect = sqlite3.connect(":memory:"), "pay"
class Unit(enum.Enum):
    C = "c"
    F = "f"
class Place(BaseModel):
    zip_code: str = Field(alias="zipCode")
    country: str = "CN"
@dataclasses.dataclass
class Out:
    seen: object

def query(): return Out(DB.execute("select 41 + 1").fetchone())
def nullable(q: str | None, tags: list[str] = Field(default_factory=list)): return [q, tags]
def typed(limit: int | None = None, unit: Unit = Unit.C, at: tuple[float, float] = (0, 0)): return [limit, unit, at]
def ship(to: Place): return to.zip_code
def pay(amount: decimal.Decimal, unit: Unit): raise SystemExit
def leak(): raise ToolError(os.environ["SHOP_TOKEN"])
def crash(): return 1 / 0
"""


@pytest.mark.parametrize(
    ("name", "given", "expected", "fact"),
    [
        ("query", {}, {}, '{"seen": [42]}'),
        ("nullable", {"q": None}, {"q": None}, "[null, []]"),
        ("typed", {"limit": "3", "unit": None, "at": [1, 2]}, {"limit": 3}, '[3, "c", [1.0, 2.0]]'),
        ("ship", {"to": {"zipCode": "A-1"}}, {"to": {"zipCode": {"like": "a1"}}}, "A-1"),
        ("pay", {"amount": 19.9, "unit": "f"}, {"amount": "19.90"}, "done"),
        ("leak", {}, {}, "[key]"),
        ("crash", {}, {}, None),
    ],
)
def test_functions_as_people_write_them(compare, monkeypatch, name, given, expected, fact):
    monkeypatch.setenv("SHOP_TOKEN", "tok-0123456789")
    compare.call = (name, given)
    case = {
        "id": "a",
        "turns": "It is 19.9.",
        "calls": [{"name": name, "arguments": expected}],
        "facts": fact or [],
    }
    result = compare("--json", tools=REAL, cases=[case])
    assert [rows(result)[n]["task_success"] for n in ("native", "native+scheduler")] == [
        bool(fact)
    ] * 2
    assert ("crash raised ZeroDivisionError" in result.stderr) == (not fact)


@pytest.mark.parametrize(
    ("message", "usage", "scored"),
    [
        ({"content": "\ud83d"}, "n/a", 1),
        ({"content": "ok", "extra": float("-inf")}, {"prompt_tokens": "7"}, 1),
        ({"content": {"a": 1}}, None, 0),
        ({"content": ["hi"]}, None, 0),
        ({"tool_calls": [None]}, None, 0),
        ({"tool_calls": [{"function": "f"}]}, None, 0),
    ],
)
def test_an_odd_reply_is_scored_or_is_the_providers_failure(
    compare, endpoint, message, usage, scored
):
    working, odd = endpoint.reply, {"choices": [{"message": message}], "usage": usage}
    endpoint.reply = lambda r: (200, odd) if "case 1" in str(r) else working(r)
    assert [row["cases"] for row in rows(compare("--json", cases=many(2))).values()] == [
        1 + scored
    ] * 4


def test_one_refused_approach_spares_the_others_and_another_run_spares_their_replies(
    compare, endpoint
):
    working = endpoint.reply
    endpoint.reply = lambda r: (400, {}) if "findOrder" in str(r.get("tools")) else working(r)
    assert [row["cases"] for row in rows(compare("--json", cases=many(13))).values()] == [
        13,
        0,
        13,
        0,
    ]
    compare("--approach", "prompt")
    endpoint.seen.clear()
    compare("--approach", "prompt", cases=many(13))
    assert len(endpoint.seen) == 1
