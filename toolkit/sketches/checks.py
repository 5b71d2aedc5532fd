"""Lesson 8: the heart of each check that the scheduler makes on a call or an answer."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date, timedelta
from typing import Any

from toolkit.errors import ToolError
from toolkit.reference.calls import Json
from toolkit.reference.execution import invoke
from toolkit.reference.registry import Tool
from toolkit.reference.traits import words

NAMED_DAYS = {
    "today": 0, "tomorrow": 1, "day after tomorrow": 2, "今天": 0, "明天": 1, "后天": 2, "大后天": 3,
}  # fmt: skip
WEEK = {
    "monday": "一", "tuesday": "二", "wednesday": "三", "thursday": "四", "friday": "五",
    "saturday": "六", "sunday": "日",
}  # fmt: skip
CLAUSE = re.compile(r"[,.;!?，。；！？]| but ")
NO = words("don['’]?t|do not|no need|never|cancel|不要|不用|(?<![特分区])别|取消")


def relative_days(text: str, today: date) -> list[tuple[str, date]]:
    """Each phrase that names a day relative to today, as written and in order, with that day."""
    away = dict(NAMED_DAYS)
    for number, (english, chinese) in enumerate(WEEK.items()):
        ahead = number - today.weekday()
        if ahead >= 0:  # once it has passed, people disagree on what "this Monday" means
            away |= {f"this {english}": ahead, f"这周{chinese}": ahead, f"本周{chinese}": ahead}
        away |= {f"{english} of next week": ahead + 7, f"下周{chinese}": ahead + 7}
        away[f"下下周{chinese}"] = ahead + 14
    # A search takes the match that starts first, so 大后天 wins over the 后天 inside it.
    phrases = re.findall("|".join(away), text, re.IGNORECASE | re.ASCII)
    return [(phrase, today + timedelta(away[phrase.lower()])) for phrase in phrases]


def declined(text: str, tool: Tool) -> bool:
    """Whether the last clause that speaks of this tool says no."""
    clauses = [c for c in CLAUSE.split(text) if words(tool.traits.keywords).search(c)]
    return bool(clauses and NO.search(clauses[-1]))


def missed_reads(question: str, ran: Collection[str], tools: Sequence[Tool]) -> list[str]:
    """The names of the tools that are worth suggesting to a model which has skipped them."""
    return [
        tool.name
        for tool in tools
        if words(tool.traits.keywords).search(question)
        and not (tool.side_effect or tool.name in ran or declined(question, tool))
    ]


def unfounded(tool: Tool, arguments: Json, sources: Sequence[str]) -> list[str]:
    """The names of the arguments whose values nobody gave, in the order of `arguments`."""
    names = []
    for name, value in arguments.items():
        detail = tool.traits.details.get(name)
        if detail and value != detail.default:
            said = {found for text in sources for found in detail.find(text)}
            meant = detail.find(str(value))
            if not meant or not meant <= said:  # the empty set is a subset of anything
                names.append(name)
    return names


async def confirmed(
    tool: Tool, arguments: Json, confirm: Callable[[Tool, Json], object] | None = None
) -> Any:
    """Run a tool; one with a side effect only if `confirm` says True."""
    # `is True`, since the "no" that input() returns is truthy.
    if tool.side_effect and not (confirm and confirm(tool, arguments) is True):
        raise ToolError(f"{tool.name} did not run: the user has not confirmed it.")
    return await invoke(tool, arguments)


def review_answer(
    question: str, answer: str, ran: Collection[str], tools: Sequence[Tool]
) -> tuple[str, str]:
    """What to do with an answer, and the name of the tool concerned, if any."""
    for tool in tools:
        if tool.side_effect and tool.name not in ran and words(tool.traits.claims).search(answer):
            return "correct the claim", tool.name
    if missed := missed_reads(question, ran, tools):
        return "ask for the call", missed[0]
    if not answer.strip() or '"arguments"' in answer:
        return "ask without tools", ""
    return "accept", ""
