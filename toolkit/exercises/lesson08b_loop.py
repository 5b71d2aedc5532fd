"""Lesson 8b, continued: the loop that joins the checks."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolkit.exercises.exercise import Exercise
from toolkit.exercises.lesson08_holds import ADDRESSED
from toolkit.exercises.lesson08b import (
    BOTH,
    DICTATED,
    FIND,
    GUESSED,
    HELD,
    IF_LOST,
    LOOK,
    LOOKED,
    OPEN,
    PAID,
    PAY,
    PUT_OFF,
    STATUS,
    VAGUE,
    WAITS,
    paying,
    was,
    without,
)
from toolkit.exercises.scene_checks import PASSES, Arguments, alike, once_checked, plays
from toolkit.exercises.scenes import BUSY, REJECTED, SHOP, SILENT, Scene
from toolkit.exercises.trial import Trial
from toolkit.models import ScriptEnded, calls
from toolkit.reference import Traits, scheduler
from toolkit.reference.scheduler import checks, replies
from toolkit.reference.scheduler.turn import Attempt

first_hold = Exercise(
    "8b",
    checks.first_hold,
    (
        "It has the shape of lesson 7's run_call: one `try`, in which every step refuses by raising.",
        "A Hold is a ToolError, so one `except ToolError` catches it, an unknown name and a schema "
        "error. Raise a ToolError yourself for a call that came with a problem.",
        "for piece, check in CHECKS: if getattr(turn.settings.pieces, piece): await check(call, tool, "
        'turn) // hold = error if isinstance(error, Hold) else Hold(str(error), "bad arguments") // '
        "call.problem, call.outcome, call.question = hold.reason, hold.outcome, hold.question",
    ),
)
_first, BAD = plays(first_hold, lambda turn: (turn.calls[-1], turn)), "'bad arguments'"
QUOTED = paying(amount="20")
_first("a good call", "outcome='due'", Scene(DICTATED, [PAY]))
_first("the call keeps its coerced arguments", "'amount': 20}", Scene(DICTATED, [QUOTED]))
_first("coercion is switched off", BAD, Scene(DICTATED, [QUOTED], settings=without("coercion")))
_first(
    "the call could not be parsed", "Cut off.", Scene(DICTATED, [Attempt(*PAY, problem="Cut off.")])
)
_first("the tool name is unknown", "no tool named", Scene(DICTATED, [("pay", {})]))
_first("the call does not fit its schema", BAD, Scene(DICTATED, [paying(amount="lots")]))
_first(
    "validation is switched off",
    PASSES,
    Scene(DICTATED, [paying(colour="order")], settings=without("validation")),
)
_first("the call keeps the hold's question", "question='Before", Scene(VAGUE, [PAY]))
MAYA = [(GUESSED[0], {"to": "Maya", "text": "Greetings"})]
NAMED = Scene("Send Maya greetings.", MAYA, tools=[SHOP[FIND[0]], ADDRESSED])
_first("a name for an address, which a read could find", "'waiting'", NAMED)
_first("a name for an address, which no read could find", BAD, replace(NAMED, tools=[ADDRESSED]))
_first(
    "a name for an address, with grounding off", BAD, replace(NAMED, settings=without("grounding"))
)
_first("a check holds a repeat", "'repeat'", Scene(DICTATED, [PAY], attempts=PAID))
_first(
    "the repeat check is switched off",
    PASSES,
    Scene(DICTATED, [PAY], [], PAID, settings=without("repeats")),
)
_first("checking stops at the first hold", WAITS, Scene(VAGUE, [LOOK, PAY]))


@first_hold.scenario("a side question fails, which is no fault of the call")
def _(trial: Trial) -> None:
    turn = Scene(IF_LOST, [PAY], attempts=LOOKED).start(trial.script([]))
    trial.raises(ScriptEnded, lambda: trial.call(turn.calls[0], turn))


nudged = Exercise(
    "8b",
    replies.nudged,
    (
        "turn.ask replaces turn.calls, so keep the old list. It also tells whether this is a look-up.",
        "Start from whether the reply is of the right kind: calls if there are tools, and none if "
        "not. Then go through the calls, and stop testing at the first that is not good.",
        "good = good and call.name in wanted and not turn.has_run(call) // for a read: good = good and "
        "all(is_founded(v, turn.known()) for v in leaves(call.arguments, tool) if held or "
        "not CODE.search(str(v))) // good = good and not await first_hold(call, turn)",
    ),
    core=False,
)


def _nudging(*names: str) -> Arguments:
    return lambda turn: ("Go on." if names else "", [*map(turn.registry.get, names)], turn)


_nudge, NOTHING, KEPT = plays(nudged, _nudging("get_order")), "it returns []", "it returns [{"
LOOK_UP, FOR_PAY = _nudging("find_customer"), _nudging("refund_order")
_nudge("the model makes the call", KEPT, Scene(STATUS, [], [calls(LOOK)]))
_nudge("the model only talks", NOTHING, Scene(STATUS, [PAY], ["I cannot."]))
_nudge("the model also calls another tool", NOTHING, Scene(DICTATED, [], [calls(LOOK, PAY)]))
_nudge("the call has already run", NOTHING, Scene(STATUS, [], [calls(LOOK)], LOOKED))
_nudge("a check holds the call", NOTHING, Scene(VAGUE, [], [calls(PAY)]), FOR_PAY)
_nudge(
    "nothing is checked after a bad call", NOTHING, Scene(VAGUE, [], [calls(OPEN, PAY)]), FOR_PAY
)
_nudge("a look-up of what was said", KEPT, Scene("Greet Maya.", [GUESSED], [calls(FIND)]), LOOK_UP)
_nudge("a look-up of a guess", NOTHING, Scene("问候她", [GUESSED], [calls(FIND)]), LOOK_UP)
_nudge(
    "a read with a guess, when the nudge is not forced",
    NOTHING,
    Scene("问候她", [], [calls(FIND)]),
    _nudging(FIND[0]),
)
WORKED_OUT = Scene(
    "Who joined the day before March 20?", [], [calls((FIND[0], {"name": "2027-03-19"}))]
)
_nudge("a read's calculated day is left to the checks", KEPT, WORKED_OUT, _nudging(FIND[0]))
_nudge(
    "a look-up may not use a calculated day", NOTHING, replace(WORKED_OUT, calls=[GUESSED]), LOOK_UP
)
_nudge(
    "a side effect may be reworded",
    KEPT,
    Scene("Send a greeting to maya@example.com.", [], [calls(GUESSED)]),
    _nudging(GUESSED[0]),
)
_nudge("a look-up with another tool", NOTHING, Scene(STATUS, [GUESSED], [calls(LOOK)]), LOOK_UP)
_nudge("a plain answer is wanted, and comes", KEPT, Scene("Hi", [], ["Hello."]), _nudging())
_nudge(
    "a plain answer is wanted, and a call comes",
    NOTHING,
    Scene(STATUS, [], [calls(LOOK)]),
    _nudging(),
)


next_reply = Exercise(
    "8b",
    replies.next_reply,
    (
        "Go in three steps: ask and check, try one nudge if there is one, and then update the attempts.",
        "nudged replaces turn.calls, so keep the first reply's calls in a variable. Await first_hold "
        "for one call after another, since a check looks at the outcomes of the calls before it.",
        "holds = [await first_hold(call, turn) for call in turn.calls] // if nudge and memory."
        "steps_left and (better := await nudged(*nudge, turn)): calls = held + turn.calls // "
        "memory.attempts = [a for a in memory.attempts if a.name not in retried or a.outcome in "
        '("ok", "unknown", "refused")] + calls',
    ),
)
_next, GREET = plays(next_reply, lambda turn: (turn,)), "Send Maya our greetings."
AS_IT_WAS = "'Lost.', 'role': 'assistant'}]"
_next("an answer", "Hello.", Scene("Hi", [], ["Hello."]))
_next("a good call, which gets no nudge", "get_order", Scene(STATUS, [], [calls(LOOK)]))
_next("a held call", "tell me: amount", Scene(VAGUE, [], [calls(PAY)]))
_next("the same call twice", "'repeat'", Scene(DICTATED, [], [calls(PAY, PAY)]))
_next("a nudge gets a better reply", "missed call", Scene(STATUS, [], ["Lost.", calls(LOOK)]))
_next("a nudge gets a plain answer", "no answer", Scene("Hi", [], ["", "Hello."]))
_next("a nudge fails", AS_IT_WAS, Scene(STATUS, [], ["Lost.", "I cannot."]))
_next("no request is left for a nudge", AS_IT_WAS, Scene(STATUS, [], ["Lost."], steps_left=1))
_next(
    "a delayed call is made again, and takes the place of the old one",
    "outcome='due'",
    Scene(DICTATED, [], ["Done.", calls(PAY)], [PUT_OFF, was("held", OPEN)]),
)
_next(
    "attempts that ran, may have run or were refused are kept",
    "outcome='refused'",
    Scene(
        DICTATED, [], [calls(PAY)], [was(o, PAY) for o in ("failed", "ok", "unknown", "refused")]
    ),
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
    "only the last value of the last hold can be looked up",
    "First look up the to",
    Scene(
        GREET, [], [calls(("pay", {}), (GUESSED[0], {"text": "Hi", "to": "a@b.c"})), calls(FIND)]
    ),
)


run_calls = Exercise(
    "8b",
    scheduler.run_calls,
    (
        "Lesson 7's run_call already turns holds and errors into results. Write the runner for it.",
        "Before the runner: pause, choose the confirmer, and make the semaphore. Inside it, change "
        "the call's outcome as you learn more, so that it is right wherever an error happens.",
        'async def run(call, tool, arguments): // if not approved: call.outcome = "refused", trace it, '
        'and raise // after approval: call.outcome = "unknown" // except (ToolError, RateLimited): '
        'call.outcome = "failed"; raise // results = await asyncio.gather(*(run_call(call, '
        "turn.registry, partial(run, call)) for call in turn.calls))",
    ),
    core=False,
)
_run, NO = plays(run_calls, once_checked()), {"confirm": lambda *_: False}
_run("two reads, together", "5123}) at 0.0 s", Scene(BOTH, [FIND, LOOK], settings=NO))
_run("at_once is 1", "5123}) at 2.0 s", Scene(BOTH, [FIND, LOOK], settings={"at_once": 1}))
_run("with a side effect, one at a time", "20}) at 1.0 s", Scene(DICTATED, [LOOK, PAY]))
_run("a held side effect", "5123}) at 0.0 s", Scene(VAGUE, [FIND, HELD, LOOK]))
_run(
    "a held call to an unknown tool",
    "No such",
    Scene(VAGUE, [Attempt("pay", {}, problem="No such")]),
)
_run("the confirmer says no", "'refused'", Scene(DICTATED, [PAY], settings=NO))
_run(
    "the confirmer approves only this tool with these arguments",
    "'ok'",
    Scene(DICTATED, [PAY], settings={"confirm": lambda tool, given: (tool.name, given) == PAY}),
)
_run("the tool rejects the call", "'failed'", Scene(DICTATED, [paying(order_id=REJECTED)]))
_run("the tool is busy", "'failed'", Scene(DICTATED, [paying(order_id=BUSY)]))
_run("the tool times out", "'unknown'", Scene(DICTATED, [paying(order_id=SILENT)]))
_run("the decision is yes", "'ok'", Scene(DICTATED, [PAY], settings=NO), once_checked(True))
_run("the decision is no", "'refused'", Scene(DICTATED, [PAY]), once_checked(False))


async def _echo(request: str, result: Any) -> str:
    return request


_run(
    "run_guarded needs the user request, to summarise a long result",
    "result='Lost?'",
    Scene("Lost?", [LOOK], settings={"max_result": 20, "summarise": _echo}),
)
_run(
    "run_guarded needs the registry, to find a backup tool",
    "from the backup",
    Scene(
        STATUS,
        [(LOOK[0], {"order_id": SILENT})],
        tools=[
            replace(SHOP[LOOK[0]], traits=Traits(backup="old_system")),
            replace(
                SHOP[LOOK[0]],
                name="old_system",
                function=lambda **_: _echo("from the backup", None),
            ),
        ],
    ),
)


def _pausing(title: str, shows: str, wanted: list[Any], *decision: bool) -> None:
    @run_calls.scenario(f"pause_in is set, and {title}")
    def _(trial: Trial) -> None:
        with tempfile.TemporaryDirectory() as folder:
            scene = Scene(DICTATED, wanted, settings={"pause_in": Path(folder)})
            alike(run_calls, scene, once_checked(*decision), shows)(trial)


_pausing("a side effect is due", "raises Paused", [LOOK, PAY])
_pausing("there are only reads", "'ok'", [LOOK])
_pausing("the decision has been made", "'refused'", [PAY], False)


finish = Exercise(
    "8b",
    scheduler.finish,
    (
        "Collect lines in a list, with the model's answer first. Each attempt adds at most one.",
        "A question comes before a fact. dict.fromkeys drops repeated lines, and keeps their order.",
        'fact = turn.phrase(UNSURE if call.outcome == "unknown" else NOT_DONE, call.name) // answer = '
        '"\\n".join(dict.fromkeys(filter(None, lines)))',
    ),
    core=False,
)


def _finishes(title: str, shows: str, *attempts: Attempt, **more: Any) -> None:
    scene = replace(Scene(DICTATED, attempts=attempts, answer="Refunded."), **more)
    plays(finish, lambda turn: (turn,))(title, shows, scene)


AS_IT_IS, HOW_MUCH = "it returns 'Refunded.'", was("waiting", PAY, "How much?")
_finishes("the action ran", AS_IT_IS, *PAID)
_finishes("the action ran, and its repeat did not", AS_IT_IS, *PAID, was("repeat", PAY))
_finishes("the action was refused", "Not done", was("refused", PAY))
_finishes("a read failed", AS_IT_IS, was("failed", LOOK))
_finishes(
    "one action is unknown, and two are not done",
    "Not done: send message",
    was("unknown", PAY),
    was("held", OPEN),
    was("failed", GUESSED),
)
_finishes("two attempts have the same line", "Not done", was("held", PAY), was("held", PAY))
_finishes("a question is open", "How much?", HOW_MUCH)
_finishes("a read has a question", "Which?", was("waiting", LOOK, "Which?"))
_finishes("the answer is empty", "it returns 'How much?'", HOW_MUCH, answer="")


run_turn = Exercise(
    "8b",
    scheduler.run_turn,
    (
        "It is lesson 7's loop with one more exit. turn.ask counts the steps, so `while True` is safe.",
        "Add next_reply's messages. With no calls, finish. Otherwise run_calls, and only then test "
        "whether to stop and ask, so that every call has its result.",
        'if all(c.problem for c in turn.calls) and any(c.question for c in turn.tried("waiting")): // '
        'turn.messages.append(spoken("", turn.messages)); return finish(turn)',
    ),
)
_turn = plays(run_turn, lambda turn: (turn,))
_turn("no tool is needed", "it returns 'Hello.'", Scene("Hi", [], ["Hello."]))
_turn("a call, and an answer", "it returns 'Lost.'", Scene(STATUS, [], [calls(LOOK), "Lost."]))
_turn("only the user can help", "it returns 'Before I go on", Scene(VAGUE, [], [calls(PAY)]))
_turn(
    "the user has answered, so the call continues",
    "20}) at 0.0 s",
    Scene([VAGUE, "$20."], [], [calls(PAY), "Done."], answers=["How much?"]),
)
_turn(
    "the model can fix the call itself",
    "it returns 'Done.'",
    Scene(DICTATED, [], [calls(paying(amount="lots")), calls(PAY), "Done."]),
)
_turn(
    "one call ran, so the model reports it before our question",
    "nBefore I go on",
    Scene(VAGUE, [], [calls(OPEN, PAY), "The sign is set.", "I cannot."]),
)
_turn(
    "a call is waiting, and there is nothing to ask",
    "it returns 'Done.",
    Scene(VAGUE, [], [calls(("get_order", {}), PAY), "Done.", "I cannot."]),
)
_turn(
    "a repeat has a question, and the model still owes an answer",
    "it returns 'It did.",
    Scene([DICTATED, "Did it go through?"], [], [calls(PAY), "It did."], [], ["Done."], PAID),
)
_turn(
    "the model never stops calling", "StepLimit", Scene(STATUS, [], [calls(LOOK)] * 2, steps_left=2)
)
