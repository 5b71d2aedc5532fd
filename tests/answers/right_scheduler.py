"""Right answers to the exercises of lessons 8 and 8b, not in the solutions' way."""

import asyncio
import contextlib
import copy
import inspect
import json
import re
from datetime import timedelta
from decimal import Decimal

from toolkit.errors import RateLimited, ToolError
from toolkit.reference.agent import run_call
from toolkit.reference.context import tokens
from toolkit.reference.execution.guarded import run_guarded
from toolkit.reference.quirks import spoken
from toolkit.reference.scheduler import NOT_DONE, UNSURE, Paused
from toolkit.reference.scheduler.checks import (
    ASK,
    ASK_AGAIN,
    ASK_ANYWAY,
    CHECKS,
    CONFIRM,
    IF,
    NOT_CHECKED,
    NOT_GIVEN,
    NOT_MET,
    REPEAT,
    WAIT,
    agreed,
    differences,
    is_met,
)
from toolkit.reference.scheduler.replies import CALL_NOW, GO_ON, LOOK_FIRST, NO_ANSWER, STILL_DUE
from toolkit.reference.scheduler.turn import Attempt, Hold
from toolkit.reference.text import CLOCK, CODE, ISO_DAY, Known
from toolkit.reference.text.dates import (
    NAMED_DAYS,
    RELATIVE,
    SHIFTS,
    WEEKDAY_OF,
    phrases,
    without_dates,
)
from toolkit.reference.text.numbers import numbers_in, to_number
from toolkit.reference.traits import words
from toolkit.reference.validation import coerce, label_of, leaves, misfits, parameter_of, validate


def coerce_value(value, schema):
    kind = schema.get("type")
    if type(value) is float and kind == "integer" and value % 1 == 0 and abs(value) < 2**53:
        return int(value)
    if type(value) is str:
        match [option for option in schema.get("enum", []) if str(option).lower() == value.lower()]:
            case [option]:
                return option
        kinds = {"integer": (int,), "number": (int, float), "boolean": (bool,)}
        with contextlib.suppress(ValueError):
            parsed = json.loads(value)
            if type(parsed) in kinds.get(kind, ()) and json.dumps(parsed, allow_nan=False) == value:
                return parsed
    return value


def weekday_offsets(parts, today):
    days = [n for n in range(-28, 28) if (today.weekday() + n) % 7 == WEEKDAY_OF[parts["weekday"]]]
    in_week = {(today.weekday() + n) // 7: n for n in days}
    if "week" in parts:
        return [in_week[SHIFTS[parts["week"]]]]
    first, later = min(n for n in days if n >= 0), min(n for n in days if n > 0)
    before = max(n for n in days if n < 0)
    table = {"this": {first}, "coming": {later}, "next": {in_week[1], later}}
    table |= {"last": {before, in_week[-1]}, None: {first, before}}
    return sorted(table[parts.get("near")], reverse=True)


def relative_days(text, today):
    pairs = []
    for phrase, parts in phrases(RELATIVE, text):
        if "weekday" in parts:
            readings = weekday_offsets(parts, today)
        else:
            step = (7 if "weeks" in parts else 1) * (-1 if "back" in parts else 1)
            start = NAMED_DAYS[parts["name"]] if "name" in parts else 0
            readings = [
                start + step * int(to_number(parts["count"])) if "count" in parts else start
            ]
        pairs.extend((phrase, today + timedelta(days=n)) for n in readings if -9999 < n < 9999)
    return pairs


def is_founded(value, known):
    if value is None or type(value) is bool:
        return True
    if not isinstance(value, str):
        return Decimal(repr(value)) in known.numbers
    if found := ISO_DAY.fullmatch(value):
        day, value = found.groups()
        if day not in known.days or value is None:
            return day in known.days
    if found := CLOCK.fullmatch(value):
        hour, minute = map(int, found.groups())
        return any((h - hour) % 12 == 0 and m == minute for h, m in known.times)
    return bool(known.count(value))


def is_reworded(value, known):
    if type(value) is not str or ISO_DAY.match(value) or CODE.fullmatch(value):
        return False
    codes = CODE.findall(CLOCK.sub(" ", without_dates(value).replace(",", "")))
    for code in codes:
        if not known.count(code) and numbers_in(code).isdisjoint(known.numbers):
            return False
    said = tokens(CODE.sub(" ", known.sources))
    return len(codes) > 0 or any(token in said for token in tokens(value))


def is_fair_guess(value, known):
    text = str(value)
    if ISO_DAY.match(text):
        return len(known.days) > 0
    if type(value) is str and any(number in known.numbers for number in numbers_in(text)):
        return True
    return CODE.search(text) is None and text.isascii() ^ known.sources.isascii()


def unfounded(tool, arguments, known):
    def passes(leaf):
        fair = not tool.side_effect and is_fair_guess(leaf, known)
        return fair or is_founded(leaf, known) or is_reworded(leaf, known)

    def skipped(name):
        about = re.split(r"\W+", parameter_of(tool, name).get("description", ""))
        excused = str(arguments[name]) in about or not tool.side_effect
        return excused and name not in tool.parameters.get("required", ())

    bad = [n for n in arguments if not all(map(passes, leaves({n: arguments[n]}, tool)))]
    return [name for name in bad if not skipped(name)]


def finders(call, tool, name, turn):
    value = call.arguments[name]
    if any(pattern.match(str(value)) for pattern in (ISO_DAY, CLOCK)):
        return []
    rest, likely = [], []
    for read in turn.reads:
        if not set(read.parameters.get("properties", ())) & set(
            tool.parameters.get("properties", ())
        ):
            rest.append(read)
            about = tokens(read.name) + tokens(read.description)
            if any(len(token) >= 4 and token in about for token in tokens(label_of(tool, name))):
                likely.append(read)
    return rest if not likely and type(value) is str and CODE.fullmatch(value) else likely


async def check_founded(call, tool, turn):
    names = misfits(tool, call.arguments) or unfounded(tool, call.arguments, turn.known())
    if not names:
        return
    labels = [label_of(tool, name) for name in names]
    hold = Hold(NOT_GIVEN.format(call.name, ", ".join(names)), "waiting", turn.phrase(ASK, *labels))
    if turn.memory.asked:
        pairs = [name.replace("_", " ") + ": " + str(call.arguments[name]) for name in names]
        hold.question = turn.phrase(CONFIRM) + "; ".join(pairs)
        if not misfits(tool, call.arguments) and await agreed(hold.question, turn):
            return
    for name, label in zip(names, labels, strict=True):
        hold.look_up[label] = finders(call, tool, name, turn)
    raise hold


async def check_order(call, tool, turn):
    reads, known = {read.name for read in turn.reads}, turn.known()
    waits = any(other.name in reads and not turn.has_run(other) for other in turn.calls)
    guesses = [leaf for leaf in leaves(call.arguments, tool) if not is_founded(leaf, known)]
    if tool.side_effect and waits and (guesses or IF.search(turn.memory.request)):
        raise Hold(WAIT.format(call.name), outcome="waiting")


async def check_condition(call, tool, turn):
    if not tool.side_effect or not IF.search(turn.memory.request) or IF.search(str(call.arguments)):
        return
    question = turn.phrase(ASK_ANYWAY, tool.name)
    if await agreed(question, turn):
        return
    if all(attempt.outcome != "ok" for attempt in turn.memory.attempts):
        hold = Hold(NOT_CHECKED.format(tool.name), "waiting", question)
        hold.look_up["fact that my request depends on"] = list(turn.reads)
        raise hold
    if not await is_met(turn):
        raise Hold(NOT_MET.format(tool.name))


async def check_repeat(call, tool, turn):
    def runs_in(attempts):
        return [
            a for a in attempts if a.name == tool.name and a.outcome in {"ok", "unknown", "due"}
        ]

    if not tool.side_effect:
        return
    memory, hold = turn.memory, Hold(REPEAT.format(tool.name), "repeat")
    if tool.name in {attempt.name for attempt in turn.tried("refused", "unknown")}:
        raise hold
    now = runs_in(memory.attempts) + runs_in(turn.calls)
    runs = runs_in(memory.earlier) + now
    equal = sum(differences(call, run) == [] for run in runs)
    if not equal:
        return
    count = Known(" ".join(memory.said), turn.today).count
    changed = differences(call, runs[-1])
    if changed and not [v for v in changed if type(v) is not bool and count(str(v)) <= equal]:
        return
    if all(differences(call, run) for run in now):
        hold.question = turn.phrase(ASK_AGAIN, tool.name)
        if await agreed(hold.question, turn):
            return
    raise hold


async def approved(tool, arguments, confirm):
    if confirm is None:
        return False
    answer = confirm(tool, copy.deepcopy(arguments))
    if inspect.isawaitable(answer):
        answer = await answer
    return type(answer) is bool and answer


def missed_reads(question, ran, tools):
    names = []
    for tool in tools:
        if words(tool.traits.keywords).search(question) and not (
            tool.side_effect or tool.name in ran
        ):
            names.append(tool.name)
    return names


async def nudge_for(answer, turn):
    on, memory = vars(turn.settings.pieces), turn.memory
    names, worked = [attempt.name for attempt in memory.attempts], bool(turn.tried("ok"))
    if on["order"]:
        for attempt in turn.tried("waiting"):
            return STILL_DUE.format(attempt.name), [turn.registry.get(attempt.name)]
        only_reads = all(name in [read.name for read in turn.reads] for name in names)
        if worked and only_reads and IF.search(memory.request) and await is_met(turn):
            return GO_ON, turn.tools
    if on["second_try"] and NO_ANSWER.match(answer):
        return "", []
    if on["missed_calls"] and not worked and "?" not in answer and "？" not in answer:
        for name in missed_reads(memory.said[-1], names, turn.offered):
            return CALL_NOW.format(name), [turn.registry.get(name)]


async def first_hold(call, turn):
    async def verdict():
        on = vars(turn.settings.pieces)
        try:
            tool = turn.registry.get(call.name)
            if on["coercion"]:
                call.arguments = coerce(tool, call.arguments)
            wrong = misfits(tool, call.arguments) if on["grounding"] else []
            if on["validation"] and not any(finders(call, tool, name, turn) for name in wrong):
                validate(tool, call.arguments)
            for function in [function for piece, function in CHECKS if on[piece]]:
                await function(call, tool, turn)
        except Hold as hold:
            return hold
        except ToolError as error:
            return Hold(str(error), "bad arguments")

    hold = Hold(call.problem, "bad arguments") if call.problem else await verdict()
    call.outcome = hold.outcome if hold else "due"
    if hold:
        call.problem, call.question = hold.reason, hold.question
        turn.settings.trace.note_call(call.name, hold.outcome)
    return hold


async def nudged(text, tools, turn):
    async def is_good():
        for call in turn.calls:
            if call.name not in [tool.name for tool in tools] or turn.has_run(call):
                return False
            tool = turn.registry.get(call.name)
            for leaf in [] if tool.side_effect else leaves(call.arguments, tool):
                excused = CODE.search(str(leaf)) and not old
                if not (excused or is_founded(leaf, turn.known())):
                    return False
            if await first_hold(call, turn):
                return False
        return turn.calls or not tools

    old = list(turn.calls)
    messages = await (turn.ask(text) if tools and not old else turn.ask(text, only=tools))
    if await is_good():
        return messages
    turn.calls = old
    return []


async def next_reply(turn):
    added, holds, nudges = await turn.ask(), [], []
    new = list(turn.calls)
    for call in new:
        holds.append(await first_hold(call, turn))
    if not new:
        nudges.append(await nudge_for(added[-1]["content"], turn))
    elif None not in holds:
        for hold in holds:
            nudges += [(LOOK_FIRST.format(k), v) for k, v in hold.look_up.items() if v]
    if any(nudges) and turn.memory.steps_left > 0 and (better := await nudged(*nudges[0], turn)):
        turn.settings.trace.note("missed call" if nudges[0][1] else "no answer")
        new = [Attempt(c.name, c.arguments, outcome=c.outcome) for c in new] + turn.calls
        added = better
    for old in list(turn.memory.attempts):
        if old.outcome not in ("ok", "unknown", "refused") and old.name in [c.name for c in new]:
            turn.memory.attempts.remove(old)
    turn.memory.attempts.extend(new)
    return added


async def run_calls(turn, decision=None):
    settings, registry = turn.settings, turn.registry
    effects = [c for c in turn.calls if c.problem == "" and registry.get(c.name).side_effect]
    if decision is None and effects and settings.pause_in is not None:
        raise Paused(effects, turn, settings.pause_in)
    gate = asyncio.Lock() if effects else asyncio.Semaphore(settings.at_once)

    async def in_turn(call):
        async def run(tool, arguments):
            confirm = settings.confirm if decision is None else lambda tool, arguments: decision
            if tool.side_effect and not await approved(tool, arguments, confirm):
                call.outcome = "refused"
                settings.trace.note_call(tool.name, "refused")
                raise ToolError("The user said no.")
            try:
                text = await run_guarded(tool, arguments, registry, settings, turn.memory.request)
            except Exception as error:
                call.outcome = "failed" if isinstance(error, ToolError | RateLimited) else "unknown"
                raise
            call.outcome, call.result = "ok", text
            return text

        async with gate:
            return await run_call(call, registry, run)

    results = await asyncio.gather(*map(in_turn, turn.calls))
    turn.messages.extend(turn.protocol.write_results(turn.calls, results))


def finish(turn):
    reply, effects = turn.messages[-1], {tool.name for tool in turn.tools if tool.side_effect}
    lines = [reply["content"]] if reply["content"] else []
    for attempt in turn.memory.attempts:
        line = attempt.question
        if not line and attempt.name in effects and attempt.outcome not in {"ok", "repeat"}:
            line = turn.phrase({"unknown": UNSURE}.get(attempt.outcome, NOT_DONE), attempt.name)
        if line and line not in lines:
            lines.append(line)
    turn.memory.answers += [reply["content"]]
    reply["content"] = "\n".join(lines)
    return reply["content"]


async def run_turn(turn):
    turn.messages.extend(await next_reply(turn))
    if turn.calls:
        something_ran = bool(turn.tried("due"))
        await run_calls(turn)
        if something_ran or not [attempt for attempt in turn.tried("waiting") if attempt.question]:
            return await run_turn(turn)
        turn.messages.append(spoken("", turn.messages))
    return finish(turn)
