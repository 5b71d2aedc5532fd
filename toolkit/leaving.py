"""Ending our process while a daemon thread still works, such as on a tool that hangs.

Python stops such a thread as it shuts down. If the thread is inside native code, such as
pydantic's, or is printing, the whole process aborts. So in that case we skip the shutdown.
"""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

_working: set[threading.Thread] = set()
_own_process = threading.Event()  # not set where a notebook or a script calls the command


@contextmanager
def abandonable() -> Iterator[None]:
    """Around the work of a daemon thread, which nobody may wait for."""
    _working.add(threading.current_thread())
    try:
        yield
    finally:
        _working.remove(threading.current_thread())


@contextmanager
def prints_to_stderr() -> Iterator[TextIO]:
    """Keep the stream that this yields for results alone, since a user's tools may print."""
    results, sys.stdout = sys.stdout, sys.stderr
    try:
        yield results
    finally:
        if not (_working and _own_process.is_set()):  # or they may print until the very end
            sys.stdout = results


def run_as_process(command: Callable[[], object]) -> None:
    """Run a command that ends with `sys.exit(number)`, as click's do."""
    status = 1

    @atexit.register  # before any other that the command adds, so that it runs after them
    def leave() -> None:
        if _working:
            os._exit(status)

    _own_process.set()
    try:
        command()
    except SystemExit as end:
        status = int(end.code or 0)
        raise
