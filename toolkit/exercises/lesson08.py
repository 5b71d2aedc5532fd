"""Lesson 8: checking a call."""

from typing import Any

from toolkit.exercises.exercise import Exercise
from toolkit.exercises.trial import Trial
from toolkit.reference import validation
from toolkit.reference.calls import Json

coerce_value = Exercise(
    8,
    validation.coerce_value,
    (
        "Convert, then ask whether converting back gives the very same text.",
        'json.loads reads "3", "2.5" and "true". Keep its result only if it has the type that the '
        "schema wants, and json.dumps of it is the text that you began with. Mind that True is an int.",
        'kinds = {"integer": (int,), "number": (int, float), "boolean": (bool,)}; parsed = json.loads('
        'value) in a try; return parsed if type(parsed) in kinds.get(schema.get("type"), ()) and '
        "json.dumps(parsed, allow_nan=False) == value.",
    ),
)


def _coerces(title: str, schema: Json, *pairs: tuple[Any, Any]) -> None:
    @coerce_value.scenario(title)
    def _(trial: Trial) -> None:
        for value, wanted in pairs:
            got = trial.call(value, schema)
            trial.that(repr(got) == repr(wanted), repr(wanted), got)


def _kept(*values: Any) -> list[tuple[Any, Any]]:
    return [(value, value) for value in values]


INTEGER, UNIT = {"type": "integer"}, {"type": "string", "enum": ["celsius", "fahrenheit"]}
_coerces("an integer in other clothes", INTEGER, ("3", 3), ("-2", -2), (3.0, 3), (3, 3))
_coerces("not surely that integer", INTEGER, *_kept(2.5, "2.5", "007", "two", "true", True, None))
_coerces(
    "a number", {"type": "number"}, ("2.5", 2.5), *_kept("0.1000000000000000001", "1,5", "NaN")
)
_coerces("a boolean", {"type": "boolean"}, ("false", False), ("true", True), *_kept("no", "1", 1))
_coerces("an option in another letter case", UNIT, ("Celsius", "celsius"), *_kept("kelvin", 5))
_coerces("options that are numbers", INTEGER | {"enum": [1, 2]}, ("2", 2), ("x", "x"))
_coerces("a string is wanted", {"type": "string"}, *_kept(123, "123"))
