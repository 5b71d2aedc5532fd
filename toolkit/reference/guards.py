"""Reasons to hold a call back. Each raises a ToolError that tells the model what to do instead."""

import json
import re

from toolkit.errors import ToolError
from toolkit.reference import grounding, intent
from toolkit.reference.calls import Json
from toolkit.reference.memory import Memory
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.traits import VAGUE, words


class Held(ToolError):
    """The scheduler stopped a call whose arguments were well formed."""


class Unwanted(Held):
    """Nothing that the user said calls for it."""


class TooEarly(Held):
    """It depends on a result that is not there yet."""


class Missing(Held):
    """Only the user can supply what it lacks."""

    def __init__(self, tool: Tool, names: list[str]) -> None:
        super().__init__(f"{tool.name} did not run: the user has not given {', '.join(names)}.")
        self.names = names


def check_asked_for(tool: Tool, memory: Memory, registry: ToolRegistry) -> None:
    """No side effect that the user declined, or never spoke of while asking for something else."""
    if not (tool.side_effect and tool.traits.keywords):
        return
    stance = intent.stance(tool, memory.said_since(tool.name))
    others = (intent.stance(other, memory.said[-1:]) for other in registry.tools.values())
    if stance is False or (stance is None and any(others)):
        raise Unwanted(f"{tool.name} did not run: the user does not want it now.")


def check_order(
    tool: Tool, arguments: Json, batch: list[str], memory: Memory, registry: ToolRegistry
) -> None:
    """Arguments written before a result exists can only be guesses, and so can an "if"."""
    terms = re.findall(r"\w+", " ".join(map(str, arguments.values())).lower())
    dictated = all(term in memory.said[-1].lower() for term in terms)  # so it needs no result
    ahead = [] if dictated else batch[: batch.index(tool.name)]
    first = [name for name in tool.traits.after if name in ahead]
    if tool.side_effect and (
        intent.conditional(memory.said[-1]) or grounding.invented(tool, arguments, memory.sources)
    ):
        reads = [t for t in registry.tools.values() if not t.side_effect]
        asked = [t for t in reads if t.name in batch or intent.stance(t, memory.said[-1:])]
        first += [t.name for t in asked if t.name in batch or not memory.tried(t.name)][:1]
    if first:
        raise TooEarly(
            f"{tool.name} did not run: it depends on the result of {first[0]}. "
            f"Once you have that, call {tool.name} again if it is still called for."
        )


def check_condition(tool: Tool, memory: Memory, registry: ToolRegistry) -> None:
    """No side effect under an "if" that a result has shown to be false."""
    text, done = memory.said[-1], memory.this_turn("ok")
    if not (tool.side_effect and intent.conditional(text)):
        return
    for attempt in done:
        find_tests = registry.tools[attempt.tool].traits.tests
        # With two different results, we could not tell which of them is meant.
        if find_tests and len({a.result for a in done if a.tool == attempt.tool}) == 1:
            try:
                tests = find_tests(text, json.loads(attempt.result))
            except (KeyError, TypeError, ValueError):
                raise Unwanted(
                    f"{tool.name} did not run: its condition cannot be checked."
                ) from None
            if tests and intent.ruled_out(tool, text, tests):
                raise Unwanted(f"{tool.name} did not run: the user's condition is not met.")


def check_given(tool: Tool, arguments: Json, memory: Memory, second_try: bool) -> None:
    """No argument out of thin air. The model may choose again once; after that the user is asked."""
    sources = memory.sources
    names = grounding.invented(tool, arguments, sources)
    lacking = grounding.lacking(tool, sources) if names or tool.side_effect else []
    if not (names := names or lacking):
        return
    if not tool.side_effect and tool.traits.keywords and not intent.stance(tool, memory.said):
        raise Unwanted(f"{tool.name} did not run: it has nothing to do with the question.")
    options = {name: sorted(grounding.given(tool, name, sources)) for name in names}
    choosable = (grounding.mendable(tool, n) and o and VAGUE not in o for n, o in options.items())
    if second_try or lacking or not all(choosable):
        raise Missing(tool, [name for name in names if name in lacking] or lacking or names)
    listed = "; ".join(
        f"{name} must be {' or '.join(values[:8])}" for name, values in options.items()
    )
    raise Held(f"{tool.name} did not run. Call it again: {listed}.")


def check_once(tool: Tool, arguments: Json, memory: Memory) -> None:
    """Never the same side effect twice, and no other try while one's outcome is unknown."""
    if not tool.side_effect:
        return
    if memory.tried(tool.name, "unknown"):
        raise Unwanted(
            f"{tool.name} did not run again: the first try may have worked. Tell the user."
        )
    identity = grounding.identity(tool, arguments)
    asked_again = words(tool.traits.commands).search(memory.said[-1])
    earlier = memory.this_turn() if asked_again else memory.attempts
    if any(attempt.identity == identity and attempt.outcome != "failed" for attempt in earlier):
        raise Unwanted(f"{tool.name} did not run again: that is already done.")
