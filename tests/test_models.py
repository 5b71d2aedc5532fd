import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from openai import BadRequestError

from toolkit import clock
from toolkit.errors import InputError
from toolkit.evaluation import APPROACHES, evaluate, latency_cases
from toolkit.models import EndpointError, Live, NotRecorded, Recorded, Scripted, calls
from toolkit.models.matching import key
from toolkit.reference.native import tool_message, tool_spec

USER = {"role": "user", "content": "Hi"}
KEY = "sk-test-0123456789"


def asks(*ids, arguments='{"a": 1, "b": 2}', name="f"):
    function = {"name": name, "arguments": arguments}
    wanted = [{"id": i, "type": "function", "function": function} for i in ids]
    return {"role": "assistant", "content": None, "tool_calls": wanted}


def say(model, text="Hi", **more):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}]
    reply = model.client.chat.completions.create(model=model.name, messages=messages, **more)
    return reply.choices[0].message.content


A, B = tool_message("a", "1"), tool_message("b", "2")


@pytest.mark.parametrize(
    ("history", "at"),
    [
        ([USER, asks("a", "b"), A], 1),
        ([USER, A], 1),
        ([USER, asks("a"), B], 2),
        ([USER, asks("a"), A, A], 3),
        ([USER, asks("a", "b"), A, USER, B], 1),
        ([USER, asks()], 1),
        ([USER, asks("a", name=""), A], 1),
        ([USER, asks("x" * 41), tool_message("x" * 41, "1")], 1),
        ([USER, asks("a"), A | {"content": {"sum": 3}}], 2),
        ([USER, asks("a", arguments={"a": 1}), A], 1),
        ([{"role": "user", "content": None}], 0),
    ],
)
def test_the_scripted_model_refuses_what_an_api_refuses(history, at):
    with pytest.raises(BadRequestError, match=rf"messages\[{at}\]"):
        Scripted(["ok"]).client.chat.completions.create(model="m", messages=history)


@pytest.mark.parametrize(
    "tools",
    [
        [],
        [tool_spec("has space", "", {})],
        [tool_spec("f", "", {"days": {"type": "array"}})],
        [tool_spec("f", "", {})] * 129,
        [{"type": "function", "function": {"name": "f", "parameters": {"required": True}}}],
    ],
)
def test_the_scripted_model_refuses_bad_specs(tools):
    with pytest.raises(BadRequestError, match="tools"):
        say(Scripted(["ok"]), tools=tools)


def test_the_scripted_model_takes_results_in_any_order():
    model = Scripted([calls(("f", {"城": "北京"}))])
    reply = model.client.chat.completions.create(model="m", messages=[USER, asks("a", "b"), B, A])
    assert reply.choices[0].message.tool_calls[0].function.arguments == '{"城": "北京"}'


def test_requests_match_by_meaning():
    one = {"messages": [USER, asks("a", "b"), A, B]}
    other = [USER, asks("x", "y", arguments='{"b":2,"a":1}') | {"content": ""}]
    other += [tool_message("x", "1"), tool_message("y", "2")]
    assert key(one) == key({"stream": False, "messages": other})
    swapped = [USER, asks("a", "b"), tool_message("b", "1"), tool_message("a", "2")]
    assert key(one) != key({"messages": swapped})
    assert key(one) != key(one | {"temperature": 1})


def test_a_recording_replays_resumes_and_never_replaces(endpoint, tmp_path):
    assert say(Recorded(tmp_path, Live(endpoint.url, "m"))) == "你好 1"
    resumed = Recorded(tmp_path, Live(endpoint.url, "m"))
    assert [say(resumed), say(resumed, "More")] == ["你好 1", "你好 2"]
    assert say(Recorded(tmp_path), "More") == "你好 2"
    assert len(endpoint.seen) == 2
    text = (tmp_path / "replies.jsonl").read_text(encoding="utf-8")
    assert "你好" in text and text.count("Be brief.") == 1


def test_an_unrecorded_request_shows_its_nearest(endpoint, tmp_path):
    recording = Recorded(tmp_path, Live(endpoint.url, "m"))
    say(recording, "Weather in Paris?"), say(recording, "2 + 2")
    with pytest.raises(NotRecorded, match=r"(?s)messages\[1\].*in Berlin.*in Paris.*go live"):
        say(Recorded(tmp_path), "Weather in Berlin?")


@pytest.mark.parametrize(
    ("settings", "texts", "shown"),
    [
        ({"temperature": 1}, ["Oslo?"], r"messages\[0\].*Oslo.*Rome"),
        ({"temperature": 0}, ["Paris?"], r"messages\[1\].*no such message.*very long"),
        ({"temperature": 1, "seed": 1}, ["Rome?"], r'its settings.*recorded: .*"temperature": 1'),
    ],
)
def test_the_nearest_has_the_same_settings_if_any_has(endpoint, tmp_path, settings, texts, shown):
    def request(settings, texts):
        messages = [{"role": "user", "content": text} for text in texts]
        return {"model": "m", "messages": messages} | settings

    recording = Recorded(tmp_path, Live(endpoint.url, "m"))
    recording.answer(request({"temperature": 0}, ["Oslo?"]))
    recording.answer(request({"temperature": 0}, ["Paris?", "very long " * 40]))
    recording.answer(request({"temperature": 1}, ["Rome?"]))
    with pytest.raises(NotRecorded, match=f"(?s){shown}"):
        Recorded(tmp_path).answer(request(settings, texts))


@pytest.mark.parametrize(("cut", "requests"), [(1, 3), (20, 4)])
def test_a_cut_recording_loses_at_most_its_last_entry(endpoint, tmp_path, cut, requests):
    recording = Recorded(tmp_path, Live(endpoint.url, "m"))
    say(recording, "one"), say(recording, "two")
    file = tmp_path / "replies.jsonl"
    file.write_bytes(file.read_bytes()[:-cut])
    assert say(Recorded(tmp_path), "one") == "你好 1"
    resumed = Recorded(tmp_path, Live(endpoint.url, "m"))
    say(resumed, "two"), say(resumed, "three")
    assert say(Recorded(tmp_path), "three") == f"你好 {requests}"


def test_a_recording_of_another_model_or_version_is_refused(endpoint, tmp_path):
    Recorded(tmp_path, Live(endpoint.url, "m"))
    with pytest.raises(InputError, match="another folder"):
        Recorded(tmp_path, Live(endpoint.url, "other"))
    (tmp_path / "manifest.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(InputError, match="version"):
        Recorded(tmp_path)


def test_nothing_from_the_environment_goes_to_the_endpoint(endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    say(Live(endpoint.url, "m"))
    assert KEY not in str(endpoint.seen)


def test_a_key_is_sent_and_never_kept_or_shown(endpoint, tmp_path):
    recording = Recorded(tmp_path, Live(endpoint.url, "m", KEY))
    say(recording)
    assert f"Bearer {KEY}" in endpoint.seen[0][0].values()
    endpoint.reply = lambda request: (401, {"error": {"message": f"Bad key {KEY}"}})
    with pytest.raises(EndpointError, match="401") as raised:
        say(recording, "Again")
    assert KEY not in str(raised.value) and endpoint.url in str(raised.value)
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_the_virtual_clock_follows_concurrency_even_inside_a_running_loop():
    async def three():
        await asyncio.gather(clock.spend(100), clock.spend(300))
        await clock.spend(50)
        return clock.now()

    async def kernel():
        await clock.spend(1000)  # an ordinary loop does not wait
        return clock.run(three())

    assert asyncio.run(kernel()) == 350


@pytest.mark.filterwarnings("error")
def test_the_virtual_clock_closes_quietly_after_a_thread_was_used():
    assert clock.run(asyncio.to_thread(int, "7")) == 7


def test_a_coarse_system_clock_does_not_leak_into_the_virtual_one(monkeypatch):
    async def ends(seconds):
        await clock.spend(seconds)
        return clock.now()

    async def close_together():
        return await asyncio.gather(ends(0.001), ends(1), ends(1.01))

    monkeypatch.setattr("time.get_clock_info", lambda _: SimpleNamespace(resolution=0.0156))
    assert clock.run(close_together()) == [0.001, 1, 1.01]


def test_a_recording_of_version_1_opens_whole_and_replays():
    folder = Path(__file__).with_name("recording-version-1")
    lines = map(json.loads, (folder / "replies.jsonl").read_bytes().splitlines())
    recording = Recorded(folder)
    assert len(recording._known) == sum("reply" in line for line in lines)
    frame = evaluate(recording, latency_cases()[:1], {"native": APPROACHES["native"]})
    assert frame.task_success.all() and frame.model_seconds.sum() > 0
