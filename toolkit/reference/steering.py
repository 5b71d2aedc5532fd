"""A protocol around a protocol: it shapes each request, and reads each reply with more care."""

from collections import Counter

from toolkit.reference import context, quirks
from toolkit.reference.calls import Call, Json, Message, StepLimit
from toolkit.reference.dispatch import Dispatcher
from toolkit.reference.protocols import CallProtocol, Native
from toolkit.reference.registry import Tool
from toolkit.reference.rescue import rescue


class RepeatedCalls(StepLimit):
    """The model made the same calls a third time."""


class AskUser(Exception):
    """Only the user can help now."""


class Steering:
    """Lives for one turn."""

    def __init__(self, protocol: CallProtocol, dispatcher: Dispatcher, max_steps: int) -> None:
        self.protocol, self.dispatcher, self.steps_left = protocol, dispatcher, max_steps
        self.pieces, self.trace = dispatcher.settings.pieces, dispatcher.settings.trace
        self._nudge: list[Message] = []  # for the next request only, and never in the history
        self._objections: set[tuple[str, str, bool]] = set()
        self._batches: Counter[str] = Counter()
        self._length, self._asked_at = 0, 0.0  # of the latest request

    def insist(self, reason: str, tool: Tool | None, answer: str = "", about: str = "") -> bool:
        """Have the next request ask for this tool, or for a plain answer; False if it already has."""
        objection = reason, tool.name if tool else "", bool(about)
        if objection in self._objections:
            return False
        self._objections.add(objection)
        self.dispatcher.enough = tool is None
        if tool:
            hint = f"Call the {tool.name} tool now{about and f' for {about}'}. Reply with only the call."
            self._nudge = [{"role": "assistant", "content": answer}] * bool(answer)
            self._nudge.append({"role": "user", "content": hint})
        self.trace.note(reason, tool=objection[1])
        return True

    def request(self, messages: list[Message], tools: list[Json]) -> Json:
        memory, nudge = self.dispatcher.memory, self._nudge
        if self.dispatcher.questions and not memory.this_turn():
            raise AskUser
        if not self.steps_left:
            raise StepLimit("No answer within the limit on requests.")
        self.steps_left -= 1
        self._nudge, self._length, self._asked_at = [], len(messages), self.trace.now()
        if self.dispatcher.enough:
            return {"messages": messages}
        if self.pieces.retrieval:
            everything = list(self.dispatcher.registry.tools.values())
            likely = {
                tool.name for tool in context.retrieve(" ".join(memory.said[-3:]), everything)
            }
            tools = [spec for spec in tools if spec["function"]["name"] in likely]
        nudge = [m if m["role"] == "user" else quirks.spoken(m["content"], messages) for m in nudge]
        return self.protocol.request([*messages, *nudge], tools)

    def read_calls(self, reply: Message) -> list[Call]:
        if self.pieces.parser:
            names = self.dispatcher.registry.tools
            calls = rescue(
                reply, names, isinstance(self.protocol, Native), f"text{self._length:03}"
            )
        else:
            calls = self.protocol.read_calls(reply)
        self.trace.note("model", self._asked_at, calls=len(calls))
        for call in calls:  # these never reach the dispatcher
            if call.problem or call.name not in self.dispatcher.registry.tools:
                self.trace.note(
                    "call", self.trace.now(), outcome="bad arguments", retries=0, source=""
                )
        if self.dispatcher.questions and calls:
            raise AskUser
        batch = repr([(call.name, sorted(call.arguments.items())) for call in calls])
        self._batches[batch] += bool(calls)
        if self.pieces.repeats and self._batches[batch] > 2:
            raise RepeatedCalls("The model made the same calls three times.")
        self.dispatcher.begin(calls, enough=self.pieces.repeats and self._batches[batch] == 2)
        return calls

    def write_results(self, calls: list[Call], results: list[str]) -> list[Message]:
        return self.protocol.write_results(calls, results)
