"""What each piece of the scheduler adds on the test split: python -m benchmarks.pieces."""

import pandas as pd

from toolkit.evaluation import APPROACHES, ONE_PIECE_OFF, evaluate, load_cases, tables
from toolkit.models import Recorded

WHOLE = "native+scheduler"


def table() -> pd.DataFrame:
    frame = evaluate(Recorded(), load_cases(), {WHOLE: APPROACHES[WHOLE]} | ONE_PIECE_OFF)
    totals = frame.groupby("approach")[["task_success", "unwanted_side_effects"]].sum()
    paired = tables.paired(frame, *((WHOLE, name) for name in ONE_PIECE_OFF))
    paired = paired.set_axis(list(ONE_PIECE_OFF)).set_axis(["lost", "won", "p", "better"], axis=1)
    return totals.drop(WHOLE).join(paired.drop(columns="better"))


if __name__ == "__main__":
    print(table().to_string())
