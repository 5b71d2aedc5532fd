"""Record what the course replays: python -m maintain.record --base-url URL --model NAME PART...

Only requests that the recording lacks are sent, so an interrupted run resumes, and no reply is
ever replaced.
"""

import click

from toolkit import evaluation
from toolkit.evaluation import APPROACHES, evaluate, latency_cases, load_cases
from toolkit.models import Live, Recorded
from toolkit.paths import RECORDINGS

PARTS = ("test", "dev", "fresh", "pieces", "latency")


def record_latency(live: Live, approaches: dict[str, evaluation.Approach]) -> None:
    """On an idle machine, in one sitting. A warm-up, which is not kept, loads each prompt."""
    recording = Recorded(RECORDINGS / "latency", live)
    for name, approach in approaches.items():
        evaluate(live, load_cases("dev")[:1], {name: approach})
        evaluate(recording, latency_cases(), {name: approach}, progress=True)


@click.command()
@click.option("--base-url", default="http://127.0.0.1:8099/v1", show_default=True)
@click.option("--model", default="SmolLM3-3B-Q4_K_M", show_default=True)
@click.argument("parts", nargs=-1, required=True, type=click.Choice(PARTS))
def main(base_url: str, model: str, parts: tuple[str, ...]) -> None:
    live = Live(base_url, model)
    for part in parts:
        if part == "latency":
            record_latency(live, APPROACHES | evaluation.ONE_CALL)
            continue
        cases = load_cases("test" if part == "pieces" else part)
        approaches = evaluation.ONE_PIECE_OFF if part == "pieces" else APPROACHES
        evaluate(Recorded(live=live), cases, approaches, progress=True)


if __name__ == "__main__":
    main()
