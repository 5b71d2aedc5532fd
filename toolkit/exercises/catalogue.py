"""Every lesson and its exercises, in the order of the course."""

import importlib

from toolkit.exercises.exercise import Exercise

PAGES = [
    ("Start here", "start-here"),
    ("The prompt-only loop", "prompt-only-loop"),
    ("Parsing what models really write", "parsing"),
    ("Describing and shaping tools", "describing-tools"),
    ("The native protocol", "native-protocol"),
    ("Many calls", "many-calls"),
    ("Other wires", "other-wires"),
    ("Registry and agent loop", "registry-and-agent-loop"),
    ("Checking a call", "checking-a-call"),
    ("When tools fail", "when-tools-fail"),
    ("Context", "context"),
    ("Seeing what happened", "seeing-what-happened"),
    ("The comparison", "comparison"),
    ("The whiteboard", "whiteboard"),
]
LESSONS = {number: title for number, (title, _) in enumerate(PAGES)}

EXERCISES = {
    exercise.name: exercise
    for number in range(13)  # the last has problems in place of exercises
    for exercise in vars(importlib.import_module(f"toolkit.exercises.lesson{number:02}")).values()
    if isinstance(exercise, Exercise)
}


def file_of(lesson: int) -> str:
    return f"{lesson:02}-{PAGES[lesson][1]}.ipynb"
