"""Find the calls in a model's text: one pass, which refuses rather than guesses."""

import re
from collections.abc import Collection

from toolkit.reference.calls import Call, ParseError
from toolkit.reference.protocols import prose
from toolkit.reference.protocols.named import HEAD, NAMED, read_named
from toolkit.reference.protocols.scanner import KEY, Scanner, TooBig
from toolkit.reference.protocols.shapes import calls_in
from toolkit.reference.protocols.shapes import read_arguments as read_arguments

MAX_LENGTH = 200_000
MAX_CALLS = 100

# Every model family has its own tag. They share "tool call" or "function", and don't say "end".
TAG = (
    r"<[\s|｜]{0,3}(?:(?:tool|function)[\\_ ▁-]{0,2}(?:call|use)(?![^<>]{0,20}end)|python_tag)"
    r"""(?:[\w▁]{0,20}[\s|｜]{0,3}>| name=")|\[TOOL_CALLS\]|<function=|<invoke name="|to=(?=functions\.)"""
)
# Landmarks are looked for between values only, so nothing inside a string is taken for one.
LANDMARK = re.compile(
    r"(?P<aside><(think|thinking|reasoning|tools(?=>[^<]{0,120}description))>.*?(?:</\2>|\Z))"
    rf"|(?P<code>^```(?!json|xml|tool)\w++\s*+(?![\[\s]*+\{{\s*+{KEY}|<tool).*?(?:^```|\Z))"
    r"|(?P<end_of_thinking></think>)"
    r"|(?P<result><tool_(?:response|result|output)>|^Observation:)"
    rf"|(?P<tagged>{TAG}|^```tool_\w+)"
    rf"|(?P<bare>(?=(?:\[\s*+)?[{{｛]\s*+{KEY})|^(?:\W?(?:action|function|tool)\W?: ?)?(?=\[?{HEAD}))",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
TAGGED_CALL = re.compile(rf"(?:{TAG})\s*+[{{\[]", re.IGNORECASE)
FILLER = re.compile(
    rf"(?:\s|```\w*+|{TAG}|<(?:tool_)?name>|function<[^<>]++>|print\(|\[\s*+(?=\w++\())*+",
    re.IGNORECASE,
)
ANOTHER = re.compile(r"[\s,;]*+(?=\{)|\s*+,\s*+(?=\w++\()")
# A call that seemed to end, and then goes on: a brace or a quote closed it too early.
GOES_ON = re.compile(rf"""[}}\]]*+(?:["']|\s*+[,，]\s*+(?=["']){KEY})""")
CUT_OFF = re.compile(r'(?:<tool_?c?a?l?l?|\n\{\s*+"na?m?e?"?)\Z')
STRAY_TAG = re.compile(r"\s*+<tool_call>\s*+\Z")


def parse_reply(
    text: str, tool_names: Collection[str], side_effects: Collection[str] = ()
) -> list[Call]:
    """The calls in a reply; none in an answer; ParseError, and so no call, if any is broken."""
    try:
        return _scan(text, tool_names)
    except ParseError as error:
        advice = 'Write each call as <tool_call>{"name": "...", "arguments": {...}}</tool_call>.'
        raise ParseError(f"No call ran. {error} {advice}") from None


def _scan(text: str, tool_names: Collection[str]) -> list[Call]:
    if len(text) > MAX_LENGTH:
        raise TooBig(f"A reply may be at most {MAX_LENGTH} characters long.")
    calls: list[Call] = []
    scanner, tags = Scanner(text), 0
    while scanner.at < len(text) and (mark := LANDMARK.search(text, scanner.at)):
        scanner.at = mark.end()
        if mark["end_of_thinking"]:  # the template opened it, so all of that was a draft
            calls = []
        elif mark["result"] and calls:  # invented, and so is whatever is built on it
            return calls
        elif mark.lastgroup in ("tagged", "bare"):
            calls += _candidate(scanner, mark, tool_names)
            scanner.at = max(scanner.at, mark.start() + 1)
            tags += bool(mark["tagged"])
        if max(len(calls), tags) > MAX_CALLS:
            raise TooBig(f"A reply may hold at most {MAX_CALLS} calls.")
    if calls and CUT_OFF.search(text[-20:]):
        raise ParseError("The last call is cut off.")
    return calls


def _candidate(scanner: Scanner, mark: re.Match[str], tool_names: Collection[str]) -> list[Call]:
    """Read what starts at a landmark, and decide whether it is made, mentioned or broken."""
    text, start, tagged = scanner.text, mark.start(), bool(mark["tagged"])
    try:
        calls = _read(scanner, tool_names, tagged)
    except TooBig:
        raise
    except ParseError:
        # A brace or a quote that prose left open may have run into a real call.
        real = TAGGED_CALL.search(text, mark.end(), scanner.at + 40)
        read = text[start : real.start() if real else scanner.at + 40]
        cut_off = scanner.at >= len(text) and re.match(r"\W*name\b", read)
        meant = tagged or cut_off or any(name in read for name in tool_names)
        if meant and not prose.explains_the_format(text, start, mark["tagged"] or ""):
            raise
        scanner.at = real.start() if real else scanner.at
        return []
    if not calls or prose.quotes_a_call(text, start, scanner.at, tagged):
        return []
    if GOES_ON.match(text, scanner.at):
        raise ParseError("A call goes on after its closing brace.")
    if not tagged:
        scanner.match(STRAY_TAG)  # an afterthought, where the closing tag would be
    return calls


def _read(scanner: Scanner, tool_names: Collection[str], tagged: bool) -> list[Call]:
    """One value or, in a tag or a list, as many as follow one another."""
    calls: list[Call] = []
    while len(calls) <= MAX_CALLS:
        scanner.match(FILLER)
        head = NAMED.match(scanner.text, scanner.at)
        if head and not (tagged or calls or head[1] in tool_names):
            break
        calls += (
            [read_named(scanner, head)] if head else calls_in(scanner.value(), tool_names, tagged)
        )
        more = (tagged or head) and ANOTHER.match(scanner.text, scanner.at)
        if not more:
            break
        scanner.at = more.end()
    return calls
