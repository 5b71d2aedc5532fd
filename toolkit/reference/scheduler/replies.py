"""Getting a reply that is worth acting on. A nudge asks once more, and never edits an answer."""

import re

from toolkit.reference.calls import Message
from toolkit.reference.registry import Tool
from toolkit.reference.scheduler.checks import IF, first_hold, is_founded, is_met
from toolkit.reference.scheduler.turn import Attempt, Turn
from toolkit.reference.text import CODE
from toolkit.reference.traits import words
from toolkit.reference.validation import leaves

STILL_DUE = "{} has not run yet. If my request needs it, call it now. Reply with only the call."
GO_ON = "The condition is met. Now make the call that I asked for."
CALL_NOW = "Call the {} tool now. Reply with only the call."
LOOK_FIRST = "First look up the {}."
NO_ANSWER = re.compile(r"""\s*(?:\Z|<tools>|\{\s*"name":\s*"\w+",\s*"arguments")""")


def missed_reads(question: str, ran: list[str], tools: list[Tool]) -> list[str]:
    """The names of the tools that are worth suggesting to a model which has skipped them."""
    reads = [tool for tool in tools if not tool.side_effect and tool.name not in ran]
    return [tool.name for tool in reads if words(tool.traits.keywords).search(question)]


async def nudge_for(answer: str, turn: Turn) -> tuple[str, list[Tool]] | None:
    """If the model has answered too soon: what to tell it, and the tools that it may then call."""
    pieces, tried = turn.settings.pieces, [attempt.name for attempt in turn.memory.attempts]
    if pieces.order and (waiting := turn.tried("waiting")):
        return STILL_DUE.format(waiting[0].name), [turn.registry.get(waiting[0].name)]
    only_looked = turn.tried("ok") and set(tried) <= {read.name for read in turn.reads}
    if pieces.order and only_looked and IF.search(turn.memory.request) and await is_met(turn):
        return GO_ON, turn.tools
    if pieces.second_try and NO_ANSWER.match(answer):
        return "", []
    missed = missed_reads(turn.memory.said[-1], tried, turn.offered)
    if pieces.missed_calls and missed and not (turn.tried("ok") or re.search("[?？]", answer)):
        return CALL_NOW.format(missed[0]), [turn.registry.get(missed[0])]
    return None


async def nudged(text: str, tools: list[Tool], turn: Turn) -> list[Message]:
    """One more reply, if it is what was asked for and passes every check. Otherwise nothing."""
    held, wanted = turn.calls, {tool.name: tool for tool in tools}
    added = await turn.ask(text, tools if held or not tools else None)  # a look-up is forced
    good = bool(turn.calls) == bool(tools)
    for call in turn.calls:
        good = good and call.name in wanted and not turn.has_run(call)
        if good and not wanted[call.name].side_effect:  # urged to look, a model makes up what for
            values, known = leaves(call.arguments, wanted[call.name]), turn.known()
            names = [value for value in values if held or not CODE.search(str(value))]
            good = all(is_founded(name, known) for name in names)
        good = good and not await first_hold(call, turn)
    turn.calls = turn.calls if good else held
    return added if good else []


async def next_reply(turn: Turn) -> list[Message]:
    """The model's next reply, with its calls checked; or a better one, after a nudge."""
    memory, added = turn.memory, await turn.ask()
    calls, holds = turn.calls, [await first_hold(call, turn) for call in turn.calls]
    wanted = [pair for hold in holds if hold and all(holds) for pair in hold.look_up.items()]
    look_ups = ((LOOK_FIRST.format(what), reads) for what, reads in wanted if reads)
    nudge = next(look_ups, None) if calls else await nudge_for(added[-1]["content"], turn)
    if nudge and memory.steps_left and (better := await nudged(*nudge, turn)):
        turn.settings.trace.note("missed call" if turn.calls else "no answer")
        held = [Attempt(call.name, call.arguments, outcome=call.outcome) for call in calls]
        calls, added = held + turn.calls, better  # without questions: the look-up may answer them
    # A new call of a tool takes the place of one that was held, or that failed.
    retried, final = {call.name for call in calls}, turn.tried("ok", "unknown", "refused")
    memory.attempts = [a for a in memory.attempts if a in final or a.name not in retried] + calls
    return added
