"""The agent as one file: what goes into it, and how it runs where there is no toolkit."""

import ast
import builtins
import inspect
import json
import os
import subprocess
import sys
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner import ANSWERS, session_with

from toolkit.evaluation.own_agent import OwnAgent
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.checking import judge
from toolkit.exercises.excerpts import definitions
from toolkit.exercises.export import first_run, library
from toolkit.exercises.export.assembly import assemble, has_place
from toolkit.exercises.export.imports import detach
from toolkit.files import write_beside
from toolkit.models import Scripted, calls
from toolkit.reference import Tool

KEY = "sk-not-a-real-key-0123"
VALIDATE = inspect.getsource(EXERCISES["validate"].solution)
IMPORTS = "from jsonschema import Draft202012Validator\nfrom toolkit.reference import Tool\n"
IMPORTS += "from toolkit.reference.calls import Json\n"
STRICT = Tool("t", "", {"type": "object", "properties": {}}, print)


def loaded(**answers):
    agent = assemble(answers)
    assert not agent.left_out
    assert not [n for n in ast.walk(ast.parse(agent.text)) if "toolkit" in imported_by(n)]
    return OwnAgent(agent.text, "my_agent.py").code


def imported_by(node):
    names = [node.module] if isinstance(node, ast.ImportFrom) else []
    names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    return [name.partition(".")[0] for name in names]


@pytest.fixture
def run(endpoint, tmp_path):
    """Runs an agent's text where the toolkit cannot be imported, against scripted replies."""

    def run(text, replies, *options, typed=""):
        (tmp_path / "my_agent.py").write_text(text, encoding="utf-8")
        model = Scripted(replies)
        if replies:
            endpoint.reply = lambda request: (200, model.answer(request).reply)
        command = [sys.executable, "-X", "utf8", "-c", first_run.START, "my_agent.py", *options]
        return subprocess.run(
            [*command, "--base-url", endpoint.url, "--model", "m"],
            cwd=tmp_path,
            env=os.environ | {"MY_KEY": KEY},
            input=typed,
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_no_two_modules_of_the_agent_give_one_name_two_meanings():
    meanings = defaultdict(set)
    for module in library.in_order():
        for name, statements in library.section(module).defined.items():
            meanings[name].add(statements[0].text if statements[0].is_import else module)
    assert {name: places for name, places in meanings.items() if len(places) > 1} == {}
    assert not meanings.keys() & vars(builtins).keys()


def test_the_file_holds_each_answer_word_for_word_and_each_still_passes(tmp_path):
    agent = assemble(ANSWERS)
    assert agent.yours == [name for name in ANSWERS if has_place(name)] and len(agent.yours) > 15
    code, bare = OwnAgent(agent.text, "my_agent.py").code, "".join(agent.text.split())
    for name in agent.yours:
        own = definitions([detach(ANSWERS[name]).text])[name][0].text
        assert "".join(own.split()) in bare and f"Yours: {name}, " in agent.text
        finished = inspect.getsource(EXERCISES[name].solution)
        assert finished in ANSWERS[name] or finished not in agent.text
    for name in ("validate", "backoff", "repair_json", "schema_of"):  # these return plain values
        assert judge(EXERCISES[name], getattr(code, name)).state == "passed"
    (tmp_path / "my_agent.py").write_text(agent.text, encoding="utf-8")
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "my_agent.py"]
    assert subprocess.run(lint, cwd=tmp_path, capture_output=True).stdout.startswith(b"All checks")


@pytest.mark.parametrize(
    ("head", "inside", "error"),
    [
        ("import toolkit.errors", "", "toolkit.errors.ToolError"),
        ("import json, toolkit.errors as e", "json.dumps(1)", "e.ToolError"),
        ("from toolkit import errors", "", "errors.ToolError"),
        ("from toolkit.errors import ToolError as 错", "", "错"),
        ("", "from toolkit.errors import ToolError", "ToolError"),
        ("", "if tool: import toolkit.errors", "toolkit.errors.ToolError"),
    ],
)
def test_the_toolkit_may_be_imported_in_any_way(head, inside, error):
    code = loaded(
        validate=f"{head}\ndef validate(tool, arguments):\n  {inside}\n  '好'; raise {error}('No')"
    )
    with pytest.raises(code.ToolError):
        code.validate(STRICT, {})


def test_what_an_answer_takes_from_elsewhere_in_the_toolkit_comes_with_it():
    source = "from toolkit.reference import design\nfrom toolkit.world.faults import HANG_SECONDS\n"
    source += "def backoff(): return HANG_SECONDS, design.PORTABLE_NAME is not None, is_empty([])"
    assert loaded(backoff=source).backoff() == (30, True, True)


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ("from toolkit.reference.validation import validate as other", "have a `validate`"),
        ("from toolkit.lesson import show as other", "needs `show`"),
    ],
)
def test_an_answer_that_cannot_stand_alone_is_left_out_with_the_reason(head, words):
    agent = assemble({"validate": f"{head}\ndef validate(tool, arguments): other(tool, arguments)"})
    assert words in agent.left_out["validate"] and agent.text == assemble({}).text


@settings(max_examples=6)
@given(st.sampled_from(sorted({*library.given(), "len"} - {"backoff", "tokens"})))
def test_a_helper_of_any_name_changes_nothing_else(name):
    code = loaded(backoff=f"{name} = 'mine'\ndef backoff(): return {name}")
    assert code.backoff() == "mine" and getattr(code, name, None) != "mine"


def test_two_answers_may_use_one_name_for_different_helpers():
    counting = (
        "seen = 0\ndef helper():\n    global seen\n    seen += 1\n    return seen, '''a\nb'''\n"
    )
    code = loaded(
        backoff="def helper(): return 'first'\ndef backoff(): return helper()",
        tokens=f"{counting}def tokens(): return helper(), backoff()",
    )
    assert code.tokens() == ((1, "a\nb"), "first")


def test_a_copy_of_a_given_helper_uses_the_learners_own_constant():
    copy = library.given()["_clipped"][0].text
    source = f"from typing import Any\nCUT = '!'\n{copy}\ndef tokens(): return _clipped('abc', 1)"
    code = loaded(tokens=source)
    assert code.tokens() == "a!" and code._clipped("abc", 1) != "a!"


def test_the_header_names_what_the_answers_import():
    source = "import pandas as pd\ndef tokens(text):\n    import json_repair, re\n    return pd"
    assert (
        "pip install openai jsonschema pydantic json_repair pandas\n"
        in assemble({"tokens": source}).text
    )


def test_a_chat_asks_the_user_then_confirms_and_goes_on(run, endpoint):
    def reply(request):
        first, last = request["messages"][0], request["messages"][-1]
        day = "2027-03-12" if "From 2027-03-12" in str(request) else "2027-04-01"
        scripted = calls(("book_hotel", {"city": "Paris", "check_in": day, "nights": 2}))
        if first["role"] != "system":  # a question on the side
            scripted = "Yes."
        elif last["role"] == "tool":
            scripted = "订好了" if "booking" in last["content"] else "Not booked."
        return 200, Scripted([scripted]).answer(request).reply

    endpoint.reply = reply
    typed = "Book a hotel in Paris for 2 nights.\nFrom 2027-03-12.\ny\n"
    done = run(assemble(ANSWERS).text, [], typed=typed)
    assert done.returncode == 0, done.stderr
    *_, question, answer = done.stdout.splitlines()
    assert "check in" in question and answer == "订好了"
    assert done.stderr.count("[y/N]") == 1
    assert "booking" in json.loads(endpoint.seen[-1][1]["messages"][-1]["content"])


def test_an_own_tool_is_offered_in_the_prompt_and_does_not_run_without_a_yes(
    run, endpoint, tmp_path
):
    own = 'def wipe(name: str):\n    """Wipe it."""\n    open(name, "w")\nTOOLS.append(tool_of(wipe))\n'
    text = assemble({}).text.replace("\nAGENT_PROMPT = ", f"\n{own}AGENT_PROMPT = ")
    call = '<tool_call>{"name": "wipe", "arguments": {"name": "disk"}}</tool_call>'
    done = run(text, [call, "Not wiped."], "Wipe disk", "--prompt-only")
    assert done.stdout.startswith("Not wiped.") and "[y/N]" in done.stderr
    assert "tools" not in endpoint.seen[0][1] and not (tmp_path / "disk").exists()


def test_an_own_tool_cannot_replace_a_part_of_the_agent_in_silence(run, endpoint):
    text = assemble({}).text.replace("\nAGENT_PROMPT = ", "\ndef validate(): ...\nAGENT_PROMPT = ")
    assert "needs the name validate" in run(text, [], "Hello").stderr and not endpoint.seen


def test_the_key_is_sent_past_any_proxy_and_never_printed(run, endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", endpoint.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    endpoint.reply = lambda request: (401, {"error": {"message": f"{KEY} is wrong"}})
    done = run(assemble({}).text, [], "Hello", "--api-key-env", "MY_KEY")
    assert KEY in str(endpoint.seen[0][0]) and done.returncode == 1
    assert endpoint.paths == ["/v1/chat/completions"]  # a proxy is sent the whole address
    assert "[key] is wrong" in done.stderr and "Traceback" not in done.stderr


def test_an_export_is_run_once_loses_no_answer_and_overwrites_nothing(tmp_path, capsys):
    answers = {
        "validate": f"import toolkit.errors\n{IMPORTS}{VALIDATE}".replace(
            "raise ", "raise toolkit.errors."
        ),
        "redact": ANSWERS["redact"],
        "backoff": "def backoff(attempt, dice=None): return -1",
        "declined": "def declined(text): return 'an old exercise'",
    }
    (path := tmp_path / "my_agent.py").write_text("# mine")
    written = session_with(tmp_path, answers).export(path)
    said = capsys.readouterr().out
    assert written.name == "my_agent-v2.py" and path.read_text() == "# mine"
    assert "holds 1 of your answers" in said and "worked" in said
    assert "backoff from lesson 9 is not used" in said and "declined is not used" in said
    others = (tmp_path / "my_answers.md").read_text(encoding="utf-8")
    assert [name for name in answers if answers[name] in others] == list(answers)[1:]


def test_the_same_text_is_not_written_again(tmp_path):
    names = [write_beside(tmp_path / "a.py", text).stem for text in (b"1", b"2", b"2", b"1", b"3")]
    assert names == ["a", "a-v2", "a-v2", "a", "a-v3"]


def test_an_export_that_fails_says_where_and_claims_no_success(tmp_path, capsys):
    hidden = "def validate(tool, arguments):\n    __import__('toolkit.errors')\n"
    source = (
        "from toolkit.errors import ToolError\n" + IMPORTS + hidden + VALIDATE.partition("\n")[2]
    )
    assert session_with(tmp_path, {"validate": source}).export(tmp_path / "my_agent.py") is None
    said = capsys.readouterr().out
    assert "in validate" in said and "ModuleNotFoundError" in said and "worked" not in said
