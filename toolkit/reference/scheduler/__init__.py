"""The scheduler layer: get a checked reply, approve and run its calls, and go on until an answer."""

import asyncio
import copy
import inspect
import json
import uuid
from functools import partial
from pathlib import Path

from openai import AsyncOpenAI
from pydantic import TypeAdapter

from toolkit.errors import RateLimited, ToolError
from toolkit.reference.agent import run_call
from toolkit.reference.calls import Json, Message
from toolkit.reference.execution.guarded import run_guarded
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.quirks import spoken
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.scheduler.replies import next_reply
from toolkit.reference.scheduler.turn import Attempt, Memory, Turn
from toolkit.reference.settings import Confirm, Settings
from toolkit.reference.text.dates import date_note

NOT_DONE = "(Not done: {}.)", "（未执行：{}。）"
UNSURE = "(Outcome unknown: {}.)", "（不确定是否成功：{}。）"


async def approved(tool: Tool, arguments: Json, confirm: Confirm | None) -> bool:
    """Whether the confirmer, which may be async, says True. With none, the answer is no."""
    answer = confirm(tool, copy.deepcopy(arguments)) if confirm else False
    return (await answer if inspect.isawaitable(answer) else answer) is True  # "no" is truthy


class Paused(Exception):
    """Show `calls` to a person, keep `state`, which is JSON, and pass it to `Scheduler.resume`."""

    def __init__(self, calls: list[Attempt], turn: Turn, folder: Path) -> None:
        super().__init__(f"Waiting for approval of {', '.join(call.name for call in calls)}.")
        run = {"version": 1, "id": uuid.uuid4().hex, "messages": turn.messages}
        run |= {"calls": len(turn.calls), **TypeAdapter(Memory).dump_python(turn.memory)}
        self.calls, self.state = calls, json.dumps(run)
        folder.mkdir(parents=True, exist_ok=True)
        ticket(self.state, folder).touch()


def ticket(state: str, folder: Path) -> Path:
    """The file that allows one resumption. Its name is a hash, so an edited run has none."""
    text = json.dumps(json.loads(state), sort_keys=True)  # a database may reorder the keys
    return folder / uuid.uuid5(uuid.NAMESPACE_OID, text).hex


async def run_calls(turn: Turn, decision: bool | None = None) -> None:
    """Approve and run the calls that are not held, and add every call's result to the history."""
    settings, registry, request = turn.settings, turn.registry, turn.memory.request
    effects = [call for call in turn.tried("due") if registry.get(call.name).side_effect]
    if effects and decision is None and settings.pause_in:
        raise Paused(effects, turn, settings.pause_in)
    confirm = settings.confirm if decision is None else lambda *_: decision
    slots = asyncio.Semaphore(1 if effects else settings.at_once)  # on, then off: order matters

    async def run(call: Attempt, tool: Tool, arguments: Json) -> str:
        async with slots:
            call.outcome = "refused"
            if tool.side_effect and not await approved(tool, arguments, confirm):
                settings.trace.note_call(tool.name, call.outcome)
                raise ToolError(f"{tool.name} did not run: the user did not approve it.")
            call.outcome = "unknown"
            try:
                call.result = await run_guarded(tool, arguments, registry, settings, request)
            except (ToolError, RateLimited):  # these two mean that nothing was done
                call.outcome = "failed"
                raise
            call.outcome = "ok"
            return call.result

    results = await asyncio.gather(*(run_call(c, registry, partial(run, c)) for c in turn.calls))
    turn.messages += turn.protocol.write_results([*turn.calls], results)


def finish(turn: Turn) -> str:
    """The model's answer as it stands, then the facts and the questions that the user needs."""
    lines, effects = [turn.messages[-1]["content"]], [t.name for t in turn.tools if t.side_effect]
    for call in turn.memory.attempts:
        fact = turn.phrase(UNSURE if call.outcome == "unknown" else NOT_DONE, call.name)
        if call.question or (call.name in effects and call.outcome not in ("ok", "repeat")):
            lines.append(call.question or fact)
    answer = turn.messages[-1]["content"] = "\n".join(dict.fromkeys(filter(None, lines)))
    turn.memory.answers.append(lines[0])
    return answer


async def run_turn(turn: Turn) -> str:
    """Loop until the model answers, or until only the user can help."""
    while True:
        turn.messages += await next_reply(turn)
        if not turn.calls:
            return finish(turn)
        await run_calls(turn)
        if all(c.problem for c in turn.calls) and any(c.question for c in turn.tried("waiting")):
            turn.messages.append(spoken("", turn.messages))
            return finish(turn)


class Scheduler:
    """One for each conversation. Its `run` takes the place of `run_agent`."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.memory = settings, Memory([], [], [], [], [])

    async def run(
        self, client: AsyncOpenAI, model: str, messages: list[Message], registry: ToolRegistry,
        protocol: CallProtocol, max_steps: int = 6,
    ) -> str:  # fmt: skip
        """Answer the user message that ends `messages`, and append what happened."""
        old, said = self.memory, messages[-1]["content"]
        asked = [call.question for call in old.attempts if call.question]
        request, earlier = f"{old.request} {said}" if asked else said, old.earlier + old.attempts
        self.memory = Memory([*old.said, said], old.answers, asked, earlier, [], request, max_steps)
        turn = Turn(client, model, messages, registry, protocol, self.settings, self.memory)
        if self.settings.pieces.dates and (note := date_note(said, turn.today, turn.system)):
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
            raise ValueError("This run was resumed already, edited, or paused elsewhere.") from None
        run = json.loads(state)
        messages[:], self.memory = run["messages"], TypeAdapter(Memory).validate_python(run)
        turn = Turn(client, model, messages, registry, protocol, self.settings, self.memory)
        turn.calls = self.memory.attempts[-run["calls"] :]
        await run_calls(turn, yes is True)
        return await run_turn(turn)
