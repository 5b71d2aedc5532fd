"""Play a problem's scenarios on one answer: `python -m toolkit.interview.child`, fed by grading.py.

It reads one JSON object, and writes a JSON line after each scenario, so that the parent
knows where an answer got stuck. It guards against accidents, and is no security boundary.
"""

import asyncio
import io
import json
import os
import sys
import time
from typing import Any

import openai

from toolkit.exercises.judge import conversation_of, explain
from toolkit.interview.child.loading import FILE, Board, Typo
from toolkit.interview.child.openers import EITHER, NATIVE, PROMPT, REGISTRY
from toolkit.interview.child.rig import Rig, Runaway, Scenario
from toolkit.interview.child.turns import TURNS
from toolkit.interview.problems import LEVELS, PROBLEMS

MEMORY = 1 << 30


def scenarios_of(name: str) -> list[Scenario]:
    """Level by level: the opener's first, so that a follow-up starts from the plainest fault."""
    own = {"prompt": PROMPT, "registry": NATIVE + REGISTRY}.get(PROBLEMS[name].opener.name, NATIVE)
    ordered = [*own, *EITHER, *TURNS[name]]
    return sorted(ordered, key=lambda scenario: (*LEVELS, "polish").index(scenario.level))


def play(scenario: Scenario, board: Board, opener: str, awaits: tuple[bool, bool]) -> Any:
    """What went wrong, or None. The first level forgives a history, as a local server would."""
    rig = Rig(board.entry_point(), opener, awaits, strict=scenario.level != "closed_loop")
    try:
        scenario.play(rig)
    except BaseException as error:
        details = explain(error, {FILE: board.lines})
        if isinstance(error, Runaway):
            details["Error"] = "It went on asking, and was stopped."
        shown = conversation_of(rig)
        marked = (
            {"messages": shown.messages[:12], "mark": shown.mark, "note": shown.note}
            if shown
            else None
        )
        return {"details": details, "conversation": marked}
    return None


def what_it_awaits(board: Board, opener: str) -> tuple[bool, bool]:
    """Whether the code expects an async client, and async tools: whichever gets one call through."""
    styles = [(False, False), (True, False), (False, True), (True, True)]
    one_call = next(s for s in EITHER if s.title == "one call, then the answer")
    candidates = styles if any("await" in line for line in board.lines) else []
    return next((s for s in candidates if not play(one_call, board, opener, s)), styles[0])


def make_the_room() -> None:
    """No network, bounded memory, no real waits, and SDK objects that may be read as dicts."""

    def no_network(event: str, details: tuple[Any, ...]) -> None:
        lookup = event == "socket.getaddrinfo"
        if lookup or (event == "socket.connect" and details[1][0] not in ("127.0.0.1", "::1")):
            raise ConnectionRefusedError("There is no network at the whiteboard.")

    def brief(seconds: float) -> float:
        return seconds if seconds < 0.2 else 0.001

    sys.addaudithook(no_network)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    sleep, sleep_async = time.sleep, asyncio.sleep
    leniencies: list[tuple[Any, str, Any]] = [
        (time, "sleep", lambda seconds: sleep(brief(seconds))),
        (asyncio, "sleep", lambda delay, result=None: sleep_async(brief(delay), result)),
        (openai.BaseModel, "__getitem__", lambda self, key: getattr(self, key)),
        (openai.BaseModel, "__contains__", lambda self, key: key in self.model_fields_set),
        (openai.BaseModel, "get", lambda self, key, default=None: self.to_dict().get(key, default)),
    ]
    for owner, name, lenient in leniencies:
        setattr(owner, name, lenient)


def main() -> None:
    job, outbox = json.load(sys.stdin), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # a print in an answer must not reach the parent
    sys.stdin = io.StringIO()

    def send(**message: Any) -> None:
        print(json.dumps(message, default=repr), file=outbox)

    make_the_room()
    scenarios, opener = scenarios_of(job["problem"]), PROBLEMS[job["problem"]].opener.name
    fields = ("level", "lesson", "title", "follow_up")
    send(plan=[{field: getattr(scenario, field) for field in fields} for scenario in scenarios])
    try:
        board = Board(job["source"])
        board.entry_point()
        awaits = what_it_awaits(board, opener)
        lent = [what for what, on in zip(("client", "tools"), awaits, strict=True) if on]
        notes = [f"It awaits the {what}, so it was lent an async form." for what in lent]
        send(typo=board.misspelt(), notes=board.notes + notes)
        for scenario in scenarios:
            send(failure=play(scenario, board, opener, awaits))
    except Typo as typo:
        send(typo=str(typo))
    send(done=True)
    os._exit(0)  # an abandoned thread must not keep the process alive


if __name__ == "__main__":
    main()
