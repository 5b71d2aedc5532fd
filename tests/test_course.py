"""What nbval and the drift check cannot see."""

import ast
import json
import re

import nbformat
import pytest

from maintain import build, readme
from toolkit.evaluation import APPROACHES, evaluate, load_cases
from toolkit.exercises.catalogue import EXERCISES, LESSONS, file_of
from toolkit.exercises.overview import OPTIONAL, Overview
from toolkit.language import language_of, speaking, tr
from toolkit.models import Recorded
from toolkit.paths import COURSE, PACKAGE, RECORDINGS, SOLUTIONS
from toolkit.reference import StepLimit, run_native, run_prompt_only
from toolkit.reference.prompt_only import system_prompt
from toolkit.world import SYSTEM, World

STORED = sorted(path for folder in build.FOLDERS for path in folder.glob("*.ipynb"))
REASONS = {"en": "**Why this way", "zh": "**为什么这样写"}
LAYERS = [
    "commands",
    "lesson",
    "playground",
    "interview",
    "exercises",
    "studies",
    "evaluation",
    "topics",
    "reference",
    "world",
    "models",
]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.relative_to(COURSE).as_posix())
def test_a_stored_notebook_was_run_whole_and_holds_the_right_grades(path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs)
    grades = [c.outputs[0].data["text/plain"] for c in code if c.source.startswith("check(")]
    solved, language = path.is_relative_to(SOLUTIONS), language_of(path.parent)
    with speaking(language):
        state = tr("passed" if solved else "not started")
    names = [name for name, e in EXERCISES.items() if file_of(e.lesson) == path.name]
    verdicts = [re.split(r"\s*[:：.。]\s*", grade)[:2] for grade in grades]
    assert verdicts == [[name, state] for name in names]
    text = path.read_text(encoding="utf-8")
    assert str(COURSE) not in text
    assert text.count(REASONS[language]) == (len(names) if solved else 0)
    for link in re.findall(r"\]\(([\w-]+\.ipynb)\)", text):
        assert (path.parent / link).exists()


@pytest.mark.parametrize("folder", build.FOLDERS, ids=lambda path: str(path.relative_to(COURSE)))
def test_every_lesson_is_in_every_folder(folder):
    others = ["cheat-sheet.ipynb", "claims.ipynb", "glossary.ipynb", "playground.ipynb"]
    pages = [*map(file_of, LESSONS), *others, "contents.ipynb"]
    assert sorted(path.name for path in folder.glob("*.ipynb")) == sorted(pages)
    contents = (folder / "contents.ipynb").read_text(encoding="utf-8")
    with speaking(language_of(folder)):
        assert all(f"[{n}. {tr(title)}]({file_of(n)})" in contents for n, title in LESSONS.items())
    assert all(f"]({page})" in contents for page in others)


def minutes_in_contents(heading):
    """The notebook and the minutes of each row in the table under that heading."""
    page = (COURSE / "lessons" / "contents.md").read_text(encoding="utf-8")
    rows = page.partition(f"## {heading}")[2].partition("\n## ")[0].splitlines()
    found = ((re.search(r"\]\((.+?)\)", row), re.search(r"\| (\d+) \|", row)) for row in rows)
    return {link[1]: int(minutes[1]) for link, minutes in found if link and minutes}


def test_the_paths_fit_their_time_and_leave_out_what_is_optional():
    short, weekend = minutes_in_contents("My interview"), minutes_in_contents("The lessons")
    optional = minutes_in_contents("Optional lessons")
    assert sum(short.values()) == 120 and 11 * 60 <= sum(weekend.values()) <= 12 * 60
    assert list(optional) == list(map(file_of, OPTIONAL))
    assert not optional.keys() & {*short, *weekend}


def test_the_contents_page_gives_each_lessons_own_minutes():
    listed = minutes_in_contents("The lessons") | minutes_in_contents("Optional lessons")
    for name, minutes in listed.items():
        text = (COURSE / "lessons" / name).with_suffix(".md").read_text(encoding="utf-8")
        said = re.search(r"takes about (\d+|an hour)", text)[1].replace("an hour", "60")
        assert int(said) == minutes, name


def test_the_next_step_is_optional_only_when_the_weekend_is_done():
    weekend = [name for name, e in EXERCISES.items() if e.core and e.lesson not in OPTIONAL]
    shown = repr(Overview(dict.fromkeys(weekend[:-1], "passed")))
    assert f"full course: {weekend[-1]}," in shown and shown.count("(optional)") == len(OPTIONAL)
    assert repr(Overview(dict.fromkeys(weekend, "passed"))).endswith("in lesson 4b.")


def test_the_drift_check_sees_a_changed_source(tmp_path):
    sources = sorted((COURSE / "lessons").glob("*.md"))
    changed = tmp_path / sources[0].name
    changed.write_bytes(sources[0].read_bytes() + b"\nOne more line.\n")
    noticed = set(build.drifted([changed])) - set(build.drifted(sources[:1]))
    assert [path.stem for path in noticed] == [changed.stem] * len(build.FOLDERS)


def test_the_readme_holds_todays_figures():
    assert readme.table() in (COURSE / "README.md").read_text(encoding="utf-8")


def test_the_whiteboard_loops_say_what_the_tables_loop_says():
    model, cases = Recorded(), load_cases("dev")
    frame = evaluate(model, cases, {name: APPROACHES[name] for name in ("prompt", "native")})
    answers = []
    for native in (False, True):
        for case in cases:
            world = World(case.faults)
            system = SYSTEM if native else system_prompt(SYSTEM, world.tools)
            messages = [{"role": "system", "content": system}]
            loop, given = (run_native, [world.tools]) if native else (run_prompt_only, [])
            try:
                for turn in case.turns:
                    messages.append({"role": "user", "content": turn})
                    answer = loop(model.client, model.name, messages, *given, world.functions)
            except StepLimit:
                answer = ""
            answers.append(answer)
    assert answers == frame.answer.fillna("").tolist()


@pytest.mark.parametrize("name", [path.name for path in sorted(RECORDINGS.glob("*/"))])
def test_a_manifest_says_how_the_recording_was_made(name):
    manifest = json.loads((RECORDINGS / name / "manifest.json").read_bytes())
    for key in ("model", "quantisation", "server", "template", "settings", "hardware", "date"):
        assert manifest[key]


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if layer == "__main__":
            continue
        above = set(LAYERS[: LAYERS.index(layer)] if layer in LAYERS else LAYERS)
        above |= {"world", "models"} if layer == "reference" else set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("toolkit."):
                assert node.module.split(".")[1] not in above, path
