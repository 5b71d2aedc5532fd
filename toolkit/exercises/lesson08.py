"""Lesson 8: checking a call."""

from datetime import date
from typing import Any

from toolkit import clock
from toolkit.errors import ToolError
from toolkit.evaluation import registry_of
from toolkit.exercises.exercise import Exercise
from toolkit.exercises.trial import Trial
from toolkit.reference import Tool, validation
from toolkit.reference.calls import Json
from toolkit.sketches import checks
from toolkit.world import TODAY, World

TRAVEL = registry_of(World()).tools
HOTEL, WEATHER = TRAVEL["book_hotel"], TRAVEL["get_weather"]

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


relative_days = Exercise(
    8,
    checks.relative_days,
    (
        "Don't parse. For this `today`, list every phrase with its distance in days, and search for "
        "them all at once.",
        "A weekday is `number - today.weekday()` days ahead in this week, and 7 more in the next. "
        "One regex of all the phrases finds the match that starts first, so 大后天 beats 后天.",
        'for phrase in re.findall("|".join(away), text, re.IGNORECASE): pair the phrase with today + '
        "timedelta(away[phrase.lower()])",
    ),
)


def _resolves(title: str, text: str, days: dict[str, str], today: date = TODAY) -> None:
    wanted = [(phrase, date.fromisoformat(f"2027-{day}")) for phrase, day in days.items()]
    relative_days.example(title, text, today, gives=wanted)


_resolves("two phrases, in order", "Tomorrow or 今天?", {"Tomorrow": "03-11", "今天": "03-10"})
_resolves("none", "北京 on March 19", {})
_resolves(
    "a phrase inside a longer one",
    "大后天, or the day after tomorrow",
    {"大后天": "03-13", "day after tomorrow": "03-12"},
)
_resolves(
    "this week",
    "this Friday, 这周日, 本周三",
    {"this Friday": "03-12", "这周日": "03-14", "本周三": "03-10"},
)
_resolves(
    "later weeks",
    "下周一, Friday of next week, 下下周二",
    {"下周一": "03-15", "Friday of next week": "03-19", "下下周二": "03-23"},
)
_resolves(
    "days that have passed, and next Friday, are left alone", "this Monday, 这周二, next Friday", {}
)
_resolves("on a Sunday, into April", "下周四", {"下周四": "04-01"}, date(2027, 3, 28))


declined = Exercise(
    8,
    checks.declined,
    (
        'A "don\'t" reaches only to the end of its clause.',
        "Split with CLAUSE, keep the clauses in which the tool's keywords occur, and test the last.",
        "clauses = [c for c in CLAUSE.split(text) if words(tool.traits.keywords).search(c)] // return "
        "bool(clauses and NO.search(clauses[-1]))",
    ),
)


def _declines(title: str, text: str, wanted: bool) -> None:
    @declined.scenario(title)
    def _(trial: Trial) -> None:
        trial.given = f"declined({text!r}, book_hotel)"
        trial.equal(trial.answer(text, HOTEL), wanted)


_declines("a plain no: don't book a hotel", "不要订酒店", True)
_declines("a no about something else", "Don't email me, just book it.", False)
_declines("never spoken of", "Don't worry.", False)
_declines("a change of mind", "Book a hotel. No, don't book yet!", True)
_declines("and the other way: don't book; oh well, do", "别订酒店。算了，还是订吧", False)


missed_reads = Exercise(
    8,
    checks.missed_reads,
    (
        "What does it return for 不要订酒店? And for a question about both weather and flights?",
        "There are four faults: it stops at the first tool, and it ignores side effects, `ran` and "
        "a no.",
        "Keep every tool whose keywords occur, unless tool.side_effect or tool.name in ran or "
        "declined(question, tool).",
    ),
    starter='''\
def missed_reads(question: str, ran: Collection[str], tools: Sequence[Tool]) -> list[str]:
    """The names of the tools that are worth suggesting to a model which has skipped them."""
    for tool in tools:
        if words(tool.traits.keywords).search(question):
            return [tool.name]
    return []''',
)


def _given_tools(exercise: Exercise, title: str, *arguments: Any, gives: Any) -> None:
    @exercise.scenario(title)
    def _(trial: Trial) -> None:
        trial.given = f"{exercise.name}({', '.join(map(repr, arguments))}, the five tools)"
        trial.equal(trial.answer(*arguments, list(TRAVEL.values())), gives)


BOTH = "Weather in Paris, and flights there?"
_given_tools(missed_reads, "one read", "北京天气怎么样", [], gives=["get_weather"])
_given_tools(missed_reads, "nothing", "Who wrote Emma?", [], gives=[])
_given_tools(missed_reads, "a side effect", "Is that hotel any good?", [], gives=[])
_given_tools(missed_reads, "two reads", BOTH, [], gives=["get_weather", "search_flight"])
_given_tools(missed_reads, "one has run", BOTH, ["get_weather"], gives=["search_flight"])
_given_tools(
    missed_reads,
    "one is declined: no weather, just flights",
    "不用查天气，看看航班",
    [],
    gives=["search_flight"],
)


unfounded = Exercise(
    8,
    checks.unfounded,
    (
        "Compare sets, not text: 北京 in the question and Beijing in the call are one city.",
        "`meant` is detail.find(str(value)), and `said` is the union of detail.find over the sources. "
        "Skip an argument with no detail, and one that equals the detail's default.",
        "It is unfounded if `not meant or not meant <= said`.",
    ),
)


def _grounds(title: str, tool: Tool, arguments: Json, sources: list[str], names: list[str]) -> None:
    @unfounded.scenario(title)
    def _(trial: Trial) -> None:
        trial.given = f"unfounded({tool.name}, {arguments}, {sources})"
        trial.equal(trial.answer(tool, arguments, sources), names)


STAY = {"city": "Chengdu", "check_in": "2027-03-12", "nights": 3}
_grounds("all given, in other words", HOTEL, STAY, ["后天 (2027-03-12) 去成都，住三晚"], [])
_grounds(
    "two are invented", HOTEL, STAY, ["Sort me out a hotel in Chengdu."], ["check_in", "nights"]
)
_grounds(
    "given over two turns", HOTEL, STAY, ["成都，住三晚", "From 2027-03-12 on, if you would."], []
)
_grounds(
    "a default, and an argument without a detail",
    WEATHER,
    {"city": "Paris", "date": "2027-03-10", "unit": "celsius"},
    ["Paris?"],
    [],
)
_grounds(
    "a value that is no city at all", WEATHER, {"city": "your city"}, ["Is it cold?"], ["city"]
)
_grounds("one of two is invented", WEATHER, {"city": "Paris or Tokyo"}, ["Paris?"], ["city"])


confirmed = Exercise(
    8,
    checks.confirmed,
    (
        "Decide first, and call `invoke` last. A read needs no one's leave.",
        "With no `confirm` there is nobody to ask, and that is a no. So is every answer but True.",
        "if tool.side_effect and (confirm is None or confirm(tool, arguments) is not True): raise "
        "ToolError(...) // return await invoke(tool, arguments)",
    ),
)


def _confirms(title: str, side_effect: bool, says: list[Any], runs: bool) -> None:
    @confirmed.scenario(title)
    def _(trial: Trial) -> None:
        done, asked = [], []

        async def act(city: str) -> str:
            done.append(city)
            return "done"

        def confirm(tool: Tool, arguments: Json) -> Any:
            asked.append(arguments)
            return says[0]

        def run() -> Any:
            tool = Tool("act", "", {}, act, side_effect)
            return clock.run(trial.answer(tool, {"city": "Paris"}, confirm if says else None))

        trial.equal(run(), "done") if runs else trial.raises(ToolError, run)
        trial.equal(done, ["Paris"] * runs, "the tool ran for")
        trial.equal(asked, [{"city": "Paris"}] * (side_effect and bool(says)), "the user was shown")


_confirms("the user says True", True, [True], runs=True)
_confirms("the user says False", True, [False], runs=False)
_confirms("there is nobody to ask", True, [], runs=False)
_confirms('confirm returns the string "no"', True, ["no"], runs=False)
_confirms("confirm returns 1", True, [1], runs=False)
_confirms("a read", False, [False], runs=True)


review_answer = Exercise(
    8,
    checks.review_answer,
    (
        "Four returns, in the order of the table.",
        "A claim is words(tool.traits.claims).search(answer), for a side effect that is not in `ran`.",
        'for tool in tools: if it claims falsely: return "correct the claim", tool.name // if missed '
        ':= missed_reads(question, ran, tools): return "ask for the call", missed[0] // and so on.',
    ),
    core=False,
)
FINE, TRIP = ("accept", ""), "Book Paris, and what is the weather?"
for _title, _question, _answer, _ran, _verdict in [
    ("a true report", "订酒店", "已为您预订。", ["book_hotel"], FINE),
    (
        "a false one comes first",
        TRIP,
        "Successfully Booked.",
        [],
        ("correct the claim", "book_hotel"),
    ),
    ("a figure from thin air", "北京天气？", "26度。", [], ("ask for the call", "get_weather")),
    ("a figure that is no claim of an action", "Boiling point?", "100 degrees.", [], FINE),
    ("blank", "Who wrote Emma?", " \n", [], ("ask without tools", "")),
    ("machinery", "Who wrote Emma?", '{"arguments": {}}', [], ("ask without tools", "")),
]:
    _given_tools(review_answer, _title, _question, _answer, _ran, gives=_verdict)
