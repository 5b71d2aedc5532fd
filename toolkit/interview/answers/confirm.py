from functools import partial
from typing import Any

from toolkit.interview.answers import native


def run(
    client: Any,
    model: str,
    question: str,
    tools: Any,
    functions: Any,
    side_effects: Any,
    confirm: Any,
) -> str:
    def asking_first(name: str, /, **arguments: Any) -> Any:
        if name in side_effects and confirm(name, arguments) is not True:
            return {"error": "The user declined, so nothing was done."}
        return functions[name](**arguments)

    guarded = {name: partial(asking_first, name) for name in functions}
    return native.run(client, model, question, tools, guarded)
