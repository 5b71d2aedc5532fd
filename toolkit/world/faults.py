"""The ways in which a practice tool can go wrong."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from toolkit.errors import RateLimited

Kind = Literal["timeout", "rate_limit", "outage", "empty", "huge", "changed_format"]
KINDS: tuple[Kind, ...] = get_args(Kind)
REFUSALS = ("rate_limit", "outage")  # after a timeout the work is done: only the reply is lost
HANG_SECONDS = 30.0


@dataclass(frozen=True)
class Fault:
    tool: str
    kind: Kind
    times: int | None = None  # how many calls it spoils; None is all of them


def spoil(result: Any, kind: Kind | None) -> Any:
    """What the caller gets in place of the result."""
    fields = result if isinstance(result, dict) else {"result": result}
    match kind:
        case "timeout":
            raise TimeoutError(f"No reply after {HANG_SECONDS:g} s.")
        case "rate_limit":
            raise RateLimited("429 Too Many Requests")
        case "outage":
            raise ConnectionError("503 Service Unavailable")
        case "empty":
            return {}
        case "huge":
            return fields | {"log": [f"replica {n} agrees" for n in range(5000)]}
        case "changed_format":
            return {"api": 2, "fields": list(fields), "values": list(fields.values())}
    return result
