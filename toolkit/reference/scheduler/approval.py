"""Before a side effect: ask a confirmer now, or pause the run until a person has answered."""

import copy
import hashlib
import inspect
import json
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

from toolkit.reference.calls import Call, Json
from toolkit.reference.scheduler.turn import Turn

PAUSE_VERSION = 1


class Paused(Exception):
    """Show `calls` to a person, keep `state`, which is JSON, and pass it to `Scheduler.resume`."""

    def __init__(self, calls: list[Call], state: str) -> None:
        super().__init__(f"Waiting for approval of {', '.join(call.name for call in calls)}.")
        self.calls, self.state = calls, state


async def approved(call: Call, turn: Turn) -> bool:
    """Whether the confirmer says True. With none, the answer is no."""
    confirm = turn.settings.confirm
    answer = (
        confirm(turn.registry.get(call.name), copy.deepcopy(call.arguments)) if confirm else False
    )
    # `is True`, since the "no" that input() returns is truthy.
    return (await answer if inspect.isawaitable(answer) else answer) is True


def pause(effects: list[Call], turn: Turn, folder: Path) -> Paused:
    """Write the run down, and leave a ticket for it in the folder."""
    run = {
        "messages": turn.messages,
        "memory": asdict(turn.memory),
        "calls": [*map(asdict, turn.calls)],
    }
    state = json.dumps({"version": PAUSE_VERSION, "id": uuid.uuid4().hex, **run})
    folder.mkdir(parents=True, exist_ok=True)
    ticket(json.loads(state), folder).touch()
    return Paused(effects, state)


def ticket(run: Json, folder: Path) -> Path:
    """Named after the whole run, so that one which was edited has none."""
    return folder / hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()


def take_ticket(state: str, folder: Path | None) -> Any:
    """The stored run. Only one process can delete a file, so only one gets it."""
    run = json.loads(state)
    try:
        ticket(run, folder or Path()).unlink()
    except FileNotFoundError:
        raise ValueError(
            "This run was resumed already, or was not paused in this folder."
        ) from None
    return run
