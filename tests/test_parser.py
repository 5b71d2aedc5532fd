import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolkit.paths import COURSE
from toolkit.reference import Call, ParseError, parse_reply
from toolkit.reference.protocols.parser import MAX_CALLS, MAX_LENGTH
from toolkit.reference.protocols.shapes import read_arguments
from toolkit.world import World

NAMES = list(World().functions)
CALL = '<tool_call>{"name": "calc", "arguments": {"expr": "1"}}</tool_call>'
FRAGMENTS = [*"{}[]\"'“”:,，\\`()\n 1a", "<tool_call>", "</tool_call>", '"name"', '"arguments"']
FRAGMENTS += ["<think>", "</think>", "calc", "//", "/*", "```", "undefined", "<function=", '"calc"']

noise = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | noise,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text() | noise, inner, max_size=3)
    ),
    max_leaves=6,
)
arguments = st.dictionaries(st.text() | noise, values, max_size=4)
prose = st.text(st.characters(exclude_characters="<`")) | st.text("{}[]\"':, a\n")


def corpus(name):
    lines = (COURSE / "datasets" / name).read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def outcome(text):
    try:
        found = [{"name": c.name, "arguments": c.arguments} for c in parse_reply(text, NAMES)]
    except ParseError:
        return "error", []
    return "calls" if found else "answer", found


@pytest.mark.parametrize("reply", corpus("replies.jsonl"), ids=lambda reply: reply["id"])
def test_the_corpus(reply):
    assert outcome(reply["text"]) == (reply["expect"], reply.get("calls") or [])


def test_the_wider_corpus_is_mostly_right_and_never_wrongly_run():
    replies = corpus("replies-wider.jsonl")
    wrong = [r for r in replies if outcome(r["text"]) != (r["expect"], r.get("calls") or [])]
    assert [r["id"] for r in wrong if outcome(r["text"])[0] == "calls"] == []
    assert len(wrong) <= 0.05 * len(replies)


@pytest.mark.parametrize(
    "inside",
    [
        '"city": "Dallas" or "Houston"',
        "\"city\": '北京'或'上海'",
        '"city": "Paris, "date": "2027-03-12"',
        '"body": "a" + "b"',
        '"body": "C:\\Users\\new"',
        '"nights": 2 + 1',
        '"nights": 1,000',
        '"nights": 01',
        '"nights": NaN',
        '"nights": 1e999',
        '"nights": 1, "nights": true',
        '"nights": 1, "nights": undefined',
        '"days": [1, undefined]',
        '"city": Paris',
        '"city": "Paris", ...',
        '"city": "Paris"}, "nights": {"n": 2',
        '"city": "Paris"}}, "nights": {"n": {"m": 2',
        '"body": "Type "}}" here"',
    ],
)
def test_what_would_be_a_guess_is_refused(inside):
    assert (
        outcome(f'<tool_call>{{"name": "calc", "arguments": {{{inside}}}}}</tool_call>')[0]
        == "error"
    )


def test_undefined_is_left_out():
    assert read_arguments("{city: 'Rome', date: undefined}") == {"city": "Rome"}


@settings(max_examples=200)
@given(prose, arguments, prose, st.booleans(), st.sampled_from([None, 2]))
def test_any_call_round_trips_inside_any_prose(before, given, after, ascii_only, indent):
    body = json.dumps({"name": "calc", "arguments": given}, ensure_ascii=ascii_only, indent=indent)
    found = parse_reply(f"{before}<tool_call>{body}</tool_call>{after}", NAMES)
    assert repr(found) == repr([Call("calc", given)])


@given(arguments, st.sampled_from(["<tool_call>", ""]))
def test_a_truncated_call_never_yields_other_arguments(given, tag):
    text = tag + json.dumps({"name": "calc", "arguments": given}, ensure_ascii=False)
    for end in range(len(text)):
        assert outcome(text[:end])[1] in ([], [{"name": "calc", "arguments": given}])


@given(arguments)
def test_truncated_native_arguments_are_refused(given):
    text = json.dumps(given, ensure_ascii=False)
    for end in range(1, len(text)):
        with pytest.raises(ParseError):
            read_arguments(text[:end])


@settings(max_examples=500)
@given(noise | st.text())
def test_no_text_raises_anything_else(text):
    assert outcome(text)[0] in ("calls", "answer", "error")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a" * (MAX_LENGTH + 1), "characters"),
        ("<tool_call>" + "[" * 100_000, "nested"),
        ('{"a":' * 20_000, "nested"),
        (CALL * (MAX_CALLS + 1), "calls"),
    ],
    ids=["length", "lists", "objects", "calls"],
)
def test_limits(text, limit):
    with pytest.raises(ParseError, match=f"at most.*{limit}|{limit}.*at most"):
        parse_reply(text, NAMES)


def test_every_recorded_call_is_read_as_written_unless_it_is_an_example_or_ambiguous():
    start = re.compile(r'\{\s*"name":\s*"(?:' + "|".join(NAMES) + r')",\s*"arguments"')
    entries = [
        e for e in corpus("recordings/main/replies.jsonl") if "choices" in e.get("reply", {})
    ]
    texts = {entry["reply"]["choices"][0]["message"]["content"] or "" for entry in entries}
    texts = [text for text in texts if start.search(text)]
    held_back = 0
    for text in texts:
        kind, found = outcome(text)
        if kind == "calls":
            written = [
                json.JSONDecoder(strict=False).raw_decode(text, m.start())[0]
                for m in start.finditer(text)
            ]
            assert all(call in written for call in found if call["name"] in NAMES), text
        held_back += kind != "calls"
    assert len(texts) > 100 and held_back <= 0.04 * len(texts)


@pytest.mark.parametrize(
    "lead",
    ["Here is a sample object:", "A hypothetical request:", "To illustrate:", "下面是一个样例："],
)
def test_a_call_that_is_only_shown_is_an_answer(lead):
    shown = '```json\n{"name": "calc", "arguments": {"expr": "1+1"}}\n```'
    assert outcome(f"{lead}\n\n{shown}")[0] == "answer"
    assert outcome(f"I will weigh the sample:\n\n{shown}")[0] == "calls"
