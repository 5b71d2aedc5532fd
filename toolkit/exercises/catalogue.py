"""Every lesson and its exercises, in the order of the course."""

from toolkit.exercises import lesson00, lesson01, lesson04, lesson07, lesson12
from toolkit.exercises.exercise import Exercise

LESSONS = {
    0: "Start here",
    1: "The prompt-only loop",
    4: "The native protocol",
    7: "Registry and agent loop",
    12: "The comparison",
}

EXERCISES = {
    exercise.name: exercise
    for module in (lesson00, lesson01, lesson04, lesson07, lesson12)
    for exercise in vars(module).values()
    if isinstance(exercise, Exercise)
}
