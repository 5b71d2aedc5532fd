"""Scenarios in which an answer and the finished version play one scene, and must end alike.

A recording knows only the finished version's requests, so nothing less keeps replay working.
"""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any

from toolkit import clock
from toolkit.exercises.exercise import Exercise, Scenario
from toolkit.exercises.scenes import Scene, ScriptedTurn
from toolkit.exercises.trial import Mismatch, Trial, shown
from toolkit.language import tr, translatable
from toolkit.reference import Call, Paused, StepLimit, Tool
from toolkit.reference.calls import Json, Message, is_error
from toolkit.reference.scheduler.turn import Attempt, Hold

Arguments = Callable[[ScriptedTurn], tuple[Any, ...]]
PASSES = "it returns None"
NOTED = ("outcome", "problem", "question", "result")  # on a call, by the scheduler


def on_call(index: int = -1) -> Arguments:
    """The arguments of a check, for one call of the scene's reply."""

    def arguments(turn: ScriptedTurn) -> tuple[Any, ...]:
        _let_pass(turn.calls[:index])
        return turn.calls[index], turn.registry.get(turn.calls[index].name), turn

    return arguments


def once_checked(*more: Any) -> Arguments:
    """The turn as `next_reply` leaves it, and any more arguments."""

    def arguments(turn: ScriptedTurn) -> tuple[Any, ...]:
        turn.memory.attempts += _let_pass(turn.calls)
        return turn, *more

    return arguments


def _let_pass(calls: list[Attempt]) -> list[Attempt]:
    """Those that were not checked yet, which are now due unless they have a problem."""
    new = [call for call in calls if call.outcome == "new"]
    for call in new:
        call.outcome = "held" if call.problem else "due"
    return new


def plays(exercise: Exercise, usual: Arguments) -> Callable[..., None]:
    """A way to add scenarios. `shows` is what the title promises, in the words of `_observed`."""

    def add(title: str, shows: str, scene: Scene, arguments: Arguments = usual) -> None:
        exercise.scenarios[title] = alike(exercise, scene, arguments, shows)

    return add


def alike(exercise: Exercise, scene: Scene, arguments: Arguments, shows: str) -> Scenario:
    @cache
    def finished() -> Json:
        seen = _observed(exercise.solution, scene.start(), arguments)
        assert shows in str(seen).replace("\\'", "'"), f"The finished version has no {shows!r}."
        return seen

    def scenario(trial: Trial) -> None:
        wanted, turn = finished(), scene.start(trial.script(scene.replies))
        listed = ("turn" if each is turn else brief(each) for each in arguments(turn))
        trial.given = "\n".join([f"{exercise.name}({', '.join(listed)})", *_described(scene)])
        got = _observed(trial.answer, turn, arguments)
        if got["ending"] != wanted["ending"]:
            raise Mismatch(_translated(wanted["ending"]), _translated(got["ending"]))
        for what in wanted:
            trial.equal(got[what], wanted[what], what)

    return scenario


def brief(value: Any) -> str:
    """One of the scheduler's objects, with each tool cut down to its name."""
    match value:
        case Tool(name):
            return name
        case Call(name, arguments):
            noted = [(part, getattr(value, part, "")) for part in NOTED]
            return f"{name}({arguments})" + "".join(f" {part}={v!r}" for part, v in noted if v)
        case Hold():
            parts = (brief(getattr(value, part.name)) for part in fields(value))
            return f"{type(value).__name__}({', '.join(parts)})"
        case tuple():
            return f"({', '.join(map(brief, value))})"
        case list():
            return f"[{', '.join(map(brief, value))}]"
        case dict():
            return f"{{{', '.join(f'{key!r}: {brief(item)}' for key, item in value.items())}}}"
    return repr(value)


def _observed(function: Callable[..., Any], turn: ScriptedTurn, arguments: Arguments) -> Json:
    try:
        result = function(*arguments(turn))
        ending = f"it returns {brief(clock.run(result) if inspect.iscoroutine(result) else result)}"
    except Hold as hold:
        ending = f"it raises {brief(hold)}"
    except Paused as paused:
        ending = f"it raises Paused({brief(paused.calls)})"
    except StepLimit:
        ending = "it raises StepLimit"
    return {
        "ending": ending,
        translatable("requests that end with"): [
            r["messages"][-1]["content"] for r in turn.requests
        ],
        translatable("these requests:"): turn.requests,
        translatable("these tools to run:"): turn.ran,
        translatable("turn.calls is then"): list(map(brief, turn.calls)),
        translatable("turn.messages is then"): _history(turn),
        translatable("memory.attempts is then"): list(map(brief, turn.memory.attempts)),
        translatable("memory.answers is then"): turn.memory.answers,
        translatable("these steps in the trace:"): list(map(_step, turn.settings.trace.events)),
    }


def _history(turn: ScriptedTurn) -> list[Message]:
    """The messages. No recording holds a refused approval, so its error may have any wording."""
    if not turn.tried("refused"):
        return turn.messages
    return [
        m | {"content": "(an error)"} if m["role"] == "tool" and is_error(m["content"]) else m
        for m in turn.messages
    ]


def _step(event: Json) -> str:
    return " ".join(str(event[key]) for key in ("step", "tool", "outcome") if key in event)


def _translated(ending: str) -> str:
    _, verb, value = ending.split(" ", 2)
    if verb == "raises":
        return tr("it raises {kind}", kind=value)
    return tr("it returns {value}", value=value)


def _described(scene: Scene) -> list[str]:
    """What is particular to the scene, a line for each thing."""
    plain, lines = Scene(""), []
    for name in (part.name for part in fields(scene)):
        if (value := getattr(scene, name)) in (getattr(plain, name), []):
            continue
        if name == "calls":
            value = [call if isinstance(call, Call) else Call(*call) for call in value]
        elif name == "replies":
            value = [r if isinstance(r, str) else _calls_in(r) for r in value]
        elif name == "settings":
            value = list(value)
        lines.append(
            f"{name}: {brief(list(value)) if isinstance(value, list | tuple) else shown(value)}"
        )
    return lines


def _calls_in(reply: Json) -> list[Call]:
    return [Call(**call["function"]) for call in reply["tool_calls"]]
