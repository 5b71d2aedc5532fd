"""Run checks in a second process, which can be stopped whatever an answer is stuck in.

A thread could not be: `9**9**9` and a runaway regex never let go of the interpreter. This guards
the kernel against accidents. It is not a security boundary.
"""

import atexit
import contextlib
import os
import pickle
import re
import subprocess
import sys
import threading
from typing import IO, cast

from toolkit.exercises.report import Report

LIMIT_SECONDS = 1.5  # for each scenario
START = "import toolkit.startup as s; s.skip_slow_formats(); import toolkit.exercises.worker as w; w.main()"
SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class Sandbox:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False
        atexit.register(self.stop)

    def start(self) -> subprocess.Popen[bytes]:
        """Start the worker if there is none. It gets ready in the background."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                # -P: a learner's own json.py in the lesson folder must not replace the real one.
                [sys.executable, "-P", "-c", START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # or a kernel that restarts waits for it
                env={name: value for name, value in os.environ.items() if not SECRET.search(name)},
            )
        return self._process

    def stop(self) -> None:
        if self._process:
            with contextlib.suppress(OSError), self._process:  # closes the pipes, and waits
                self._process.kill()
        self._process, self._ready = None, False

    def run(self, name: str, packed: bytes, sources: dict[str, list[str]]) -> Report:
        try:
            return self._ask(self.start(), name, (name, packed, sources, sys.path))
        except BaseException:  # after an interrupt, the worker's next words would be stale
            self.stop()
            raise

    def _ask(self, process: subprocess.Popen[bytes], name: str, job: object) -> Report:
        inbox, outbox = cast(IO[bytes], process.stdout), cast(IO[bytes], process.stdin)
        self._ready = self._ready or pickle.load(inbox) == "ready"  # start-up is not on the clock
        pickle.dump(job, outbox)
        outbox.flush()
        scenario, expired = "", threading.Event()

        def expire() -> None:
            expired.set()
            process.kill()

        while True:
            timer = threading.Timer(LIMIT_SECONDS, expire)
            timer.start()
            try:
                message = pickle.load(inbox)
            except (EOFError, pickle.UnpicklingError):
                break
            finally:
                timer.cancel()
            if isinstance(message, Report):
                return message
            scenario = message or scenario  # an empty message is only a sign of life
        self.stop()
        self.start()
        stuck = (
            f"It was still running after {LIMIT_SECONDS:g} seconds, and was stopped. Look for a loop "
            "whose condition never changes, or a real wait such as time.sleep."
        )
        crashed = "It brought down the process in which it was checked."
        return Report(name, "failed", stuck if expired.is_set() else crashed, scenario)
