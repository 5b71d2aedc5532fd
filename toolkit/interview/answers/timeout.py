from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from toolkit.interview.answers import native


def limited(function: Any, timeout: float, /, **arguments: Any) -> Any:
    pool = ThreadPoolExecutor(1)  # no `with`: leaving one waits for the thread
    try:
        return pool.submit(function, **arguments).result(timeout)
    except TimeoutError:
        return {"error": "No reply in time, so the outcome is unknown."}
    finally:
        pool.shutdown(wait=False)


def run(client: Any, model: str, question: str, tools: Any, functions: Any, timeout: float) -> str:
    guarded = {name: partial(limited, f, timeout) for name, f in functions.items()}
    return native.run(client, model, question, tools, guarded)
