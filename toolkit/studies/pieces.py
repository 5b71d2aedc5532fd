"""What a piece of the scheduler adds: the test split, with that piece alone switched off."""

import pandas as pd

from toolkit.evaluation import APPROACHES, ONE_PIECE_OFF, evaluate, load_cases, tables
from toolkit.models import Model

WHOLE = "native+scheduler"


def worth(model: Model, *pieces: str) -> pd.DataFrame:
    arms = {name: ONE_PIECE_OFF[name] for name in (f"without {piece}" for piece in pieces)}
    runs = evaluate(model, load_cases("test"), {WHOLE: APPROACHES[WHOLE]} | arms)
    paired = tables.paired(runs, *((WHOLE, name) for name in arms)).set_axis(list(arms))
    changes = {
        "cases lost": paired["only first"],
        "won": paired["only second"],
        "p": paired.p,
        "beyond noise": paired.better.map(lambda better: "no" if "noise" in better else "yes"),
    }
    totals = tables.compared(runs, "task_success", "unwanted_side_effects")
    return (
        totals.join(pd.DataFrame(changes).astype(str)).fillna("").rename_axis(columns=model.source)
    )
