"""The frameworks' results, case by case. They are stored because replaying them takes the
frameworks, which a learner need not install; benchmarks/race.py makes the file."""

import json

import pandas as pd

from toolkit.paths import DATASETS

FILE = DATASETS / "race.jsonl"
VERSION = 1
SOURCE = "recorded: SmolLM3-3B-Q4_K_M"


def versions() -> dict[str, str]:
    return dict(json.loads(FILE.read_bytes().partition(b"\n")[0])["packages"])


def beside(frame: pd.DataFrame, split: str = "test") -> pd.DataFrame:
    """An evaluation frame with the frameworks' rows for the same split added."""
    rows = map(json.loads, FILE.read_bytes().splitlines()[1:])
    theirs = pd.DataFrame(row for row in rows if row["split"] == split)
    both = pd.concat([frame, theirs.assign(source=SOURCE, first_only=False)], ignore_index=True)
    return both.astype({"approach": pd.CategoricalDtype(list(dict.fromkeys(both.approach)))})
