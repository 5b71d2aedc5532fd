"""Lesson 8b: the checks that look at a whole turn, approval, and the nudges after an answer."""

from dataclasses import replace
from typing import Any

from toolkit import clock
from toolkit.exercises.exercise import Exercise
from toolkit.exercises.scene_checks import PASSES, Arguments, on_call, plays
from toolkit.exercises.scenes import SHOP, Scene
from toolkit.exercises.trial import Trial
from toolkit.reference import Pieces, Tool, scheduler
from toolkit.reference.calls import Json
from toolkit.reference.scheduler import checks, replies
from toolkit.reference.scheduler.turn import Attempt

LOOK, FIND = ("get_order", {"order_id": 5123}), ("find_customer", {"name": "Maya"})
PAY = "refund_order", {"order_id": 5123, "amount": 20}
GUESSED = "send_message", {"to": "maya@example.com", "text": "Greetings"}
DICTATED, VAGUE = "Refund $20 on order 5123.", "Refund order 5123."
IF_LOST = "Refund $20 if order 5123 is lost."


def was(outcome: str, call: tuple[str, Json], question: str = "") -> Attempt:
    result = '{"status": "lost"}' if outcome == "ok" else ""
    return Attempt(*call, outcome=outcome, result=result, question=question)


def without(piece: str) -> Json:
    return {"pieces": Pieces(**{piece: False})}


def paying(**changed: Any) -> tuple[str, Json]:
    return PAY[0], PAY[1] | changed


def _sign(state: str, **more: Any) -> tuple[str, Json]:
    return "set_sign", {"state": state, **more}


LOOKED, HELD = [was("ok", LOOK)], Attempt(*PAY, problem="Held.")

check_order = Exercise(
    "8b",
    checks.check_order,
    (
        "Ask two questions, in this order. Is there a read to wait for? Could this call need it?",
        "List the reads of this reply, and return if every one has run. That is also true of an "
        "empty list.",
        "reads = the calls in turn.calls with the name of one of turn.reads // dictated = all("
        "is_founded(leaf, turn.known()) for leaf in leaves(call.arguments, tool)) // if IF.search("
        'turn.memory.request) or not dictated: raise Hold(WAIT.format(tool.name), "waiting")',
    ),
)
_order, WAITS = plays(check_order, on_call()), "did not run yet"
_order("a guessed amount, after a read", WAITS, Scene(VAGUE, [LOOK, PAY]))
_order("a guessed amount, before a read", WAITS, Scene(VAGUE, [PAY, LOOK]), on_call(0))
_order("a guessed amount, with no read to wait for", PASSES, Scene(VAGUE, [_sign("open"), PAY]))
_order("the read has run already", PASSES, Scene(VAGUE, [LOOK, PAY], attempts=LOOKED))
_order("one read of two has run", WAITS, Scene(VAGUE, [LOOK, FIND, PAY], attempts=LOOKED))
_order("every value was given", PASSES, Scene(DICTATED, [LOOK, PAY]))
_order("every value was given, and the user said if", WAITS, Scene(IF_LOST, [LOOK, PAY]))
_order(
    "the condition is from an earlier turn of this request",
    WAITS,
    Scene(["If order 5123 is lost, refund it.", "$20."], [LOOK, PAY], answers=["How much?"]),
)
_order(
    "a message in the model's own words may lack the result",
    WAITS,
    Scene(
        "Email maya@example.com her status.",
        [LOOK, (GUESSED[0], GUESSED[1] | {"text": "Status: ok"})],
    ),
)
_order("a read never waits", PASSES, Scene("Maya's order?", [FIND, LOOK]))


check_condition = Exercise(
    "8b",
    checks.check_condition,
    (
        "Return early for a read, for a request with no condition, and for a user who agreed.",
        "Then see whether anything has been looked up in this turn. Ask is_met only if there is a "
        "result.",
        'question = turn.phrase(ASK_ANYWAY, tool.name) // if not turn.tried("ok"): raise Hold('
        'NOT_CHECKED.format(tool.name), "waiting", question, look_up) // if not await '
        "is_met(turn): raise Hold(NOT_MET.format(tool.name))",
    ),
)
_condition, ANYWAY = plays(check_condition, on_call()), checks.ASK_ANYWAY[0].format("refund order")
_condition("no condition", PASSES, Scene(DICTATED, [PAY]))
_condition("a read", PASSES, Scene(IF_LOST, [LOOK]))
_condition("nothing has been looked up", "[find_customer, get_order]", Scene(IF_LOST, [PAY]))
_condition("the user writes Chinese", "无法核实", Scene("如果订单 5123 丢了，退 20 元", [PAY]))
_condition(
    "the look-up failed", "not been checked", Scene(IF_LOST, [PAY], attempts=[was("failed", LOOK)])
)
_condition("the condition is met", PASSES, Scene(IF_LOST, [PAY], ["It is lost, so yes."], LOOKED))
_condition(
    "the condition is from an earlier turn of this request",
    "not been checked",
    Scene([IF_LOST, "By card."], [PAY], answers=["How?"]),
)
_condition("the condition is not met", "not met", Scene(IF_LOST, [PAY], ["No."], LOOKED))
_condition(
    "the only result is from an earlier turn",
    "not been checked",
    Scene(["Order 5123?", IF_LOST], [PAY], answers=["Lost."], earlier=LOOKED, began=1),
)
_condition(
    "the word if is part of a message",
    PASSES,
    Scene("Tell Maya to call if it is late.", [("send_message", {"text": "Call if it is late."})]),
)
_condition(
    "we asked, and the user agreed",
    PASSES,
    Scene([IF_LOST, "Go on."], [PAY], ["Yes."], answers=[ANYWAY]),
)
_condition(
    "we asked, and the user did not agree",
    "not been checked",
    Scene([IF_LOST, "Wait."], [PAY], ["No."], answers=[ANYWAY]),
)


check_repeat = Exercise(
    "8b",
    checks.check_repeat,
    (
        "Take the rules in order. Rules 2 to 4 use two lists: this tool's runs, and the equal ones.",
        "Let now be memory.attempts + turn.calls. Take the runs from memory.earlier + now. A run is "
        "equal if differences gives an empty list.",
        "changed = differences(call, runs[-1]) // return if changed and all(isinstance(v, bool) or "
        'said.count(str(v)) > len(same) for v in changed) // question = "" if same[-1] in now else '
        "turn.phrase(ASK_AGAIN, tool.name)",
    ),
)
_repeat, AGAIN = plays(check_repeat, on_call()), checks.ASK_AGAIN[0].format("refund order")
QUIETLY, PAID = "'repeat', '', {}", [was("ok", PAY)]
OPEN, CLOSED, LIT, DARK = (
    _sign("open"),
    _sign("closed"),
    _sign("open", lit=True),
    _sign("open", lit=False),
)
_repeat("the first time", PASSES, Scene(DICTATED, [PAY]))
_repeat("a read may be repeated", PASSES, Scene(VAGUE, [LOOK], attempts=LOOKED))
_repeat("a read that timed out", PASSES, Scene(VAGUE, [LOOK], attempts=[was("unknown", LOOK)]))
_repeat("another tool was refused", PASSES, Scene(DICTATED, [PAY], attempts=[was("refused", OPEN)]))
_repeat("20, then 20.0", QUIETLY, Scene(DICTATED, [paying(amount=20.0)], attempts=PAID))
_repeat(
    "a repeat that adds an optional argument",
    QUIETLY,
    Scene(DICTATED, [paying(fee=0)], attempts=PAID),
)
_repeat("another amount", PASSES, Scene(DICTATED, [paying(amount=5)], attempts=PAID))
_repeat("another tool has run", PASSES, Scene(DICTATED, [PAY], attempts=LOOKED))
_repeat("the first try failed", PASSES, Scene(DICTATED, [PAY], attempts=[was("failed", PAY)]))
_repeat("twice in one reply: the first", PASSES, Scene(DICTATED, [PAY, PAY]), on_call(0))
_repeat("twice in one reply: the second", QUIETLY, Scene(DICTATED, [PAY, PAY]))
_repeat("the first of the two is held", PASSES, Scene(DICTATED, [HELD, PAY]))
for _outcome in ("unknown", "refused"):
    _repeat(
        f"another amount, after an attempt in this turn that is {_outcome}",
        QUIETLY,
        Scene(DICTATED, [paying(amount=5)], attempts=[was(_outcome, PAY)]),
    )
_repeat("open, closed, open", PASSES, Scene("Show open, closed, then open.", [OPEN, CLOSED, OPEN]))
_repeat(
    "open, closed, open, but open was named once",
    QUIETLY,
    Scene("Show open, then closed.", [OPEN, CLOSED, OPEN]),
)
_repeat(
    "of two differing values, only one was asked for again",
    QUIETLY,
    Scene("Show open, then closed and dark.", [LIT, _sign("closed", lit=False), LIT]),
)
_repeat(
    "the user asked for open in two turns",
    PASSES,
    Scene(["Today, show open", "then closed, then open"], [OPEN, CLOSED, OPEN], answers=["And?"]),
)
_repeat("on, off, on", PASSES, Scene("Flash the sign.", [LIT, DARK, LIT]))


def _later(said: str, outcome: str = "ok", answer: str = "Done.", *replies: str) -> Scene:
    began = 0 if answer == AGAIN else 1
    return Scene([DICTATED, said], [PAY], replies, [], [answer], [was(outcome, PAY)], began)


_repeat("a repeat in a later turn", "again?", _later("Did it go through?"))
_repeat("a repeat in a later turn, after an unknown outcome", "again?", _later("Well?", "unknown"))
_repeat(
    "a repeat in a later turn, after a refusal",
    PASSES,
    replace(_later("Do it after all.", "refused"), began=0),
)
_repeat("we asked, and the user agreed", PASSES, _later("Please do.", "ok", AGAIN, "Yes."))
_repeat("we asked, and the user did not agree", "again?", _later("Stop.", "ok", AGAIN, "No."))
_repeat(
    "the user agreed, and it has run once more",
    QUIETLY,
    replace(_later("Please do.", "ok", AGAIN), attempts=PAID),
)


approved = Exercise(
    "8b",
    scheduler.approved,
    (
        "Think of every way in which your code could mistake a no for a yes.",
        "Call the confirmer with a deep copy. A coroutine is truthy, and so is the string 'no'.",
        "answer = confirm(tool, copy.deepcopy(arguments)) if confirm else False // if "
        "inspect.isawaitable(answer): answer = await answer // return answer is True",
    ),
)


def _approves(title: str, answer: Any, wanted: bool, waits: bool = False) -> None:
    @approved.scenario(title)
    def _(trial: Trial) -> None:
        async def later() -> Any:
            return answer

        def confirm(tool: Tool, arguments: Json) -> Any:
            return later() if waits else answer

        trial.equal(trial.call(SHOP[PAY[0]], PAY[1], confirm), wanted)


_approves("the confirmer returns True", True, True)
_approves("the confirmer returns False", False, False)
_approves('the confirmer returns "no", as input() would', "no", False)
_approves("the confirmer returns 1", 1, False)
_approves("the confirmer returns a coroutine that gives True", True, True, waits=True)
_approves("the confirmer returns a coroutine that gives False", False, False, waits=True)
approved.example("there is no confirmer", SHOP[PAY[0]], PAY[1], None, gives=False)


@approved.scenario("the confirmer changes a list in what it is shown")
def _(trial: Trial) -> None:
    tool, arguments, seen = SHOP["send_message"], {"to": ["a@example.com"]}, []

    def confirm(tool: Tool, arguments: Json) -> bool:
        seen.append((tool.name, arguments["to"].pop()))
        return True

    clock.run(trial.answer(tool, arguments, confirm))
    trial.equal(seen, [(tool.name, "a@example.com")], "the confirmer is asked once, about")
    trial.equal(arguments, {"to": ["a@example.com"]}, "the call's arguments are still")


missed_reads = Exercise(
    "8b",
    replies.missed_reads,
    (
        'What does it return for "Don\'t refund it"? And for a question about two things?',
        "There are three bugs: it stops at the first tool, and it ignores side effects and `ran`.",
        "Keep every tool whose keywords occur, unless tool.side_effect or tool.name in ran.",
    ),
    starter='''\
def missed_reads(question: str, ran: list[str], tools: list[Tool]) -> list[str]:
    """The names of the tools that are worth suggesting to a model which has skipped them."""
    for tool in tools:
        if words(tool.traits.keywords).search(question):
            return [tool.name]
    return []''',
)


def _suggests(title: str, question: str, ran: list[str], *wanted: str) -> None:
    @missed_reads.scenario(title)
    def _(trial: Trial) -> None:
        trial.given = f"missed_reads({question!r}, {ran}, the tools {list(SHOP)})"
        trial.equal(trial.answer(question, ran, list(SHOP.values())), list(wanted))


BOTH = "What is the status, and who is the customer?"
_suggests("one keyword", "查一下订单", [], "get_order")
_suggests("no keyword", "Who designed it?", [])
_suggests("a side effect's keyword", "Don't refund it.", [])
_suggests("two tools", BOTH, [], "find_customer", "get_order")
_suggests("one of two tools has run", BOTH, ["find_customer"], "get_order")


nudge_for = Exercise(
    "8b",
    replies.nudge_for,
    (
        "Write one `if` for each rule, in order. Each begins with its piece.",
        "List the names of memory.attempts once: rules 2 and 4 both need them. Put is_met last in its "
        "`and`, so that the model is asked only if the rest is true.",
        'if pieces.order and (waiting := turn.tried("waiting")): remind it of waiting[0].name // '
        'only_looked = turn.tried("ok") and set(tried) <= {read.name for read in turn.reads} // '
        "missed = missed_reads(turn.memory.said[-1], tried, turn.offered)",
    ),
)


def _about(answer: str) -> Arguments:
    return lambda turn: (answer, turn)


_nudges, PUT_OFF = plays(nudge_for, _about("It is on its way.")), was("waiting", PAY)
STATUS, NO_TOOLS = "The status of 5123, please.", "('', [])"
_nudges("nothing was tried", PASSES, Scene(IF_LOST))
_nudges("a call was delayed", "has not run yet", Scene(VAGUE, attempts=[PUT_OFF, *LOOKED]))
_nudges(
    "two calls were delayed",
    "send_message has not",
    Scene(VAGUE, attempts=[was("waiting", GUESSED), PUT_OFF]),
)
_nudges("a look-up, and no condition", PASSES, Scene(VAGUE, attempts=LOOKED))
_nudges("a look-up, and the condition is met", "is met", Scene(IF_LOST, [], ["Yes."], LOOKED))
_nudges("a look-up, and the condition is not met", PASSES, Scene(IF_LOST, [], ["No."], LOOKED))
_nudges(
    "the only read was used, and the condition is met",
    "is met",
    Scene(IF_LOST, [], ["Yes."], LOOKED, tools=[SHOP[LOOK[0]], SHOP[PAY[0]]]),
)
_nudges("the look-up failed", PASSES, Scene(IF_LOST, attempts=[was("failed", LOOK)]))
_nudges("the action was tried", PASSES, Scene(IF_LOST, attempts=[*LOOKED, was("held", PAY)]))
_nudges("only white space", NO_TOOLS, Scene("Hello"), _about(" \n"))
_nudges("the prompt's markup", NO_TOOLS, Scene("Hello"), _about("<tools>\n</tools>"))
_nudges("an answer that quotes markup", PASSES, Scene("Hello"), _about("Specs go in <tools> tags."))
_nudges("a read was skipped", "Call the get_order", Scene(STATUS))
_nudges("two reads were skipped", "Call the find_customer", Scene(BOTH))
_nudges("the read was tried, and failed", PASSES, Scene(STATUS, attempts=[was("failed", LOOK)]))
_nudges("another read failed", "Call the find", Scene(BOTH, attempts=[was("failed", LOOK)]))
_nudges("another call has succeeded", PASSES, Scene(BOTH, attempts=LOOKED))
_nudges("the model asks something", PASSES, Scene(STATUS), _about("Which order? Tell me."))
_nudges("the model asks in Chinese", PASSES, Scene(STATUS), _about("哪个订单？"))
_nudges(
    "the keyword is from an earlier turn", PASSES, Scene([STATUS, "Thanks."], answers=["Lost."])
)
for _case, _piece, _scene, _answer in [
    ("a call was delayed", "order", Scene(VAGUE, attempts=[PUT_OFF]), "Done."),
    ("a look-up under a condition", "order", Scene(IF_LOST, attempts=LOOKED), "Done."),
    ("only white space", "second_try", Scene("Hello"), " "),
    ("a read was skipped", "missed_calls", Scene(STATUS), "Lost."),
]:
    _off = replace(_scene, settings=without(_piece))
    _nudges(f"{_case}, but {_piece} is switched off", PASSES, _off, _about(_answer))
