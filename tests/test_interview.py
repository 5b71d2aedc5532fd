"""The mock interview: the grader on answers of every style, a round's steps, and what is printed."""

import json
import re
import sqlite3
import tomllib
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from toolkit.commands.cli import main
from toolkit.interview import board
from toolkit.interview.attempts import Attempt, Attempts, Stage
from toolkit.interview.grading import grade
from toolkit.interview.problems import LENGTHS, PROBLEMS, round_of
from toolkit.interview.questions import drill, questions
from toolkit.interview.sitting import Sitting

ANSWERS = tomllib.loads((Path(__file__).parent / "answers" / "whiteboard.toml").read_text("utf-8"))
NATIVE = PROBLEMS["native"]
RIGHT = NATIVE.model_answer
FIRST_ONLY = RIGHT.replace("in message.tool_calls]", "in message.tool_calls[:1]]")


def interview(folder, *arguments):
    return CliRunner().invoke(main, ["--folder", str(folder), "interview", *map(str, arguments)])


class TestAnswers:
    @pytest.mark.parametrize("name", ANSWERS)
    def test_an_answer_reaches_its_level(self, name):
        answer = ANSWERS[name]
        result = grade(PROBLEMS[answer["problem"]], answer["source"])
        assert result.reached == answer["levels"], result.first_faults
        assert result.follow_ups


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_model_answer_is_short_and_flawless_and_draws_the_harder_questions(name):
    problem = PROBLEMS[name]
    result = grade(problem, problem.model_answer)
    assert result.reached == 3 and not result.failed and result.follow_ups == problem.harder
    assert len(problem.model_answer.splitlines()) <= 40 and len(problem.probes) == 3


@pytest.mark.parametrize("name", [p.name for p in PROBLEMS.values() if p.after or p.starter])
def test_what_a_problem_starts_from_does_not_solve_it(name):
    problem = PROBLEMS[name]
    assert grade(problem, problem.starter or problem.opener.model_answer).reached <= bool(
        problem.starter
    )


def test_the_follow_up_comes_from_the_code_with_its_conversation():
    result = grade(NATIVE, FIRST_ONLY)
    assert result.levels == {"closed_loop": True, "protocol": False, "engineering": False}
    assert "Beijing and Shanghai" in result.follow_ups[0]
    assert "北京和上海" in str(result.first_faults[0]["conversation"])


def test_a_forgotten_import_and_a_demo_are_forgiven_and_noted():
    demo = (
        "client = OpenAI(base_url='http://workbook.invalid', api_key='k')\nclient.models.list()\n"
    )
    result = grade(NATIVE, RIGHT.replace("import json", "") + demo)
    assert result.reached == 3 and "json" in result.notes[0] and "Skipped line" in result.notes[1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("range(8):", "range(8)：", "Line 16"),
        ("messages.append", "mesages.append", "Did you mean messages?"),
        (".choices[0]", ".choises[0]", "Line 18: "),
        ("def run", "def main", "no function named run"),
    ],
)
def test_a_typo_is_pointed_at(old, new, words):
    result = grade(NATIVE, RIGHT.replace(old, new))
    assert result.reached == 0 and words in result.typo


@pytest.mark.parametrize(
    "body", ["while True: pass", "os._exit(3)", "return bytearray(2**33)", "input()"]
)
def test_an_accident_is_a_grade(body):
    result = grade(NATIVE, f"def run(client, model, question, tools, functions):\n    {body}")
    assert result.reached == 0 and result.failed[0]["details"]["Error"]


def test_the_answer_sees_no_key(monkeypatch):
    monkeypatch.setenv("MY_LLM", "sk-abcdef")
    result = grade(NATIVE, "def run(*given): raise ValueError('sk-abcdef' in str(os.environ))")
    assert result.failed[0]["details"]["Error"] == "ValueError: False"


@pytest.mark.parametrize("minutes", LENGTHS)
def test_a_round_fills_its_minutes_and_each_turn_has_code_to_build_on(minutes):
    for seed in range(200):
        stages = round_of(minutes, seed)
        assert sum(p.minutes for p in stages) == minutes and stages == round_of(minutes, seed)
        on_the_board = None
        for problem in stages:
            assert problem.after in ("", on_the_board)
            on_the_board = problem.after or problem.name.replace("review", "native")


def test_every_problem_comes_up():
    assert {p.name for seed in range(200) for m in LENGTHS for p in round_of(m, seed)} == set(
        PROBLEMS
    )


def test_a_round_with_a_fix_up_a_dead_kernel_and_the_clock_running_out(
    stored_progress, tmp_path, monkeypatch
):
    store, clock = Attempts(tmp_path), [0.0]
    attempt = Attempt([Stage("native"), Stage("parallel")], "30 minutes, seed 1")
    sitting = Sitting(attempt, store, lambda: clock[0])
    sitting.start()
    sitting.write(FIRST_ONLY.replace("range(8):", "range(8)") + "# <b>would retry</b>", edited=2)
    sitting.write("a late, older keystroke", edited=1)
    clock[0] = 5000
    sitting.hand_in()
    assert (sitting.phase, sitting.stage.seconds) == ("fix-up", 900)
    monkeypatch.chdir(tmp_path)
    sitting = board.whiteboard(30).sitting
    sitting.write(sitting.stage.text.replace("range(8)", "range(8):"), edited=3)
    sitting.hand_in()
    assert "model answer" not in board.whiteboard(30).screen["html"]
    sitting.go_on()
    assert sitting.phase == "writing" and "[:1]" in sitting.stage.text
    sitting.hand_in(), sitting.go_on(), sitting.tick(0, NATIVE.points[0], True)
    page = board.debrief().screen["html"]
    assert "15:00 of 15:00" in page and "A fix-up was allowed" in page and "04-native" in page
    assert page.count(" checked") == 1 and "<b>would" not in page and "&lt;b&gt;would" in page
    assert board.whiteboard(30).sitting.phase == "ready"
    (store.folder / "cut.json").write_text('{"stages": [')
    assert "Trend: falling" in store.summary() and "Weakest topic: lesson" in store.summary()


def test_a_file_is_graded_as_people_save_it_and_kept(stored_progress, tmp_path):
    (tmp_path / "mine.py").write_bytes(
        f"# 注释\n{FIRST_ONLY}".replace("\n", "\r\n").encode("utf-16")
    )
    result = interview(tmp_path, "--problem", "Native", "--answer", tmp_path / "mine.py", "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0 and list(found["levels"].values()) == [True, False, False]
    assert "Shanghai" in found["follow_ups"][0]
    status = CliRunner().invoke(main, ["--folder", str(tmp_path), "status"]).output
    assert "Weakest topic: lesson 4" in status


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--problem", "x"], "native, prompt"),
        (["--json"], "--answer"),
        (["--pack", "p", "--minutes", 20], "15, 30"),
    ],
)
def test_a_wrong_option_is_explained(tmp_path, arguments, words):
    result = interview(tmp_path, *arguments)
    assert result.exit_code == 1 and words in result.output


def test_the_questions_are_whole_and_cover_every_lesson():
    cards = questions()
    assert len({card["id"] for card in cards}) == len(cards) >= 80
    assert {card["lesson"] for card in cards} == set(range(14))
    assert all(
        len(c["points"]) >= 2 and c["wrong"] and 40 <= len(c["answer"].split()) <= 90 for c in cards
    )
    assert drill(3, seed=1) == drill(3, seed=1) and {c["lesson"] for c in drill(9, 2).cards} == {2}


def test_the_anki_deck_holds_every_question_as_text(tmp_path):
    assert interview(tmp_path, "--anki", tmp_path / "deck.apkg").exit_code == 0
    database = zipfile.ZipFile(tmp_path / "deck.apkg").extract("collection.anki2", tmp_path)
    notes = [fields for (fields,) in sqlite3.connect(database).execute("select flds from notes")]
    assert len(notes) == len(questions()) and not re.search("</?tool_", "".join(notes))
