"""What a check can see and say: the conversation so far, and this turn's ways to the model."""

import re
from dataclasses import dataclass, field
from datetime import date

from openai import AsyncOpenAI

from toolkit.errors import ToolError
from toolkit.reference.calls import Call, Json, Message, StepLimit, sendable
from toolkit.reference.context import retrieve
from toolkit.reference.protocols import CallProtocol, read_tolerantly
from toolkit.reference.quirks import narrowed, reply_of
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.settings import Settings
from toolkit.reference.text import Known


@dataclass
class Hold(ToolError):
    reason: str  # for the model, in place of a result
    outcome: str = "held"  # or "waiting" (it is still wanted), "repeat" or "bad arguments"
    question: str = ""  # for the user
    look_up: dict[str, list[Tool]] = field(default_factory=dict)  # what, and with which reads


@dataclass
class Attempt(Call):
    outcome: str = "new"  # then a hold's, or "due"; then "refused", "ok", "failed" or "unknown"
    result: str = ""
    question: str = ""


@dataclass
class Memory:
    said: list[str]  # by the user, one for each turn
    answers: list[str]  # the model's own, without our lines
    asked: list[str]  # our questions, to which the user has just replied
    earlier: list[Attempt]  # in earlier turns
    attempts: list[Attempt]  # in this turn
    request: str = ""  # the user's latest. A reply to our question is added to it
    steps_left: int = 0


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
        self.today, self.calls = self.settings.today or date.today(), list[Attempt]()
        self.system = "".join(m["content"] for m in self.messages[:1] if m["role"] == "system")
        self.tools, topic = list(self.registry.tools.values()), " ".join(self.memory.said[-3:])
        self.offered = retrieve(topic, self.tools) if self.settings.pieces.retrieval else self.tools
        self.reads = [tool for tool in self.offered if not tool.side_effect]

    def known(self) -> Known:
        """Where a value may come from. Not an error, which may quote an invented one."""
        questions = [text for text in self.memory.answers if re.search("[?？]", text)]
        results = [attempt.result for attempt in self.memory.earlier + self.memory.attempts]
        return Known("\n".join(self.memory.said + questions + results), self.today, self.system)

    def tried(self, *outcomes: str) -> list[Attempt]:
        return [attempt for attempt in self.memory.attempts if attempt.outcome in outcomes]

    def has_run(self, call: Call) -> bool:
        runs = self.tried("ok", "failed")
        return any((run.name, run.arguments) == (call.name, call.arguments) for run in runs)

    def phrase(self, english_and_chinese: tuple[str, str], *names: str) -> str:
        is_chinese = bool(re.search("[\u4e00-\u9fff]", "".join(self.memory.said)))
        return english_and_chinese[is_chinese].format("; ".join(names).replace("_", " "))

    async def ask(self, text: str = "", only: list[Tool] | None = None) -> list[Message]:
        """Get a reply, and read its `calls`. Returns what would join the history, the reply last."""
        if not self.memory.steps_left:
            raise StepLimit("No answer within the limit on requests.")
        self.memory.steps_left -= 1
        added = [{"role": "user", "content": text}] if text else []
        request = self.protocol.request(self.messages + added, ToolRegistry(self.offered).specs())
        native = "tools" in request
        if only == []:
            request = {"messages": self.messages + added}
        elif only and native:
            request |= narrowed(ToolRegistry(only).specs(), self.settings.allowed_tools)
            added = added if self.settings.allowed_tools else []  # else it is a side request
        reply = await self._send(request)
        if self.settings.pieces.parser:
            calls = read_tolerantly(reply, self.tools, native, len(self.messages))
        else:
            calls = self.protocol.read_calls(reply)
        self.calls = [Attempt(**vars(call)) for call in calls]
        return [*added, reply]

    async def says_yes(self, question: str) -> bool:
        """A narrow question to the model, on the side, for what code cannot tell."""
        reply = await self._send({"messages": [{"role": "user", "content": sendable(question)}]})
        verdict = str(reply.get("content")).rpartition("</think>")[2].lower()
        return re.findall(r"\b(?:yes|no)\b", verdict)[-1:] == ["yes"]

    async def _send(self, request: Json) -> Message:
        start = self.settings.trace.now()
        response = await self.client.chat.completions.create(model=self.model, **request)
        self.settings.trace.note("model", start)
        return reply_of(response, self.messages)
