"""What each agent adds to the bare client on a task of two requests, when the model answers at
once: python -m benchmarks.overhead. Runs are interleaved, on a real clock."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Awaitable, Callable
from typing import Any

from benchmarks.frameworks import with_openai_agents, with_pydantic_ai
from toolkit.evaluation import APPROACHES, registry_of
from toolkit.models import Exchange, Model
from toolkit.models.model import Json
from toolkit.reference import Native
from toolkit.world import SYSTEM, World

RUNS = 300
NUMBERS = itertools.count()
FUNCTION = {"name": "get_weather", "arguments": '{"city": "Paris", "date": "2027-03-11"}'}
CALL = {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]}
ANSWER = {"role": "assistant", "content": "It will be cloudy in Paris."}


def question() -> str:
    """Never the same twice, so that no cache can flatter an agent."""
    return f"What's the weather in Paris tomorrow? (#{next(NUMBERS)})"


class Instant(Model):
    """Scripted, without the checks of `Scripted`, whose cost would drown the differences."""

    def answer(self, request: Json) -> Exchange:
        self.exchanges.clear()
        done = request["messages"][-1]["role"] == "tool"
        choice = {
            "message": ANSWER if done else CALL,
            "finish_reason": "stop" if done else "tool_calls",
        }
        return Exchange(request, {"choices": [{"index": 0} | choice]})


async def main() -> None:
    client, registry = Instant("instant").async_client, registry_of(World())
    tools: Any = registry.specs()

    def asking() -> Any:
        return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question()}]

    async def bare() -> None:
        await client.chat.completions.create(model="m", messages=asking(), tools=tools)
        answered = asking() + [CALL, {"role": "tool", "tool_call_id": "c1", "content": "cloudy"}]
        await client.chat.completions.create(model="m", messages=answered, tools=tools)

    def ours(name: str) -> Callable[[], Awaitable[object]]:
        return lambda: APPROACHES[name].start()(client, "m", asking(), registry, Native())

    pydantic, agents = (
        build(client, "m", registry, SYSTEM, 6) for build in (with_pydantic_ai, with_openai_agents)
    )
    runners: dict[str, Callable[[], Awaitable[object]]] = {
        "bare client": bare,
        "native": ours("native"),
        "native+scheduler": ours("native+scheduler"),
        "pydantic-ai": lambda: pydantic(question(), []),
        "openai-agents": lambda: agents(question(), []),
    }
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(RUNS):
        for name, run in runners.items():
            start = time.perf_counter()
            await run()
            times[name].append(1000 * (time.perf_counter() - start))
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name:18}{median:6.2f} ms, {median - statistics.median(times['bare client']):+.2f}")


if __name__ == "__main__":
    asyncio.run(main())
