"""Where a notebook starts: `from toolkit.lesson import check, hint, show, status, use`."""

from pathlib import Path

from toolkit.exercises.session import Session
from toolkit.viewer import show

__all__ = ["check", "contents", "export", "hint", "show", "staircase", "status", "use"]

_session = Session(Path.cwd())  # a kernel starts in its notebook's folder
_session.sandbox.start()  # ready by the time of the first check
check, hint, status, use = _session.check, _session.hint, _session.status, _session.use
contents, export, staircase = _session.contents, _session.export, _session.staircase
