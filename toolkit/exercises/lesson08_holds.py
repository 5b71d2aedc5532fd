"""Lesson 8, continued: the check that holds a call, to look something up or to ask."""

from dataclasses import replace
from typing import Any

from toolkit.exercises.exercise import Exercise
from toolkit.exercises.lesson08 import GIVEN, MESSAGE, PAID, REFUND, with_parameters
from toolkit.exercises.scene_checks import PASSES, on_call, plays
from toolkit.exercises.scenes import SHOP, Scene
from toolkit.reference import Tool
from toolkit.reference.scheduler import checks
from toolkit.reference.scheduler.turn import Attempt

finders = Exercise(
    8,
    checks.finders,
    (
        "Filter turn.reads twice: first by their parameters, and then by their words.",
        "Keep the reads that share no parameter name with the tool. Of those, prefer the ones that "
        "share a token with the label. Return all of them only for a code.",
        "wanted = {t for t in tokens(label_of(tool, name)) if len(t) > 3} // likely = [r for r in others "
        'if wanted & set(tokens(f"{r.name} {r.description}"))] // return likely or (others if '
        "isinstance(value, str) and CODE.fullmatch(value) else [])",
    ),
    core=False,
)


def _could_find(title: str, tool: Tool, name: str, value: Any, *reads: str) -> None:
    scene = Scene(
        "Do it.", [(tool.name, {name: value})], tools=[*(SHOP | {tool.name: tool}).values()]
    )
    add = plays(finders, lambda turn: (turn.calls[0], tool, name, turn))
    add(title, f"it returns [{', '.join(reads)}]", scene)


_could_find(
    "a read's description mentions an email address",
    MESSAGE,
    "to",
    "m@example.com",
    "find_customer",
)
_could_find("no read mentions an amount", REFUND, "amount", 15.5)
_could_find("get_order needs the order_id that is missing", REFUND, "order_id", 5102)
_could_find("a code that no read mentions", MESSAGE, "text", "A17", "find_customer", "get_order")
_could_find("a sentence that no read mentions", MESSAGE, "text", "A17 is late")
_could_find("a short word such as get is ignored", with_parameters(MESSAGE, get={}), "get", 5)
_could_find(
    "a word of four letters counts", with_parameters(MESSAGE, find={}), "find", 5, "find_customer"
)
_could_find("a tool with no properties", replace(MESSAGE, parameters={}), "to", 5)
plays(finders, lambda turn: (turn.calls[0], MESSAGE, "to", turn))(
    "a read with no properties",
    "it returns [find_customer]",
    Scene(
        "Do it.",
        [(MESSAGE.name, {"to": "Maya"})],
        tools=[MESSAGE, replace(SHOP["find_customer"], parameters={})],
    ),
)
_could_find("a day", with_parameters(MESSAGE, order_day={}), "order_day", "2027-03-11 am")
_could_find("a time", with_parameters(MESSAGE, order_time={}), "order_time", "14:00 sharp")


check_founded = Exercise(
    8,
    checks.check_founded,
    (
        "misfits, unfounded and finders do the work. Your part is the four fields of the Hold.",
        "With no names, just return. Build the look-up first: its keys are the labels, which the "
        "question needs too.",
        "look_up = {label_of(tool, name): finders(call, tool, name, turn) for name in names} // "
        "question = turn.phrase(CONFIRM) + guess if turn.memory.asked else turn.phrase(ASK, *look_up) "
        "// if misfits(tool, call.arguments) or not await agreed(question, turn): raise the Hold",
    ),
)
REFUNDS = [("refund_order", PAID)]
PAID_20 = [Attempt("get_order", {}, outcome="ok", result="Paid: 20")]
_founded = plays(check_founded, on_call())
_founded("every value was given", PASSES, Scene(GIVEN, REFUNDS))
_founded(
    "a value appears in a result", PASSES, Scene("Refund order 5102.", REFUNDS, attempts=PAID_20)
)
_founded(
    "a value appears in a result of an earlier turn",
    PASSES,
    Scene(["What was paid?", "Refund order 5102."], REFUNDS, answers=["Look."], earlier=PAID_20),
)
_founded("nobody gave the amount", "tell me: amount", Scene("Refund order 5102.", REFUNDS))
_founded("the user writes Chinese", "请告诉我", Scene("给订单 5102 退款", REFUNDS))
_founded("two values have no source: ask for both", "order_id, amount", Scene("Refund.", REFUNDS))
_founded(
    "a read could find the second of two values",
    "[find_customer]",
    Scene("Write to Maya.", [("send_message", {"text": "Hello", "to": "maya@example.com"})]),
)
ADDRESSED = with_parameters(MESSAGE, to={"description": "Email address", "pattern": "@"})
_founded(
    "the user said the name, but it does not match the pattern",
    "not given to.",
    Scene(
        "Write to Maya.",
        [(MESSAGE.name, {"to": "Maya", "text": "Hello"})],
        tools=[SHOP["find_customer"], ADDRESSED],
    ),
)
_founded(
    "the user has replied, and two values still have no source",
    "mean? order id: 5102; amount: 20",
    Scene(["Refund her.", "Half of the last one."], REFUNDS, answers=["Please tell me more."]),
)
_founded(
    "a new request, after an earlier one",
    "tell me: amount",
    Scene(["Hello.", "Refund order 5102."], REFUNDS, answers=["Hello."], began=1),
)


def _shown(value: str, *replies: str) -> Scene:
    call, question = (
        (MESSAGE.name, {"to": value, "text": "Maya"}),
        f"{checks.CONFIRM[0]}to: {value}",
    )
    return Scene(["Write to Maya.", "Hm."], [call], replies, answers=[question], tools=[ADDRESSED])


_founded("we showed the value, and the user agreed", PASSES, _shown("m@example.com", "Yes."))
_founded("we showed the value, and the user did not agree", "mean?", _shown("m@example.com", "No."))
_founded("we showed a value that does not match its pattern", "mean?", _shown("Maya"))
