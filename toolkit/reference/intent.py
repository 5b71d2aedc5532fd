"""Whether the user asked for a tool: its keywords, read with an eye for "don't".

Rules about words, not understanding. They may hold a side effect back, and never start one.
"""

import re
from collections.abc import Iterable

from toolkit.reference.registry import Tool
from toolkit.reference.traits import words

QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|「[^「」]*」')
CLAUSE_END = re.compile(r"[,;.!?](?:\s|$)|[\n，；。！？]| but | [-–—] |但是")
NEGATION = words(
    r"(?:(?<!why )(?:don'?t|do not|never|not)(?! forget| to| sure| know)|no need|no|without|skip"
    r"|spare me|cancel|stop|instead of|hold off|rather than|shouldn'?t|won'?t)(?: [\w']+){0,4} $"
    r"|(?:(?<![特分区告])别(?!忘)|(?<!要)不要(?!忘)|不用|不必|不需要?|无需|不想|[先暂就]不|取消|退掉)[^的：:…]*$"
)
NEGATION_AFTER = re.compile(r"[\u4e00-\u9fff]{0,4}?(?:不用|不要了|不必|就算了|先不|就不|取消)")
RETRACTION = words(
    r"never ?mind|scra(?:p|tch) that|forget (?:it|that|about it)|cancel that|on second thoughts?"
    r"|hold off|not yet|changed my mind|actually,? (?:no|don'?t)|(?:don'?t|do not)$"
    r"|算了|先别|先不要|等.{1,8}(?:确认|再说)|再等等"
)
MUSING = words(
    r"already|was going to|thinking (?:of|about)|might|maybe|how (?:much|do|does|would)|draft|if I"
    r"|what (?:if|would|happens)|should I|suppose|did you|(?:I'll|I will) .{0,40}myself"
    r"|已经|本来|考虑|可能|怎么|多少钱|草稿|起草|拟|我自己[发订来]|[假如][如果]我|刚才"
)
OPPOSITE = words(r"unless|otherwise|if not(?=,)|if it (?:isn.t|doesn.t)(?=,)|否则|不然")
GO_AHEAD = words(r"^(?:yes|perfect)|go ahead|do it|确认|可以了")
CONDITION = words(
    r"(?<!me )(?<!see )(?<!check )(?<!know )if(?! (?:you|possible|that))|unless|should(?! I)"
    r"|provided|as long as|whichever|otherwise|除非|如果|要是|假如|若|的话|否则|只要"
)


def stance(tool: Tool, said: Iterable[str]) -> bool | None:
    """The user's last word on this tool: for it, against it, or None if they have said nothing."""
    verdict = None
    for text in said:
        settled = False  # by this message; after that, a mere mention changes nothing
        for clause in CLAUSE_END.split(_own_words(text)):
            commands = list(words(tool.traits.commands).finditer(clause))
            mentions = [] if settled else list(words(tool.traits.keywords).finditer(clause))
            if verdict and RETRACTION.search(clause) and not CONDITION.search(clause):
                verdict, settled = False, True
            elif found := commands or mentions:
                musing = tool.side_effect and MUSING.search(clause) and (commands or not verdict)
                verdict = not (musing or any(_negated(clause, keyword) for keyword in found))
                settled = tool.side_effect and bool(commands or not verdict)
            elif verdict is False and not settled and GO_AHEAD.search(clause):
                verdict = True
    return verdict


def conditional(text: str) -> bool:
    return bool(CONDITION.search(_own_words(text)))


def ruled_out(tool: Tool, text: str, tests: list[tuple[int, bool]]) -> bool:
    """Whether the test that governs the command, the last before it or else the first, fails."""
    command = words(tool.traits.commands).search(text)
    at = command.start() if command else len(text)
    place, holds = max((test for test in tests if test[0] < at), default=min(tests))
    return holds == bool(OPPOSITE.search(text, max(0, place - 40), max(place, at)))


def _negated(clause: str, keyword: re.Match[str]) -> bool:
    before = clause[max(0, keyword.start() - 40) : keyword.start()]
    denied = NEGATION.search(before) or NEGATION_AFTER.match(clause, keyword.end())
    return bool(denied) and not CONDITION.search(before)  # "if it's not raining" asks about rain


def _own_words(text: str) -> str:
    """What is in quotes is for someone else to read."""
    return QUOTED.sub("…", text.replace("’", "'"))
