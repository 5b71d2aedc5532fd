"""JSON as models write it. Slips of syntax are forgiven; a value is never completed or altered."""

import json
import math
import re
from typing import Any

from toolkit.reference.calls import Json, ParseError

MAX_DEPTH = 50
UNDEFINED = object()
WORDS = {"true": True, "false": False, "null": None, "none": None, "undefined": UNDEFINED}
CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”“", "”": "”", "‘": "’"}

GAP = re.compile(r"(?:[\s\ufeff\u200b]+|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?![\w.])")
WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
TOOL_NAME = re.compile(r" *[a-z]+(?:_[a-z]+)+(?=,)")  # the one value that may go without quotes
TRIPLE = re.compile(r"(\"{3}|'{3})(.*?)\1", re.DOTALL)
ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt']|(\\)""")
KEY = r"""(?:"(?:[^"\\]|\\.)*+"|['“‘][^'“”‘’]*+['”’]|[A-Za-z_][A-Za-z0-9_]*+)\s*+[:：=]"""
END_TAG = r"<\s*+/\s*+(?:tool|function)"
# A quote ends a string only if what follows could follow a string there.
ENDS_KEY = re.compile(r"\s*+[:：=]")
CANNOT_OPEN = re.compile(
    r"""[\s,，+/|、"]|(?:或者?|还是|和)["'“]"""
)  # "Rome" or "Oslo" is two strings
ENDS_ITEM = re.compile(r"\s*+(?:[,，\]]|\Z)")
ENDS_VALUE = re.compile(
    rf"""\s*+(?:[,，]\s*+(?:{KEY}|[}}｝)]|//|/\*|#|\Z)|[}}｝)]|//\s|/\*|#\s|\Z|{END_TAG}|(?=["']){KEY})"""
    rf"|[ \t\r]*+(?://|\n\s*+{KEY})"
)


class TooBig(ParseError):
    """Past a limit on size or nesting."""


class Scanner:
    """Reads values from `text`, moving `at` forwards only."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at

    def peek(self) -> str:
        """The next character that is neither space nor comment; "" at the end."""
        self.match(GAP)
        return self.text[self.at : self.at + 1]

    def take(self, characters: str) -> bool:
        found = self.peek() != "" and self.peek() in characters
        self.at += found
        return found

    def match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def fail(self, expected: str) -> ParseError:
        if self.at >= len(self.text):
            return ParseError("The call is cut off.")
        return ParseError(f"Expected {expected} at {self.text[self.at : self.at + 20]!r}.")

    def value(self, depth: int = 0, ends: re.Pattern[str] = ENDS_VALUE) -> Any:
        if depth > MAX_DEPTH:
            raise TooBig(f"A call may be nested at most {MAX_DEPTH} deep.")
        if self.take("{｛"):
            doubled = self.text.startswith("{", self.at) and self.take("{")  # as in a template
            members = self.members("}｝", depth)
            if doubled and not self.take("}"):
                raise self.fail("}}")
            return members
        if self.take("["):
            return self.items(depth)
        if self.peek() in CLOSING_QUOTES:
            return self.string(ends)
        start = self.at
        if (number := self.match(NUMBER)) and math.isfinite(float(number)):
            return json.loads(number)
        if not number and (word := self.match(WORD).lower()) in WORDS:
            return WORDS[word]
        self.at = start  # a bare word may be a string, a variable or a placeholder
        raise self.fail("a JSON value")

    def members(self, closers: str, depth: int = 0) -> Json:
        found: Json = {}
        value = None
        while not self.take(closers):
            # An end tag shows that the model had finished, and so does a complete inner object.
            # The end of the text shows nothing: "nights": 1 may have been 14.
            tag = re.compile(END_TAG, re.IGNORECASE).match(self.text, self.at)
            if found and (tag or (not self.peek() and depth == 0 and isinstance(value, dict))):
                break
            key = (
                self.string(ENDS_KEY) if self.peek() in CLOSING_QUOTES else self.match(WORD) or None
            )
            if key is None or not self.take(":：="):
                raise self.fail("a key and a colon")
            tool = self.match(TOOL_NAME).strip() if key == "name" and depth == 0 else ""
            value = tool or self.value(depth + 1)
            if key in found and repr(found[key]) != repr(value):  # repr, as 1 == True
                raise ParseError(f"{key!r} is given twice, with different values.")
            found[key] = value
            value = None if self.take(",，") else value
        return {key: value for key, value in found.items() if value is not UNDEFINED}

    def items(self, depth: int) -> list[Any]:
        found = []
        while not self.take("]"):
            found.append(self.value(depth + 1, ENDS_ITEM))
            if found[-1] is UNDEFINED or not (self.take(",，") or self.peek() == "]"):
                raise self.fail("a value, then a comma or ]")
        return found

    def string(self, ends: re.Pattern[str]) -> str:
        if triple := TRIPLE.match(self.text, self.at):
            self.at = triple.end()
            return unescape(triple[2])
        closing, start, inner = CLOSING_QUOTES[self.text[self.at]], self.at + 1, 0
        for mark in re.compile(rf"\\.|[{closing}]", re.DOTALL).finditer(self.text, start):
            self.at = mark.end()
            if len(mark[0]) == 2:
                continue
            closes = ends.match(self.text, self.at)
            if closes and inner % 2 == 0:
                return unescape(self.text[start : mark.start()])
            # Quotes left unescaped come in pairs. Anything else may be a string never closed.
            if closes or ends is not ENDS_VALUE or ENDS_KEY.match(self.text, self.at):
                raise ParseError("A string's quotes are unbalanced. Escape a quote inside one.")
            if closing in "'’" and WORD.match(self.text, mark.start() - 1, mark.start()):
                continue  # Xi'an
            if inner % 2 == 0 and CANNOT_OPEN.match(self.text, self.at):
                raise self.fail("a comma")
            inner += 1
        self.at = len(self.text)
        raise self.fail("a closing quote")


def unescape(raw: str) -> str:
    escapes = list(ESCAPE.finditer(raw))
    if strays := sum(bool(escape[1]) for escape in escapes):
        if strays < len(escapes):  # in C:\Users\new, is \n a line break?
            raise ParseError("A string mixes escapes and lone backslashes. Write each \\ as \\\\.")
        return raw
    return ESCAPE.sub(lambda e: "'" if e[0] == "\\'" else json.loads(f'"{e[0]}"'), raw)
