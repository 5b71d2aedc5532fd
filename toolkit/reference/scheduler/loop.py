"""The scheduler: a call passes through the checks once, in the order of CHECKS."""

import asyncio
from collections.abc import Sequence

from openai import AsyncOpenAI

from toolkit.errors import ToolError
from toolkit.reference.calls import Call, Message, error_text
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.quirks import spoken
from toolkit.reference.registry import ToolRegistry
from toolkit.reference.scheduler.approval import approved, pause, take_ticket
from toolkit.reference.scheduler.checks import (
    Check, check_condition, check_founded, check_kind, check_order, check_repeat, check_schema,
)  # fmt: skip
from toolkit.reference.scheduler.memory import Attempt, Memory
from toolkit.reference.scheduler.reviews import (
    Review,
    review_garbled,
    review_missed,
    review_unfinished,
)
from toolkit.reference.scheduler.running import execute
from toolkit.reference.scheduler.settings import Settings
from toolkit.reference.scheduler.turn import Hold, Nudge, Turn
from toolkit.reference.scheduler.wording import ANSWERS, NOT_DONE, REFUSED, UNKNOWN
from toolkit.reference.text.dates import date_note
from toolkit.reference.validation import coerce

CHECKS: list[tuple[str, Check]] = [  # each with the piece that switches it on
    ("grounding", check_kind),
    ("validation", check_schema),
    ("order", check_order),
    ("order", check_condition),
    ("grounding", check_founded),
    ("repeats", check_repeat),
]
REVIEWS: list[tuple[str, Review]] = [
    ("order", review_unfinished),
    ("missed_calls", review_missed),
    ("second_try", review_garbled),
]


async def first_hold(call: Call, turn: Turn) -> Hold | None:
    """The first check's reason to hold this call, if any has one."""
    try:
        if call.problem:
            raise ToolError(call.problem)
        tool = turn.registry.get(call.name)
    except ToolError as error:
        return Hold(str(error), outcome="bad arguments")
    if turn.settings.pieces.coercion:
        call.arguments = coerce(tool, call.arguments)
    for piece, check in CHECKS:
        if getattr(turn.settings.pieces, piece) and (hold := await check(call, tool, turn)):
            call.problem = hold.reason
            return hold
    return None


async def nudged(nudge: Nudge, turn: Turn) -> bool:
    """Make one more request. Its reply joins the history only if it is what was asked for."""
    if not turn.memory.steps_left:
        return False
    added, calls = await turn.ask(nudge)
    done = [(a.name, a.arguments) for a in turn.memory.since(turn.number, "ok", "failed")]
    for call in calls:
        if call.name not in [tool.name for tool in nudge.tools] or await first_hold(call, turn):
            return False
        if (call.name, call.arguments) in done:
            return False
    if bool(calls) != bool(nudge.tools):
        return False
    turn.settings.trace.note("missed call" if calls else "no answer")
    turn.messages += added
    return True


def note_hold(call: Call, hold: Hold, turn: Turn) -> None:
    call.problem, memory = hold.reason, turn.memory
    memory.attempts.append(Attempt(call.name, call.arguments, turn.number, hold.outcome))
    if hold.wait:
        memory.waiting.append(call.name)
    if hold.question and not hold.look_up:
        memory.questions[call.name] = hold.question
    turn.settings.trace.note(
        "call",
        turn.settings.trace.now(),
        tool=call.name,
        outcome=hold.outcome,
        retries=0,
        source="",
    )


async def run_calls(turn: Turn, answer: bool | None = None) -> None:
    """Approve and run the calls that are not held, and add every call's result to the history."""
    calls, settings = turn.calls, turn.settings
    effects = [c for c in calls if not c.problem and turn.registry.get(c.name).side_effect]
    if effects and answer is None and settings.pause_in:
        raise pause(effects, turn, settings.pause_in)
    for call in effects:
        if not (await approved(call, turn) if answer is None else answer):
            note_hold(call, Hold(REFUSED.format(tool=call.name), outcome="refused"), turn)
    slots = asyncio.Semaphore(1 if effects else settings.at_once)  # on, then off: order matters

    async def result_of(call: Call) -> str:
        async with slots:
            return (
                error_text(ToolError(call.problem)) if call.problem else await execute(call, turn)
            )

    turn.messages += turn.protocol.write_results(
        calls, await asyncio.gather(*map(result_of, calls))
    )


def finish(turn: Turn) -> str:
    """The model's answer as it stands, then the facts and the questions that the user needs."""
    memory, lines = turn.memory, [turn.messages[-1]["content"]]
    effects = [
        a
        for a in memory.since(turn.number)
        if a.name in turn.registry.tools and turn.registry.get(a.name).side_effect
    ]
    unknown = [a.name for a in effects if a.outcome == "unknown"]
    settled = [a.name for a in effects if a.outcome in ("ok", "unknown", "repeat")]
    not_done = [a.name for a in effects if a.name not in settled]
    if lines[0]:
        lines += [
            memory.phrase(w, *names)
            for w, names in [(NOT_DONE, not_done), (UNKNOWN, unknown)]
            if names
        ]
    memory.answers.append("\n".join(filter(None, [*lines, *memory.questions.values()])))
    turn.messages[-1]["content"] = memory.answers[-1]
    return memory.answers[-1]


async def run_turn(turn: Turn) -> str:
    """Loop until the model answers, or until only the user can help."""
    memory = turn.memory
    while True:
        added, calls = await turn.ask()
        if not calls:
            for piece, review in REVIEWS:
                nudge = getattr(turn.settings.pieces, piece) and await review(
                    added[-1]["content"], turn
                )
                if nudge and await nudged(nudge, turn):
                    break
            else:
                turn.messages += added
                return finish(turn)
            if not turn.calls:
                return finish(turn)
            calls, holds = turn.calls, [None] * len(turn.calls)
        else:
            holds = [await first_hold(call, turn) for call in calls]
        for call in calls:  # what was open for these tools is decided anew
            memory.questions.pop(call.name, None)
            memory.waiting = [name for name in memory.waiting if name != call.name]
        for call, hold in zip(calls, holds, strict=True):
            if hold:
                note_hold(call, hold, turn)
        stuck = (
            [hold for hold in holds if hold and hold.wait and hold.question] if all(holds) else []
        )
        look_ups = [hold.look_up for hold in stuck if hold.look_up]
        if look_ups and await nudged(look_ups[0], turn):
            stuck = []
        elif turn.messages[-1]["role"] != "assistant":
            turn.calls = calls
            turn.messages += added
        await run_calls(turn)
        if stuck:
            memory.questions |= {c.name: h.question for c, h in zip(calls, holds) if h in stuck}
            turn.messages.append(spoken("", turn.messages))
            return finish(turn)


class Scheduler:
    """One for each conversation. Its `run` takes the place of `run_agent`."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.memory = settings, Memory()

    async def run(
        self,
        client: AsyncOpenAI,
        model: str,
        messages: list[Message],
        registry: ToolRegistry,
        protocol: CallProtocol,
        max_steps: int = 6,
    ) -> str:
        """Answer the user message that ends `messages`, and append what happened."""
        memory = self.memory
        memory.said.append(messages[-1]["content"])
        turn = Turn(client, model, messages, registry, protocol, self.settings, memory)
        question = " ".join(memory.questions.values())
        if not (
            question
            and await turn.says_yes(ANSWERS.format(question=question, text=memory.said[-1]))
        ):
            memory.waiting = []
        if not question:
            memory.began = turn.number
        memory.questions, memory.steps_left = {}, max_steps
        if self.settings.pieces.dates and (
            note := date_note(memory.said[-1], turn.today, turn.system)
        ):
            messages.append({"role": "user", "content": note})
        return await run_turn(turn)
