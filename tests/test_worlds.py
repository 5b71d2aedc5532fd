"""The scheduler on recorded replies, with tools far from travel."""

import contextlib

import pytest
from openai import AsyncOpenAI

from toolkit import clock
from toolkit.errors import ToolError
from toolkit.evaluation import APPROACHES, Approach, cases_named, evaluate, registry_of, scoring
from toolkit.evaluation.following import Following
from toolkit.evaluation.worlds import WORLDS, for_own_tools, world_cases
from toolkit.models import Recorded
from toolkit.paths import COURSE, RECORDINGS
from toolkit.reference import Native, run_agent
from toolkit.reference.protocols import read_tolerantly
from toolkit.reference.quirks import clean_reply
from toolkit.world import TODAY, Event, World


def written(case, exchanges):
    """Every call that its tool would accept. From the replies: a look-up replaces some of them."""
    tools = list(registry_of(World(services=case.services.values())).tools.values())
    for exchange in exchanges:
        reply = clean_reply(exchange.reply["choices"][0]["message"], None, [])
        for call in read_tolerantly(reply, tools, True, 0):
            with contextlib.suppress(KeyError, ToolError):
                yield Event(call.name, case.services[call.name].understand(call.arguments))


def held_back(world):
    """How many wanted side effects the model wrote rightly, and how many of those did not run."""
    model, right, held = Following(Recorded(RECORDINGS / "worlds")), 0, 0
    approach = for_own_tools(APPROACHES["native+scheduler"], TODAY)
    for case in world_cases(world):
        run = clock.run(model.follow_reference(case, approach))
        wanted = [call for call in case.calls if case.services[call.name].side_effect]
        proposed = len(scoring._pairs(wanted, list(written(case, model.script))))
        right, held = right + proposed, held + proposed - len(scoring._pairs(wanted, run["ran"]))
    return right, held


@pytest.mark.parametrize("world", WORLDS)
def test_a_world_has_forty_cases_of_every_kind_and_declares_nothing(world):
    cases = world_cases(world)
    assert len(cases) == 40 and len({case.kind for case in cases}) == 11
    assert all(case.facts for case in cases)
    assert not any(service.keywords for service in cases[0].services.values())


@pytest.mark.parametrize("world", WORLDS)
def test_the_docs_say_how_many_right_side_effects_are_held_back(world):
    right, held = held_back(world)
    page = (COURSE / "docs" / "measurement.md").read_text("utf-8")
    (row,) = [line for line in page.splitlines() if line.startswith(f"| `{world}`")]
    assert row.endswith(f"| {held} of {right} |")


def test_a_loop_of_your_own_gets_the_real_client_in_a_replay():
    clients = []

    async def loop(client, *rest):
        clients.append(client)
        return await run_agent(client, *rest)

    frame = evaluate(Recorded(), cases_named("beijing-now"), {"own": Approach(Native(), loop=loop)})
    assert frame.task_success.all() and type(clients[0]) is AsyncOpenAI
