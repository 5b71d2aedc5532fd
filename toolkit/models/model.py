"""A source of replies, behind the real `openai` client."""

import asyncio
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx2
from openai import AsyncOpenAI, OpenAI

from toolkit import clock

Json = dict[str, Any]
NOWHERE = "http://workbook.invalid/v1"  # the transport answers, so no socket is ever opened


@dataclass(frozen=True)
class Exchange:
    request: Json
    reply: Json  # the response body: `choices` and `usage`, a stream's `chunks`, or `error`
    seconds: float = 0.0
    status: int = 200


class Model(ABC):
    """Subclasses differ only in where a reply comes from."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.source = name  # where the replies come from, in words for a table's corner
        self.live, self.at_once = False, 1  # whether they may cost money; how many cases at a time
        self.exchanges: list[Exchange] = []

    @abstractmethod
    def answer(self, request: Json) -> Exchange: ...

    @cached_property
    def client(self) -> OpenAI:
        def handle(request: httpx2.Request) -> httpx2.Response:
            return self._respond(self._exchange(request))

        http = httpx2.Client(transport=httpx2.MockTransport(handle))
        return OpenAI(base_url=NOWHERE, api_key="none", max_retries=0, http_client=http)

    @cached_property
    def async_client(self) -> AsyncOpenAI:
        async def handle(request: httpx2.Request) -> httpx2.Response:
            if self.live and not clock.is_virtual():  # a real wait, which must block no one
                return self._respond(await asyncio.to_thread(self._exchange, request))
            exchange = self._exchange(request)
            await clock.spend(exchange.seconds)
            return self._respond(exchange)

        http = httpx2.AsyncClient(transport=httpx2.MockTransport(handle))
        return AsyncOpenAI(base_url=NOWHERE, api_key="none", max_retries=0, http_client=http)

    def _exchange(self, request: httpx2.Request) -> Exchange:
        exchange = self.answer(json.loads(request.content))
        self.exchanges.append(exchange)
        return exchange

    def _respond(self, exchange: Exchange) -> httpx2.Response:
        if "chunks" in exchange.reply:
            events = [*map(json.dumps, exchange.reply["chunks"]), "[DONE]"]
            text = "".join(f"data: {event}\n\n" for event in events)
            return httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})
        envelope = {"id": "chatcmpl-0", "object": "chat.completion", "created": 0}
        body = envelope | {"model": self.name} if exchange.status == 200 else {}
        return httpx2.Response(exchange.status, json=body | exchange.reply)
