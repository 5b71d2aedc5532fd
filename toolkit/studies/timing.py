"""Lessons 5 and 11: the same requests, with the waiting arranged in different ways."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from toolkit.evaluation import APPROACHES, Approach, Case, evaluate, load_cases
from toolkit.models import Model
from toolkit.reference import Native, Tool, run_agent
from toolkit.reference.calls import Json
from toolkit.reference.execution import invoke


def independent() -> list[Case]:
    """The first 40 cases, over all splits, that want several calls which do not need each other."""
    every = (case for split in ("test", "dev", "fresh", "dev-hard") for case in load_cases(split))
    return [case for case in every if not case.faults and len(case.due_first) > 1][:40]


async def _one_at_a_time(*arguments: Any) -> str:
    turn = asyncio.Lock()

    async def run(tool: Tool, given: Json) -> Any:
        async with turn:
            return await invoke(tool, given)

    return await partial(run_agent, run=run)(*arguments)


def serial_or_parallel(model: Model, cases: Sequence[Case]) -> pd.DataFrame:
    arms = {"serial": Approach(Native(), loop=_one_at_a_time), "parallel": APPROACHES["native"]}
    return evaluate(model, cases, arms)


async def _logging(collector_seconds: float, queued: bool, *arguments: Any) -> str:
    async with asyncio.TaskGroup() as background:
        pending = []

        async def log() -> None:
            if queued:
                pending.append(background.create_task(asyncio.sleep(collector_seconds)))
            else:
                await asyncio.sleep(collector_seconds)

        async def run(tool: Tool, given: Json) -> Any:
            await log()
            try:
                return await invoke(tool, given)
            finally:
                await log()

        await log()
        answer = await partial(run_agent, run=run)(*arguments)
        await log()
        for task in pending:  # the user has the answer, and waits for none of them
            task.cancel()
    return answer


def logging_cost(model: Model, cases: Sequence[Case], collector_seconds: float) -> pd.DataFrame:
    """An event before and after each task and each call, sent to a simulated collector."""
    arms = {
        name: Approach(Native(), loop=partial(_logging, collector_seconds, name == "queued"))
        for name in ("queued", "blocking")
    }
    return evaluate(model, cases, arms)
