"""Lesson 2's parsers. Each takes a reply and the tools' names, as `parse_reply` does."""

import json
import re
from collections.abc import Collection
from typing import Any

from toolkit.reference.calls import Call, ParseError
from toolkit.reference.prompt_only import BROKEN_CALL

TOKEN = re.compile(
    r"""(?P<double>"(?:[^"\\]|\\.)*")"""
    r"""|(?P<single>'(?:[^'\\]|\\.)*')"""
    r"|(?P<key>\b[A-Za-z_]\w*(?=\s*:))"
    r"|(?P<word>\b[A-Za-z_]\w*)"
    r"|(?P<comma>,(?=\s*[}\]]))",
    re.DOTALL,
)
WORDS = {"True": "true", "False": "false", "None": "null", "undefined": "null"}
START = re.compile(r"""<tool_call>\s*|(?=\{\s*["']?name["']?\s*:\s*["'](?P<name>\w+))""")


def to_call(text: str) -> Call:
    """The call that this JSON text stands for, or ParseError."""
    try:
        value: Any = json.loads(text, strict=False)  # lets a raw line break stand in a string
    except (ValueError, RecursionError):
        raise ParseError(BROKEN_CALL) from None
    match value:
        case {"name": str(name), "arguments": dict(arguments)}:
            return Call(name, arguments)
    raise ParseError(BROKEN_CALL)


def parse_by_slicing(text: str, tool_names: Collection[str]) -> list[Call]:
    """The one call between the first "{" and the last "}"; none if there is no "{"."""
    if "{" not in text:
        return []
    return [to_call(text[text.index("{") : text.rfind("}") + 1])]


def parse_by_regex(text: str, tool_names: Collection[str]) -> list[Call]:
    """Every call between <tool_call> and </tool_call>; ParseError if any is broken."""
    return [to_call(body) for body in re.findall("<tool_call>(.*?)</tool_call>", text, re.DOTALL)]


def patch(text: str) -> str:
    """Three repairs that are all over the web."""
    text = text.replace("'", '"')
    text = re.sub(r"(\w+):", r'"\1":', text)
    return re.sub(r",\s*([}\]])", r"\1", text)


def repair_json(text: str) -> str:
    """The text with its slips of syntax mended, and every string's content as it was."""

    def mend(token: re.Match[str]) -> str:
        match token.lastgroup:
            case "single":  # one pass, so that the backslash of an escape is never read twice
                swaps = {"\\'": "'", '"': '\\"'}
                inner = re.sub(r'\\.|"', lambda m: swaps.get(m[0], m[0]), token[0][1:-1])
                return f'"{inner}"'
            case "key":
                return f'"{token[0]}"'
            case "comma":
                return ""
        return WORDS.get(token[0], token[0])

    return TOKEN.sub(mend, text)


def cut_object(text: str, start: int) -> tuple[str, int]:
    """The object that opens at `start`, and the position after it."""
    if not text.startswith("{", start):
        raise ParseError(BROKEN_CALL)
    depth, quote, escaped = 0, "", False
    for at in range(start, len(text)):
        character = text[at]
        if escaped:
            escaped = False
        elif quote:  # inside a string, only a backslash and its own quote mean anything
            escaped = character == "\\"
            quote = "" if character == quote else quote
        elif character in "\"'":
            quote = character
        elif text.startswith("</tool_call>", at):  # the model had finished, and forgot a brace
            return text[start:at] + "}" * depth, at
        elif character in "{}":
            depth += 1 if character == "{" else -1
            if depth == 0:
                return text[start : at + 1], at + 1
    raise ParseError(BROKEN_CALL)  # cut off: "nights": 1 may have been 14


def read_reply(text: str, tool_names: Collection[str]) -> list[Call]:
    """The calls in a reply; none in an answer; ParseError, and so no call, if any is broken."""
    text = text.rpartition("</think>")[2]
    calls, position = [], 0
    while start := START.search(text, position):
        found, position = cut_object(text, start.end())
        if not start["name"] or start["name"] in tool_names:  # else data, such as a hotel's record
            calls.append(to_call(repair_json(found)))
    return calls
