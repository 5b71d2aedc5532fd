"""One run's view of a model. It keeps its own exchanges, and replays a recording quickly."""

import json
import pickle
import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from openai import AsyncOpenAI, OpenAIError
from openai.types.chat import ChatCompletion

from toolkit import clock
from toolkit.models import Exchange, Model, Recorded
from toolkit.reference.calls import Json


class FirstReplyOnly(OpenAIError):
    """With no function behind a tool, there is no result to send."""


class Abandoned(OpenAIError):
    """The evaluation has ended, and nobody waits for this run."""


class Tap(Model):
    def __init__(
        self, model: Model, first_only: bool = False, ended: threading.Event | None = None
    ) -> None:
        super().__init__(model.name)
        self.model, self.first_only, self.source = model, first_only, model.source
        self._ended = ended

    def answer(self, request: Json) -> Exchange:
        narrow_question = len(request["messages"]) == 1  # a check's, which needs no result
        if self.first_only and self.exchanges and not narrow_question:
            raise FirstReplyOnly
        self._stop_if_ended()  # a request may cost money
        exchange = self.model.answer(request)
        self._stop_if_ended()  # and its reply would run tools
        return exchange

    def _stop_if_ended(self) -> None:
        if self._ended and self._ended.is_set():
            raise Abandoned

    @cached_property
    def async_client(self) -> AsyncOpenAI:
        """Sending a request costs more than the whole agent, so a recorded one skips that."""
        client = super().async_client
        send = client.chat.completions.create

        async def create(**request: Any) -> Any:
            if not (found := _recorded(self.model, json.dumps(request, default=repr))):
                return await send(**request)
            exchange, response = found
            self.replayed(exchange)
            await clock.spend(exchange.seconds)
            return pickle.loads(response)  # a copy, since an agent may change it

        if isinstance(self.model, Recorded) and not (self.model.live or self.first_only):
            vars(client.chat.completions)["create"] = create
        return client

    def replayed(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)


@lru_cache(maxsize=4096)
def _recorded(recording: Recorded, request: str) -> tuple[Exchange, bytes] | None:
    """The exchange, and its response as the client would build it. A stream is left to the client."""
    with suppress(AttributeError, TypeError):  # it holds objects, which the client converts
        if (exchange := recording.find(json.loads(request))) and "choices" in exchange.reply:
            return exchange, pickle.dumps(ChatCompletion.construct(**exchange.reply))
    return None
