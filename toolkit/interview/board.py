"""The whiteboard in a notebook: `from toolkit.interview.board import whiteboard`."""

import random
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from toolkit.interview.attempts import Attempt, Attempts, Stage
from toolkit.interview.pages import render, stages_so_far
from toolkit.interview.problems import problem_named, round_of
from toolkit.interview.sitting import Sitting

HERE = Path(__file__).parent / "templates"


class Whiteboard(anywidget.AnyWidget):
    """The browser draws `screen`, and sends back what the candidate does."""

    _esm = (HERE / "whiteboard.js").read_text(encoding="utf-8")
    _css = (HERE / "whiteboard.css").read_text(encoding="utf-8")
    screen: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self.sitting = sitting
        self.on_msg(self._act)
        self._draw()

    def __repr__(self) -> str:
        return "The whiteboard. Run this cell in JupyterLab to see it."

    def _act(self, widget: Any, action: dict[str, Any], buffers: Any) -> None:
        sitting = self.sitting
        if action["do"] != "draw" and action["key"] != self._key():
            action = {"do": "draw"}  # it came from a view that has fallen behind
        if "text" in action:
            sitting.write(action["text"], action["edited"])
        match action["do"]:
            case "write":
                self.send({"saved": action["edited"]})
                return
            case "tick":
                sitting.tick(int(action["stage"]), action["point"], action["checked"])
                return  # drawing would close what the reader has opened
            case "clarify":
                sitting.clarify(int(action["number"]))
            case "start" | "hand_in" | "go_on":
                getattr(sitting, action["do"])()
        self._draw()

    def _key(self) -> str:
        return f"{self.sitting.attempt.id}/{self.sitting.attempt.at}/{self.sitting.phase}"

    def _draw(self) -> None:
        sitting, stage = self.sitting, self.sitting.stage
        self.screen = {
            "key": self._key(),
            "phase": sitting.phase,
            "html": render("board.html", sitting=sitting, earlier=stages_so_far(sitting.attempt)),
            "text": stage.text,
            "edited": stage.edited,
            # What is left, and not when it ends: the browser's clock need not be the kernel's.
            "left": (stage.deadline or 0) - sitting.now(),
        }


def whiteboard(
    minutes: int = 15, seed: int | None = None, problem: str | None = None, new: bool = False
) -> Whiteboard:
    """A round of 15, 30 or 45 minutes, or one problem. The same seed gives the same round.

    If such a round was left unfinished, it is taken up where it stood, unless `new` is set.
    """
    store = Attempts(Path.cwd())
    chosen = random.randrange(1, 1000) if seed is None else seed
    problems = [problem_named(problem)] if problem else round_of(minutes, chosen)
    title = problems[0].title if problem else f"{minutes} minutes, seed {chosen}"
    pattern = title if problem or seed is not None else f"{minutes} minutes, seed *"
    alike = [attempt for attempt in store.all() if fnmatchcase(attempt.title, pattern)]
    if alike and not (alike[-1].finished or new):
        return Whiteboard(Sitting(alike[-1], store))
    return Whiteboard(Sitting(Attempt([Stage(p.name) for p in problems], title), store))


def debrief(back: int = 1) -> Whiteboard:
    """The debrief of your latest finished attempt, or of the one so many back."""
    store = Attempts(Path.cwd())
    finished = [attempt for attempt in store.all() if attempt.finished]
    if not 1 <= back <= len(finished):
        raise LookupError(f"You have finished {len(finished)} attempt(s).")
    return Whiteboard(Sitting(finished[-back], store))


def trend() -> None:
    """Show the levels of your latest answers, and your weakest topic."""
    print(Attempts(Path.cwd()).summary())
