"""Cases in, a pandas frame out. `tables` and `plots` read that frame."""

from toolkit.evaluation.approaches import APPROACHES, ONE_CALL, Approach, registry_of
from toolkit.evaluation.cases import Case, latency_cases, load_cases
from toolkit.evaluation.runs import evaluate

__all__ = [
    "APPROACHES",
    "ONE_CALL",
    "Approach",
    "Case",
    "evaluate",
    "latency_cases",
    "load_cases",
    "registry_of",
]
