"""Lesson 12: the same code on a model whose template has no place for tools."""

import pandas as pd

from toolkit.evaluation import evaluate, load_cases
from toolkit.models import Model


def across_models(model: Model) -> pd.DataFrame:
    """Every third test case, under all four approaches."""
    return evaluate(model, load_cases("test")[::3])
