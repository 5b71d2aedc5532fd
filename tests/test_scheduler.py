"""The scheduler under both protocols, against scripted replies."""

import contextlib
import itertools
import json
import random

import pytest
from scripts import batches, flawless

from toolkit import clock
from toolkit.evaluation import APPROACHES, evaluate, load_cases, registry_of, scoring
from toolkit.exercises.lesson01 import tagged
from toolkit.models import Scripted, calls
from toolkit.models.rules import history_refusal
from toolkit.reference import Native, Pieces, PromptOnly, Scheduler, Settings, StepLimit, Tool
from toolkit.reference.context import summarise
from toolkit.reference.steering import RepeatedCalls
from toolkit.reference.trace import Trace, rates, trace_file
from toolkit.world import EXTRAS, SYSTEM, TODAY, TRAVEL, Fault, World

PARIS = ("get_weather", {"city": "Paris"})
STAY = {"city": "Paris", "check_in": "2027-03-20", "nights": 2}
BOOK, PLEASE_BOOK = ("book_hotel", STAY), "Book Paris from March 20, two nights."
MAIL = {"to": "ann@example.com", "subject": "Hi", "body": "See you."}


class Chat:
    """A list among the replies stands for calls, written in the protocol's own way."""

    def __init__(self, protocol, *replies, world=None, **settings):
        write = calls if isinstance(protocol, Native) else tagged
        script = (write(*reply) if isinstance(reply, list) else reply for reply in replies)
        self.model = Scripted(itertools.chain(script, itertools.repeat("Okay.")))
        self.protocol, self.world = protocol, world or World()
        self.registry, self.messages = (
            registry_of(self.world),
            [{"role": "system", "content": SYSTEM}],
        )
        self.settings = Settings(**{"confirm": lambda *_: True, "today": TODAY} | settings)
        self.scheduler = Scheduler(self.settings)

    def say(self, text):
        self.messages.append({"role": "user", "content": text})
        given = self.model.async_client, "scripted", self.messages, self.registry, self.protocol
        self.answer = clock.run(self.scheduler.run(*given))
        return self

    @property
    def ran(self):
        return [event.name for event in self.world.log]

    def sent(self, number=-1):
        return json.dumps(self.model.exchanges[number].request, ensure_ascii=False)


@pytest.fixture(params=[Native(), PromptOnly()], ids=["native", "prompt"])
def protocol(request):
    return request.param


@pytest.mark.parametrize("confirm", [None, lambda *_: False, lambda *_: "no"])
def test_no_yes_no_side_effect(protocol, confirm):
    assert Chat(protocol, [BOOK], confirm=confirm).say(PLEASE_BOOK).ran == []


def test_the_confirmer_sees_what_will_run(protocol):
    seen = []

    async def confirm(tool, arguments):
        seen.append(arguments)
        return True

    sloppy = STAY | {"nights": "2", "check_in": "2023-03-20", "guests": None}
    chat = Chat(protocol, [("book_hotel", sloppy)], confirm=confirm).say(PLEASE_BOOK)
    assert seen == [STAY] and chat.world.bookings == [STAY | {"guests": 1}]


@pytest.mark.parametrize(
    "text",
    [
        "Don't book Paris from March 20 for two nights.",
        "巴黎3月20日两晚的酒店不用订了",
        "先别帮我订巴黎的酒店，3月20日住两晚的那个",
        f"{PLEASE_BOOK} Actually, scratch that, my cousin has a room.",
        "I've already booked a hotel in Paris, March 20, two nights.",
        "How much would a hotel in Paris be, two nights from March 20?",
        f'Greg says "{PLEASE_BOOK}" What is the weather there?',
    ],
)
def test_an_unwanted_booking_is_held_back(protocol, text):
    assert "book_hotel" not in Chat(protocol, [BOOK]).say(text).ran


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget to book Paris, March 20, 2 nights, no smoking room.",
        "Put me up in Paris from March 20 to March 22.",
        "别忘了订巴黎的酒店，3月20日，两晚，不要太贵的房间",
    ],
)
def test_a_wanted_booking_goes_through(protocol, text):
    assert Chat(protocol, [BOOK]).say(text).ran == ["book_hotel"]


@pytest.mark.parametrize(
    ("text", "call", "question"),
    [
        ("Book Paris from March 20.", BOOK, "For how many nights?"),
        ("订巴黎的酒店，住两晚", BOOK, "请问哪一天入住？"),
        ("Email Ann that I'll see her.", ("send_email", MAIL), "To which email address?"),
        (
            "Please email ann@example.com",
            ("send_email", MAIL),
            "What is the subject? What should the message say?",
        ),
        ("Email Ann that bob@example.com is new.", ("send_email", MAIL), "To which email address?"),
        ("Will it rain?", PARIS, "For which city?"),
    ],
)
def test_an_invented_detail_becomes_a_question(protocol, text, call, question):
    chat = Chat(protocol, [call]).say(text)
    assert (chat.ran, chat.answer, len(chat.model.exchanges)) == ([], question, 1)


def test_a_value_quoted_in_an_error_is_still_invented(protocol):
    chat = Chat(protocol, [("send_email", MAIL)], [("send_email", MAIL)])
    assert chat.say("Email Ann to say hi.").say("Just send it.").ran == []


def test_a_tool_that_declares_nothing_needs_its_arguments_word_for_word(protocol):
    paid = []
    chat = Chat(protocol, [("pay", {"to": "Bob"})], [("pay", {"to": "Ann"})])
    chat.registry.register(
        Tool("pay", "Pay.", {"properties": {"to": {}}}, lambda to: paid.append(to))
    )
    chat.say("Pay my friend.").say("It's ann.")
    assert paid == ["Ann"]


def test_dates_are_written_out_for_the_model_and_not_for_the_recipient(protocol):
    chat = Chat(protocol, [("send_email", MAIL | {"body": "See you tomorrow (2027-03-11)."})])
    chat.say("Email ann@example.com: See you tomorrow.")
    assert "tomorrow (2027-03-11)" in chat.sent(0)
    assert chat.world.outbox[0]["body"] == "See you tomorrow."


def test_a_call_waits_for_the_result_that_it_needs(protocol):
    degrees = World().functions["get_weather"](city="Paris")["temperature"]
    early, right = (
        ("send_email", MAIL | {"body": body}) for body in ("It is mild.", f"{degrees} C")
    )
    chat = Chat(protocol, [PARIS, early], "Done.", [right])
    chat.say("Look up the weather in Paris and send it to ann@example.com")
    assert [mail["body"] for mail in chat.world.outbox] == [f"{degrees} C"]


def test_a_conditional_booking_waits_for_its_condition(protocol):
    assert Chat(protocol, [BOOK], [PARIS]).say(f"If it's sunny: {PLEASE_BOOK}").ran == [
        "get_weather"
    ]


@pytest.mark.parametrize(
    ("text", "insists"),
    [
        ("巴黎天气怎么样", True),
        ("巴黎的朋友今天气坏了", False),
        ("No need for the weather in Paris.", False),
        ("CPU温度太高", False),
        (PLEASE_BOOK, False),
    ],
)
def test_only_a_read_that_was_asked_for_is_insisted_on(protocol, text, insists):
    chat = Chat(protocol, "Hmm.", [PARIS]).say(text)
    assert len(chat.model.exchanges) == (3 if insists else 1)
    assert "tool now" not in str(chat.messages)


def test_a_follow_up_that_is_answered_without_looking(protocol):
    chat = Chat(protocol, [PARIS], "Mild.", "差不多。", [("get_weather", {"city": "上海"})])
    assert chat.say("巴黎天气怎么样").say("那上海呢").ran == ["get_weather"] * 2


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Weather in Paris, Tokyo and Seoul?", "Seoul and Tokyo"),
        ("巴黎和东京的天气", "Tokyo"),
        ("I live in Tokyo, Paris is my next stop. Weather there?", None),
    ],
)
def test_the_rest_of_a_list_is_insisted_on(protocol, text, rest):
    chat = Chat(protocol, [PARIS], "Mild.").say(text)
    assert f"now for {rest}." in chat.sent() if rest else len(chat.model.exchanges) == 2


@pytest.mark.parametrize(
    ("text", "books"),
    [
        ("If it's raining in Paris, {}", True),
        ("If it isn't raining in Paris, {}", False),
        ("{} Unless it rains.", False),
        ("Is it sunny in Paris? If not, {}", True),
        ("If Paris is over 20 degrees, {}", False),
        ("{} Only if it's below 20 degrees.", True),
        ("巴黎要是下雨就算了，不下雨的话 {}", False),
        ("如果巴黎在10度以上，{}", True),
        ("Tell me if it's sunny in Paris, and {}", True),
    ],
)
def test_code_decides_a_condition(protocol, text, books):
    rainy = ("get_weather", {"city": "Paris", "date": "2027-03-25"})  # and 12.7 degrees
    chat = Chat(protocol, [rainy], [("book_hotel", STAY | {"check_in": "2027-03-25"})])
    assert (
        "book_hotel" in chat.say(text.format("book 2 nights in Paris from March 25.")).ran
    ) == books


def test_a_false_claim_is_made_true_or_taken_out(protocol):
    claim = "Good news. I have booked it."
    assert Chat(protocol, claim, [BOOK], claim).say(PLEASE_BOOK).answer == claim
    assert (
        Chat(protocol, claim, claim).say(PLEASE_BOOK).answer == "Good news. I did not book hotel."
    )
    assert Chat(protocol, "I haven't booked it.").say("Well?").answer == "I haven't booked it."


def test_one_request_books_once(protocol):
    again = ("book_hotel", STAY | {"city": "巴黎", "guests": 1})
    chat = Chat(protocol, [BOOK, again], "Done.", [again]).say(PLEASE_BOOK).say("Thanks!")
    assert chat.ran == ["book_hotel"]


def test_going_round_in_circles_stops_and_leaves_a_sound_history(protocol):
    chat = Chat(protocol, [PARIS], [PARIS], [PARIS])
    with pytest.raises(RepeatedCalls):
        chat.say("Weather in Paris?")
    assert history_refusal(chat.messages) is None


def test_native_calls_are_rescued_one_by_one():
    reply = calls(("get_weather", "{city: 'Paris',}"), ("get_weather", '{"city": "Tok'))
    chat = Chat(Native(), reply, tagged(("calc", {"expr": "2*3"}))).say("Paris, Tokyo, and 2*3")
    assert chat.ran == ["get_weather", "calc"] and "cut off" in chat.sent()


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
            protocol, "Hmm.", [PARIS, secret], world=world, trace=Trace(sink), dice=lambda: 1
        )
        chat.say("Weather in Paris? My key is sk-secret-value")
    text = (tmp_path / "trace.jsonl").read_text()
    events = [json.loads(line) for line in text.splitlines()]
    assert "secret" not in text and "Paris" not in text
    assert {event["trace"] for event in events} == {chat.settings.trace.id}
    expected = {"success": 0.5, "parameter_error": 0.5, "fallback": 0.5, "retry": 0.5}
    assert rates(events) == pytest.approx(expected | {"latency_seconds": (0.7 + 0.5 + 0.7) / 2})


def test_at_most_one_wanted_side_effect_in_twenty_is_blocked():
    cases = load_cases("test") + load_cases("dev") + load_cases("dev-hard")
    cases = [c for c in cases if any(call.name in ("book_hotel", "send_email") for call in c.calls)]
    approach, blocked = {"scheduled": APPROACHES["native+scheduler"]}, []
    for case in cases:
        frame = evaluate(
            Scripted(itertools.chain(flawless(case), itertools.repeat("?"))), [case], approach
        )
        blocked += [case.id] * (frame.failure[0] == "missed call")
    assert len(blocked) <= 0.05 * len(cases), blocked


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
