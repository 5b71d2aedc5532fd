"""Answers that passed: cut from their notebook, and brought back in another."""

import ast
from collections.abc import Mapping
from typing import Any

from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import Statement, definitions, excerpt


def cut(name: str, cells: list[str], namespace: Mapping[str, Any]) -> str:
    """The source of an answer, with all that it needs but for other exercises."""
    defined = definitions(cells)
    # A helper may have the name of an exercise in a lesson that its author has not yet seen.
    helpers = {
        other
        for other, exercise in EXERCISES.items()
        if exercise.lesson != EXERCISES[name].lesson
        if other in defined and not _is_fetched(defined[other][0])
    }
    return excerpt(cells, name, EXERCISES.keys() - helpers, namespace)


def load(name: str, sources: Mapping[str, str]) -> Any:
    """The answer, defined again with the other answers that it uses; None if that cannot be done."""
    if name not in sources:
        return None
    rest = {other: source for other, source in sources.items() if other != name}
    statements = [s for group in definitions([sources[name]]).values() for s in group]
    used = {need for s in statements for need in s.needs if need in EXERCISES} - {name}
    namespace = {other: load(other, rest) or EXERCISES[other].solution for other in used}
    namespace["__name__"] = "__main__"  # so that it travels to a check as a notebook's own does
    try:
        exec(sources[name], namespace)
    except Exception:  # it leaned on something that only its own notebook has
        return None
    return namespace.get(name)


def as_markdown(sources: Mapping[str, str]) -> str:
    """Answers to read and to copy from. Each stands alone, so their helpers cannot clash."""
    blocks = ["# Your other answers", "Each of these passed its check, and is not in your agent."]
    for name, source in sources.items():
        place = f"lesson {EXERCISES[name].lesson}" if name in EXERCISES else "an earlier version"
        blocks += [f"## {name}, from {place}", f"`````python\n{source}\n`````"]
    return "\n\n".join(blocks) + "\n"


def _is_fetched(statement: Statement) -> bool:
    match statement.node:
        case ast.ImportFrom(str(module)):
            return module.startswith("toolkit")
    return "use" in statement.needs
