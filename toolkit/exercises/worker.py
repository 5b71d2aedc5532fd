"""The process in which answers run, started and fed by sandbox.py."""

import contextlib
import io
import os
import pickle
import sys
from typing import Any

from toolkit import clock
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.judge import judge
from toolkit.exercises.report import Report
from toolkit.models import Scripted


def warm_up() -> None:
    """The SDK loads most of itself on first use. Do that now, so that the first check is quick."""
    model = Scripted(["", ""])
    request: Any = {"model": model.name, "messages": [{"role": "user", "content": "Hello"}]}
    model.client.chat.completions.create(**request).choices[0].message.to_dict()
    clock.run(model.async_client.chat.completions.create(**request))


def main() -> None:
    inbox, outbox = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # neither a print nor an input() in an answer may touch the two pipes
    keep_open, sys.stdin = sys.stdin, io.StringIO()

    def send(message: str | Report) -> None:
        pickle.dump(message, outbox)
        outbox.flush()

    imported: set[str] = set()

    def note_import(event: str, details: tuple[Any, ...]) -> None:
        """Loading scipy can take seconds, and is no endless loop: each new module resets the clock."""
        if event == "import" and details[0] not in imported:
            imported.add(details[0])
            send("")

    warm_up()
    send("ready")
    sys.addaudithook(note_import)
    with keep_open, contextlib.suppress(EOFError):  # the kernel has gone
        while True:
            name, packed, sources, sys.path[:] = pickle.load(inbox)
            try:
                answer = pickle.loads(packed)
            except Exception as error:
                send(Report(name, "failed", f"It uses something that a check cannot load: {error}"))
            else:
                send(judge(EXERCISES[name], answer, sources, send))
