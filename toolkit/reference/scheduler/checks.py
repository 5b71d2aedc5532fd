"""The checks. Each looks at one call, and returns a Hold or None. None of them changes a value."""

import re
from collections.abc import Awaitable, Callable

from toolkit.errors import ToolError
from toolkit.reference.calls import Call, Json
from toolkit.reference.context import tokens
from toolkit.reference.registry import Tool
from toolkit.reference.scheduler.founding import (
    CLOCK,
    CODE,
    ISO_DAY,
    Known,
    is_founded,
    leaves,
    unfounded,
)
from toolkit.reference.scheduler.memory import Attempt
from toolkit.reference.scheduler.turn import Hold, Nudge, Turn
from toolkit.reference.scheduler.wording import (
    AGREES, ASK, ASK_AGAIN, ASK_ANYWAY, IS_GIVEN, IS_KIND, IS_MET, IS_NAMED, LOOK_FIRST, LOOK_UP,
    NOT_CHECKED, NOT_GIVEN, NOT_MET, REPEAT, WAIT,
)  # fmt: skip
from toolkit.reference.validation import parameter_of, validate

Check = Callable[[Call, Tool, Turn], Awaitable[Hold | None]]
IF = re.compile(
    r"(?<!ask )(?<!see )(?<!check )(?<!know )\bif\b(?! you can| possible)|\bunless\b|如果|要是|的话|除非",
    re.IGNORECASE,
)


def described(tool: Tool, name: str) -> str:
    """A parameter as a person would name it: "amount (in dollars)"."""
    about = parameter_of(tool, name).get("description", "").split(". ")[0].rstrip(".")
    name = name.replace("_", " ")
    return f"{name} ({about})" if about else name


def finders(tool: Tool, name: str, value: object, reads: list[Tool]) -> list[Tool]:
    """The reads that could supply a parameter. One that needs the same things as `tool` cannot."""
    own = tool.parameters.get("properties", {}).keys()
    others = [read for read in reads if own.isdisjoint(read.parameters.get("properties", {}))]
    wanted = {token for token in tokens(described(tool, name)) if len(token) > 3}
    likely = [read for read in others if wanted & {*tokens(f"{read.name} {read.description}")}]
    if not isinstance(value, str | int) or ISO_DAY.match(str(value)) or CLOCK.match(str(value)):
        return []
    return likely or (others if isinstance(value, str) and CODE.fullmatch(value) else [])


def lacking(call: Call, tool: Tool, names: list[str], turn: Turn) -> Hold:
    """The hold for arguments that nobody gave: look one up if a read can, or else ask the user."""
    what = [described(tool, name) for name in names]
    hold = Hold(NOT_GIVEN.format(tool=tool.name, what=", ".join(names)), wait=True)
    hold.question = turn.memory.phrase(ASK, *what)
    for name, label in zip(names, what, strict=True):
        if reads := finders(tool, name, call.arguments.get(name, ""), turn.reads):
            hold.look_up = Nudge(LOOK_UP.format(what=label), reads, required=True)
    return hold


async def check_schema(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Send back arguments that do not fit the schema."""
    try:
        validate(tool, call.arguments)
    except ToolError as error:
        return Hold(str(error), outcome="bad arguments")
    return None


async def check_order(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Put off a call that may need a result of this same reply, which does not exist yet."""
    if tool.side_effect:
        first = [other for other in turn.calls if other.name in {read.name for read in turn.reads}]
    else:
        first = [other for other in turn.before(call) if other.name != call.name]
    if not first:
        return None
    known, values = turn.known(), leaves(call.arguments, tool.parameters, tool.parameters)
    if tool.side_effect:
        early = IF.search(turn.memory.request) or not all(is_founded(v, known) for v in values)
    else:
        early = unfounded(tool, call.arguments, known)
    return Hold(WAIT.format(tool=tool.name), wait=True) if early else None


async def check_founded(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Hold a call with a value that nobody gave, unless the model can tell that it follows."""
    names = unfounded(tool, call.arguments, turn.known())
    for name in names:
        value = call.arguments[name]
        is_id = isinstance(value, str) and CODE.fullmatch(value) and not value[0].isdigit()
        if is_id or finders(tool, name, value, turn.reads):  # an id never follows from anything
            return lacking(call, tool, names, turn)
        wording = IS_GIVEN if CODE.search(str(value)) else IS_NAMED
        question = wording.format(
            text=turn.memory.sources(), what=described(tool, name), value=value
        )
        if not await turn.says_yes(question):
            return lacking(call, tool, names, turn)
    return None


async def check_kind(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Hold a call that has a name where a read could give the id or the address that is wanted."""
    for name, value in call.arguments.items():
        schema = parameter_of(tool, name)
        if (
            not isinstance(value, str)
            or "enum" in schema
            or not finders(tool, name, value, turn.reads)
        ):
            continue
        if "pattern" in schema or schema.get("type") == "integer":
            fits = re.search(schema.get("pattern", r"^\d+$"), value)
        else:
            question = IS_KIND.format(value=value, what=described(tool, name))
            fits = CODE.search(value) or len(tokens(value)) > 3 or await turn.says_yes(question)
        if not fits:
            return lacking(call, tool, [name], turn)
    return None


async def is_met(turn: Turn) -> bool:
    data = " ".join(attempt.result for attempt in turn.memory.since(turn.memory.began, "ok"))
    return await turn.says_yes(IS_MET.format(data=data, text=turn.memory.request))


async def agreed(question: str, turn: Turn) -> bool:
    """Whether the user has just said yes to this question."""
    asked = any(question in answer for answer in turn.memory.answers[-1:])
    return asked and await turn.says_yes(
        AGREES.format(question=question, text=turn.memory.said[-1])
    )


async def check_condition(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Hold a side effect under an "if" until a result shows that the condition is met."""
    memory = turn.memory
    if not tool.side_effect or not IF.search(memory.request) or IF.search(str(call.arguments)):
        return None
    question = memory.phrase(ASK_ANYWAY, tool.name)
    if await agreed(question, turn):
        return None
    if not memory.since(memory.began, "ok"):
        look_up = Nudge(LOOK_FIRST, turn.reads, required=True) if turn.reads else None
        return Hold(NOT_CHECKED.format(tool=tool.name), True, look_up, question)
    return None if await is_met(turn) else Hold(NOT_MET.format(tool=tool.name))


def differences(arguments: Json, earlier: Json) -> list[object]:
    """The values that differ. One that is left out may be the default, and so does not count."""
    return [value for name, value in arguments.items() if earlier.get(name, value) != value]


async def check_repeat(call: Call, tool: Tool, turn: Turn) -> Hold | None:
    """Hold a side effect that has run with equal arguments. Only the user can ask for it again."""
    runs = [a for a in turn.memory.since(0, "ok", "unknown") if a.name == tool.name]
    runs += [
        Attempt(c.name, c.arguments, turn.number, "ok")
        for c in turn.before(call)
        if c.name == tool.name and not c.problem
    ]
    same = [run for run in runs if not differences(call.arguments, run.arguments)]
    stopped = [
        a for a in turn.memory.since(turn.number, "unknown", "refused") if a.name == tool.name
    ]
    if not tool.side_effect or not (same or stopped):
        return None
    hold = Hold(REPEAT.format(tool=tool.name), outcome="repeat")
    if stopped:
        return hold
    # On, off, on is no repeat: the last run undid it, and the user has named it once more.
    said = Known(" ".join(turn.memory.said), "", turn.today)
    changed = differences(call.arguments, runs[-1].arguments)
    if changed and all(isinstance(v, bool) or said.count(str(v)) > len(same) for v in changed):
        return None
    if same[-1].turn == turn.number:
        return hold
    hold.question = turn.memory.phrase(ASK_AGAIN, tool.name)
    return None if await agreed(hold.question, turn) else hold
