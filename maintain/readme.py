"""The README's table: python -m maintain.readme recomputes it and writes it in."""

import re

from toolkit.evaluation import race, tables
from toolkit.evaluation.worlds import BLIND, in_world
from toolkit.paths import COURSE

TABLE = re.compile(r"(?<=<!-- table -->\n).*?(?=<!-- end -->)", re.DOTALL)


def table() -> str:
    outcomes = tables.outcomes(race.beside(in_world(BLIND), BLIND)).astype(str)
    lines = [["", *outcomes.columns], ["---"] * (len(outcomes.columns) + 1), *outcomes.itertuples()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    path = COURSE / "README.md"
    path.write_bytes(TABLE.sub(table(), path.read_text(encoding="utf-8")).encode())
