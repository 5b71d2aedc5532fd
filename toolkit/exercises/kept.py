"""Answers that passed in other notebooks: brought back as functions, or written out as one file."""

from collections.abc import Mapping
from typing import Any

from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import definitions
from toolkit.exercises.linker import Linker

HEADER = '''"""A tool-using agent, made of your answers to the Tool Use Workbook.

    pip install openai jsonschema    # and rank-bm25, if you go on to use `retrieve`
    python my_agent.py --base-url http://localhost:11434/v1 --model NAME "What is 17 * 23?"

Read up from `main`; your tools go in TOOLS. Your own answers are marked "Yours". Where an exercise
had not passed yet, the finished version stands in.
"""

'''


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


def exported(sources: Mapping[str, str]) -> list[str]:
    """The answers that are code for an agent, and not a prediction or a diagnosis."""
    return [
        name
        for name, exercise in EXERCISES.items()
        if name in sources and not exercise.solution.__module__.startswith("toolkit.exercises")
    ]


def agent_file(sources: Mapping[str, str]) -> str:
    linker = Linker(sources)
    main = linker.add("toolkit.sketches.agent", "main")
    linker.comment("---- The agent ends here. Any other answers of yours follow, to build on. ----")
    for name in exported(sources):
        linker.add(name, name)
    return f'{HEADER}{linker.text()}\n\nif __name__ == "__main__":\n    {main}()\n'
