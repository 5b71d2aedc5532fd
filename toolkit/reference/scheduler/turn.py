"""One turn, from a user's message to the answer: what a check can see, and its ways to the model."""

import re
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import Any

from openai import AsyncOpenAI

from toolkit.reference.calls import Call, Json, Message, StepLimit
from toolkit.reference.context import retrieve
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.protocols.tolerant import read_tolerantly
from toolkit.reference.quirks import reply_of
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.scheduler.founding import Known
from toolkit.reference.scheduler.memory import Memory
from toolkit.reference.scheduler.settings import Settings


@dataclass
class Nudge:
    """One more request, for a call of one of these tools or, given none, for a plain answer."""

    text: str
    tools: list[Tool]
    required: bool = False  # offer no other tool, and allow no answer. For reads only


@dataclass
class Hold:
    """Why a call does not run now."""

    reason: str  # for the model, in place of a result
    wait: bool = False  # whether the call is still wanted, once it can run
    look_up: Nudge | None = None  # tried first
    question: str = ""  # for the user, if no look-up helps
    outcome: str = "held"


@dataclass
class Turn:
    client: AsyncOpenAI
    model: str
    messages: list[Message]
    registry: ToolRegistry
    protocol: CallProtocol
    settings: Settings
    memory: Memory

    def __post_init__(self) -> None:
        self.number, self.today = len(self.memory.said) - 1, self.settings.today or date.today()
        self.system = "".join(m["content"] for m in self.messages[:1] if m["role"] == "system")
        self.tools = list(self.registry.tools.values())
        if self.settings.pieces.retrieval:  # once, so that the turn's requests all begin alike
            self.tools = retrieve(" ".join(self.memory.said[-3:]), self.tools)
        self.reads = [tool for tool in self.tools if not tool.side_effect]
        self.calls: list[Call] = []  # of the latest reply

    def known(self) -> Known:
        return Known(self.memory.sources(), self.system, self.today)

    def before(self, call: Call) -> list[Call]:
        return list(takewhile(lambda other: other is not call, self.calls))

    async def ask(self, nudge: Nudge | None = None) -> tuple[list[Message], list[Call]]:
        """The messages that would join the history, of which the reply is last; and its calls."""
        if not self.memory.steps_left:
            raise StepLimit("No answer within the limit on requests.")
        self.memory.steps_left -= 1
        added = [{"role": "user", "content": nudge.text}] if nudge and nudge.tools else []
        request = self.protocol.request(self.messages + added, ToolRegistry(self.tools).specs())
        if nudge and not nudge.tools:
            request = {"messages": self.messages}
        elif nudge and nudge.required and "tools" in request:
            request |= self._narrowed(nudge.tools)
            added = added if self.settings.allowed_tools else []  # it was a request on the side
        reply = await self._send(request)
        if self.settings.pieces.parser:
            self.calls = read_tolerantly(reply, self.registry, self.protocol, len(self.messages))
        else:
            self.calls = self.protocol.read_calls(reply)
        return [*added, reply], self.calls

    async def says_yes(self, question: str) -> bool:
        """A narrow question to the model, for what code cannot tell. No clear yes is a no."""
        reply = await self._send({"messages": [{"role": "user", "content": question}]})
        return re.findall(r"\b(?:yes|no)\b", (reply.get("content") or "").lower())[-1:] == ["yes"]

    def _narrowed(self, tools: list[Tool]) -> Json:
        if not self.settings.allowed_tools:
            return {"tools": ToolRegistry(tools).specs(), "tool_choice": "required"}
        names = [{"type": "function", "function": {"name": tool.name}} for tool in tools]
        allowed = {"mode": "required", "tools": names}
        return {"tool_choice": {"type": "allowed_tools", "allowed_tools": allowed}}

    async def _send(self, request: Json) -> Any:
        start = self.settings.trace.now()
        response = await self.client.chat.completions.create(model=self.model, **request)
        self.settings.trace.note("model", start)
        return reply_of(response, self.messages)
