"""A learner, for tests: their notebook, and their right answers as they are stored."""

import inspect

from answers import right_core, right_more, right_scheduler

from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import excerpt
from toolkit.exercises.report import Report
from toolkit.exercises.sandbox import Sandbox
from toolkit.exercises.session import Session

ANSWERS = {
    name: excerpt([inspect.getsource(module)], name, EXERCISES)
    for module in (right_scheduler, right_core, right_more)  # the first imports two of the others
    for name in vars(module)
    if name in EXERCISES
}
SANDBOX = Sandbox()


def notebook(*cells):
    namespace = {"__name__": "__main__", "In": list(cells)}
    for cell in cells:
        exec(cell, namespace)
    return namespace


def session_with(folder, answers):
    """A session in which these have passed. All share one sandbox, which is slow to start."""
    session = Session(folder)
    session.sandbox = SANDBOX
    for name, source in answers.items():
        session.progress.record(Report(name, "passed", "", source=source))
    return session
