"""Case files: JSON Lines that users write too. docs/formats.md describes them."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from toolkit.errors import InputError, ToolError
from toolkit.paths import CASES
from toolkit.world import Fault, World

SPLITS = ("test", "dev", "dev-hard", "fresh", "dates")
MAX_FILE_BYTES = 50_000_000
SERVICES = World().services


def _lower_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    lowered = {key.strip().lower(): item for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError("two keys differ only in letter case")
    return lowered


def _tool_name(value: Any) -> str:
    if (name := str(value).strip().lower()) not in SERVICES:
        raise ValueError(f"{value!r} is not one of {', '.join(SERVICES)}")
    return name


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, Field(pattern=r"\S")]
Fact = Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]  # any one wording


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)
    _keys = model_validator(mode="before")(_lower_keys)


class Contains(Record):
    """Free text, such as an email's body, which must hold each of these facts."""

    contains: list[Fact]


class Expected(Record):
    model_config = ConfigDict(extra="forbid")  # a misspelt "arguments" would compare nothing
    name: Annotated[str, BeforeValidator(_tool_name)]
    arguments: Annotated[dict[str, Any], BeforeValidator(_lower_keys)] = {}
    turn: int = Field(1, ge=1)
    step: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _understand(self) -> "Expected":
        """Hold each argument as the tool understands it."""
        service = SERVICES[self.name]
        for name, value in self.arguments.items():
            try:
                if isinstance(value, dict) and name in service.parameters:
                    self.arguments[name] = Contains.model_validate(value)
                elif value is None and name in service.defaults:
                    self.arguments[name] = service.defaults[name]
                else:
                    self.arguments[name] = service.read(name, value)
            except ToolError as error:
                raise ValueError(str(error)) from None
        return self


class Case(Record):
    version: Literal[1] = 1
    id: Text
    kind: Annotated[str, BeforeValidator(lambda kind: str(kind).strip().lower())] = "other"
    turns: Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]
    calls: list[Expected]
    facts: Annotated[list[Fact], BeforeValidator(_listed)] = []
    asks: bool = False
    faults: list[Annotated[Fault, BeforeValidator(_lower_keys)]] = []

    @model_validator(mode="after")
    def _known_tools(self) -> "Case":
        self.faults = [Fault(_tool_name(f.tool), f.kind, f.times) for f in self.faults]
        return self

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


def load_cases(source: str | Path = "test") -> list[Case]:
    """One of the course's SPLITS, or a case file of your own."""
    path = CASES / f"{source}.jsonl" if source in SPLITS else Path(source)
    cases: dict[str, Case] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _read_text(path)), 1):
        if not line.strip():
            continue
        try:
            case = Case.model_validate(json.loads(line))
            if cases.setdefault(case.id, case) is not case:
                raise ValueError(f"the id {case.id!r} is used twice")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {_cause(error)}.") from None
    if not cases:
        raise InputError(f"{path} holds no cases.")
    return list(cases.values())


def latency_cases() -> list[Case]:
    """The 30 timed cases, by a rule that knows no result: ten with one tool, ten with three, and
    the first of every other sort."""
    cases = load_cases("test")
    one = [case for case in cases if case.kind == "one_tool"][:10]
    parallel = [case for case in cases if case.kind == "parallel"]
    three = [case for case in parallel if len(case.calls) == 3]
    firsts = {c.kind: c for c in reversed(cases) if c.kind not in ("one_tool", "parallel")}
    return [*one, *three, *parallel[:2], *reversed(firsts.values())]


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None


def _cause(error: Exception) -> str:
    match error:
        case ValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the case"
            return f"{place}: {first['msg'].removeprefix('Value error, ').rstrip('.')}"
        case json.JSONDecodeError():
            return f"not one whole JSON object ({error.msg}, column {error.colno})"
        case RecursionError():
            return "nested too deeply"
    return str(error)
