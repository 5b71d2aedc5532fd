"""The checks. Each looks at one call, and may raise a Hold. None of them changes a value."""

import re
from decimal import Decimal
from typing import Any

from toolkit.errors import ToolError
from toolkit.reference.context import tokens
from toolkit.reference.registry import Tool
from toolkit.reference.scheduler.turn import Attempt, Hold, Turn
from toolkit.reference.text import CLOCK, CODE, ISO_DAY, Known, numbers_in, without_dates
from toolkit.reference.validation import coerce, label_of, leaves, misfits, parameter_of, validate

ENGLISH_IF = r"(?<!ask )(?<!see )(?<!know )(?<!me )\bif\b(?! possible| you c)|\bunless\b"
IF = re.compile(f"{ENGLISH_IF}|如果|要是|的话|除非", re.IGNORECASE)
WAIT = "{} did not run yet: it may need the other results. Then call it again if it is due."
NOT_CHECKED = "{} did not run: the user's condition has not been checked."
NOT_MET = "{} did not run, because the user's condition is not met. Tell the user the result."
NOT_GIVEN = "{} did not run: the user has not given {}."
REPEAT = "{} did not run again: that call was already made."
ASK = "Before I go on, please tell me: {}.", "继续之前，请告诉我：{}。"
CONFIRM = "Is this what you mean? ", "你的意思是这样吗？"
ASK_ANYWAY = "I could not check your condition. Go ahead ({})?", "无法核实条件。仍要执行（{}）吗？"
ASK_AGAIN = "I have not repeated that ({}). Do it again?", "我没有重复（{}）。要再执行一次吗？"


def is_founded(value: Any, known: Known) -> bool:
    """Whether this one value is known, exactly."""
    if isinstance(value, bool | None):
        return True
    if isinstance(value, int | float):
        return Decimal(str(value)) in known.numbers
    if day := ISO_DAY.fullmatch(value):
        return day[1] in known.days and is_founded(day[2], known)
    if time := CLOCK.fullmatch(value):  # 15:00 is "3pm"
        return (int(time[1]) % 12, int(time[2])) in known.times
    return known.count(value) > 0


def is_reworded(value: Any, known: Known) -> bool:
    """Whether it is text in the model's own words, on what was said, with no new number or id."""
    if not isinstance(value, str) or CODE.fullmatch(value) or ISO_DAY.match(value):
        return False
    codes = CODE.findall(CLOCK.sub(" ", without_dates(value).replace(",", "")))
    new = [code for code in codes if not (known.count(code) or numbers_in(code) & known.numbers)]
    shared = set(tokens(value)) & set(tokens(CODE.sub(" ", known.sources)))
    return not new and bool(codes or shared)


def is_fair_guess(value: Any, known: Known) -> bool:
    """For a read, which does no harm: whether it could be calculated or translated."""
    if ISO_DAY.match(str(value)):
        return bool(known.days)
    translated = not CODE.search(str(value)) and str(value).isascii() != known.sources.isascii()
    return translated or isinstance(value, str) and bool(numbers_in(value) & known.numbers)


def unfounded(tool: Tool, arguments: dict[str, Any], known: Known) -> list[str]:
    """The names of the arguments whose values nobody gave, in the order of `arguments`."""
    tests = [is_founded, is_reworded] + ([] if tool.side_effect else [is_fair_guess])
    names = []
    for name, value in arguments.items():
        optional = name not in tool.parameters.get("required", [])
        described = parameter_of(tool, name).get("description", "")  # as in "Leave out for 1"
        if optional and (not tool.side_effect or str(value) in re.findall(r"\w+", described)):
            continue
        if not all(any(t(leaf, known) for t in tests) for leaf in leaves({name: value}, tool)):
            names.append(name)
    return names


async def is_met(turn: Turn) -> bool:
    data = " ".join(attempt.result for attempt in turn.tried("ok"))
    return await turn.says_yes(
        f'Data: {data}\nRequest: "{turn.memory.request}"\nIn one short sentence, compare the data '
        "with the condition in the request. Should the action be done? End with yes or no."
    )


async def agreed(question: str, turn: Turn) -> bool:
    """Whether we have just asked this, and the user has said yes."""
    exchange = f'Question: "{question}"\nReply: "{turn.memory.said[-1]}"\nDoes the reply agree?'
    return question in turn.memory.asked and await turn.says_yes(f"{exchange} Say only yes or no.")


def finders(call: Attempt, tool: Tool, name: str, turn: Turn) -> list[Tool]:
    """The reads that could supply an argument. One that needs the same things as `tool` cannot."""
    value, own = call.arguments[name], tool.parameters.get("properties", {}).keys()
    others = [read for read in turn.reads if own.isdisjoint(read.parameters.get("properties", {}))]
    wanted = {token for token in tokens(label_of(tool, name)) if len(token) > 3}
    likely = [read for read in others if wanted & {*tokens(f"{read.name} {read.description}")}]
    if ISO_DAY.match(str(value)) or CLOCK.match(str(value)):
        return []
    return likely or (others if isinstance(value, str) and CODE.fullmatch(value) else [])


async def check_order(call: Attempt, tool: Tool, turn: Turn) -> None:
    """Delay a side effect that may need the result of a read in this same reply."""
    reads = [other for other in turn.calls if other.name in [read.name for read in turn.reads]]
    if tool.side_effect and not all(map(turn.has_run, reads)):
        values, known = leaves(call.arguments, tool), turn.known()
        if IF.search(turn.memory.request) or not all(is_founded(value, known) for value in values):
            raise Hold(WAIT.format(tool.name), "waiting")


async def check_condition(call: Attempt, tool: Tool, turn: Turn) -> None:
    """Hold a side effect under an "if" until a result shows that the condition is met."""
    conditional = IF.search(turn.memory.request) and not IF.search(str(call.arguments))
    question = turn.phrase(ASK_ANYWAY, tool.name)
    if not (tool.side_effect and conditional) or await agreed(question, turn):
        return
    if not turn.tried("ok"):
        look_up = {"fact that my request depends on": turn.reads}
        raise Hold(NOT_CHECKED.format(tool.name), "waiting", question, look_up)
    if not await is_met(turn):
        raise Hold(NOT_MET.format(tool.name))


async def check_founded(call: Attempt, tool: Tool, turn: Turn) -> None:
    """Hold a call with a value that nobody gave: look it up if a read can, or else ask the user."""
    if names := misfits(tool, call.arguments) or unfounded(tool, call.arguments, turn.known()):
        look_up = {label_of(tool, name): finders(call, tool, name, turn) for name in names}
        guess = "; ".join(f"{name.replace('_', ' ')}: {call.arguments[name]}" for name in names)
        question = turn.phrase(CONFIRM) + guess if turn.memory.asked else turn.phrase(ASK, *look_up)
        if misfits(tool, call.arguments) or not await agreed(question, turn):
            raise Hold(NOT_GIVEN.format(tool.name, ", ".join(names)), "waiting", question, look_up)


def differences(call: Attempt, run: Attempt) -> list[object]:
    """The values that differ. One that is left out may be the default, and so does not count."""
    return [v for name, v in call.arguments.items() if run.arguments.get(name, v) != v]


async def check_repeat(call: Attempt, tool: Tool, turn: Turn) -> None:
    """Hold a side effect that has run with equal arguments. Only the user can ask for it again."""
    memory, now, reason = turn.memory, turn.memory.attempts + turn.calls, REPEAT.format(tool.name)
    if tool.side_effect and any(a.name == tool.name for a in turn.tried("unknown", "refused")):
        raise Hold(reason, "repeat")
    own = [attempt for attempt in memory.earlier + now if attempt.name == tool.name]
    runs = [attempt for attempt in own if attempt.outcome in ("ok", "unknown", "due")]
    if tool.side_effect and (same := [run for run in runs if not differences(call, run)]):
        # On, off, on is no repeat: the last run undid it, and the user has named it once more.
        said, changed = Known(" ".join(memory.said), turn.today), differences(call, runs[-1])
        if changed and all(isinstance(v, bool) or said.count(str(v)) > len(same) for v in changed):
            return
        question = "" if same[-1] in now else turn.phrase(ASK_AGAIN, tool.name)
        if not (question and await agreed(question, turn)):
            raise Hold(reason, "repeat", question)


CHECKS = [  # each with the piece that switches it on
    ("order", check_order),
    ("order", check_condition),
    ("grounding", check_founded),
    ("repeats", check_repeat),
]


async def first_hold(call: Attempt, turn: Turn) -> Hold | None:
    """A call's one pass through the checks. The verdict is also noted on the call."""
    try:
        if call.problem:
            raise ToolError(call.problem)
        tool, pieces = turn.registry.get(call.name), turn.settings.pieces
        call.arguments = coerce(tool, call.arguments) if pieces.coercion else call.arguments
        ids = [name for name in misfits(tool, call.arguments) if finders(call, tool, name, turn)]
        if pieces.validation and not (ids and pieces.grounding):  # an error would invite a guess
            validate(tool, call.arguments)
        for piece, check in CHECKS:
            if getattr(pieces, piece):
                await check(call, tool, turn)
    except ToolError as error:
        hold = error if isinstance(error, Hold) else Hold(str(error), "bad arguments")
        call.problem, call.outcome, call.question = hold.reason, hold.outcome, hold.question
        turn.settings.trace.note_call(call.name, call.outcome)
        return hold
    call.outcome = "due"
    return None
