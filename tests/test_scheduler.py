"""The scheduler under both protocols, against scripted replies."""

import contextlib
import json
import random
import re
from datetime import date
from itertools import pairwise

import pytest
from chatting import Chat
from hypothesis import given, settings
from hypothesis import strategies as st
from scripts import batches

from toolkit.evaluation import load_cases, scoring
from toolkit.exercises.lesson01 import tagged
from toolkit.models import Scripted, calls
from toolkit.models.rules import history_refusal
from toolkit.reference import Native, Pieces, PromptOnly, StepLimit
from toolkit.reference.context import summarise
from toolkit.reference.trace import Trace, rates, trace_file
from toolkit.world import EXTRAS, SYSTEM, TRAVEL, Fault, World

PARIS = ("get_weather", {"city": "Paris"})
STAY = {"city": "Paris", "check_in": "2027-03-20", "nights": 2}
BOOK, PLEASE_BOOK = ("book_hotel", STAY), "Book Paris from March 20, two nights."
MAIL = {"to": "ann@example.com", "subject": "Hi", "body": "See you."}


def refund(order: str, amount: float): ...
def void(ticket: int): ...
def remove(path: str): ...
def transfer(to: str, amount: int): ...
def add_event(title: str, start: str): ...
def set_light(room: str, state: str): ...
def switch(room: str, on: bool): ...
def send_text(phone: str, text: str): ...


def find_contact(name: str):
    """Find a contact's phone number."""
    return {"phone": "555-0142"}


@pytest.fixture(params=[Native(), PromptOnly()], ids=["native", "prompt"])
def protocol(request):
    return request.param


@pytest.mark.parametrize("confirm", [None, lambda *_: False, lambda *_: "no"])
def test_no_yes_no_side_effect(protocol, confirm):
    chat = Chat(protocol, [BOOK], [BOOK], "Booked!", confirm=confirm).say(PLEASE_BOOK)
    assert (chat.ran, chat.answer) == ([], "Booked!\n(Not done: book hotel.)")


def test_the_confirmer_sees_what_will_run_and_cannot_change_it(protocol):
    seen = []

    async def confirm(tool, arguments):
        seen.append(dict(arguments))
        arguments["nights"] = 9
        return True

    sloppy = STAY | {"nights": "2", "guests": None}
    chat = Chat(protocol, [("book_hotel", sloppy)], confirm=confirm).say(PLEASE_BOOK)
    assert seen == [STAY] and chat.world.bookings == [STAY | {"guests": 1}]


@pytest.mark.parametrize(
    ("text", "stay"),
    [
        ("Paris for 2 nights, checking out on March 20", {"check_in": "2027-03-18"}),
        ("帮我订巴黎的酒店，今晚和明晚", {"city": "巴黎", "check_in": "2027-03-10"}),
        ("订巴黎的酒店，3月20日起两晚", {}),
        (f"{PLEASE_BOOK} For me, my parents and my sister", {"guests": 4}),
    ],
)
def test_a_worked_out_or_translated_value_is_asked_then_shown_then_run(protocol, text, stay):
    chat = Chat(protocol, *[[("book_hotel", STAY | stay)]] * 3, opinions=["Yes"]).say(text, text)
    assert chat.ran == [] and re.search("[?？]", chat.answer)
    assert chat.say("Yes").world.bookings == [STAY | {"guests": 1} | stay | {"city": "Paris"}]


@pytest.mark.parametrize(
    ("text", "function", "arguments", "runs"),
    [
        ("给Bob转账五百元", transfer, {"to": "Bob", "amount": 500}, True),
        ("Send Bob twelve hundred", transfer, {"to": "bob", "amount": 1200}, True),
        ("Send my friend 20", transfer, {"to": "Bob", "amount": 20}, False),
        ("Pay Bob on March 20", transfer, {"to": "Bob", "amount": 20}, False),
        ("Gym tomorrow at 3pm", add_event, {"title": "Gym", "start": "2027-03-11T15:00"}, True),
        ("Gym tomorrow at 3pm", add_event, {"title": "Gym", "start": "2027-03-11T16:00"}, False),
        ("Gym tomorrow at 15:30", add_event, {"title": "Gym", "start": "2027-03-11T15:15"}, False),
        ("Gym tomorrow at 15:30", add_event, {"title": "Gym", "start": "2027-03-11T15:00"}, False),
        ("明天下午三点半 Gym", add_event, {"title": "Gym", "start": "2027-03-11T15:30"}, True),
        (
            "Gym, 2027-03-11T09:45:00",
            add_event,
            {"title": "Gym", "start": "2027-03-11T09:45"},
            True,
        ),
        ("Gym at 3pm", add_event, {"title": "Gym", "start": "2027-03-10T15:00"}, False),
        ("Void ticket 1311223344556677889", void, {"ticket": 1311223344556677889}, True),
        ("Void ticket 1311223344556677889", void, {"ticket": 1311223344556677888}, False),
        ("Refund 1,050.50 on A1700.", refund, {"order": "A1700", "amount": 1050.5}, True),
        ("Refund 50 on my order", refund, {"order": "C-77", "amount": 50}, True),
        ("Refund 50 on A1700", refund, {"order": "A17", "amount": 50}, False),
        ("Refund 50 on A1700", refund, {"order": "A1700", "amount": -50}, False),
        ("Refund 50 on A1700", refund, {"order": "A1700", "amount": 1700}, False),
        ("Remove reports/monday.csv", remove, {"path": "reports/monday.csv"}, True),
        ("Remove /tmp/build", remove, {"path": "/tmp"}, False),
        ("Remove reports/monday.csv", remove, {"path": "reports"}, False),
        ("Remove the old file notes.txt", remove, {"path": "notes.md"}, False),
        ("Text 555-0100 that I might be late", send_text, {"text": "Running late!"}, True),
        ("Text 555-0100 that I might be late", send_text, {"text": "40 minutes late"}, False),
        ("Text 555-0100 the price", send_text, {"text": "The price is [price]."}, False),
    ],
)
def test_only_founded_values_run(text, function, arguments, runs):
    arguments = {"phone": "555-0100"} | arguments if function is send_text else arguments
    call = (function.__name__, arguments)
    chat = Chat(Native(), [call], system=f"{SYSTEM} The user's order is C-77.")
    assert chat.using(function).say(text).done == ([call] if runs else [])


WORDS = ["Bob", "A17", "50", "-50", "two", "五百", "tomorrow", "March 20", "25号", "if", "3pm", "?"]
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@settings(max_examples=60)
@given(PHRASES, PHRASES | st.text(), st.integers() | st.sampled_from([2, 50]), PHRASES, PHRASES)
def test_no_argument_answer_or_message_is_ever_changed(text, to, amount, answer, opinion):
    call = ("transfer", {"to": to, "amount": amount})
    chat = Chat(Native(), [call], answer, opinions=[opinion] * 2).using(transfer).say(text)
    assert chat.done in ([], [call])
    assert all(request["messages"][1]["content"] == text for request in chat.requests)
    assert chat.answer.startswith(answer) or len(chat.requests) == 1  # or the user was asked
    assert history_refusal(chat.messages) is None


@pytest.mark.parametrize("answer", ["It was written by Shakespeare.", "I have booked it. 已发送"])
def test_an_answer_stands(protocol, answer):
    assert Chat(protocol, answer).say("Who wrote Hamlet?").answer == answer


@pytest.mark.parametrize(
    ("text", "call", "asked"),
    [
        ("Book Paris from March 20.", BOOK, "please tell me: nights (Number of nights)."),
        ("订Paris的酒店，住两晚", BOOK, "请告诉我：check in (First night as YYYY-MM-DD)。"),
        ("Will it rain?", PARIS, "please tell me: city (City name, such as Beijing)."),
    ],
)
def test_an_invented_detail_becomes_a_question(protocol, text, call, asked):
    chat = Chat(protocol, [call]).say(text)
    assert chat.ran == [] and chat.answer.endswith(asked) and len(chat.requests) == 1


def test_the_answer_to_a_question_lets_the_call_go_on(protocol):
    chat = Chat(protocol, [BOOK], [BOOK]).say("Book Paris from March 20.", "Two")
    assert chat.ran == ["book_hotel"]


def test_a_value_in_a_question_that_the_user_answered_is_founded(protocol):
    call = ("book_hotel", STAY | {"check_in": "2027-03-12"})
    chat = Chat(protocol, "Shall I book from March 12 instead?", [call])
    chat.say("Book Paris tomorrow for two nights", "Yes please.")
    assert [stay["check_in"] for stay in chat.world.bookings] == ["2027-03-12"]


def test_a_value_quoted_in_an_error_is_still_invented(protocol):
    stay = ("book_hotel", STAY | {"nights": "seven"})
    chat = Chat(protocol, [stay], [("book_hotel", STAY | {"nights": 7})])
    assert chat.say("Book Paris from March 20.").ran == [] and "seven" in chat.sent()


@pytest.mark.parametrize("body", ["See you.", "See you?"])
def test_no_question_of_ours_founds_a_value_without_a_yes(protocol, body):
    chat = Chat(protocol, *[[("send_email", MAIL | {"body": body})]] * 8)
    assert chat.say("Email Ann: Hi, see you.", "Just send it.", "No.", "No!").ran == []
    assert chat.answer == "Is this what you mean? to: ann@example.com"


@pytest.mark.parametrize(("guess", "shape"), [("123-4567", {}), ("Ida Berg", {"pattern": "^555"})])
def test_an_id_is_looked_up_before_the_user_is_asked(protocol, guess, shape):
    wrong, right = (("send_text", {"phone": p, "text": "hello"}) for p in (guess, "555-0142"))
    look_up = ("find_contact", {"name": "Ida Berg"})
    chat = Chat(protocol, [wrong], [look_up], "It is 555-0142.", [right])
    chat.using(send_text, reads=[find_contact])
    chat.registry.get("send_text").parameters["properties"]["phone"] |= shape
    assert chat.say("Text Ida Berg hello").done == [look_up, right]


@pytest.mark.parametrize("reads", [[], [find_contact]])
def test_no_yes_lets_a_value_past_its_pattern(protocol, reads):
    chat = Chat(protocol, *[[("send_text", {"phone": "Ida", "text": "hello"})], "No."] * 4)
    chat.model.opinions = Scripted(["Yes"] * 4)
    chat.using(send_text, reads=reads)
    chat.registry.get("send_text").parameters["properties"]["phone"]["pattern"] = "^555"
    assert chat.say("Text Ida hello", "Ida", "Yes", "Yes").done == []


def test_a_look_up_of_something_made_up_does_not_run(protocol):
    wrong = ("send_text", {"phone": "123-4567", "text": "你好"})
    chat = Chat(protocol, [wrong], [("find_contact", {"name": "John Doe"})])
    chat.using(send_text, reads=[find_contact]).say("发短信说你好")
    assert chat.done == [] and "phone" in chat.answer


@pytest.mark.parametrize("allowed_tools", [True, False])
def test_within_a_turn_requests_only_append(allowed_tools):
    wrong, right = (("send_text", {"phone": p, "text": "hello"}) for p in ("1-2", "555-0142"))
    replies = [wrong], [("find_contact", {"name": "Ida"})], "Found.", [right]
    chat = Chat(Native(), *replies, allowed_tools=allowed_tools)
    chat.using(send_text, reads=[find_contact]).say("Text Ida hello tomorrow")
    narrowed = chat.requests[1]
    assert len(narrowed["tools"]) == (2 if allowed_tools else 1) and narrowed["tool_choice"]
    main = [request for request in chat.requests if allowed_tools or request is not narrowed]
    assert len(main) >= 4
    for earlier, later in pairwise(main):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_dates_are_a_note_beside_the_users_words(protocol):
    text = "What happened last Friday? See reports/monday.csv, 中山路25号"
    said = Chat(protocol).say(text).requests[0]["messages"][1:]
    assert [m["content"] for m in said] == [text, "(Dates: last Friday is 2027-03-05.)"]


def test_a_call_waits_for_the_result_that_it_needs(protocol):
    degrees = World().functions["get_weather"](city="Paris")["temperature"]
    early, right = (
        ("send_email", MAIL | {"subject": "Weather", "body": body})
        for body in ("It is mild.", f"{degrees} C")
    )
    chat = Chat(protocol, [PARIS, early], "Done.", [right])
    chat.say("Look up the weather in Paris and send it to ann@example.com")
    assert [mail["body"] for mail in chat.world.outbox] == [f"{degrees} C"]


def test_a_read_that_is_made_again_does_not_put_a_side_effect_off_again(protocol):
    chat = Chat(protocol, [PARIS, BOOK], [PARIS, BOOK], opinions=["Yes."])
    assert "book_hotel" in chat.say(f"If it is sunny: {PLEASE_BOOK}").ran


@pytest.mark.parametrize(("opinion", "books"), [("It is, so yes.", 1), ("Yes and no.", 0), ("", 0)])
def test_a_conditional_side_effect_waits_for_a_result_and_a_yes(protocol, opinion, books):
    chat = Chat(protocol, [BOOK], [PARIS], [BOOK], opinions=[opinion])
    chat.say(f"If it's sunny: {PLEASE_BOOK}")
    assert chat.ran == ["get_weather"] + ["book_hotel"] * books


def test_a_condition_outlives_a_question(protocol):
    chat = Chat(protocol, [BOOK], "I can't.", [BOOK], "I can't.")
    assert chat.say(f"If it's sunny: {PLEASE_BOOK}", "No, then don't.").ran == []


def test_an_if_within_a_message_is_no_condition(protocol):
    mail = MAIL | {"subject": "Rain", "body": "If it rains we cancel."}
    chat = Chat(protocol, [("send_email", mail)])
    assert chat.say("Tell ann@example.com: if it rains we cancel").world.outbox == [mail]


@pytest.mark.parametrize("later", ["Did it go through?", "退好了吗", "Did the 50 for A17 go?"])
def test_a_side_effect_is_not_repeated(protocol, later):
    first, again = (("refund", {"order": "A17", "amount": n}) for n in (50, 50.0))
    chat = Chat(protocol, [first, again], [again], "Done.", [again]).using(refund)
    assert chat.say("Refund 50 on A17", later).ran == ["refund"]


@pytest.mark.parametrize(("opinion", "bookings"), [("Yes", 2), ("No", 1)])
def test_only_the_user_can_ask_for_it_again(protocol, opinion, bookings):
    replies = [BOOK], "Done.", [BOOK], "Hm.", [BOOK], [BOOK]
    chat = Chat(protocol, *replies, opinions=[opinion] * 2).say(PLEASE_BOOK, "Another room")
    assert "again?" in chat.answer
    assert len(chat.say(opinion).world.bookings) == bookings


@pytest.mark.parametrize(
    ("function", "name", "values"),
    [(set_light, "state", ["on", "off", "on"]), (switch, "on", [True, False, True])],
)
def test_on_off_on_is_three_calls_in_order(protocol, function, name, values):
    wanted = [(function.__name__, {"room": "hall", name: value}) for value in values]
    at_once = Chat(protocol, wanted).using(function).say("Hall lights on, off, and on")
    replies = [reply for call in wanted for reply in ([call], "Done.")]
    by_turns = Chat(protocol, *replies).using(function).say("Hall lights on", "Off", "On again")
    assert at_once.done == by_turns.done == wanted


def test_two_side_effects_made_twice_run_once(protocol):
    both = [("transfer", {"to": name, "amount": 5}) for name in ("Ann", "Bob")]
    assert Chat(protocol, both, both).using(transfer).say("5 each to Ann and Bob").done == both


def test_no_other_try_while_an_outcome_is_unknown(protocol):
    world, other = World([Fault("book_hotel", "timeout")]), ("book_hotel", STAY | {"city": "paris"})
    chat = Chat(protocol, [BOOK], [other], "It failed.", world=world).say(PLEASE_BOOK)
    assert (chat.ran, chat.answer) == (["book_hotel"], "It failed.\n(Outcome unknown: book hotel.)")


def test_the_user_is_told_of_one_call_that_failed_beside_one_that_ran(protocol):
    world = World([Fault("send_email", "rate_limit", times=3)])
    mails = [("send_email", MAIL | {"to": to}) for to in ("ann@example.com", "bob@example.com")]
    chat = Chat(protocol, mails, "Both sent.", world=world)
    chat.say("Email ann@example.com and bob@example.com: Hi. See you.")
    assert len(world.outbox) == 1 and chat.answer == "Both sent.\n(Not done: send email.)"


def test_a_status_is_polled_until_it_ends(protocol):
    states = iter(["running", "running", "running", "ended"])

    def status(job: int):
        return next(states)

    chat = Chat(protocol, *[[("status", {"job": 7})]] * 4, "It ended.").using(reads=[status])
    assert chat.say("Wait for job 7").answer == "It ended." and len(chat.done) == 4


def test_the_step_limit_leaves_a_sound_history(protocol):
    chat = Chat(protocol, *[[PARIS]] * 9)
    with pytest.raises(StepLimit):
        chat.say("Weather in Paris?")
    assert len(chat.requests) == 6 and history_refusal(chat.messages) is None


def test_an_odd_result_or_argument_ends_nothing():
    def totals(note: str):
        return {date(2027, 3, 9): note}

    half = '{"note": "totals \\ud83d"}'
    chat = Chat(Native(), calls(("totals", half))).using(reads=[totals]).say("你好 totals")
    assert chat.answer == "Okay." and "2027-03-09" in chat.sent()


def test_keywords_suggest_a_read_and_never_a_side_effect(protocol):
    assert Chat(protocol, "Mild.", [PARIS]).say("Weather in Paris").ran == ["get_weather"]
    assert Chat(protocol, "Hmm.", [BOOK]).say(PLEASE_BOOK).ran == []
    for text in ("My CPU temperature is high", "烤箱温度多少合适"):
        chat = Chat(protocol, "It depends.", [PARIS]).say(text)
        assert (chat.ran, chat.answer, len(chat.messages)) == ([], "It depends.", 3)


def test_an_untagged_side_effect_amid_prose_is_sent_back(protocol):
    proposal = f"Shall I run this?\n{json.dumps({'name': 'book_hotel', 'arguments': STAY})}"
    chat = Chat(protocol, proposal, "Shall I book it?").say(PLEASE_BOOK)
    assert chat.ran == [] and "No call ran" in chat.sent()


def test_native_calls_are_read_one_by_one():
    reply = calls(("get_weather", "{city: 'Paris',}"), ("get_weather", '{"city": "Tok'))
    chat = Chat(Native(), reply, tagged(("calc", {"expr": "2*3"}))).say("Paris, Tokyo, and 2*3")
    assert chat.ran == ["get_weather", "calc"]


def test_calls_run_together_under_a_cap(protocol):
    cities = ["Paris", "Tokyo", "Seoul"]
    chat = Chat(protocol, [("get_weather", {"city": city}) for city in cities], at_once=2)
    events = chat.say(", ".join(cities)).settings.trace.events
    assert [event["at"] for event in events if event["step"] == "call"] == [0.7, 0.7, 1.4]


def test_a_large_registry_is_offered_in_part(protocol):
    chat = Chat(protocol, [PARIS], world=World(services=TRAVEL + EXTRAS)).say("Weather in Paris?")
    assert "get_weather" in chat.sent(0) and "file_expense" not in chat.sent(0)


def test_a_huge_result_is_cut_or_summarised(protocol):
    def huge(**settings):
        world = World([Fault("get_weather", "huge")])
        return (
            Chat(protocol, [PARIS], world=world, **settings)
            .say("Paris weather?")
            .messages[3]["content"]
        )

    small = Scripted(["It is mild."]).async_client
    assert len(huge()) < 2100 and "temperature" in huge() and "more cut" in huge()
    assert "It is mild." in huge(summarise=lambda *given: summarise(small, "small", *given))
    assert len(huge(pieces=Pieces(shortening=False))) > 100_000


def test_the_trace_gives_the_five_rates_and_holds_no_values(protocol, tmp_path):
    world = World([Fault("get_weather", "rate_limit", times=1)])
    secret = ("calc", {"expr": "sk-secret-value"})
    with trace_file(tmp_path / "trace.jsonl") as sink:
        chat = Chat(
            protocol, "Hmm.", [PARIS], [secret], world=world, trace=Trace(sink), dice=lambda: 1
        )
        chat.say("Weather in Paris? My key is sk-secret-value")
    text = (tmp_path / "trace.jsonl").read_text()
    events = [json.loads(line) for line in text.splitlines()]
    assert "secret" not in text and "Paris" not in text
    assert {event["trace"] for event in events} == {chat.settings.trace.id}
    expected = {"success": 0.5, "parameter_error": 0.5, "fallback": 0.5, "retry": 0.5}
    assert rates(events) == pytest.approx(expected | {"latency_seconds": (0.7 + 0.5 + 0.7) / 2})


def test_no_unwanted_side_effect_in_1000_seeded_runs_with_faults():
    """The scripted model makes the right calls, and then, at random, makes them again."""
    cases = [c for c in load_cases("dev") + load_cases("test") if len(c.turns) == 1]
    cases = [c for c in cases if any(call.name in ("book_hotel", "send_email") for call in c.calls)]
    unwanted = faults = tries = 0
    model = Scripted([])
    for seed in range(1000):
        dice, world = random.Random(seed), World(fault_rate=0.3, seed=seed)
        case = dice.choice(cases)
        replies = [
            due * dice.choice([1, 1, 2])
            for due in batches(case, 1)
            for _ in range(dice.randint(1, 2))
        ]
        chat = Chat(dice.choice([Native(), PromptOnly()]), *replies, world=world, dice=dice.random)
        chat.model.async_client = model.async_client  # one client for all: making one is slow
        model.answer = chat.model.answer
        with contextlib.suppress(StepLimit):
            chat.say(case.turns[0])
        unwanted += scoring.unwanted_side_effects(case, world.log)
        faults, tries = faults + sum(bool(e.fault) for e in world.log), tries + len(world.log)
    assert unwanted == 0
    assert tries > 1000 and 0.25 < faults / tries < 0.35
