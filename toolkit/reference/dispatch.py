"""One call's way through the scheduler: mend, check, confirm, run, shorten, and note it down."""

import asyncio
import contextlib
import inspect
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from toolkit.errors import RateLimited, ToolError
from toolkit.reference import context, grounding, guards
from toolkit.reference.calls import Call, Json, result_text
from toolkit.reference.execution import backoff, invoke_with_retries
from toolkit.reference.fallback import Cache, with_fallback
from toolkit.reference.memory import Attempt, Memory
from toolkit.reference.pieces import Pieces
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.trace import Trace
from toolkit.reference.validation import coerce, validate


@dataclass
class Settings:
    confirm: Callable[[Tool, Json], bool | Awaitable[bool]] | None = None  # none: no side effects
    today: date | None = None  # in the user's time zone; by default this machine's
    pieces: Pieces = Pieces()
    at_once: int = 4
    max_result: int = 2000  # characters
    summarise: Callable[[str, Any], Awaitable[Any]] | None = None  # (question, result); else cut
    cache: Cache = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)
    dice: Callable[[], float] = random.random


class Dispatcher:
    """Lives for one turn."""

    def __init__(self, settings: Settings, memory: Memory, registry: ToolRegistry) -> None:
        self.settings, self.memory, self.registry = settings, memory, registry
        self.questions: list[str] = []  # for the user
        self.enough = False  # whether the next request should offer no tools
        self.postponed: list[Tool] = []
        self._batch: list[str] = []
        self._corrected: set[str] = set()
        self._slots = asyncio.Semaphore(settings.at_once)

    def begin(self, calls: list[Call], enough: bool) -> None:
        self._batch, self.enough = [call.name for call in calls], enough

    def ask_for(self, tool: Tool, names: list[str]) -> None:
        for name in names:
            detail = tool.traits.details.get(name)
            general = f"What is the {name}?", f"请问 {name} 是什么？"
            question = self.memory.in_their_language(*(detail and detail.questions or general))
            if question not in self.questions:
                self.questions.append(question)

    async def run(self, tool: Tool, arguments: Json) -> Any:
        """The agent loop's runner."""
        trace = self.settings.trace
        start, notes = trace.now(), {"outcome": "bad arguments", "retries": 0, "source": ""}
        try:
            arguments = self._admit(tool, arguments)
            result = await self._perform(tool, arguments, notes)
            notes["outcome"] = "empty" if result in (None, "", [], {}) else "ok"
            return await self._fit(result)
        except Exception as error:
            if isinstance(error, guards.Held) or not isinstance(error, ToolError):
                notes["outcome"] = type(error).__name__
            raise
        finally:
            trace.note("call", start, tool=tool.name, **notes)

    def _admit(self, tool: Tool, arguments: Json) -> Json:
        pieces, memory = self.settings.pieces, self.memory
        own_words = memory.calendar.take_back
        arguments = {k: own_words(v) if isinstance(v, str) else v for k, v in arguments.items()}
        arguments = coerce(tool, arguments) if pieces.coercion else arguments
        try:
            if pieces.intent:
                guards.check_asked_for(tool, memory, self.registry)
            if pieces.order:
                guards.check_order(tool, arguments, self._batch, memory, self.registry)
            if pieces.conditions:
                guards.check_condition(tool, memory, self.registry)
            if pieces.grounding:
                # A second booking's day need not be the only one that was named.
                alone = self._batch.count(tool.name) == 1 and not memory.tried(tool.name)
                if alone or not tool.side_effect:
                    arguments = grounding.settled(tool, arguments, memory.sources)
                guards.check_given(tool, arguments, memory, tool.name in self._corrected)
            if pieces.validation:
                validate(tool, arguments)
            if pieces.repeats:
                guards.check_once(tool, arguments, memory)
        except guards.Missing as missing:
            self.ask_for(tool, missing.names)
            self.enough = True
            raise
        except guards.Unwanted:
            self.enough = True
            raise
        except guards.TooEarly:
            self.postponed.append(tool)
            raise
        except guards.Held:
            self._corrected.add(tool.name)
            self.postponed.append(tool)
            raise
        return arguments

    async def _perform(self, tool: Tool, arguments: Json, notes: Json) -> Any:
        settings, pieces = self.settings, self.settings.pieces
        attempt = Attempt(tool.name, grounding.identity(tool, arguments), len(self.memory.said))
        self.memory.attempts.append(attempt)  # before any await, so that a twin call sees it

        def wait(number: int) -> float:
            notes["retries"] += 1
            return backoff(number, settings.dice)

        async def run(tool: Tool, arguments: Json) -> Any:
            timeout = tool.traits.timeout if pieces.timeouts else float("inf")
            return await invoke_with_retries(tool, arguments, timeout, 2 * pieces.retries, wait)

        try:
            if tool.side_effect:
                await self._confirm(tool, arguments)
            async with self._slots:
                if pieces.backup:
                    result, notes["source"] = await with_fallback(
                        run, tool, arguments, self.registry, settings.cache
                    )
                else:
                    result = await run(tool, arguments)
        except BaseException as error:
            attempt.outcome = "failed" if isinstance(error, ToolError | RateLimited) else "unknown"
            raise
        attempt.outcome, attempt.result = "ok", result_text(context.shorten(result, 20_000))
        return result

    async def _confirm(self, tool: Tool, arguments: Json) -> None:
        answer = self.settings.confirm(tool, dict(arguments)) if self.settings.confirm else False
        if (await answer if inspect.isawaitable(answer) else answer) is not True:
            self.enough = True
            raise guards.Held(f"{tool.name} did not run: the user has not confirmed it.")

    async def _fit(self, result: Any) -> Any:
        settings = self.settings
        if not settings.pieces.shortening or len(result_text(result)) <= settings.max_result:
            return result
        if settings.summarise:
            with contextlib.suppress(Exception):  # the tool did its work, so this must not fail it
                result = await settings.summarise(self.memory.said[-1], result)
        return context.shorten(result, settings.max_result)
