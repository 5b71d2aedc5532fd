"""Whether the user asked for a tool: its keywords, read with an eye for "don't".

Rules about words, not understanding. They may hold a side effect back, and never start one.
"""

import re
from collections.abc import Iterable

from toolkit.reference.registry import Tool
from toolkit.reference.traits import words

QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
CLAUSE_END = re.compile(r"[,;.!?](?:\s|$)|[\n，；。！？]| but | [-–—] |但是")
NEGATION = words(
    r"(?:(?<!why )(?:don'?t|do not|never|not)(?! forget| to)|no need|no|without|skip|spare me|cancel|stop|instead of"
    r"|hold off|rather than|shouldn'?t|won'?t)(?: [\w']+){0,3} $"
    r"|(?:(?<![特分区告])别(?!忘)|(?<!要)不要(?!忘)|不用|不必|不需要?|无需|不想|先不|暂不|就不|取消|退掉).{0,30}$"
)
NEGATION_AFTER = re.compile(r"\w{0,4}?(?:不用|不要了|不必|就算了|先不|就不|取消)")
RETRACTION = words(
    r"never ?mind|scra(?:p|tch) that|forget (?:it|that|about it)|cancel that|on second thoughts?"
    r"|hold off|not yet|changed my mind|actually,? (?:no|don'?t)|算了|先别|先不要|等.{1,8}(?:确认|再说)|再等等"
)
MUSING = words(
    r"already|was going to|thinking (?:of|about)|might|maybe|wonder\w*|how (?:much|do|does|would)"
    r"|what (?:if|would|happens)|should I|draft|if I|suppose|did you"
    r"|(?:I'll|I will) .*myself|已经|本来|考虑|可能|怎么|多少钱|草稿|起草|拟|我自己[发订来]|[假如][如果]我|刚才"
)
GO_AHEAD = words(r"^(?:yes|perfect)|go ahead|do it|确认|可以了")
CONDITION = words(r"if|unless|should(?! I)|provided|as long as|whichever|otherwise|如果|要是|假如|若|的话|否则|只要")


def clauses(text: str) -> list[str]:
    return CLAUSE_END.split(QUOTED.sub("…", text.replace("’", "'")))


def stance(tool: Tool, said: Iterable[str]) -> bool | None:
    """The user's last word on this tool: for it, against it, or None if they have said nothing."""
    verdict = None
    for text in said:
        declined = False  # in this message, after which only an outright command counts
        for clause in clauses(text):
            found = list(words(tool.traits.keywords).finditer(clause))
            musing = found and tool.side_effect and MUSING.search(clause)
            retracted = verdict and RETRACTION.search(clause) and not CONDITION.search(clause)
            commanded = words(tool.traits.commands).search(clause)
            if retracted or any(negated(clause, keyword) for keyword in found):
                verdict, declined = False, True
            elif musing and (commanded or not verdict):
                verdict, declined = False, True
            elif found and not musing and (commanded or not declined or not tool.side_effect):
                verdict = True
            elif verdict is False and not declined and GO_AHEAD.search(clause):
                verdict = True
    return verdict


def negated(clause: str, keyword: re.Match[str]) -> bool:
    before = clause[max(0, keyword.start() - 40) : keyword.start()]
    denied = NEGATION.search(before) or NEGATION_AFTER.match(clause, keyword.end())
    return bool(denied) and not CONDITION.search(clause)  # "if it's not raining" asks about rain


def conditional(text: str) -> bool:
    return bool(CONDITION.search(QUOTED.sub("…", text)))
