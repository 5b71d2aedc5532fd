"""The scheduler: a call passes through CHECKS once, is approved, and runs."""

import asyncio
import json
from pathlib import Path

from openai import AsyncOpenAI

from toolkit.errors import RateLimited, ToolError
from toolkit.reference.calls import Call, Message, error_text
from toolkit.reference.execution.guarded import run_guarded
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.quirks import spoken
from toolkit.reference.registry import ToolRegistry
from toolkit.reference.scheduler.approval import Paused, approved, ticket
from toolkit.reference.scheduler.checks import (
    check_condition,
    check_founded,
    check_kind,
    check_order,
    check_repeat,
    check_schema,
)  # fmt: skip
from toolkit.reference.scheduler.founding import is_founded
from toolkit.reference.scheduler.reviews import review_garbled, review_missed, review_unfinished
from toolkit.reference.scheduler.state import Attempt, Hold, Memory, Nudge
from toolkit.reference.scheduler.turn import Turn
from toolkit.reference.settings import Settings
from toolkit.reference.text.dates import date_note
from toolkit.reference.validation import coerce, leaves

CHECKS = [  # each with the piece that switches it on
    ("grounding", check_kind),
    ("validation", check_schema),
    ("order", check_order),
    ("order", check_condition),
    ("grounding", check_founded),
    ("repeats", check_repeat),
]
REVIEWS = [
    ("order", review_unfinished),
    ("missed_calls", review_missed),
    ("second_try", review_garbled),
]
REFUSED = "{} did not run: the user has not confirmed it."
NOT_DONE, UNSURE = (
    ("(Not done: {}.)", "（未执行：{}。）"),
    ("(Outcome unknown: {}.)", "（不确定是否成功：{}。）"),
)


async def first_hold(call: Call, turn: Turn) -> Hold | None:
    """The first reason to hold this call. It also becomes the call's `problem`."""
    try:
        if call.problem:
            raise ToolError(call.problem)
        tool = turn.registry.get(call.name)
    except ToolError as error:
        return Hold(str(error), "bad arguments")
    if turn.settings.pieces.coercion:
        call.arguments = coerce(tool, call.arguments)
    for piece, check in CHECKS:
        if getattr(turn.settings.pieces, piece) and (hold := await check(call, tool, turn)):
            call.problem = hold.reason
            return hold
    return None


def note_hold(call: Call, hold: Hold, turn: Turn) -> None:
    call.problem, trace = hold.reason, turn.settings.trace
    turn.memory.attempts.append(Attempt(call.name, call.arguments, turn.number, hold.outcome))
    if hold.question:
        turn.memory.questions[call.name] = hold.question
    trace.note("call", trace.now(), tool=call.name, outcome=hold.outcome, retries=0, source="")


async def nudged(nudge: Nudge, turn: Turn) -> list[Message]:
    """One more reply, if it is what was asked for and passes every check. Otherwise nothing."""
    if not turn.memory.steps_left:
        return []
    before, added = turn.calls, await turn.ask(nudge)
    tools = {tool.name: tool for tool in nudge.tools}
    done = [(a.name, a.arguments) for a in turn.memory.since(turn.number, "ok", "failed")]
    good = bool(turn.calls) == bool(tools)
    for call in turn.calls:
        good = good and call.name in tools and (call.name, call.arguments) not in done
        if good and nudge.required:  # forced to call, a model makes up what to look for
            good = all(
                is_founded(v, turn.known()) for v in leaves(call.arguments, tools[call.name])
            )
        good = good and not await first_hold(call, turn)
    if not good:
        turn.calls = before
        return []
    turn.settings.trace.note("missed call" if tools else "no answer")
    return added


async def next_reply(turn: Turn) -> list[Message]:
    """The model's next reply, with its calls checked; or a better one, after a nudge."""
    added, questions = await turn.ask(), turn.memory.questions
    for piece, review in [] if turn.calls else REVIEWS:
        nudge = getattr(turn.settings.pieces, piece) and await review(added[-1]["content"], turn)
        if nudge and (better := await nudged(nudge, turn)):
            for call in turn.calls:
                questions.pop(call.name, None)
            return better
    holds = [await first_hold(call, turn) for call in turn.calls]
    for call in turn.calls:
        questions.pop(call.name, None)
    for call, hold in zip(turn.calls, holds, strict=True):
        if hold:
            note_hold(call, hold, turn)
    look_ups = [hold.look_up for hold in holds if hold and hold.look_up]
    if all(holds) and look_ups and (better := await nudged(look_ups[0], turn)):
        questions.clear()
        return better
    return added


async def result_of(call: Call, turn: Turn) -> str:
    if call.problem:
        return error_text(ToolError(call.problem))
    attempt = Attempt(call.name, call.arguments, turn.number, "unknown")  # until it returns
    turn.memory.attempts.append(attempt)
    try:
        tool, request = turn.registry.get(call.name), turn.memory.request
        attempt.result = await run_guarded(
            tool, call.arguments, turn.registry, turn.settings, request
        )
        attempt.outcome = "ok"
    except Exception as error:
        attempt.outcome = "failed" if isinstance(error, ToolError | RateLimited) else "unknown"
        attempt.result = error_text(error)
    return attempt.result


async def run_calls(turn: Turn, decision: bool | None = None) -> None:
    """Approve and run the calls that are not held, and add every call's result to the history."""
    settings, get = turn.settings, turn.registry.get
    effects = [call for call in turn.calls if not call.problem and get(call.name).side_effect]
    if effects and decision is None and settings.pause_in:
        raise Paused(effects, turn, settings.pause_in)
    for call in effects:
        if not (
            decision
            or decision is None
            and await approved(get(call.name), call.arguments, settings.confirm)
        ):
            note_hold(call, Hold(REFUSED.format(call.name), "refused"), turn)
    slots = asyncio.Semaphore(1 if effects else settings.at_once)  # on, then off: order matters

    async def when_free(call: Call) -> str:
        async with slots:
            return await result_of(call, turn)

    results = await asyncio.gather(*map(when_free, turn.calls))
    turn.messages += turn.protocol.write_results(turn.calls, results)


def finish(turn: Turn) -> str:
    """The model's answer as it stands, then the facts and the questions that the user needs."""
    memory, lines = turn.memory, [turn.messages[-1]["content"]]
    effects = {tool.name for tool in turn.tools if tool.side_effect} - memory.questions.keys()
    tried = [attempt for attempt in memory.since(turn.number) if attempt.name in effects]
    ran = {attempt.name for attempt in tried if attempt.outcome in ("ok", "unknown", "repeat")}
    if not_done := [attempt.name for attempt in tried if attempt.name not in ran]:
        lines.append(memory.phrase(NOT_DONE, *not_done))
    if unsure := [attempt.name for attempt in tried if attempt.outcome == "unknown"]:
        lines.append(memory.phrase(UNSURE, *unsure))
    turn.messages[-1]["content"] = answer = "\n".join(
        filter(None, [*lines, *memory.questions.values()])
    )
    memory.answers.append(answer)
    return answer


async def run_turn(turn: Turn) -> str:
    """Loop until the model answers, or until only the user can help."""
    while True:
        turn.messages += await next_reply(turn)
        if not turn.calls:
            return finish(turn)
        await run_calls(turn)
        if (
            turn.memory.questions
            and all(call.problem for call in turn.calls)
            and turn.memory.attempts[-1].outcome == "waiting"
        ):
            turn.messages.append(spoken("", turn.messages))
            return finish(turn)


class Scheduler:
    """One for each conversation. Its `run` takes the place of `run_agent`."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.memory = settings, Memory()

    async def run(
        self, client: AsyncOpenAI, model: str, messages: list[Message], registry: ToolRegistry,
        protocol: CallProtocol, max_steps: int = 6,
    ) -> str:  # fmt: skip
        """Answer the user message that ends `messages`, and append what happened."""
        memory = self.memory
        if not memory.questions:
            memory.began = len(memory.said)
        memory.said.append(messages[-1]["content"])
        memory.questions, memory.steps_left = {}, max_steps
        turn = Turn(client, model, messages, registry, protocol, self.settings, memory)
        if self.settings.pieces.dates and (
            note := date_note(memory.said[-1], turn.today, turn.system)
        ):
            messages.append({"role": "user", "content": note})
        return await run_turn(turn)

    async def resume(
        self, client: AsyncOpenAI, model: str, messages: list[Message], registry: ToolRegistry,
        protocol: CallProtocol, state: str, yes: bool,
    ) -> str:  # fmt: skip
        """Go on from `Paused.state`, after a yes or a no. `messages` is filled with the history."""
        try:  # only one process can delete a file
            ticket(state, self.settings.pause_in or Path()).unlink()
        except FileNotFoundError:
            raise ValueError(
                "This run was resumed already, or not paused in this folder."
            ) from None
        run = json.loads(state)
        messages[:], self.memory = run["messages"], Memory(**run["memory"])
        self.memory.attempts = [Attempt(**fields) for fields in run["memory"]["attempts"]]
        turn = Turn(client, model, messages, registry, protocol, self.settings, self.memory)
        turn.calls = [Call(**fields) for fields in run["calls"]]
        await run_calls(turn, yes is True)
        return await run_turn(turn)
