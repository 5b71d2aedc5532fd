"""Lesson 8b: the checks that look at a whole turn, and the loop that joins them."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolkit import clock
from toolkit.exercises.exercise import Exercise
from toolkit.exercises.scene_checks import PASSES, Arguments, alike, on_call, plays
from toolkit.exercises.scenes import BUSY, REJECTED, SHOP, SILENT, Scene
from toolkit.exercises.trial import Trial
from toolkit.models import ScriptEnded, calls
from toolkit.reference import Call, Pieces, Tool
from toolkit.reference.calls import Json
from toolkit.reference.scheduler import approval, checks, loop, reviews
from toolkit.reference.scheduler.state import Attempt, Nudge

LOOK, FIND = ("get_order", {"order_id": 5123}), ("find_customer", {"name": "Maya"})
PAY = "refund_order", {"order_id": 5123, "amount": 20}
GUESSED = "send_message", {"to": "maya@example.com", "text": "Greetings"}
DICTATED, VAGUE = "Refund $20 on order 5123.", "Refund order 5123."
IF_LOST, NOT_GIVEN = "If order 5123 is lost, refund $20.", "It is not given."


def _was(outcome: str, call: tuple[str, Json], turn: int = 0) -> Attempt:
    return Attempt(*call, turn, outcome, '{"status": "lost"}' if outcome == "ok" else "")


def _paying(**changed: Any) -> tuple[str, Json]:
    return PAY[0], PAY[1] | changed


def _sign(state: str, **more: Any) -> tuple[str, Json]:
    return "set_sign", {"state": state, **more}


def _without(piece: str) -> Json:
    return {"pieces": Pieces(**{piece: False})}


LOOKED = [_was("ok", LOOK)]

check_order = Exercise(
    "8b",
    checks.check_order,
    (
        "Ask two questions, in this order. Is there a call to wait for? Could this call need it?",
        "Both have one answer for a side effect, and another for a read. Build the list of calls to "
        "wait for, and return if every one has run. That is also true of an empty list.",
        "ahead = the calls in turn.calls with the name of one of turn.reads; for a read, those in "
        "earlier_calls(call, turn) with another name // early = IF.search(turn.memory.request) or not "
        "all_founded(call.arguments, tool, turn.known()); for a read, unfounded(tool, call.arguments, "
        "turn.known())",
    ),
)
_order, WAITS = plays(check_order, on_call()), "did not run yet"
_order("a guessed amount, after a read", WAITS, Scene(VAGUE, [LOOK, PAY]))
_order("a guessed amount, before a read", WAITS, Scene(VAGUE, [PAY, LOOK]), on_call(0))
_order("a guessed amount, with no read to wait for", PASSES, Scene(VAGUE, [_sign("open"), PAY]))
_order("the read has run already", PASSES, Scene(VAGUE, [LOOK, PAY], attempts=LOOKED))
_order("one read of two has run", WAITS, Scene(VAGUE, [LOOK, FIND, PAY], attempts=LOOKED))
_order("every value was dictated", PASSES, Scene(DICTATED, [LOOK, PAY]))
_order("every value was dictated, under an if", WAITS, Scene(IF_LOST, [LOOK, PAY]))
_order(
    "the if is from an earlier turn of this request",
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
_order("a read with a guess, after another tool", WAITS, Scene("Maya's order?", [FIND, LOOK]))
_order("a read with a guess, first", PASSES, Scene("Maya's order?", [LOOK, FIND]), on_call(0))
_order("a read with a guess, after the same tool", PASSES, Scene("My orders?", [LOOK, LOOK]))
_order("a read with no guess, under an if", PASSES, Scene(IF_LOST, [FIND, LOOK]))
_order("a read with a fair guess", PASSES, Scene("查订单 5123 和玛雅", [LOOK, FIND]))


check_condition = Exercise(
    "8b",
    checks.check_condition,
    (
        "There are three ways out before any hold: a read, no condition, and a user who said to go ahead.",
        "After those, either nothing has been looked up since the request began, or something has. "
        "Only then is is_met worth a request.",
        'question = memory.phrase(ASK_ANYWAY, tool.name) // if not memory.since(memory.began, "ok"): '
        'raise Hold(NOT_CHECKED.format(tool.name), "waiting", question, look_up) // if not await '
        "is_met(turn): raise Hold(NOT_MET.format(tool.name))",
    ),
)
_condition, ANYWAY = plays(check_condition, on_call()), checks.ASK_ANYWAY[0].format("refund order")
_condition("no condition", PASSES, Scene(DICTATED, [PAY]))
_condition("a read", PASSES, Scene(IF_LOST, [LOOK]))
_condition("nothing has been looked up", "First look up", Scene(IF_LOST, [PAY]))
_condition("the user writes Chinese", "无法核实", Scene("如果订单 5123 丢了，退 20 元", [PAY]))
_condition("no tool can look", "?', None)", Scene(IF_LOST, [PAY], tools=[SHOP["refund_order"]]))
_condition(
    "the look-up failed", "not been checked", Scene(IF_LOST, [PAY], attempts=[_was("failed", LOOK)])
)
_condition("it is met", PASSES, Scene(IF_LOST, [PAY], ["It is lost, so yes."], LOOKED))
_condition("it is not met", "not met", Scene(IF_LOST, [PAY], ["No."], LOOKED))
_condition(
    "the only result belongs to an earlier request",
    "not been checked",
    Scene(["Order 5123?", IF_LOST], [PAY], [], LOOKED, ["Lost."], began=1),
)
_condition(
    "the if is part of a message",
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
        "Take the four rules in their order. The middle two work on one list: the runs of this tool.",
        'Runs are memory.since(0, "ok", "unknown"), and then an Attempt(c.name, c.arguments, turn.number) '
        "for each earlier call with no problem. A run is equal if differences gives an empty list.",
        "changed = differences(call.arguments, runs[-1].arguments) // return if changed and all("
        "isinstance(v, bool) or said.count(str(v)) > len(same) for v in changed) // question = memory."
        'phrase(ASK_AGAIN, tool.name) if same[-1].turn < turn.number else ""',
    ),
)
_repeat, AGAIN = plays(check_repeat, on_call()), checks.ASK_AGAIN[0].format("refund order")
QUIETLY, PAID = "'repeat', '', None", [_was("ok", PAY)]
OPEN, CLOSED, LIT, DARK = (
    _sign("open"),
    _sign("closed"),
    _sign("open", lit=True),
    _sign("open", lit=False),
)
_repeat("the first time", PASSES, Scene(DICTATED, [PAY]))
_repeat("a read may be repeated", PASSES, Scene(VAGUE, [LOOK], attempts=LOOKED))
_repeat("20, then 20.0", QUIETLY, Scene(DICTATED, [_paying(amount=20.0)], attempts=PAID))
_repeat(
    "the same, with an optional argument", QUIETLY, Scene(DICTATED, [_paying(fee=0)], attempts=PAID)
)
_repeat("another amount", PASSES, Scene(DICTATED, [_paying(amount=5)], attempts=PAID))
_repeat("another tool has run", PASSES, Scene(DICTATED, [PAY], attempts=LOOKED))
_repeat("the first try failed", PASSES, Scene(DICTATED, [PAY], attempts=[_was("failed", PAY)]))
_repeat("twice in one reply: the first", PASSES, Scene(DICTATED, [PAY, PAY]), on_call(0))
_repeat("twice in one reply: the second", QUIETLY, Scene(DICTATED, [PAY, PAY]))
_repeat("the first of the two is held", PASSES, Scene(DICTATED, [Call(*PAY, problem="Held."), PAY]))
for _outcome in ("unknown", "refused"):
    _repeat(
        f"another amount, after an attempt in this turn that is {_outcome}",
        QUIETLY,
        Scene(DICTATED, [_paying(amount=5)], attempts=[_was(_outcome, PAY)]),
    )
_repeat("open, closed, open", PASSES, Scene("Show open, closed, then open.", [OPEN, CLOSED, OPEN]))
_repeat(
    "the same, with open named once",
    QUIETLY,
    Scene("Show open, then closed.", [OPEN, CLOSED, OPEN]),
)
_repeat("on, off, on", PASSES, Scene("Flash the sign.", [LIT, DARK, LIT]))


def _later(said: str, outcome: str = "ok", answer: str = "Done.", *replies: str) -> Scene:
    return Scene([DICTATED, said], [PAY], replies, [_was(outcome, PAY)], [answer], began=1)


_repeat("in a later turn", "again?", _later("Did it go through?"))
_repeat("in a later turn, after an unknown outcome", "again?", _later("Well?", "unknown"))
_repeat("in a later turn, after a refusal", PASSES, _later("Do it after all.", "refused"))
_repeat("we asked, and the user agreed", PASSES, _later("Please do.", "ok", AGAIN, "Yes."))
_repeat("we asked, and the user did not agree", "again?", _later("Stop.", "ok", AGAIN, "No."))
_repeat(
    "the user agreed, and it has run once more",
    QUIETLY,
    replace(_later("Please do.", "ok", AGAIN), attempts=[*PAID, _was("ok", PAY, 1)]),
)


approved = Exercise(
    "8b",
    approval.approved,
    (
        "Think of every way in which a no could be taken for a yes.",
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


def _about(answer: str) -> Arguments:
    return lambda turn: (answer, turn)


review_unfinished = Exercise(
    "8b",
    reviews.review_unfinished,
    (
        "The answer's words do not matter. Everything that you need is in the attempts.",
        "A dict comprehension over memory.since(memory.began) keeps each tool's latest outcome. Put "
        "is_met last in its `and`, so that it is asked only if the rest is true.",
        'for tool in turn.tools: if latest.get(tool.name) == "waiting": return Nudge(STILL_DUE.format('
        'tool.name), [tool]) // only_looked = "ok" in latest.values() and latest.keys() <= {read.name '
        "for read in turn.reads}",
    ),
)
_unfinished, PUT_OFF = plays(review_unfinished, _about("Done.")), _was("waiting", PAY)
_unfinished("nothing was tried", PASSES, Scene(IF_LOST))
_unfinished("a call was put off", "has not run yet", Scene(VAGUE, attempts=[PUT_OFF, *LOOKED]))
_unfinished("it has run since", PASSES, Scene(VAGUE, attempts=[PUT_OFF, *LOOKED, *PAID]))
_unfinished(
    "two were put off, and turn.tools has the second first",
    "refund_order has not",
    Scene(VAGUE, attempts=[_was("waiting", GUESSED), PUT_OFF]),
)
_unfinished(
    "it was put off, and the user has answered our question",
    "has not run yet",
    Scene([VAGUE, "$20."], attempts=[PUT_OFF], answers=["How much?"]),
)
_unfinished(
    "it was put off in an earlier request",
    PASSES,
    Scene([VAGUE, "Thanks."], attempts=[PUT_OFF], answers=["No."], began=1),
)
_unfinished("a look-up, and no if", PASSES, Scene(VAGUE, attempts=LOOKED))
_unfinished("a look-up, and the if is true", "is met", Scene(IF_LOST, [], ["Yes."], LOOKED))
_unfinished("a look-up, and the if is false", PASSES, Scene(IF_LOST, [], ["No."], LOOKED))
_unfinished("the look-up failed", PASSES, Scene(IF_LOST, attempts=[_was("failed", LOOK)]))
_unfinished("the action was tried", PASSES, Scene(IF_LOST, attempts=[*LOOKED, _was("held", PAY)]))


missed_reads = Exercise(
    "8b",
    reviews.missed_reads,
    (
        'What does it return for "Don\'t refund it"? And for a question about two things?',
        "There are three faults: it stops at the first tool, and it ignores side effects and `ran`.",
        "Keep every tool whose keywords occur, unless tool.side_effect or tool.name in ran.",
    ),
    starter='''\
def missed_reads(question: str, ran: Collection[str], tools: Sequence[Tool]) -> list[str]:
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
_suggests("one of them has run", BOTH, ["find_customer"], "get_order")


review_missed = Exercise(
    "8b",
    reviews.review_missed,
    (
        "missed_reads does the work. Your part is its three arguments, and when not to call it.",
        "The question is memory.said[-1]. What ran is the name of each attempt since turn.number, "
        "whatever its outcome. The tools are turn.offered.",
        'if re.search("[?？]", answer): return None // for the first name, if any: return '
        "Nudge(CALL_NOW.format(name), [turn.registry.get(name)])",
    ),
    core=False,
)
_missed, STATUS = plays(review_missed, _about("It is on its way.")), "The status of 5123, please."
_missed("a read was skipped", "Call the get_order", Scene(STATUS))
_missed("two were", "Call the find_customer", Scene(BOTH))
_missed("it was tried, and failed", PASSES, Scene(STATUS, attempts=[_was("failed", LOOK)]))
_missed("the model asks something", PASSES, Scene(STATUS), _about("Which order? Tell me."))
_missed("the model asks in Chinese", PASSES, Scene(STATUS), _about("哪个订单？"))
_missed(
    "the keyword is from an earlier turn", PASSES, Scene([STATUS, "Thanks."], answers=["Lost."])
)
_missed("it ran in an earlier turn", "Call the", Scene([STATUS, STATUS], [], [], LOOKED, ["Lost."]))


review_garbled = Exercise(
    "8b",
    reviews.review_garbled,
    (
        "NO_ANSWER describes how such a reply begins.",
        "Use match, not search: a real answer may quote markup, and every text has an end.",
        'return Nudge("", []) if NO_ANSWER.match(answer) else None',
    ),
    core=False,
)
_garbled, HELLO = plays(review_garbled, _about("Hello.")), Scene("Hello")
_garbled("an answer", PASSES, HELLO)
_garbled("only white space", "Nudge('', []", HELLO, _about(" \n"))
_garbled("the prompt's markup", "Nudge('', []", HELLO, _about("<tools>\n</tools>"))
_garbled("an answer that quotes markup", PASSES, HELLO, _about("Specs go in <tools> tags."))


first_hold = Exercise(
    "8b",
    loop.first_hold,
    (
        "It has the shape of lesson 7's run_call: one `try`, in which everything says no by raising.",
        "A Hold is a ToolError, so one `except ToolError` catches it, an unknown name and a schema "
        "fault. Raise a ToolError yourself for a call that came with a problem.",
        "for piece, check in CHECKS: if getattr(turn.settings.pieces, piece): await check(call, tool, "
        'turn) // hold = error if isinstance(error, Hold) else Hold(str(error), "bad arguments") // '
        "call.problem = hold.reason",
    ),
)
_first, BAD = plays(first_hold, lambda turn: (turn.calls[-1], turn)), "'bad arguments'"
QUOTED = _paying(amount="20")
_first("a good call", PASSES, Scene(DICTATED, [PAY]))
_first("it needs coercion, and keeps it", "'amount': 20}", Scene(DICTATED, [QUOTED]))
_first("coercion is switched off", BAD, Scene(DICTATED, [QUOTED], settings=_without("coercion")))
_first("it could not be read", "Cut off.", Scene(DICTATED, [Call(*PAY, problem="Cut off.")]))
_first("its name is unknown", "no tool named", Scene(DICTATED, [("pay", {})]))
_first("it does not fit its schema", BAD, Scene(DICTATED, [_paying(amount="lots")]))
_first("a check holds it", "'repeat'", Scene(DICTATED, [PAY], attempts=PAID))
_first(
    "that check is switched off",
    PASSES,
    Scene(DICTATED, [PAY], [], PAID, settings=_without("repeats")),
)
_first("the first hold ends it, so the model is not consulted", WAITS, Scene(VAGUE, [LOOK, PAY]))


@first_hold.scenario("a check consults the model, which fails: that is no fault of the call")
def _(trial: Trial) -> None:
    turn = Scene(VAGUE, [PAY]).start(trial.script([]))
    trial.raises(ScriptEnded, lambda: trial.call(turn.calls[0], turn))


nudged = Exercise(
    "8b",
    loop.nudged,
    (
        "turn.ask replaces turn.calls, so keep the old list before you ask.",
        "Start from whether the reply is of the right sort: calls if the nudge has tools, and none if "
        "not. Then go through the calls, and stop testing at the first that is not good.",
        "good = good and call.name in tools and not turn.has_run(call) // if nudge.required: good = "
        "good and all_founded(call.arguments, tools[call.name], turn.known()) // good = good and not "
        "await first_hold(call, turn)",
    ),
    core=False,
)


def _nudging(*names: str, required: bool = False) -> Arguments:
    return lambda turn: (Nudge("Go on.", [*map(turn.registry.get, names)], required), turn)


_nudge, NOTHING = plays(nudged, _nudging("get_order")), "it returns []"
LOOK_UP, FOR_PAY = _nudging("find_customer", required=True), _nudging("refund_order")
_nudge("the model makes the call", "missed call", Scene(STATUS, [], [calls(LOOK)]))
_nudge("no request is left", NOTHING, Scene(STATUS, steps_left=0))
_nudge("the model only talks", NOTHING, Scene(STATUS, [PAY], ["I cannot."]))
_nudge("the model also calls another tool", NOTHING, Scene(DICTATED, [], [calls(LOOK, PAY)]))
_nudge("that call has run", NOTHING, Scene(STATUS, [], [calls(LOOK)], LOOKED))
_nudge("a check holds the call", NOTHING, Scene(VAGUE, [], [calls(PAY), NOT_GIVEN]), FOR_PAY)
_nudge(
    "nothing is checked after a bad call", NOTHING, Scene(VAGUE, [], [calls(OPEN, PAY)]), FOR_PAY
)
_nudge(
    "a look-up of what was said", "missed call", Scene("Greet Maya.", [], [calls(FIND)]), LOOK_UP
)
_nudge("a look-up of a guess", NOTHING, Scene("问候她", [GUESSED], [calls(FIND)]), LOOK_UP)
_nudge(
    "the same guess, not forced",
    "missed call",
    Scene("问候她", [], [calls(FIND)]),
    _nudging(FIND[0]),
)
_nudge("a plain answer is wanted, and comes", "no answer", Scene("Hi", [], ["Hello."]), _nudging())
_nudge(
    "a plain answer is wanted, and a call comes",
    NOTHING,
    Scene(STATUS, [], [calls(LOOK)]),
    _nudging(),
)


next_reply = Exercise(
    "8b",
    loop.next_reply,
    (
        "After turn.ask() there are two halves: reviews for an answer, and holds for calls. Each half "
        "can end early with a better reply.",
        "An empty list from nudged means that the nudge failed: go on as if you had not tried it. "
        "Await first_hold for one call after another, since a check looks at the earlier calls' problems.",
        "if nudge and (better := await nudged(nudge, turn)): turn.note(turn.calls, [None] * len(turn."
        "calls)); return better // holds = [await first_hold(call, turn) for call in turn.calls]; turn."
        "note(turn.calls, holds) // look_ups = [hold.look_up for hold in holds if hold and hold.look_up]",
    ),
)
_next, GREET = plays(next_reply, lambda turn: (turn,)), "Send Maya our greetings."
_next("an answer", "Hello.", Scene("Hi", [], ["Hello."]))
_next("a good call, which is not reviewed", "get_order", Scene(STATUS, [], [calls(LOOK)]))
_next("a held call", "tell me: amount", Scene(VAGUE, [], [calls(PAY), NOT_GIVEN]))
_next("the same call twice", "'repeat'", Scene(DICTATED, [], [calls(PAY, PAY)]))
_next("a review gets a better reply", "Call the", Scene(STATUS, [], ["Lost.", calls(LOOK)]))
_next(
    "a review's nudge fails",
    "'Lost.', 'role': 'assistant'}]",
    Scene(STATUS, [], ["Lost.", "I cannot."]),
)
_next(
    "the next review does better",
    "'Lost.', 'role': 'assistant'}]",
    Scene(STATUS, [], ["", "I cannot.", "Lost."]),
)
_next(
    "a review is switched off",
    "Lost.",
    Scene(STATUS, [], ["Lost."], settings=_without("missed_calls")),
)
_next(
    "the better reply settles an open question",
    "'memory.questions is then': {}",
    Scene(DICTATED, [], ["Done.", calls(PAY)], [PUT_OFF], questions={PAY[0]: "How much?"}),
)
_next(
    "a look-up takes the place of a held call",
    "find_customer(",
    Scene(GREET, [], [calls(GUESSED), calls(FIND)]),
)
_next(
    "the look-up fails, so the question stays",
    "tell me: to",
    Scene(GREET, [], [calls(GUESSED), "No."]),
)
_next(
    "another call can run, so there is no look-up",
    "tell me: to",
    Scene(GREET, [], [calls(OPEN, GUESSED)]),
)
_next(
    "only the second of two holds has a look-up",
    "find_customer(",
    Scene(GREET, [], [calls(("pay", {}), GUESSED), calls(FIND)]),
)


run_calls = Exercise(
    "8b",
    loop.run_calls,
    (
        "Lesson 7's run_call already turns holds and errors into results. Write the runner for it.",
        "Before the runner: pause, choose the confirmer, and make the semaphore. Inside it: add the "
        "attempt, and change its outcome as you learn more, so that it is right wherever an error strikes.",
        'attempt = Attempt(tool.name, arguments, turn.number, "refused") // after approval: attempt.'
        'outcome = "unknown" // except (ToolError, RateLimited): attempt.outcome = "failed"; raise // '
        "results = await asyncio.gather(*(run_call(call, turn.registry, run) for call in turn.calls))",
    ),
    core=False,
)
_run, NO = plays(run_calls, lambda turn: (turn,)), {"confirm": lambda *_: False}
_run("two reads, together", "5123}) at 0.0 s", Scene(BOTH, [FIND, LOOK], settings=NO))
_run("at_once is 1", "5123}) at 2.0 s", Scene(BOTH, [FIND, LOOK], settings={"at_once": 1}))
_run("with a side effect, one at a time", "20}) at 1.0 s", Scene(DICTATED, [LOOK, PAY]))
_run(
    "a held side effect", "5123}) at 0.0 s", Scene(VAGUE, [FIND, Call(*PAY, problem="Held."), LOOK])
)
_run(
    "a held call to an unknown tool", "No such", Scene(VAGUE, [Call("pay", {}, problem="No such")])
)
_run("the confirmer says no", "'refused'", Scene(DICTATED, [PAY], settings=NO))
_run("the tool rejects the call", "'failed'", Scene(DICTATED, [_paying(order_id=REJECTED)]))
_run("the tool is busy", "'failed'", Scene(DICTATED, [_paying(order_id=BUSY)]))
_run("the tool times out", "'unknown'", Scene(DICTATED, [_paying(order_id=SILENT)]))
_run("the decision is yes", "'ok'", Scene(DICTATED, [PAY], settings=NO), lambda turn: (turn, True))
_run("the decision is no", "'refused'", Scene(DICTATED, [PAY]), lambda turn: (turn, False))


def _pausing(title: str, shows: str, wanted: list[Any], *decision: bool) -> None:
    @run_calls.scenario(f"pause_in is set, and {title}")
    def _(trial: Trial) -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene = Scene(DICTATED, wanted, settings={"pause_in": Path(folder)})
            alike(trial, run_calls, scene, lambda turn: (turn, *decision), shows)


_pausing("a side effect is due", "raises Paused", [LOOK, PAY])
_pausing("there are only reads", "'ok'", [LOOK])
_pausing("the decision has been made", "'refused'", [PAY], False)


finish = Exercise(
    "8b",
    loop.finish,
    (
        "Collect lines in a list, with the model's answer first, and join those that are not empty.",
        "Keep this turn's attempts at side effects that have no open question. A tool is not done if "
        'none of its attempts is "ok" or "unknown". memory.phrase takes any number of names.',
        "if not_done: lines.append(memory.phrase(NOT_DONE, *not_done)), and the same for UNSURE // "
        'answer = "\\n".join(filter(None, [*lines, *memory.questions.values()]))',
    ),
    core=False,
)


def _finishes(title: str, shows: str, *attempts: Attempt, **more: Any) -> None:
    scene = replace(Scene(DICTATED, attempts=attempts, answer="Refunded."), **more)
    plays(finish, lambda turn: (turn,))(title, shows, scene)


AS_IT_IS, HOW_MUCH = "it returns 'Refunded.'", {PAY[0]: "How much?"}
_finishes("the action ran", AS_IT_IS, *PAID)
_finishes("the action was refused", "Not done", _was("refused", PAY))
_finishes("it was put off, and then ran", AS_IT_IS, PUT_OFF, *PAID)
_finishes("a read failed", AS_IT_IS, _was("failed", LOOK))
_finishes(
    "one is unknown, and two are not done",
    "sign; send message",
    _was("unknown", PAY),
    _was("held", OPEN),
    _was("failed", GUESSED),
)
_finishes("a question is open", "How much?", PUT_OFF, questions=HOW_MUCH)
_finishes(
    "there is only a question", "it returns 'How much?'", PUT_OFF, questions=HOW_MUCH, answer=""
)
_finishes(
    "it failed in an earlier turn",
    AS_IT_IS,
    _was("failed", PAY),
    said=[DICTATED, "Again."],
    answers=["No."],
)


run_turn = Exercise(
    "8b",
    loop.run_turn,
    (
        "It is lesson 7's loop with one more way out. turn.ask counts the steps, so `while True` is safe.",
        "Add next_reply's messages. With no calls, finish. Otherwise run_calls, and only then test "
        "whether to stop and ask, so that every call has its result.",
        "if all(call.problem for call in turn.calls) and turn.memory.questions and turn.memory.since("
        'turn.number, "waiting"): // turn.messages.append(spoken("", turn.messages)); return finish(turn)',
    ),
)
_turn = plays(run_turn, lambda turn: (turn,))
_turn("no tool is needed", "it returns 'Hello.'", Scene("Hi", [], ["Hello."]))
_turn("a call, and an answer", "it returns 'Lost.'", Scene(STATUS, [], [calls(LOOK), "Lost."]))
_turn(
    "only the user can help",
    "it returns 'Before I go on",
    Scene(VAGUE, [], [calls(PAY), NOT_GIVEN]),
)
_turn(
    "the user has answered, so it goes on",
    "20}) at 0.0 s",
    Scene([VAGUE, "$20."], [], [calls(PAY), "Done."], [PUT_OFF], ["How much?"]),
)
_turn(
    "the model can fix the call itself",
    "it returns 'Done.'",
    Scene(DICTATED, [], [calls(_paying(amount="lots")), calls(PAY), "Done."]),
)
_turn(
    "one call ran, so the model reports it before our question",
    "nBefore I go on",
    Scene(VAGUE, [], [calls(OPEN, PAY), NOT_GIVEN, "The sign is set.", "I cannot."]),
)
_turn(
    "a call is waiting, and there is nothing to ask",
    "it returns 'Done.",
    Scene(VAGUE, [], [calls(("get_order", {}), PAY), "Done.", "I cannot."]),
)
_turn(
    "a repeat has a question, and the model still owes an answer",
    "it returns 'It did.",
    replace(_later("Did it go through?"), calls=(), replies=[calls(PAY), "It did."]),
)
_turn(
    "the model never stops calling", "StepLimit", Scene(STATUS, [], [calls(LOOK)] * 2, steps_left=2)
)
