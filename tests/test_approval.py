"""A run that pauses before a side effect, and is resumed from its JSON."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from chatting import Chat

from toolkit import clock
from toolkit.models import calls
from toolkit.models.rules import history_refusal
from toolkit.reference import Native, Paused, PromptOnly

STAY = {"city": "Paris", "check_in": "2027-03-20", "nights": 2}
BOOK, PARIS = ("book_hotel", STAY), ("get_weather", {"city": "Paris"})
RESUME = """
from toolkit.startup import skip_slow_formats; skip_slow_formats()
import sys, pathlib, test_approval as t
try:
    print(t.resumed(t.Native(), pathlib.Path(sys.argv[1]), sys.argv[2], True).ran)
except ValueError:
    print([])
"""


def paused(protocol, folder):
    chat = Chat(protocol, [PARIS], [BOOK], pause_in=folder)
    with pytest.raises(Paused) as stop:
        chat.say("Weather in Paris, and book it from March 20 for two nights.")
    assert chat.ran == ["get_weather"]
    assert [(call.name, call.arguments) for call in stop.value.calls] == [BOOK]
    return stop.value.state


def resumed(protocol, folder, state, yes, *replies):
    chat = Chat(protocol, *replies, pause_in=folder)
    chat.answer = clock.run(chat.scheduler.resume(*chat.given, state, yes))
    return chat


@pytest.mark.parametrize("protocol", [Native(), PromptOnly()])
@pytest.mark.parametrize(("yes", "ran"), [(True, ["book_hotel"]), (False, []), ("no", [])])
def test_a_decision_is_carried_out_once(tmp_path, protocol, yes, ran):
    state = json.dumps(
        json.loads(paused(protocol, tmp_path)), indent=2
    )  # as a database may keep it
    chat = resumed(protocol, tmp_path, state, yes, [BOOK], "Over.")
    assert chat.ran == ran and chat.answer.startswith("Over.")
    assert "sky" in chat.sent() and history_refusal(chat.messages) is None
    with pytest.raises(ValueError, match="resumed already"):
        resumed(protocol, tmp_path, state, True)


def test_of_two_processes_one_runs_it(tmp_path):
    command = [sys.executable, "-c", RESUME, str(tmp_path), paused(Native(), tmp_path)]
    here = Path(__file__).parent
    both = [subprocess.Popen(command, cwd=here, stdout=subprocess.PIPE, text=True) for _ in "ab"]
    assert sorted(each.communicate()[0].strip() for each in both) == ["['book_hotel']", "[]"]


def test_an_edited_run_does_not_resume(tmp_path):
    state = paused(Native(), tmp_path).replace("Paris", "Tokyo")
    with pytest.raises(ValueError):
        resumed(Native(), tmp_path, state, True)


def test_a_resumed_run_is_exactly_the_one_that_paused(tmp_path):
    def pay(to: str, amount: float, ticket: int): ...

    call = "pay", {"to": "Bob \ud83d", "amount": 50.0, "ticket": 1311223344556677889123}
    chat = Chat(Native(), calls(("pay", json.dumps(call[1]))), pause_in=tmp_path).using(pay)
    with pytest.raises(Paused) as stop:
        chat.say("Pay Bob 50 on 1311223344556677889123")
    chat = Chat(Native(), pause_in=tmp_path).using(pay)
    clock.run(chat.scheduler.resume(*chat.given, stop.value.state, True))
    assert repr(chat.done) == repr([call])
