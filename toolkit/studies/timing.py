"""Lessons 5, 11 and 12: timed runs, and the same requests with the waiting arranged otherwise."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from toolkit.evaluation import (
    APPROACHES,
    ONE_CALL,
    Approach,
    Case,
    evaluate,
    latency_cases,
    load_cases,
)
from toolkit.evaluation.worlds import BLIND, NATIVE_PAIR, in_world
from toolkit.models import Model, Recorded
from toolkit.paths import RECORDINGS
from toolkit.reference import Native, Tool, run_agent
from toolkit.reference.calls import Json
from toolkit.reference.execution import invoke

PLAIN = {name: APPROACHES[name] for name in ("prompt", "native")} | ONE_CALL
# A recording each: a side request also slows the request after it, so they must share no reply.
LIBRARY_SITTINGS = {"latency-library": "native", "latency-library-scheduler": "native+scheduler"}


def protocols() -> pd.DataFrame:
    """The plain loops on the timed cases, from one sitting on an idle machine."""
    return evaluate(Recorded(RECORDINGS / "latency"), latency_cases(), PLAIN)


def scheduler() -> pd.DataFrame:
    """The native loop with and without the scheduler, on the same cases, from another sitting."""
    return evaluate(Recorded(RECORDINGS / "latency-scheduler"), latency_cases(), NATIVE_PAIR)


def scheduler_on_unseen_tools() -> pd.DataFrame:
    """The same pair on the held-out world, where the checks step in often."""
    return pd.concat(
        in_world(BLIND, {name: NATIVE_PAIR[name]}, Recorded(RECORDINGS / folder))
        for folder, name in LIBRARY_SITTINGS.items()
    )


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
