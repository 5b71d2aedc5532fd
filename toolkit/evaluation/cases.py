"""Case files: JSON Lines that users write too. docs/formats.md describes them."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from toolkit.errors import InputError, ToolError
from toolkit.evaluation.expecting import expectation
from toolkit.evaluation.own_specs import OwnService, from_spec
from toolkit.files import read_text
from toolkit.paths import CASES
from toolkit.world import Fault, World
from toolkit.world.service import Service

SPLITS = ("test", "dev", "dev-hard", "fresh", "dates", "timing")
NOT_TEXT = ("integer", "number", "boolean", "array", "object")
SERVICES = World().services


def _lower_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    lowered = {key.strip().lower(): item for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError("two keys differ only in letter case")
    return lowered


def _spelt(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one means, whatever its letter case."""
    names = list(known)
    alike = [other for other in names if other.lower() == name.strip().lower()]
    return name if name in names else alike[0] if len(alike) == 1 else None


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, Field(pattern=r"\S")]
Fact = Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]  # any one wording


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)
    _keys = model_validator(mode="before")(_lower_keys)


class Expected(Record):
    model_config = ConfigDict(extra="forbid")  # a misspelt "arguments" would compare nothing
    name: str
    arguments: dict[str, Any] = {}
    turn: int = Field(1, ge=1)
    step: int = Field(1, ge=1)

    def understand(self, service: Service) -> None:
        """Hold each argument as the tool understands it."""

        def read(name: str, value: Any) -> Any:
            left_out = value is None and name in service.defaults
            return service.defaults[name] if left_out else service.read(name, value)

        given, self.name, self.arguments = self.arguments, service.name, {}
        for key, value in given.items():
            if (name := _spelt(key, service.parameters)) is None:
                service.read(key, value)  # which says what the tool does take
            elif name in self.arguments:
                raise ValueError("two keys differ only in letter case")
            else:
                self.arguments[name] = expectation(value, partial(read, name))
                kind = service.parameters[name].schema.get("type")
                if (
                    isinstance(self.arguments[name], str)
                    and isinstance(service, OwnService)
                    and kind in NOT_TEXT
                ):
                    raise ValueError(f"{name} is of type {kind}, and {value!r} is text")


class Case(Record):
    version: Literal[1] = 1
    id: Text
    kind: Annotated[str, BeforeValidator(lambda kind: str(kind).strip().lower())] = "other"
    turns: Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]
    calls: list[Expected]
    facts: Annotated[list[Fact], BeforeValidator(_listed)] = []
    asks: bool = False
    faults: list[Annotated[Fault, BeforeValidator(_lower_keys)]] = []
    specs: list[Any] = Field([], repr=False)  # tools for this case alone
    _services: Mapping[str, Service] = PrivateAttr(default_factory=lambda: SERVICES)

    @model_validator(mode="after")
    def _known_tools(self, info: ValidationInfo) -> "Case":
        own = {service.name: service for service in map(from_spec, self.specs)}
        if len(own) < len(self.specs):
            raise ValueError("two specs have one name")
        self._services = own or info.context or SERVICES
        self.faults = [Fault(self._service(f.tool).name, f.kind, f.times) for f in self.faults]
        for number, call in enumerate(self.calls):
            try:
                call.understand(self._service(call.name))
            except (ToolError, ValueError) as error:
                raise ValueError(f"calls.{number}: {error}") from None
        return self

    def _service(self, name: str) -> Service:
        if found := _spelt(name, self.services):
            return self.services[found]
        raise ValueError(f"{name!r} is not one of {', '.join(self.services)}")

    @property
    def services(self) -> Mapping[str, Service]:
        return self._services

    @property
    def first_only(self) -> bool:
        """Whether its tools are specs with no function behind them."""
        return any(isinstance(s, OwnService) and not s.runs for s in self.services.values())

    @property
    def due_first(self) -> list[Expected]:
        return [call for call in self.calls if (call.turn, call.step) == (1, 1)]

    @property
    def plain(self) -> bool:
        """One turn, no faults, and every call due at once."""
        return len(self.turns) == 1 and not self.faults and all(c.step == 1 for c in self.calls)

    @property
    def language(self) -> str:
        return "Chinese" if re.search("[\u4e00-\u9fff]", "".join(self.turns)) else "English"


def load_cases(
    source: str | Path = "test", tools: Mapping[str, Service] | None = None
) -> list[Case]:
    """One of the course's SPLITS, or a case file of your own, perhaps for your own tools."""
    path = CASES / f"{source}.jsonl" if source in SPLITS else Path(source)
    cases: dict[str, Case] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            case = Case.model_validate(json.loads(line), context=tools)
            if cases.setdefault(case.id, case) is not case:
                raise ValueError(f"the id {case.id!r} is used twice")
            if case.first_only != next(iter(cases.values())).first_only:
                raise ValueError("cases with specs and cases whose tools run need separate files")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {_cause(error)}.") from None
    if not cases:
        raise InputError(f"{path} holds no cases.")
    return list(cases.values())


def cases_named(*ids: str) -> list[Case]:
    """Some of the course's own cases, from whichever split."""
    known = {case.id: case for split in ("test", "dev", "dates") for case in load_cases(split)}
    return [known[name] for name in ids]


def latency_cases() -> list[Case]:
    """The 30 timed cases, by a rule that knows no result: ten with one tool, ten with three, and
    the first of every other sort."""
    cases = load_cases("test")
    one = [case for case in cases if case.kind == "one_tool"][:10]
    parallel = [case for case in cases if case.kind == "parallel"]
    three = [case for case in parallel if len(case.calls) == 3]
    firsts = {c.kind: c for c in reversed(cases) if c.kind not in ("one_tool", "parallel")}
    return [*one, *three, *parallel[:2], *reversed(firsts.values())]


def _cause(error: Exception) -> str:
    match error:
        case ValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            return (
                f"{place and place + ': '}{first['msg'].removeprefix('Value error, ').rstrip('.')}"
            )
        case json.JSONDecodeError():
            return f"not one whole JSON object ({error.msg}, column {error.colno})"
        case RecursionError():
            return "nested too deeply"
    return str(error)
