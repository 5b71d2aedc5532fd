"""Record what the course replays: python -m maintain.record --base-url URL --model NAME PART...

Only requests that the recording lacks are sent, so an interrupted run resumes, and no reply is
ever replaced.
"""

import click

from toolkit import evaluation
from toolkit.evaluation import APPROACHES, evaluate, latency_cases, load_cases
from toolkit.evaluation.cases import SERVICES
from toolkit.models import Live, Recorded
from toolkit.paths import RECORDINGS

PARTS = ("test", "dev", "fresh", "pieces", "lessons", "latency")


def jobs(part: str) -> list[tuple[list[evaluation.Case], dict[str, evaluation.Approach]]]:
    test = load_cases("test")
    if part == "pieces":
        return [(test, evaluation.ONE_PIECE_OFF)]
    if part == "lessons":  # what they replay beyond the four approaches
        simple = [case for case in test if case.kind in ("one_tool", "arithmetic")]
        reads = [case for case in simple if not SERVICES[case.calls[0].name].side_effect]
        return [
            (load_cases("dev")[:1] + reads, evaluation.NO_TOOLS),
            (test, evaluation.FIRST_SCHEDULER),
        ]
    names = ["native+scheduler"] if part == "fresh" else APPROACHES
    return [(load_cases(part), {name: APPROACHES[name] for name in names})]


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
        for cases, approaches in jobs(part):
            evaluate(Recorded(live=live), cases, approaches, progress=True)


if __name__ == "__main__":
    main()
