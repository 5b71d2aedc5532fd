"""A learner's agent on recorded replies: the staircase, and `workbook compare --agent`."""

import json

import pytest
from click.testing import CliRunner
from learner import ANSWERS, session_with

from toolkit import clock
from toolkit.commands.cli import main
from toolkit.errors import InputError, ToolError
from toolkit.evaluation import cases_named, evaluate, load_cases
from toolkit.evaluation.own_agent import OwnAgent
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.export.assembly import assemble, has_place
from toolkit.models import Recorded, Scripted, calls
from toolkit.reference import Pieces
from toolkit.reference.agent import run_call
from toolkit.reference.execution import invoke
from toolkit.studies.staircase import bisected, climb
from toolkit.studies.steps import PROMPT_ONLY, ROWS, STEPS

CASES = load_cases("test")
FEW = CASES[::8]
RECORDING = Recorded()
PLAIN, TOP = ({name: STEPS[name]} for name in ("plain loop", "second look"))
FINISHED = assemble({}).text


def climbed(steps, cases=FEW, text=FINISHED, **swapped):
    return climb(RECORDING, cases, OwnAgent(text, "my_agent.py", swapped), steps)


def same(stairs):
    return stairs.yours.outcome.equals(stairs.reference.outcome)


def test_the_last_step_is_the_whole_scheduler():
    assert STEPS["second look"].pieces == Pieces() and STEPS["plain loop"].pieces is None


def test_the_references_column_is_what_evaluate_gives():
    stairs, runs = climbed(PLAIN | TOP), evaluate(RECORDING, FEW, PLAIN | TOP)
    for frame in (stairs.reference, stairs.yours):
        assert frame[runs.columns].equals(runs)


@pytest.mark.parametrize(
    ("results", "most"), [("a", 1), ("aaaaaaaaa", 2), ("aaabbbbbb", 5), ("abcdefghi", 9)]
)
def test_only_the_steps_around_a_change_are_run(results, most):
    truth, ran = {str(step): result for step, result in enumerate(results)}, []

    async def run(step):
        ran.append(step)
        return truth[step]

    assert clock.run(bisected(run, list(truth))) == truth and len(ran) == most


def test_an_opened_case_says_what_each_run_sent_and_marks_both_conversations():
    stairs = climbed(STEPS, cases_named("no-hotel-city"), unfounded=lambda *_: [])
    opened = stairs.open()
    assert '"founded values". Yours: did harm' in opened.text
    assert "Yours made 2 request(s), and the reference made 1" in opened.text
    mine, theirs = (shown.messages[shown.mark] for shown in opened.conversations.values())
    assert "booking" in mine["content"] and "did not run" in theirs["content"]


def test_without_the_check_on_conditions_a_case_is_lost_and_without_the_order_none():
    async def nothing(call, tool, turn): ...

    opened = climbed(STEPS, cases_named("only-if-dry"), check_condition=nothing).open()
    assert "Yours sends a tool's result" in opened.text
    assert "The reference sends a side question" in opened.text
    assert same(climbed(TOP, CASES, check_order=nothing))


def test_other_right_answers_reproduce_every_step(tmp_path, capsys):
    stairs = session_with(tmp_path, ANSWERS).staircase(RECORDING, CASES)
    assert same(stairs), stairs.open()
    every_run = evaluate(RECORDING, CASES, STEPS)  # so the reused runs are the true ones
    assert stairs.reference[every_run.columns[1:]][: len(every_run)].equals(every_run.iloc[:, 1:])
    assert (stairs.table()["yours"].sum(axis="columns") == len(CASES)).all()
    assert "as the reference does" in repr(stairs.plot())
    said = capsys.readouterr().out
    assert "run_agent" in said and "stand in" not in said and "not used" not in said.lower()


def test_a_notebooks_own_functions_reproduce_every_step():
    swapped = {name: EXERCISES[name].solution for name in EXERCISES if has_place(name)}
    assert same(climbed(ROWS, **swapped))


def test_a_parser_that_finds_nothing_scores_below_the_reference():
    stairs = climbed(TOP | {PROMPT_ONLY: ROWS[PROMPT_ONLY]}, CASES, read_reply=lambda *_: [])
    row = stairs.table().loc[PROMPT_ONLY]
    assert row["yours", "right"] < row["the reference", "right"] / 2
    assert not (stairs.yours.task_success & ~stairs.reference.task_success).any()


def test_a_validator_that_raises_is_shown_as_theirs(tmp_path, capsys):
    def validate(tool, arguments):
        return arguments["no such key"]

    stairs = session_with(tmp_path, {}).staircase(RECORDING, FEW, validate=validate)
    raised = stairs.table()["yours", "raised"]
    assert (
        not raised["parser"] and raised["schema"] and not stairs.table()["yours", "diverged"].any()
    )
    assert "in your validate: KeyError" in repr(stairs) and '["no such key"]' in repr(stairs.open())
    assert "Yours: validate.\nFinished versions stand in" in capsys.readouterr().out


def test_an_exception_is_shown_though_the_agent_would_make_a_result_of_it():
    source = ANSWERS["ToolRegistry"] + "\n    def get(self, name):\n        return self.tols[name]"
    stairs = climbed(PLAIN, text=assemble({"ToolRegistry": source}).text)
    assert "in your get: AttributeError" in repr(stairs) and "self.tols[name]" in repr(stairs)
    assert "&#x27;" in stairs._repr_html_() and not stairs.table()["yours", "diverged"].any()


def running(change):
    async def own_run_call(call, registry, run=invoke):
        return await run_call(call, registry, change)

    return own_run_call


def test_other_words_for_a_result_are_forgiven():
    async def reworded(tool, arguments):
        return f"结果：{await invoke(tool, arguments)}"

    stairs = climbed(PLAIN, run_call=running(reworded))
    assert same(stairs) and "Every step is the same" in repr(stairs)


def test_other_calls_are_not_forgiven_though_the_recorded_answer_would_pass():
    async def elsewhere(tool, arguments):
        await invoke(tool, arguments)
        return await tool.function(city="Berlin", date="2027-04-30")

    stairs = climbed(PLAIN, CASES[:1], run_call=running(elsewhere))
    assert stairs.lost().outcome.tolist() == ["diverged"] and "Only in your run" in repr(
        stairs.open()
    )


def test_an_error_in_place_of_a_result_diverges_and_shows_where():
    async def refuse(tool, arguments):
        raise ToolError("Not today.")

    stairs = climbed(PLAIN, CASES[:1], run_call=running(refuse))
    opened = repr(stairs.open(CASES[0].id))
    assert "Request 2" in opened and """Yours sends a tool's result: {"error": "Not""" in opened
    assert "gets 0 right, and the reference 1" in repr(stairs.plot())
    with pytest.raises(InputError, match="The steps are"):
        stairs.open("no such case")


def test_a_name_that_the_agent_does_not_run_is_refused(tmp_path):
    with pytest.raises(TypeError, match="validate"):
        session_with(tmp_path, {}).staircase(RECORDING, FEW, run_native=print)


@pytest.fixture
def compare(tmp_path):
    def run(text, *options):
        (tmp_path / "my_agent.py").write_text(text, encoding="utf-8")
        agent = ["--agent", str(tmp_path / "my_agent.py")]
        return CliRunner().invoke(main, ["--folder", str(tmp_path), "compare", *agent, *options])

    return run


def scores(result):
    assert result.exit_code == 0, result.output
    return {row.pop("approach"): row for row in json.loads(result.stdout)}


def test_an_exported_agent_scores_what_the_reference_scores(compare):
    rows = scores(compare(FINISHED, "--json"))
    assert len(rows) == 4 and rows["your native+scheduler"]["cases"] == len(CASES)
    for name in ("prompt+scheduler", "native+scheduler"):
        assert rows[f"your {name}"] == rows[name]


def test_right_answers_in_other_words_score_the_same(compare):
    names = "describe_tools", "system_prompt", "results_message", "run_call"
    answers = {name: ANSWERS[name] for name in names}
    result = compare(assemble(answers).text, "--json", "--approach", "prompt")
    assert scores(result)["your prompt"] == scores(result)["prompt"]
    assert "finished describe_tools" in result.stderr


def test_it_is_the_files_code_that_is_scored(compare):
    text = FINISHED + "\ndef read_call(*_): return Call('calc', {}, 'unknown')\n"
    result = compare(text, "--approach", "native")
    assert "of your agent diverged" in result.stdout and "Use native." in result.stdout


@pytest.mark.parametrize(
    ("last_line", "words"),
    [
        ("def broken(:", "SyntaxError"),
        ("import no_such_package", "ModuleNotFoundError"),
        ("raise SystemExit", "SystemExit"),
        ("def look_up(*_): return 1 / 0", "in look_up: ZeroDivisionError"),
    ],
)
def test_a_fault_in_the_file_is_a_message_with_its_line(compare, last_line, words):
    result = compare(FINISHED + last_line, "--approach", "native")
    assert f"my_agent.py, line {len(FINISHED.splitlines()) + 1}" in result.stderr
    assert result.exit_code == 1 and words in result.stderr


def test_a_file_that_is_no_agent_is_named(compare):
    assert "has no Scheduler" in compare("print('hello')").stderr


def test_an_agent_is_scored_live_on_own_tools_and_then_from_the_recording(
    compare, endpoint, tmp_path
):
    def reply(request):
        last = request["messages"][-1]
        wanted = last["role"] == "user" and "tools" in request
        exchange = Scripted([calls(("stock", {"item": 17})) if wanted else last["content"]]).answer(
            request
        )
        return exchange.status, exchange.reply

    endpoint.reply = reply
    call = {"name": "stock", "arguments": {"item": 17}}
    case = {"id": "a", "turns": ["How many of item 17?"], "calls": [call], "facts": ["34"]}
    (tmp_path / "cases.jsonl").write_text(json.dumps(case))
    (tmp_path / "tools.py").write_text(
        'READ_ONLY = ["stock"]\ndef stock(item: int):\n    "Count it."\n    return 2 * item'
    )
    options = ["--json", "--approach", "native+scheduler", "--record", str(tmp_path / "kept")]
    options += ["--cases", str(tmp_path / "cases.jsonl"), "--tools", str(tmp_path / "tools.py")]
    for more in (["--base-url", endpoint.url, "--model", "m"], []):
        rows = scores(compare(FINISHED, *options, *more))
        assert [row["task_success"] for row in rows.values()] == [1, 1]
