"""One run's world: the tools as callables, the faults due, and a log of what really ran."""

import random
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from toolkit import clock
from toolkit.errors import ToolError
from toolkit.world.faults import HANG_SECONDS, KINDS, REFUSALS, Fault, Kind, spoil
from toolkit.world.service import Service
from toolkit.world.travel import TRAVEL


@dataclass(frozen=True)
class Event:
    """A call whose arguments the tool accepted."""

    name: str
    arguments: dict[str, Any]  # as the tool understood them
    fault: Kind | None = None
    refused: bool = False  # by the function itself, with a ToolError

    @property
    def done(self) -> bool:
        return self.fault not in REFUSALS


class World:
    """Deterministic and offline. `faults` are certain; `fault_rate` draws more from `seed`."""

    def __init__(
        self,
        faults: Iterable[Fault] = (),
        fault_rate: float = 0.0,
        seed: int = 0,
        services: Iterable[Service] = TRAVEL,
    ) -> None:
        self.services = {service.name: service for service in services}
        self.log: list[Event] = []
        self.crashes: list[tuple[str, Exception]] = []
        self._faults, self._fault_rate, self._dice = tuple(faults), fault_rate, random.Random(seed)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The specs, as OpenAI's `tools` parameter takes them."""
        return [service.spec for service in self.services.values()]

    @property
    def functions(self) -> dict[str, Callable[..., Any]]:
        """Each tool as a plain function of keyword arguments. These answer at once."""
        return {name: self._plain(service) for name, service in self.services.items()}

    @property
    def async_functions(self) -> dict[str, Callable[..., Awaitable[Any]]]:
        """The same tools, taking their simulated time when on the virtual clock."""
        return {name: self._timed(service) for name, service in self.services.items()}

    @property
    def outbox(self) -> list[dict[str, Any]]:
        return [e.arguments for e in self.log if e.name == "send_email" and e.done]

    @property
    def bookings(self) -> list[dict[str, Any]]:
        return [e.arguments for e in self.log if e.name == "book_hotel" and e.done]

    def _plain(self, service: Service) -> Callable[..., Any]:
        def function(**arguments: Any) -> Any:
            event = self._accept(service, arguments)
            return spoil(service.answer(**event.arguments), event.fault)

        return function

    def _timed(self, service: Service) -> Callable[..., Awaitable[Any]]:
        async def function(**arguments: Any) -> Any:
            event = self._accept(service, arguments)
            await clock.spend(HANG_SECONDS if event.fault == "timeout" else service.seconds)
            try:
                result = service.answer(**event.arguments)
            except ToolError:
                self.log[self.log.index(event)] = replace(event, refused=True)
                raise
            except Exception as error:  # a user's own tool, whose faults the model is not shown
                self.crashes.append((service.name, error))
                raise
            return spoil(result, event.fault)

        return function

    def _accept(self, service: Service, arguments: dict[str, Any]) -> Event:
        event = Event(service.name, service.understand(arguments), self._fault_for(service.name))
        self.log.append(event)
        return event

    def _fault_for(self, name: str) -> Kind | None:
        earlier = sum(event.name == name for event in self.log) if self._faults else 0
        for fault in self._faults:
            if fault.tool == name and (fault.times is None or earlier < fault.times):
                return fault.kind
        if self._dice.random() < self._fault_rate:
            return KINDS[int(self._dice.random() * len(KINDS))]
        return None
