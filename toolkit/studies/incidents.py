"""Lesson 11: four simulated weeks of the same traffic, in three of which something is wrong."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from toolkit.evaluation import Approach, evaluate
from toolkit.models import Model
from toolkit.reference import Native, Tool, run_agent
from toolkit.reference.agent import Runner
from toolkit.reference.calls import Json
from toolkit.reference.execution import invoke
from toolkit.studies.common import lookups
from toolkit.world.faults import spoil


async def _slow_flights(tool: Tool, arguments: Json) -> Any:
    await asyncio.sleep(3.5 * (tool.name == "search_flight"))
    return await invoke(tool, arguments)


async def _new_weather_format(tool: Tool, arguments: Json) -> Any:
    result = await invoke(tool, arguments)
    return spoil(result, "changed_format") if tool.name == "get_weather" else result


async def _no_weather(tool: Tool, arguments: Json) -> Any:
    result = await invoke(tool, arguments)
    return spoil(result, "empty") if tool.name == "get_weather" else result


WEEKS: list[Runner] = [invoke, _new_weather_format, _slow_flights, _no_weather]


def four_weeks(model: Model, traced: Callable[..., Runner]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs, and the events that `traced` noted. The faults are simulated; the replies are real."""
    events: list[Json] = []
    started: list[int] = []

    async def loop(week: int, *arguments: Any) -> str:
        started.append(week)
        trace_id = f"t{len(started):03}"
        run = traced(WEEKS[week - 1], trace_id, lambda event: events.append({"week": week} | event))
        return await partial(run_agent, run=run)(*arguments)

    arms = {f"week {n}": Approach(Native(), loop=partial(loop, n)) for n in (1, 2, 3, 4)}
    return evaluate(model, lookups()[::3], arms), pd.DataFrame(events)
