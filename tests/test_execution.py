import asyncio
import json
import subprocess
import sys
from graphlib import CycleError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit import clock
from toolkit.errors import RateLimited
from toolkit.evaluation import registry_of
from toolkit.reference import Tool, ToolRegistry, Traits
from toolkit.reference.calls import result_text
from toolkit.reference.context import retrieve, shorten
from toolkit.reference.execution import MAX_WAIT, backoff, invoke_with_retries
from toolkit.reference.fallback import with_fallback
from toolkit.reference.plans import Skipped, Step, run_plan
from toolkit.reference.validation import coerce
from toolkit.world import EXTRAS, TRAVEL, World

LARGE = list(registry_of(World(services=TRAVEL + EXTRAS)).tools.values())


def tool(*outcomes, name="f", seconds=0, side_effect=False, **traits):
    """Its tries go as listed. `function.times` holds when each began."""

    async def function(**arguments):
        outcome = outcomes[min(len(function.times), len(outcomes) - 1)]
        function.times.append(clock.now())
        await asyncio.sleep(seconds)
        if isinstance(outcome, Exception):
            raise outcome
        return arguments or outcome

    function.times = []
    return Tool(name, "", {}, function, side_effect, Traits(**traits))


def test_a_hung_blocking_function_times_out_and_lets_the_program_end():
    program = """
import asyncio, threading
from toolkit.startup import skip_slow_formats; skip_slow_formats()
from toolkit.reference.execution import Tool, invoke_with_retries
try:
    asyncio.run(invoke_with_retries(Tool("f", "", {}, threading.Event().wait), {}, timeout=0.01))
except TimeoutError:
    print("timed out")"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], timeout=60).strip() == b"timed out"
    )


def test_a_rate_limit_is_retried_even_for_a_side_effect_after_the_wait_it_asks_for():
    booking = tool(RateLimited(retry_after=3), "booked", side_effect=True)
    assert clock.run(invoke_with_retries(booking, {})) == "booked"
    assert booking.function.times == [0, 3]
    with pytest.raises(RateLimited):
        clock.run(invoke_with_retries(tool(RateLimited(retry_after=600), "ok"), {}))


@given(st.integers(0, 5000), st.floats(0, 1))
def test_backoff_is_capped_and_jittered(attempt, roll):
    assert 0 < backoff(attempt, lambda: 0) <= backoff(attempt, lambda: roll) <= MAX_WAIT
    assert backoff(attempt, lambda: 0) < backoff(attempt, lambda: 1)


def test_backup_then_cache_each_labelled():
    main = tool("fresh", ConnectionError(), backup="spare")
    registry = ToolRegistry([main, tool("second", TimeoutError(), name="spare")])

    async def over_time(*waits):
        cache, results = {}, []
        for wait in waits:
            await asyncio.sleep(wait)
            once = lambda tool, arguments: tool.function(**arguments)  # noqa: E731
            try:
                results.append((await with_fallback(once, main, {}, registry, cache))[0])
            except ConnectionError:
                results.append("down")
        return results

    assert clock.run(over_time(0, 10, 50, 4000)) == [
        "fresh",
        {"source": "spare", "age_seconds": 0, "result": "second"},
        {"source": "cache", "age_seconds": 60, "result": "fresh"},
        "down",
    ]


def test_a_plan_runs_in_parallel_in_series_and_on_conditions():
    late = tool("", seconds=1)
    plan = {
        "sum": Step(late, lambda a, b: {"total": a + b}, after=("a", "b")),
        "a": Step(tool(1, seconds=2), {}),
        "b": Step(tool(2, seconds=3), {}),
        "broken": Step(tool(KeyError()), {}),
        "orphan": Step(late, {}, after=("broken",)),
        "unmet": Step(late, {}, after=("a",), when=lambda a: a > 5),
    }
    results = clock.run(run_plan(plan))
    assert list(results) == list(plan) and results["sum"] == {"total": 3}
    assert [type(results[name]) for name in list(plan)[3:]] == [KeyError, Skipped, Skipped]
    assert late.function.times == [3]


def test_a_plan_keeps_to_its_cap_and_a_faulty_one_starts_nothing():
    slow = tool("", seconds=1)
    clock.run(run_plan({name: Step(slow, {}) for name in "abcde"}, at_once=2))
    for after, error in (("b", CycleError), ("z", ValueError)):
        with pytest.raises(error):
            clock.run(run_plan({"a": Step(slow, {}), "b": Step(slow, {}, (after,))}))
    assert slow.function.times == [0, 0, 1, 1, 2]


@pytest.mark.parametrize(
    ("schema", "value", "mended"),
    [
        ({"type": "integer"}, "3", 3),
        ({"type": "integer"}, 3.0, 3),
        ({"type": "number"}, "2.5", 2.5),
        ({"type": "boolean"}, "false", False),
        ({"enum": ["celsius"]}, "Celsius", "celsius"),
        ({"type": "integer"}, "007", "007"),
        ({"type": "integer"}, 2.5, 2.5),
        ({"type": "integer"}, "true", "true"),
        ({"type": "number"}, "-Infinity", "-Infinity"),
        ({"type": "string"}, 123, 123),
        ({"type": ["string", "null"]}, None, None),
    ],
)
def test_coercion_loses_nothing(schema, value, mended):
    declared = Tool("f", "", {"properties": {"x": schema}}, print)
    assert repr(coerce(declared, {"x": value})) == repr({"x": mended})


@given(
    st.recursive(
        st.integers() | st.text() | st.builds(lambda n: "长" * n, st.integers(0, 900)),
        lambda inner: (
            st.builds(lambda item, n: [item] * n, inner, st.integers(0, 12))
            | st.dictionaries(st.text(), inner)
        ),
        max_leaves=4,
    ),
    st.integers(50, 500),
)
def test_a_shortened_result_fits_is_json_and_says_so(value, limit):
    result = {"value": value}
    text = result_text(shorten(result, limit))
    assert len(text) <= limit
    assert json.loads(text) == result or "cut" in text


def test_shortening_keeps_the_figures():
    short = shorten(json.dumps({"total": 123456, "rows": list(range(5000))}), 200)
    assert short["total"] == 123456 and short["rows"][:2] == [0, 1]


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Do I need an umbrella in Paris?", "get_weather"),
        ("北京今天雾霾严重吗", "get_air_quality"),
        ("How much free checked stuff can I bring on TW101?", "get_baggage_allowance"),
        ("明天上海到杭州的高铁", "search_train"),
        ("我下周四得从成都赶到深圳，看看飞机", "search_flight"),
    ],
)
def test_retrieval_finds_the_tool(question, name):
    offered = [found.name for found in retrieve(question, LARGE)]
    assert name in offered and len(offered) == 8


def test_with_no_clue_every_tool_is_offered():
    assert retrieve("嗯", LARGE) == LARGE
