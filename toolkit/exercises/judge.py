"""Run one exercise's scenarios on an answer, and turn whatever happens into a report."""

import contextlib
import inspect
import io
import traceback
from collections.abc import Callable
from typing import Any

from openai import BadRequestError

from toolkit.exercises.exercise import Exercise
from toolkit.exercises.report import Report
from toolkit.exercises.trial import MAX_SHOWN, Mismatch, Trial
from toolkit.models import ScriptEnded
from toolkit.models.rules import refusal
from toolkit.viewer import Conversation


def judge(
    exercise: Exercise,
    answer: Callable[..., Any],
    sources: dict[str, list[str]],
    announce: Callable[[str], None],
) -> Report:
    """`sources` holds the lines of the learner's cells; `announce` hears each scenario's title."""
    if problem := _wrong_shape(exercise, answer):
        return Report(exercise.name, "failed", problem)
    for passed, (title, scenario) in enumerate(exercise.scenarios.items()):
        announce(title)
        trial, printed = Trial(answer), io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):
                scenario(trial)
        except BaseException as error:  # sys.exit() in an answer is a failure like any other
            details = {"Input": trial.given, **explain(error, sources)}
            details["Printed"] = printed.getvalue()[:MAX_SHOWN].strip()
            summary = (
                f"{passed} of {len(exercise.scenarios)} scenarios passed, then this one failed."
            )
            return Report(exercise.name, "failed", summary, title, details, conversation_of(trial))
    count = len(exercise.scenarios)
    summary = f"All {count} scenarios work." if count > 1 else "Its one scenario works."
    return Report(exercise.name, "passed", summary)


def _wrong_shape(exercise: Exercise, answer: Callable[..., Any]) -> str:
    wanted, given = map(inspect.iscoroutinefunction, (exercise.solution, answer))
    if wanted and not given:
        return f"It must be `async def {exercise.name}`, since its caller awaits it."
    if given and not wanted:
        return f"It must be a plain `def {exercise.name}`, not async: its caller doesn't await it."
    signature = inspect.signature(exercise.solution)
    try:
        inspect.signature(answer).bind(*signature.parameters)
    except TypeError:
        return f"It must take the parameters ({', '.join(signature.parameters)})."
    return ""


def explain(error: BaseException, sources: dict[str, list[str]]) -> dict[str, str]:
    if isinstance(error, Mismatch):
        return {"Expected": error.expected, "Got": error.got}
    if isinstance(error, BadRequestError) and isinstance(error.body, dict):
        cause = f"A real API refuses this request with a 400: {error.body['message']}"
    elif isinstance(error, ScriptEnded):
        cause = "Your code asked the scripted model again when it should have stopped."
    else:
        cause = f"{type(error).__name__}: {error}"[:MAX_SHOWN]
    frames = [
        f"line {number}, in {frame.f_code.co_name}: {lines[number - 1].strip()}"
        for frame, number in traceback.walk_tb(error.__traceback__)
        if 0 < number <= len(lines := sources.get(frame.f_code.co_filename, []))
    ]
    wanted = [note for note in getattr(error, "__notes__", []) if note.startswith("it raises")]
    return {"Expected": "".join(wanted[-1:]), "Error": cause, "Where": "\n".join(frames[-5:])}


def conversation_of(trial: Trial) -> Conversation | None:
    """The last request, marked where an API would refuse it, or followed by its reply."""
    if trial.conversation or not trial.model or not trial.model.exchanges:
        return trial.conversation
    last = trial.model.exchanges[-1]
    messages = last.request.get("messages")
    if not isinstance(messages, list):
        return None
    if refused := refusal(last.request):
        return Conversation(messages, refused.index, refused.reason)
    return Conversation([*messages, last.reply["choices"][0]["message"]])
