"""The README's table: python -m maintain.readme recomputes it and writes it in."""

import re

import pandas as pd

from toolkit.evaluation import evaluate, latency_cases, load_cases, tables
from toolkit.models import Recorded
from toolkit.paths import COURSE, RECORDINGS

TABLE = re.compile(r"(?<=<!-- table -->\n).*?(?=<!-- end -->)", re.DOTALL)
ROWS = ["First-call success", "Task success", "Unwanted side effects"]
ROWS += ["One tool, median s", "Three tools, median s"]


def table() -> str:
    success = tables.success_table(evaluate(Recorded(), load_cases()))
    latency = tables.latency_table(evaluate(Recorded(RECORDINGS / "latency"), latency_cases()))
    both = pd.concat([success, latency]).loc[ROWS]
    lines = [["", *both.columns], ["---"] * (len(both.columns) + 1), *both.itertuples()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    path = COURSE / "README.md"
    path.write_bytes(TABLE.sub(table(), path.read_text(encoding="utf-8")).encode())
