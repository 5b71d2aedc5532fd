"""Lesson 8: checking a call's values."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from toolkit.exercises.exercise import Exercise
from toolkit.exercises.scenes import SHOP
from toolkit.exercises.trial import Trial
from toolkit.reference import Tool, validation
from toolkit.reference.calls import Json
from toolkit.reference.scheduler import checks
from toolkit.reference.text import Known, dates
from toolkit.world import TODAY

coerce_value = Exercise(
    8,
    validation.coerce_value,
    (
        "Convert, then ask whether converting back gives exactly the same text.",
        'json.loads reads "3", "2.5" and "true". Keep its result only if it has the type that the '
        "schema wants, and json.dumps of it is the text that you began with. Remember that True is an int.",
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
_coerces(
    "an integer, written as a string or a float", INTEGER, ("3", 3), ("-2", -2), (3.0, 3), (3, 3)
)
_coerces(
    "a value that is not exactly an integer",
    INTEGER,
    *_kept(2.5, "2.5", "007", "two", "true", True, None),
)
_coerces("a float too large to be exact", INTEGER, *_kept(float(1311223344556677889)))
_coerces("a float at the limit", INTEGER, (2.0**53 - 1, 2**53 - 1), *_kept(2.0**53, -(2.0**53)))
_coerces("a number", {"type": "number"}, ("2.5", 2.5), ("3", 3), (3.0, 3.0))
_coerces(
    "a string that is not exactly a number",
    {"type": "number"},
    *_kept("0.1000000000000000001", "1,5", "NaN"),
)
_coerces("a boolean", {"type": "boolean"}, ("false", False), ("true", True), *_kept("no", "1", 1))
_coerces("an option in another letter case", UNIT, ("Celsius", "celsius"), *_kept("kelvin", 5))
_coerces("two options would fit", {"enum": ["mb", "MB"]}, *_kept("Mb", "mb", "MB"))
_coerces("options that are numbers", INTEGER | {"enum": [1, 2]}, ("2", 2), ("x", "x"))
_coerces("the schema wants a string", {"type": "string"}, *_kept(123, "123"))


weekday_offsets = Exercise(
    8,
    dates.weekday_offsets,
    (
        "Start from that weekday in this week, which may be in the past. Every meaning is a "
        "multiple of 7 days from it.",
        "Call that distance `ahead`. Then ahead % 7 is the first such day, counting today. Subtract 7 "
        "for the latest before today. The first after today differs only if today is that weekday.",
        'ahead = WEEKDAY_OF[parts["weekday"]] - today.weekday() // soon, coming = ahead % 7, ahead % 7 '
        'or 7 // "next": [ahead + 7, coming]; "last": [soon - 7, ahead - 7] // '
        "list(dict.fromkeys(offsets)) drops a day that occurs twice.",
    ),
    core=False,
)


def _weekdays(title: str, key: str, *rows: tuple[str, str, list[int]]) -> None:
    @weekday_offsets.scenario(f"{title} (today is a Wednesday)")
    def _(trial: Trial) -> None:
        for word, weekday, wanted in rows:
            parts = {"weekday": weekday} | ({key: word} if key else {})
            trial.equal(trial.call(parts, TODAY), wanted)


_weekdays(
    "a named week", "week", ("next", "friday", [9]), ("this", "monday", [-2]), ("上上", "日", [-10])
)
_weekdays(
    '"this" and a weekday',
    "near",
    ("this", "friday", [2]),
    ("this", "monday", [5]),
    ("this", "wednesday", [0]),
)
_weekdays('"coming" and a weekday', "near", ("coming", "friday", [2]), ("coming", "wednesday", [7]))
_weekdays('"next", which may mean two days', "near", ("next", "friday", [9, 2]))
_weekdays('"last", which may mean two days', "near", ("last", "monday", [-2, -9]))
_weekdays(
    "both meanings are the same day", "near", ("next", "monday", [5]), ("last", "friday", [-5])
)
_weekdays("a weekday alone", "", ("", "friday", [2, -5]), ("", "三", [0, -7]))


relative_days = Exercise(
    8,
    dates.relative_days,
    (
        "Turn each phrase into a list of distances from today. Turning those into dates is one line.",
        "A weekday's distances come from weekday_offsets. Any other phrase has one: where it starts "
        "(its name, or today), plus or minus its count. Use parts.get, since a part may be absent.",
        'days = int(to_number(parts.get("count", "0"))) * (7 if "weeks" in parts else 1) // start = '
        'NAMED_DAYS.get(parts.get("name"), 0) // offsets = [start - days if "back" in parts else '
        "start + days]",
    ),
)


def _resolves(title: str, text: str, *days: tuple[str, str], today: date = TODAY) -> None:
    @relative_days.scenario(title)
    def _(trial: Trial) -> None:
        wanted = [(phrase, date.fromisoformat(f"2027-{day}")) for phrase, day in days]
        try:
            trial.equal(trial.call(text, today), wanted)
            trial.equal(
                trial.call(text, today), wanted, "the same again, with the parts unchanged:"
            )
        finally:
            dates.phrases.cache_clear()  # or parts that an answer changed would fail its next try


_resolves("two names, in order", "Tomorrow or 今天?", ("Tomorrow", "03-11"), ("今天", "03-10"))
_resolves("no relative day", "北京 on March 19, in reports/monday.csv")
_resolves("counts", "in ten days, or 三天后", ("in ten days", "03-20"), ("三天后", "03-13"))
_resolves("weeks", "in 2 weeks", ("in 2 weeks", "03-24"))
_resolves("the past", "昨天, or a week ago", ("昨天", "03-09"), ("a week ago", "03-03"))
_resolves("a count from a name", "3 days from tomorrow", ("3 days from tomorrow", "03-14"))
_resolves(
    "a weekday, when today is another date", "下周四", ("下周四", "04-01"), today=date(2027, 3, 28)
)
_resolves(
    "a phrase with two meanings", "next Friday", ("next Friday", "03-19"), ("next Friday", "03-12")
)
_resolves("a count that is too large for a date", "in 99999999 days, or 9999999 days ago")
_resolves("one phrase twice", "tomorrow, yes, tomorrow", *[("tomorrow", "03-11")] * 2)
relative_days.example(
    "a count at the limit",
    "in 9998 days, or in 9999 days",
    TODAY,
    gives=[("in 9998 days", TODAY + timedelta(9998))],
)


def _judges(exercise: Exercise, title: str, text: str, yes: list[Any], no: list[Any]) -> None:
    """Given this text, the values in `yes` pass, and those in `no` do not."""

    @exercise.scenario(title)
    def _(trial: Trial) -> None:
        for value, wanted in [(value, True) for value in yes] + [(value, False) for value in no]:
            trial.given = f"{exercise.name}({value!r}, Known({text!r}, {TODAY}))"
            got = trial.answer(value, Known(text, TODAY))
            trial.that(bool(got) == wanted, str(wanted), got)


is_founded = Exercise(
    8,
    checks.is_founded,
    (
        "First decide what kind of value it is. Each kind has its own part of `known`.",
        "Test for a bool before a number, since True is an int. Decimal(33.4) is not 33.4, so go "
        "through str. ISO_DAY's groups are the day and the time; CLOCK's are the hour and the minute.",
        "if day := ISO_DAY.fullmatch(value): return day[1] in known.days and is_founded(day[2], known) "
        "// if time := CLOCK.fullmatch(value): return (int(time[1]) % 12, int(time[2])) in "
        "known.times // return known.count(value) > 0",
    ),
)
_judges(is_founded, "a bool, or None", "Hello", [True, False, None], [])
_judges(is_founded, "numbers", "Refund $33.40 for 三 candles", [33.4, 3, 3.0], [33, -3, 1, 0])
_judges(
    is_founded,
    "a long number",
    "Void 1311223344556677889",
    [1311223344556677889],
    [1311223344556677888],
)
_judges(is_founded, "text", "Order A1700 for Maya Patel", ["A1700", "maya patel"], ["A17", "May"])
_judges(is_founded, "days", "Tomorrow or March 23", ["2027-03-11", "2027-03-23"], ["2027-03-12"])
_judges(is_founded, "times", "At 3pm, or at 9:45", ["15:00", "09:45"], ["14:00", "15:45", "09:00"])
_judges(
    is_founded,
    "a string that only begins with a day or a time",
    "Tomorrow at 3",
    [],
    ["2027-03-11.csv", "3:00 gym"],
)
_judges(is_founded, "midnight", "At 12 tonight", ["00:00", "12:00"], ["01:00"])
_judges(
    is_founded,
    "a day with a time",
    "Tomorrow at 3pm",
    ["2027-03-11T15:00:00"],
    ["2027-03-11T16:00:00", "2027-03-12T15:00:00"],
)


is_reworded = Exercise(
    8,
    checks.is_reworded,
    (
        "There are three questions. Is it free text? Does it have a new code? Is it about what was said?",
        "Return False early for anything that is not free text. Then clean the text, find its codes, "
        "and test each. With no code, see whether two sets of tokens overlap.",
        'codes = CODE.findall(CLOCK.sub(" ", without_dates(value).replace(",", ""))) // each needs '
        "known.count(code) or numbers_in(code) & known.numbers // then: codes or set(tokens(value)) & "
        'set(tokens(CODE.sub(" ", known.sources)))',
    ),
    core=False,
)
VOUCHER = "Tell Maya that her voucher SPRING15 is worth 1200 dollars"
_judges(is_reworded, "the same in other words", VOUCHER, ["Dear Maya, here is a voucher."], ["Hi!"])
_judges(is_reworded, "codes", VOUCHER, ["SPRING15 is your voucher."], ["Your voucher is SALE20."])
_judges(is_reworded, "figures", VOUCHER, ["A voucher for $1,200.00"], ["A voucher for $1,500"])
_judges(is_reworded, "only a code is shared", VOUCHER, ["You get $1200."], [])
_judges(is_reworded, "a word from an address", "Write to sales@example.com", [], ["Sales figures"])
_judges(is_reworded, "a placeholder", VOUCHER, [], ["A voucher from [Your Name]"])
_judges(is_reworded, "days and times", VOUCHER, ["Use the voucher by March 31, at 18:00."], [])
_judges(
    is_reworded,
    "a value that is not free text",
    VOUCHER,
    [],
    [1200, "SPRING15", "2027-03-11 for Maya"],
)


is_fair_guess = Exercise(
    8,
    checks.is_fair_guess,
    (
        "There are three kinds of fair guess. For a day, only the first rule applies.",
        "The value may be a number, so work on str(value). `str.isascii` tells English from Chinese.",
        "if ISO_DAY.match(text): return bool(known.days) // translated = not CODE.search(text) and "
        "text.isascii() != known.sources.isascii() // return translated or (isinstance(value, str) and "
        "bool(numbers_in(value) & known.numbers))",
    ),
    core=False,
)
_judges(
    is_fair_guess,
    "a day that is calculated from another",
    "The day before May 20",
    ["2027-05-19", "2027-05-19 am"],
    [],
)
_judges(is_fair_guess, "a day, when none was named", "Flights for 3 people", [], ["2027-03-19"])
_judges(
    is_fair_guess,
    "a translation into English",
    "北京天气怎么样",
    ["Beijing"],
    ["上海", "Flight CA1234", 5],
)
_judges(is_fair_guess, "a translation into Chinese", "Is it warm there?", ["北京"], ["Beijing"])
_judges(is_fair_guess, "an expression", "What is 15% of 46?", ["0.15*46"], ["2+2", 46])


unfounded = Exercise(
    8,
    checks.unfounded,
    (
        "For each argument there are two questions. Can it be skipped? If not, does every leaf pass a test?",
        "Choose the list of tests once, by tool.side_effect. An argument is fine if all() of its leaves "
        'pass any() of them. Compare whole words of the description, or "1" is found in "10".',
        'optional = name not in tool.parameters.get("required", []) // in_spec = str(value) in '
        're.findall(r"\\w+", parameter_of(tool, name).get("description", "")) // skip if optional and '
        "(not tool.side_effect or in_spec); else test leaves({name: value}, tool)",
    ),
)
REFUND, MESSAGE = SHOP["refund_order"], SHOP["send_message"]


def with_parameters(tool: Tool, required: bool = True, **more: Json) -> Tool:
    """The tool with more parameters, or with other schemas for those that it has."""
    needed = dict.fromkeys(tool.parameters["required"] + (list(more) if required else []))
    schema = {"properties": tool.parameters["properties"] | more, "required": list(needed)}
    return replace(tool, parameters=tool.parameters | schema)


def _finds(title: str, text: str, tool: Tool, arguments: Json, *names: str) -> None:
    @unfounded.scenario(title)
    def _(trial: Trial) -> None:
        kind = "has a side effect" if tool.side_effect else "only reads"
        trial.given = (
            f"unfounded({tool.name}, {arguments}, Known({text!r}, {TODAY}))\n"
            f"{tool.name} {kind}, and its parameters are {tool.parameters}"
        )
        trial.equal(trial.answer(tool, dict(arguments), Known(text, TODAY)), list(names))


GIVEN, PAID = "Refund $20 on order 5102.", {"order_id": 5102, "amount": 20}
TIP = with_parameters(REFUND, False, tip={"description": "Leave out for 10."})
_finds("every value was given", GIVEN, REFUND, PAID)
_finds(
    "two values were not given",
    "Refund her.",
    REFUND,
    {"amount": 20, "order_id": 1},
    "amount",
    "order_id",
)
_finds(
    "a message is reworded, and its address is hallucinated",
    "Tell Maya that her parcel is late.",
    MESSAGE,
    {"to": "maya@example.com", "text": "Your parcel is late."},
    "to",
)
_finds("an option of the enum", "Shut the shop.", SHOP["set_sign"], {"state": "closed"})
_finds(
    "a list",
    "Tag it 7 and 8.",
    with_parameters(REFUND, a={}, b={}),
    {"a": [7, 8], "b": [7, 9]},
    "b",
)
_finds("a read may guess fairly", "查一下陈伟", SHOP["find_customer"], {"name": "Chen Wei"})
_finds("a side effect may not guess", "通知陈伟", MESSAGE, {"to": "Chen Wei"}, "to")
_finds("a read may not invent", "Find her.", SHOP["find_customer"], {"name": "John Doe"}, "name")
_finds(
    "a read's optional argument",
    "Hi",
    with_parameters(SHOP["get_order"], False, limit={}),
    {"limit": 5},
)
_finds("a side effect's optional argument", GIVEN, REFUND, PAID | {"fee": 5}, "fee")
_finds("an optional value that the description names", GIVEN, REFUND, PAID | {"fee": 0})
_finds(
    "an optional value that is only part of a word in the description",
    GIVEN,
    TIP,
    {"tip": 1},
    "tip",
)
_finds("an argument after a skipped one", GIVEN, REFUND, {"fee": 0, "amount": 7}, "amount")
_finds(
    "a schema with no required list and no description",
    "Hi",
    replace(REFUND, parameters={"properties": {"a": {}}}),
    {"a": 5},
    "a",
)
_finds(
    "a required argument copies the example in its description",
    "Hi",
    with_parameters(REFUND, a={"description": "Say 5"}),
    {"a": 5},
    "a",
)
