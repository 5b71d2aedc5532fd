"""How long a learner waits, against each target: python -m benchmarks.timings."""

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import nbformat

from maintain.build import executed
from toolkit.evaluation import APPROACHES, Case, evaluate
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.session import Session
from toolkit.interview.problems import PROBLEMS
from toolkit.models import Scripted, calls
from toolkit.paths import SOLUTIONS
from toolkit.reference import ParseError, parse_reply

AWKWARD = [
    "{",
    '{"a":"',
    "{a:1}",
    '{a:"x" ',
    "`<tool_call>` ",
    "```py\n",
    "calc(\n",
    "a\n",
    " ",
    "<",
    "{'a",
]


def seconds(job: Callable[[], object], times: int = 3) -> float:
    return statistics.median(timeit.repeat(job, number=1, repeat=times))


def report(label: str, taken: float, target: float | None = None) -> None:
    verdict = (
        "" if target is None else f"target {target:g} s: {'met' if taken < target else 'MISSED'}"
    )
    print(f"{label:52}{taken:7.3f} s  {verdict}", flush=True)


def workbook(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "toolkit", *arguments], check=True, capture_output=True)


def parse(text: str) -> None:
    with suppress(ParseError):
        parse_reply(text, ["calc"])


def schedule(text: str) -> None:
    stay = {"city": "Paris", "check_in": "2027-03-20", "nights": 2}
    replies = [calls(("get_weather", {"city": "Paris"})), calls(("book_hotel", stay)), *[text] * 4]
    case = Case(
        id="long", turns=[f"If it's sunny, book Paris, March 20, 2 nights. {text}"], calls=[]
    )
    evaluate(Scripted(replies), [case], {"scheduled": APPROACHES["native+scheduler"]})


def main() -> None:
    report("workbook --help", seconds(partial(workbook, "--help"), 7), 0.3)
    report("workbook status", seconds(partial(workbook, "status")))
    report("workbook compare", seconds(partial(workbook, "compare")), 5)
    with tempfile.TemporaryDirectory() as folder:
        (answer := Path(folder, "answer.py")).write_text(PROBLEMS["native"].model_answer)
        grading = ["--folder", folder, "interview", "--problem", "native", "--answer", str(answer)]
        report("workbook interview, a right answer", seconds(partial(workbook, *grading)), 2)
        answer.write_text("def run(*given):\n    while True: pass")
        report("workbook interview, an endless loop", seconds(partial(workbook, *grading)), 2)
        session = Session(Path(folder))
        checks = {n: seconds(partial(session.check, e.solution)) for n, e in EXERCISES.items()}
        report("check, the median exercise", statistics.median(checks.values()), 0.2)
        report(
            f"check, the slowest ({max(checks, key=checks.__getitem__)})", max(checks.values()), 0.2
        )
        for path in sorted(SOLUTIONS.glob("[0-9]*.ipynb")):
            run_all = partial(executed, nbformat.read(path, 4), Path(folder))
            report(f"Run All with kernel start, {path.stem}", seconds(run_all, 1), 10)
    for size in (20_000, 200_000):
        worst = max(seconds(partial(parse, (unit * size)[:size]), 1) for unit in AWKWARD)
        report(f"parse_reply, the worst of {size:,} awkward characters", worst)
        worst = max(
            seconds(partial(schedule, (unit * size)[:size]), 1) for unit in ("1", "on Friday, ")
        )
        report(f"a scheduled task, with {size:,} characters each way", worst)


if __name__ == "__main__":
    main()
