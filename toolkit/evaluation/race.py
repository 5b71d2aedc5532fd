"""The frameworks' results, case by case. They are stored because replaying them takes the
frameworks, which a learner need not install; benchmarks/race.py makes the file."""

import json

import pandas as pd

from toolkit.paths import DATASETS

FILE = DATASETS / "race.jsonl"
VERSION = 1


def versions() -> dict[str, str]:
    return dict(json.loads(FILE.read_bytes().partition(b"\n")[0])["packages"])


def beside(frame: pd.DataFrame, split: str = "test") -> pd.DataFrame:
    """An evaluation frame with the frameworks' rows for the same split added."""
    rows = map(json.loads, FILE.read_bytes().splitlines()[1:])
    both = pd.concat(
        [frame, pd.DataFrame(row for row in rows if row["split"] == split)], ignore_index=True
    )
    return both.astype({"approach": pd.CategoricalDtype(list(dict.fromkeys(both.approach)))})
