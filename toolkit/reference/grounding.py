"""Whether a call's arguments came from the user or from a result, and not from thin air."""

from collections import Counter
from collections.abc import Sequence

from toolkit.reference.calls import Json
from toolkit.reference.registry import Tool
from toolkit.reference.traits import VAGUE
from toolkit.reference.validation import coerce


def given(tool: Tool, name: str, sources: Sequence[str]) -> set[str]:
    """The values that the sources offer for one parameter."""
    detail = tool.traits.details.get(name)
    return {value for text in sources for value in detail.find(text)} if detail else set()


def invented(tool: Tool, arguments: Json, sources: Sequence[str]) -> list[str]:
    """The arguments that no source holds. A read may guess at what was left vague."""
    found = []
    for name, value in arguments.items():
        detail = tool.traits.details.get(name)
        if not detail:  # then a side effect's argument must stand there word for word
            sound = not tool.side_effect or any(str(value).lower() in t.lower() for t in sources)
        elif value == detail.default:
            sound = True
        else:
            known = given(tool, name, sources)
            guessable = VAGUE in known and not tool.side_effect
            sound = guessable or detail.find(str(value)) - {VAGUE} <= known
        if not sound:
            found.append(name)
    return found


def mendable(tool: Tool, name: str) -> bool:
    """The only address in a conversation need not be the recipient's, so that is always asked."""
    detail = tool.traits.details.get(name)
    return bool(detail and (detail.worked_out or not tool.side_effect))


def settled(tool: Tool, arguments: Json, sources: Sequence[str]) -> Json:
    """The arguments, with a slip put right where the sources leave exactly one value for it."""
    mended = dict(arguments)
    for name in invented(tool, arguments, sources):
        if not mendable(tool, name):
            continue
        default, values = tool.traits.details[name].default, given(tool, name, sources)
        if len(values) == 1 and VAGUE not in values and name not in lacking(tool, sources):
            mended[name] = values.pop()
        elif not values and default is not None:
            mended[name] = default
    return coerce(tool, mended) if mended != arguments else arguments


def lacking(tool: Tool, sources: Sequence[str]) -> list[str]:
    """The required parameters that the sources cannot fill: a flight needs two cities."""
    details = tool.traits.details
    required = [name for name in tool.parameters.get("required", []) if name in details]
    needed = Counter(details[name].find for name in required)
    found = {name: given(tool, name, sources) for name in required}
    return [
        name
        for name, values in found.items()
        if VAGUE not in values and len(values) < needed[details[name].find]
    ]


def identity(tool: Tool, arguments: Json) -> tuple[object, ...]:
    """Equal for two calls that do the same thing, however each spells it."""
    details = tool.traits.details
    values = {name: detail.default for name, detail in details.items()} | arguments
    forms = {
        name: sorted(details[name].find(str(value))) or (None if tool.side_effect else value)
        if name in details
        else value
        for name, value in values.items()
    }
    return tool.name, repr(sorted(forms.items()))
