"""Race the frameworks, and store their results: python -m benchmarks.race [--base-url URL].

They go through the same recordings as the course's approaches, so where two send the same request
they get the same reply. With --base-url, requests that the recordings lack are recorded.
"""

import json
from importlib.metadata import version

import click
import pandas as pd

from benchmarks.frameworks import FRAMEWORKS
from toolkit.evaluation import evaluate, load_cases, race, tables
from toolkit.evaluation.worlds import WORLDS, in_world
from toolkit.models import Live, Recorded
from toolkit.paths import RECORDINGS

STORED = ["approach", "case", "kind", "language", "first_call_success", "task_success"]
STORED += ["unwanted_side_effects", "failure", "outcome", "requests"]


def runs(split: str, live: Live | None) -> pd.DataFrame:
    if split in WORLDS:
        return in_world(split, FRAMEWORKS, Recorded(RECORDINGS / "worlds", live))
    return evaluate(Recorded(live=live), load_cases(split), FRAMEWORKS)


@click.command()
@click.option("--base-url", help="Where the recorded model is served.")
def main(base_url: str | None) -> None:
    recorded = Recorded()
    live = (
        Live(base_url, recorded.name, settings=recorded.manifest["settings"]) if base_url else None
    )
    packages = {name: version(name) for name in ("pydantic-ai-slim", "openai-agents", "openai")}
    lines = [json.dumps({"version": race.VERSION, "packages": packages})]
    for split in ("test", "fresh", *WORLDS):
        frame = runs(split, live)
        lines += (
            frame[STORED].assign(split=split).to_json(orient="records", lines=True).splitlines()
        )
        click.echo(f"{split}\n{tables.outcomes(frame).to_string()}")
    race.FILE.write_bytes("".join(f"{line}\n" for line in lines).encode())


if __name__ == "__main__":
    main()
