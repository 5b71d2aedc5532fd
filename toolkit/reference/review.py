"""A last look at an answer: does it skip a tool that was asked for, or claim what never ran?"""

import re
from itertools import pairwise

from toolkit.reference import grounding, intent
from toolkit.reference.memory import Memory
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.traits import VAGUE, words

SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
LIST = re.compile(r"[、和与]|,? (?:and|vs\.?) |, (?=[A-Z\d][\w' ()-]{1,20}(?:,| and ))")
DENIAL = words(r"not|no|never|unable|cannot|\w+n't|once|if|已经?(?=.*失败)|未|没有?|不|无法|如果")
EXCUSE = words(
    r"I(?: don't| do not) have (?:real-time|access|the ability)|(?:can't|cannot|unable to) provide"
    r"|我(?:无法|不能)(?:提供|回答)"
)
MACHINERY = re.compile(r"""["'](?:arguments|parameters)["']\s*:""")


def missed_read(answer: str, memory: Memory, registry: ToolRegistry) -> Tool | None:
    """A read-only tool that should have been called, and that has everything it needs."""
    question, ran_something = memory.said[-1], bool(memory.this_turn("ok"))
    reads = [t for t in registry.tools.values() if not t.side_effect and not memory.tried(t.name)]
    for tool in reads:
        stance = intent.stance(tool, [question])
        # Under an "if", leaving a tool out may be the right thing to do.
        asked = stance and not (ran_something and intent.conditional(question))
        due = asked or made_up(tool, answer, memory) or _follows_up(tool, memory, registry)
        if due and stance is not False and not grounding.lacking(tool, memory.sources):
            return tool
    return None


def left_out(memory: Memory, registry: ToolRegistry) -> tuple[Tool, list[str]] | None:
    """A read that was made for part of a list, such as 重庆、武汉、杭州, and the rest of that list."""
    done = memory.this_turn("ok")
    used = str([attempt.identity for attempt in memory.this_turn()])
    items = LIST.split(memory.said[-1])
    for tool in (registry.tools[attempt.tool] for attempt in done):
        for detail in [] if tool.side_effect else tool.traits.details.values():
            sides = [(detail.find(a[-20:]), detail.find(b[:20])) for a, b in pairwise(items)]
            listed = {
                v for left, right in sides if len(left) == len(right) == 1 for v in left | right
            }
            rest = sorted(value for value in listed - {VAGUE} if value not in used)
            if 0 < len(rest) < len(listed):
                return tool, rest
    return None


def made_up(tool: Tool, answer: str, memory: Memory) -> bool:
    """Whether the answer sounds like this tool's, with a figure that nobody supplied."""
    for sentence in filter(words(tool.traits.claims).search, SENTENCE.split(answer)):
        known = " ".join(memory.sources)
        if any(n not in known for n in re.findall(r"\d+(?:\.\d+)?", sentence.replace(",", ""))):
            return True
    return False


def _follows_up(tool: Tool, memory: Memory, registry: ToolRegistry) -> bool:
    """Whether the question is like 那上海呢: no keywords, and a new value for last turn's tool."""
    *earlier, question = memory.said
    if memory.this_turn() or not any(
        attempt.tool == tool.name and attempt.turn == len(earlier) for attempt in memory.attempts
    ):
        return False
    if any(intent.stance(other, [question]) for other in registry.tools.values()):
        return False
    return any(
        grounding.given(tool, name, [question]) - grounding.given(tool, name, earlier)
        for name in tool.traits.details
    )


def false_claim(answer: str, memory: Memory, registry: ToolRegistry) -> Tool | None:
    """A side effect that the answer reports or promises, and that has not happened."""
    for tool in registry.tools.values():
        if tool.side_effect and any(_claims(tool, s) for s in SENTENCE.split(answer)):
            done = [a.turn for a in memory.attempts if a.tool == tool.name and a.outcome == "ok"]
            asked_anew = intent.stance(tool, memory.said[max(done, default=0) :])
            if not done or asked_anew:
                return tool
    return None


def corrected(answer: str, tool: Tool, memory: Memory) -> str:
    """The answer without its claim, and with the truth."""
    kept = " ".join(s.strip() for s in SENTENCE.split(answer) if not _claims(tool, s))
    action = tool.name.replace("_", " ")
    if memory.tried(tool.name, "unknown"):
        truth = (
            f"I tried to {action}, and the outcome is unknown.",
            f"已尝试 {tool.name}，但无法确定是否成功。",
        )
    else:
        truth = (f"I did not {action}.", f"我没有执行 {tool.name}。")
    return f"{kept} {memory.in_their_language(*truth)}".strip()


def _claims(tool: Tool, sentence: str) -> bool:
    claim = words(tool.traits.claims).search(sentence.replace("’", "'"))
    return bool(claim and not DENIAL.search(sentence[: claim.end()]))


def no_answer(answer: str, memory: Memory) -> bool:
    """Whether it is empty, or tool machinery, or an excuse from a model that has tried nothing."""
    excuse = EXCUSE.search(answer) and not memory.this_turn()
    return bool(not answer.strip() or excuse or MACHINERY.search(answer))


def unasked(answer: str, memory: Memory, registry: ToolRegistry) -> tuple[Tool, list[str]] | None:
    """A read that lacks a detail, where the model has guessed or given up instead of asking."""
    for tool in registry.tools.values():
        wanted = not tool.side_effect and intent.stance(tool, memory.said[-1:])
        if (
            wanted
            and not memory.this_turn()
            and (lacking := grounding.lacking(tool, memory.sources))
        ):
            guessed = made_up(tool, answer, memory)
            if guessed or (no_answer(answer, memory) and len(lacking) == 1):
                return tool, lacking
    return None
