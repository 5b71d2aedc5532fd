"""Race the frameworks, and store their results: python -m benchmarks.race [--base-url URL].

They go through the same recordings as the course's approaches, so where two send the same request
they get the same reply. With --base-url, requests that the recordings lack are recorded.
"""

import dataclasses
import json
from importlib.metadata import version

import click

from benchmarks.frameworks import FRAMEWORKS
from toolkit.evaluation import APPROACHES, evaluate, latency_cases, load_cases, race, tables
from toolkit.models import Live, Recorded
from toolkit.paths import RECORDINGS

OURS = {name: APPROACHES[name] for name in ("prompt+scheduler", "native+scheduler")}
SPLITS = ("test", "fresh", "latency")


@click.command()
@click.option("--base-url", help="Where the recorded model is served.")
def main(base_url: str | None) -> None:
    live = Live(base_url, Recorded().name) if base_url else None
    packages = {name: version(name) for name in ("pydantic-ai-slim", "openai-agents", "openai")}
    lines = [json.dumps({"version": race.VERSION, "packages": packages})]
    for split in SPLITS:
        model = Recorded(RECORDINGS / ("latency" if split == "latency" else "main"), live)
        cases = latency_cases() if split == "latency" else load_cases(split)
        frame = evaluate(model, cases, FRAMEWORKS, progress=True)
        frames = [frame]
        if split == "test":  # to show how much of our lead is only the dates
            better = str(frame.groupby("approach").task_success.sum().idxmax())
            helped = {f"{better}+dates": dataclasses.replace(FRAMEWORKS[better], our_dates=True)}
            frames.append(evaluate(model, cases, helped, progress=True))
        for found in frames:
            rows = found.drop(
                columns=[
                    "messages",
                    "answer",
                    "ran",
                    "expected",
                    "source",
                    "first_only",
                    "cut_off",
                    "crashes",
                ]
            ).assign(split=split)
            lines += rows.to_json(orient="records", lines=True).splitlines()
    race.FILE.write_bytes("".join(f"{line}\n" for line in lines).encode())
    click.echo(
        tables.success_table(race.beside(evaluate(Recorded(), load_cases(), OURS))).to_string()
    )


if __name__ == "__main__":
    main()
