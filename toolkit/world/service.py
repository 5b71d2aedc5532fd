"""A practice tool, declared once: its spec, how it reads arguments, and its answer."""

import inspect
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolkit.errors import ToolError
from toolkit.world.parameters import Parameter

Answer = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class Service:
    answer: Answer  # takes arguments that have been read; its docstring is the description
    parameters: dict[str, Parameter]
    seconds: float  # simulated
    side_effect: bool
    keywords: str  # plain words with | between them

    @property
    def name(self) -> str:
        return self.answer.__name__

    @cached_property
    def defaults(self) -> dict[str, Any]:
        declared = inspect.signature(self.answer).parameters.values()
        return {p.name: p.default for p in declared if p.default is not p.empty}

    @property
    def spec(self) -> dict[str, Any]:
        """The tool as OpenAI's `tools` list describes one."""
        schema = {
            "type": "object",
            "properties": {name: dict(p.schema) for name, p in self.parameters.items()},
            "required": [name for name in self.parameters if name not in self.defaults],
        }
        function = {"name": self.name, "description": self.answer.__doc__, "parameters": schema}
        return {"type": "function", "function": function}

    def read(self, name: str, value: Any) -> Any:
        """One argument as the tool understands it: 北京 is Beijing, and 2*3 is 6."""
        if name not in self.parameters:
            raise ToolError(f"{self.name} has no {name!r}; it takes {', '.join(self.parameters)}.")
        try:
            return self.parameters[name].read(value)
        except ToolError as error:
            raise ToolError(f"{name}: {error}") from None

    def understand(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Every argument read, and defaults filled in. A null counts as left out."""
        given = {k: self.read(k, v) for k, v in arguments.items() if v is not None}
        given = self.defaults | given
        if missing := [name for name in self.parameters if name not in given]:
            raise ToolError(f"Missing: {', '.join(missing)}.")
        return {name: given[name] for name in self.parameters}


def service(
    seconds: float,
    side_effect: bool = False,
    keywords: str = "",
    **parameters: Parameter,
) -> Callable[[Answer], Service]:
    return lambda answer: Service(answer, parameters, seconds, side_effect, keywords)


def pick(low: int, high: int, *about: object) -> int:
    """A made-up number that is the same for the same subject, on any machine and any Python."""
    return low + int(random.Random(repr(about)).random() * (high - low + 1))
