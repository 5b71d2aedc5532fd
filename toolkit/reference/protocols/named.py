"""Calls that put the name first: get_weather(city="Rome"), <function=get_weather>{...} and kin."""

import re

from toolkit.reference.calls import Call, ParseError
from toolkit.reference.protocols.scanner import Scanner
from toolkit.reference.protocols.shapes import ARGUMENTS, read_arguments

# Between the name and its arguments there may be markup and labels, but no prose.
BETWEEN = (
    r"\s|<(?!param(?:eter[ =])|arg_key)[^<>\n]{1,40}>|\[ARGS\]|```(?:json)?|json"
    r"|\W?(?:args|arguments|parameters|action input)\W?[:：]"
)
HEAD = rf"""(?:functions\.)?(\w++)(?::\d++|"?>)?(?:(?=\()|(?:{BETWEEN}){{0,24}}+(?=\{{|<param|<arg_key))"""
NAMED = re.compile(HEAD, re.IGNORECASE)
XML_ARGUMENT = re.compile(
    r"""\s*+(?:<parameter(?:=| name=")|<arg_key>)(\w++)(?:"?>|</arg_key>\s*+<arg_value>)\n?"""
    r"((?:(?!<parameter|<arg_key).)*?)\n?</(?:parameter|arg_value)>",
    re.DOTALL,
)
NOT_SURELY_TEXT = re.compile(r"-?[\d.]+|true|false|null|[\[{].*", re.IGNORECASE | re.DOTALL)
XML_END = re.compile(r"\s*+</(?:function|invoke|tool_call)>")


def read_named(scanner: Scanner, head: re.Match[str]) -> Call:
    """Arguments are read one level down, where the end of the text closes nothing."""
    scanner.at = head.end()
    if scanner.peek() == "<":
        return Call(head[1], _xml_arguments(scanner))
    bracketed = scanner.take("(")
    if bracketed and scanner.peek() != "{":
        return Call(head[1], scanner.members(")", depth=1))
    arguments = read_arguments(scanner.value(depth=1))
    if bracketed and not scanner.take(")"):
        raise scanner.fail(")")
    if any(isinstance(arguments.get(key), dict) for key in (*ARGUMENTS, "properties")):
        raise ParseError(f"What follows {head[1]} is not its arguments.")
    return Call(head[1], arguments)


def _xml_arguments(scanner: Scanner) -> dict[str, str]:
    arguments: dict[str, str] = {}
    while found := XML_ARGUMENT.match(scanner.text, scanner.at):
        name, value, scanner.at = found[1], found[2], found.end()
        if name in arguments or NOT_SURELY_TEXT.fullmatch(value):
            raise ParseError(f"In XML, the type or the value of {name!r} would be a guess.")
        arguments[name] = value
    if not scanner.match(XML_END):
        raise scanner.fail("a closing tag")
    return arguments
