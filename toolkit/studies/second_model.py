"""Lesson 12: the same code on a model whose template has no place for tools."""

import pandas as pd

from toolkit.evaluation import APPROACHES, evaluate, load_cases
from toolkit.models import Model


def across_models(model: Model) -> pd.DataFrame:
    """Every third test case, under both protocols and with the scheduler around the prompt."""
    names = ("prompt", "native", "prompt+scheduler")
    return evaluate(model, load_cases("test")[::3], {name: APPROACHES[name] for name in names})
