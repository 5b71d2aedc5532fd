"""Record what the course replays: python -m maintain.record [--model NAME] PART...

Only requests that a recording lacks are sent, so an interrupted run resumes, and no reply is ever
replaced. A part is `splits`, `worlds`, `second-model`, the name of a recording that begins with
`latency`, or the number of a lesson.
"""

import click
import nbformat
from nbclient import NotebookClient

from maintain.cells import assemble
from toolkit.evaluation import APPROACHES, evaluate, latency_cases, load_cases
from toolkit.evaluation.worlds import (
    BLIND,
    NATIVE_PAIR,
    WORLDS,
    for_own_tools,
    in_world,
    world_cases,
)
from toolkit.exercises.catalogue import LESSONS, prefix_of
from toolkit.kernels import without_ports
from toolkit.models import Live, Recorded
from toolkit.paths import COURSE, RECORDINGS
from toolkit.studies.second_model import across_models
from toolkit.studies.steps import STEPS
from toolkit.studies.timing import LIBRARY_SITTINGS, PLAIN
from toolkit.world import TODAY

SITTINGS = {"latency": PLAIN, "latency-scheduler": NATIVE_PAIR}
GO_LIVE = """\
import os, toolkit.models as m
from toolkit.paths import RECORDINGS
os.environ["WORKBOOK_NO_PROGRESS"] = "1"
replay, live = m.Recorded, m.Live({url!r}, {name!r})
def recorded(folder=RECORDINGS / "main"):  # another model's, and timed ones, are left alone
    manifest = replay(folder).manifest
    fits = manifest["model"] == live.name and "latency" not in folder.name
    return replay(folder, live if fits else None)
m.Recorded = recorded
m.live_or = lambda recording: recording"""


def record_splits(live: Live) -> None:
    for split, approaches in [
        ("test", APPROACHES | STEPS),
        ("dev", APPROACHES),
        ("fresh", NATIVE_PAIR),
    ]:
        evaluate(Recorded(live=live), load_cases(split), approaches, progress=True)


def record_lesson(number: str, url: str, name: str) -> None:
    """Run the solved lesson, with whatever its recordings lack going to the model."""
    notebook = assemble(next((COURSE / "lessons").glob(f"{prefix_of(number)}-*.md")), solved=True)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(GO_LIVE.format(url=url, name=name)))
    NotebookClient(notebook, timeout=None, config=without_ports()).execute()


def record_latency(part: str, live: Live) -> None:
    """On an idle machine, in one sitting. A warm-up, which is not kept, loads each prompt."""
    recording = Recorded(RECORDINGS / part, live)
    for name, approach in SITTINGS[part].items():
        evaluate(live, load_cases("dev")[:1], {name: approach})
        evaluate(recording, latency_cases(), {name: approach}, progress=True)


def record_library_latency(part: str, live: Live) -> None:
    """As above, on the held-out world. Start the server afresh, since it caches earlier prompts."""
    name = LIBRARY_SITTINGS[part]
    evaluate(live, world_cases(BLIND)[-1:], {name: for_own_tools(NATIVE_PAIR[name], TODAY)})
    in_world(BLIND, {name: NATIVE_PAIR[name]}, Recorded(RECORDINGS / part, live))


@click.command()
@click.option("--base-url", default="http://127.0.0.1:8099/v1", show_default=True)
@click.option("--model", default="SmolLM3-3B-Q4_K_M", show_default=True)
@click.argument("parts", nargs=-1, required=True)
def main(base_url: str, model: str, parts: tuple[str, ...]) -> None:
    live = Live(base_url, model, settings=Recorded().manifest["settings"])
    for part in parts:
        match part:
            case "splits":
                record_splits(live)
            case "worlds":
                for world in WORLDS:
                    in_world(world, model=Recorded(RECORDINGS / part, live))
            case _ if part in SITTINGS:
                record_latency(part, live)
            case _ if part in LIBRARY_SITTINGS:
                record_library_latency(part, live)
            case "second-model":
                across_models(Recorded(RECORDINGS / part, live), APPROACHES)
            case _ if prefix_of(part) in map(prefix_of, LESSONS):
                record_lesson(part, base_url, model)
            case _:
                raise click.BadParameter(f"{part!r} is no part of the recordings.")


if __name__ == "__main__":
    main()
