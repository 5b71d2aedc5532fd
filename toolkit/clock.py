"""A virtual clock: code sleeps and runs concurrently as written, and nobody waits."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import looptime

T = TypeVar("T")


class VirtualLoop(looptime.LoopTimeEventLoop, asyncio.SelectorEventLoop):
    """An event loop that jumps to its next timer. It cannot see time spent in threads."""


@contextmanager
def private_loop() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    """A private virtual clock, as a function that runs one coroutine on it after another."""
    runner = asyncio.Runner(loop_factory=lambda: VirtualLoop(noop_cycles=0))
    if asyncio._get_running_loop() is None:
        with runner:
            yield runner.run
        return
    with ThreadPoolExecutor(1) as pool:  # a kernel's thread already runs a loop
        try:
            yield lambda coroutine: pool.submit(runner.run, coroutine).result()
        finally:
            pool.submit(runner.close)


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on a private virtual clock, from a script or from a notebook."""
    with private_loop() as run_on_it:
        result: T = run_on_it(coroutine)
        return result


def is_virtual() -> bool:
    return isinstance(asyncio.get_running_loop(), VirtualLoop)


def now() -> float:
    """Seconds on the running loop's clock."""
    return asyncio.get_running_loop().time()


async def spend(seconds: float) -> None:
    """Let recorded or simulated time pass. On an ordinary loop, such as a kernel's, skip it."""
    if is_virtual():
        await asyncio.sleep(seconds)
