"""Cases in, a pandas frame out. `tables` and `plots` read that frame."""

from toolkit.evaluation.approaches import (
    APPROACHES,
    FIRST_SCHEDULER,
    NO_TOOLS,
    ONE_CALL,
    Approach,
    registry_of,
)
from toolkit.evaluation.cases import Case, cases_named, latency_cases, load_cases
from toolkit.evaluation.runs import evaluate

__all__ = [
    "APPROACHES",
    "FIRST_SCHEDULER",
    "NO_TOOLS",
    "ONE_CALL",
    "Approach",
    "Case",
    "cases_named",
    "evaluate",
    "latency_cases",
    "load_cases",
    "registry_of",
]
