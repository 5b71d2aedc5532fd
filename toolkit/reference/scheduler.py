"""The scheduler layer: the pieces, put around the agent loop, under either protocol."""

from datetime import date

from openai import AsyncOpenAI

from toolkit.reference import dates, intent, quirks, review
from toolkit.reference.agent import run_agent
from toolkit.reference.calls import Message, StepLimit
from toolkit.reference.dispatch import Dispatcher, Settings
from toolkit.reference.memory import Memory
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.registry import ToolRegistry
from toolkit.reference.steering import AskUser, Steering


class Scheduler:
    """One for each conversation. Its `run` takes the place of `run_agent`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.memory = Memory(dates.Calendar(settings.today or date.today()))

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
        self._hear(messages)
        dispatcher = Dispatcher(self.settings, self.memory, registry)
        steering = Steering(protocol, dispatcher, max_steps)
        try:
            while True:  # until `steering` has counted max_steps requests
                answer = await run_agent(
                    client, model, messages, registry, steering, dispatcher.run, max_steps
                )
                last = messages.pop()  # an answer joins the history only once it has been accepted
                if not self._object(answer, steering):
                    break
        except (AskUser, StepLimit) as stop:
            if messages[-1]["role"] == "assistant":  # its calls never ran, and have no results
                messages.pop()
            if isinstance(stop, StepLimit):
                self.settings.trace.note("stop", reason=type(stop).__name__)
                raise
            answer, last = "", quirks.spoken("", messages)
        if self.settings.pieces.claims and (
            tool := review.false_claim(answer, self.memory, registry)
        ):
            answer = review.corrected(answer, tool, self.memory)
        answer = " ".join([answer, *dispatcher.questions]).strip()
        messages.append(last | {"content": answer})
        self.settings.trace.note("stop", reason="question" if dispatcher.questions else "answer")
        return answer

    def _hear(self, messages: list[Message]) -> None:
        for_model, for_checks = self.memory.calendar.write_out(messages[-1]["content"])
        self.memory.said.append(for_checks)
        if self.settings.pieces.dates:
            messages[-1] = messages[-1] | {"content": for_model}

    def _object(self, answer: str, steering: Steering) -> bool:
        """Whether the answer is sent back. Each objection is made once in a turn."""
        pieces, memory, registry = self.settings.pieces, self.memory, steering.dispatcher.registry
        if steering.dispatcher.questions or not steering.steps_left:
            return False
        read = review.missed_read(answer, memory, registry) if pieces.missed_calls else None
        # Shown its own sums, a model passes them to the tool. Shown a refusal, it repeats that.
        draft = answer if read and review.made_up(read, answer, memory) else ""
        if read and steering.insist("missed call", read, draft):
            return True
        if pieces.missed_calls and (partly := review.left_out(memory, registry)):
            tool, rest = partly
            if steering.insist("missed call", tool, about=" and ".join(rest)):
                return True
        # The model itself wanted this call, so it is reminded; under an "if" it has to decide.
        for tool in [] if intent.conditional(memory.said[-1]) else steering.dispatcher.postponed:
            if not memory.tried(tool.name) and steering.insist("postponed call", tool):
                return True
        action = review.false_claim(answer, memory, registry) if pieces.claims else None
        open_request = (
            action and intent.stance(action, memory.said) and not memory.tried(action.name)
        )
        if action and open_request and steering.insist("false claim", action):
            return True
        if pieces.grounding and (gap := review.unasked(answer, memory, registry)):
            steering.dispatcher.ask_for(*gap)
            raise AskUser
        # Offered tools, a small model can forget that it may simply answer.
        dodged = pieces.second_try and review.no_answer(answer, memory)
        return dodged and steering.insist("no answer", None)
