"""Lift an answer out of its notebook, with the helpers it uses and the text of their cells."""

import dis
import inspect
import io
import linecache
import marshal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import cloudpickle
from openai import AsyncOpenAI, OpenAI

from toolkit.exercises.catalogue import EXERCISES
from toolkit.models import Model


class CannotPack(Exception):
    """The message is for the learner."""


def is_stub(answer: Any) -> bool:
    """Whether a function, or every method of a class, is still as the lesson gave it."""
    functions = _functions(answer)
    exercise = EXERCISES.get(getattr(answer, "__name__", ""))
    if exercise and exercise.starter:
        given = compile(exercise.starter, "", "exec", dont_inherit=True)
        if sorted(_outline(f.__code__) for f in functions) == _outlines(given, answer):
            return True
    return bool(functions) and all(map(_does_nothing, functions))


def namespace_of(answer: Any) -> dict[str, Any]:
    """The variables of the notebook that defined it."""
    return next((function.__globals__ for function in _functions(answer)), {})


def pack(answer: Callable[..., Any]) -> tuple[bytes, dict[str, list[str]]]:
    """The pickled answer, and the lines of each file that its code came from."""
    buffer = io.BytesIO()
    sources: dict[str, list[str]] = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, CodeType):  # cloudpickle would erase its file name
                sources[value.co_filename] = linecache.getlines(value.co_filename)
                return marshal.loads, (marshal.dumps(value),)
            if isinstance(value, OpenAI | AsyncOpenAI | Model):
                raise CannotPack(
                    "It uses a client or model from the notebook. Use the ones that are passed in "
                    "as parameters: the check brings its own."
                )
            return super().reducer_override(value)

    with _stand_ins(namespace_of(answer)):
        try:
            Packer(buffer).dump(answer)
        except (TypeError, cloudpickle.pickle.PicklingError) as error:
            raise CannotPack(
                f"It uses a variable of the notebook that cannot be copied for the check ({error}). "
                "Create that value inside your function."
            ) from None
    return buffer.getvalue(), sources


@contextmanager
def _stand_ins(namespace: dict[str, Any]) -> Iterator[None]:
    """An exercise left undone blocks no other: its finished version takes its place."""
    undone = {name: namespace[name] for name in EXERCISES if is_stub(namespace.get(name))}
    namespace.update({name: EXERCISES[name].solution for name in undone})
    try:
        yield
    finally:
        namespace.update(undone)


def _functions(answer: Any) -> list[Any]:
    members = vars(answer).values() if inspect.isclass(answer) else [answer]
    # Newer Pythons keep a class's annotations in a function of their own making.
    found = [inspect.unwrap(m) for m in members if inspect.isfunction(m)]
    return [f for f in found if inspect.isfunction(f) and f.__name__ != "__annotate__"]


def _outlines(module: CodeType, answer: Any) -> list[str]:
    """Of the function that a starter defines, or of its class's methods."""
    (code,) = _inner(module)
    return sorted(map(_outline, _inner(code) if inspect.isclass(answer) else [code]))


def _inner(code: CodeType) -> list[CodeType]:
    return [c for c in code.co_consts if isinstance(c, CodeType) and c.co_name != "__annotate__"]


def _outline(code: CodeType) -> str:
    """What code does, whatever its file, its layout and its comments."""
    constants = [_outline(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return repr((code.co_code, code.co_names, constants))


def _does_nothing(function: Any) -> bool:
    """Whether the body is still the stub's `raise NotImplementedError`, and nothing else."""
    code = function.__code__
    uses_a_variable = any(step.opcode in dis.haslocal for step in dis.get_instructions(code))
    return bool(code.co_names == ("NotImplementedError",) and not uses_a_variable)
