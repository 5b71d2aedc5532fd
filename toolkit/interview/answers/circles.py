import json
from collections import Counter
from functools import partial
from typing import Any

from toolkit.interview.answers import native


class GoingInCircles(BaseException):
    """Not an Exception, which the loop would turn into one more result."""


def run(client: Any, model: str, question: str, tools: Any, functions: Any) -> str:
    seen: Counter[str] = Counter()

    def once(name: str, /, **arguments: Any) -> Any:
        seen[call := json.dumps([name, arguments], sort_keys=True)] += 1
        if seen[call] > 2:
            raise GoingInCircles
        if seen[call] == 2:
            return {"error": "You have made this call already. Use its result, and answer."}
        return functions[name](**arguments)

    try:
        return native.run(client, model, question, tools, {n: partial(once, n) for n in functions})
    except GoingInCircles:
        raise RuntimeError("The model made the same call three times.") from None
