"""Grade an answer by what it does, in a child process that has no keys and can be stopped."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, cast

from toolkit.errors import InputError
from toolkit.interview.problems import LEVELS, Problem

MAX_CHARACTERS = 100_000
START_SECONDS, SCENARIO_SECONDS = 30.0, 1.2
MAX_FOLLOW_UPS = 3
KEPT = ("PATH", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "SYSTEMROOT", "LD_LIBRARY_PATH")
Json = dict[str, Any]


@dataclass
class Grade:
    problem: str
    levels: dict[str, bool]  # each needs those below it
    follow_ups: list[str]
    scenarios: list[Json]  # level, lesson, title, follow_up, state; if failed, details too
    typo: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def reached(self) -> int:
        return sum(self.levels.values())

    @property
    def level(self) -> str:
        return ("no level", *LEVELS)[self.reached].replace("_", " ")

    @property
    def failed(self) -> list[Json]:
        return [scenario for scenario in self.scenarios if scenario["state"] == "failed"]

    @property
    def first_faults(self) -> list[Json]:
        """Those of the lowest level that failed, since the ones above often only follow from them."""
        return [s for s in self.failed if s["level"] == (*LEVELS, "polish")[self.reached]]


def grade(problem: Problem, source: str) -> Grade:
    if len(source) > MAX_CHARACTERS:
        raise InputError(f"An answer may have at most {MAX_CHARACTERS:,} characters.")
    first, *later = list(_child({"problem": problem.name, "source": source})) or [{}]
    if "plan" not in first:
        raise RuntimeError("The grader's process did not start.")
    loaded = later[0] if later else {}
    typo, scenarios = loaded.get("typo", ""), [s | {"state": "not run"} for s in first["plan"]]
    for scenario, message in zip(scenarios, later[1:], strict=False):
        failure = message["failure"]
        scenario |= {"state": "failed", **failure} if failure else {"state": "passed"}
    stuck = next((s for s in scenarios if s["state"] == "not run"), None)
    if stuck and (not loaded or "notes" in loaded):
        cause = f"It was still running after {SCENARIO_SECONDS:g} s, or brought down its process."
        stuck |= {"state": "failed", "details": {"Error": cause}, "conversation": None}
    levels = {
        level: all(s["state"] == "passed" for s in scenarios if s["level"] in LEVELS[: at + 1])
        for at, level in enumerate(LEVELS)
    }
    result = Grade(problem.name, levels, [], scenarios, notes=loaded.get("notes", []))
    result.typo = "" if all(levels.values()) else typo or _slip(result.failed)
    result.follow_ups = _follow_ups(problem, result)
    return result


def _slip(failed: list[Json]) -> str:
    """A misspelt attribute, in the plainest of conversations."""
    for details in (s["details"] for s in failed if s["level"] == "closed_loop"):
        if details.get("Error", "").startswith("AttributeError") and details.get("Where"):
            line = details["Where"].splitlines()[-1].partition(",")[0].capitalize()
            return f"{line}: {details['Error'].partition(': ')[2]}."
    return ""


def _follow_ups(problem: Problem, result: Grade) -> list[str]:
    """About the lowest level that failed; once all three are passed, the finer and harder ones."""
    asked = [scenario["follow_up"] for scenario in result.first_faults[:MAX_FOLLOW_UPS]]
    if result.reached == len(LEVELS):
        return asked + problem.harder
    return asked or ["Talk me through what this should do, line by line."]


def _child(job: Json) -> Iterator[Json]:
    """Its messages, until it ends or is silent for too long."""
    environment = {name: os.environ[name] for name in KEPT if name in os.environ}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "toolkit.interview.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,  # where no .env lies
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
        ) as process,
    ):
        with cast(IO[bytes], process.stdin) as pipe:
            pipe.write(json.dumps(job).encode())
        limit = START_SECONDS
        try:
            while True:
                timer = threading.Timer(limit, process.kill)
                timer.start()
                try:
                    line = cast(IO[bytes], process.stdout).readline()
                finally:
                    timer.cancel()
                if not line.endswith(b"\n") or (message := json.loads(line)) == {"done": True}:
                    return
                limit = SCENARIO_SECONDS * (3 if "plan" in message else 1)  # its imports come next
                yield message
        finally:
            process.kill()
