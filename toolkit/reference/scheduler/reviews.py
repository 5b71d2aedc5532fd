"""A second look at an answer. A review may ask for one more reply, and never edits the answer."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence

from toolkit.reference.registry import Tool
from toolkit.reference.scheduler.checks import IF, is_met
from toolkit.reference.scheduler.turn import Nudge, Turn
from toolkit.reference.scheduler.wording import CALL_NOW, CHECK_FIGURE, GO_ON, STILL_DUE
from toolkit.reference.text.dates import without_dates
from toolkit.reference.text.numbers import numbers_in
from toolkit.reference.traits import words

Review = Callable[[str, Turn], Awaitable[Nudge | None]]
NO_ANSWER = re.compile(r"""\s*(?:\Z|<tools>|\{\s*"name":\s*"\w+",\s*"arguments")""")


async def review_unfinished(answer: str, turn: Turn) -> Nudge | None:
    """Remind the model of a call that was put off, or of an "if" that has turned out true."""
    memory = turn.memory
    for name in memory.waiting:
        if name not in memory.questions:
            return Nudge(STILL_DUE.format(tool=name), [turn.registry.get(name)])
    tried = [turn.registry.tools.get(attempt.name) for attempt in memory.since(memory.began)]
    only_looked = memory.since(turn.number, "ok") and not any(t and t.side_effect for t in tried)
    if only_looked and IF.search(memory.request) and await is_met(turn):
        return Nudge(GO_ON, turn.tools)
    return None


def missed_reads(question: str, ran: Collection[str], tools: Sequence[Tool]) -> list[str]:
    """The names of the tools that are worth suggesting to a model which has skipped them."""
    return [
        tool.name
        for tool in tools
        if words(tool.traits.keywords).search(question)
        and not (tool.side_effect or tool.name in ran)
    ]


async def review_missed(answer: str, turn: Turn) -> Nudge | None:
    """Suggest a read that the keywords point to, or any read for a figure that nobody gave."""
    if re.search("[?？]", answer):
        return None
    ran = [attempt.name for attempt in turn.memory.since(turn.number)]
    for name in missed_reads(turn.memory.said[-1], ran, turn.tools):
        return Nudge(CALL_NOW.format(tool=name), [turn.registry.get(name)])
    figures = re.findall(r"\d[\d,.]*\d", without_dates(answer))
    new = [figure for figure in figures if numbers_in(figure) - turn.known().numbers]
    if new and turn.reads and not NO_ANSWER.match(answer):
        return Nudge(CHECK_FIGURE.format(answer=answer, figure=new[-1]), turn.reads)
    return None


async def review_garbled(answer: str, turn: Turn) -> Nudge | None:
    """Ask again without tools, after a reply that is empty or is only the protocol's markup."""
    return Nudge("", []) if NO_ANSWER.match(answer) else None
