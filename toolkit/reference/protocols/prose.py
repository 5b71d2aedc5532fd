"""Whether a reply makes a call, or only speaks of one. The words on either side decide."""

import re

LOOK = 160  # characters that are read on either side
EXAMPLE = re.compile(
    r"(?:for (?:example|instance)|e\.g\.|\bexamples?\b(?!\.\w)|looks? like(?: this)?\W*$|format is"
    r"|\b(?:won't|will not|not going to) (?:run|call|send|execute)"
    r"|\b(?:an?|this|some) (?:sample|template|hypothetical|illustration)\b|to illustrate"
    r"|例如|比如|示例|样例|范例|举例|格式|不会(?:调用|执行))"
    r"(?:[^.!?。！？]|\.\w)*$",
    re.IGNORECASE,
)
SENTENCE_GOES_ON = re.compile(r" +[\w(]|[^ -~\s]|[`,.)'\"]|</")


def quotes_a_call(text: str, start: int, end: int, tagged: bool) -> bool:
    """For a sound call: is it an example, in backticks, or untagged in mid-sentence?"""
    before, left = _before(text, start)
    right = re.sub(r"^\s*</[^>]*>", "", text[end : end + LOOK]).partition("\n")[0]
    in_backticks = left.endswith("`") and right.startswith("`") and (left + right).strip("`")
    mid_sentence = re.search(r"[^\W\d]$|[,，]$", left) and re.match(r"\W*\w", right)
    return bool(
        in_backticks or EXAMPLE.search(before) or (not tagged and (mid_sentence or left == ">"))
    )


def explains_the_format(text: str, start: int, tag: str) -> bool:
    """For what cannot be read: is it a sketch of a call, or a tag that is being talked about?"""
    before, left = _before(text, start)
    in_a_sentence = tag and left and SENTENCE_GOES_ON.match(text, start + len(tag))
    return bool(in_a_sentence or left.endswith("`") or EXAMPLE.search(before))


def _before(text: str, start: int) -> tuple[str, str]:
    """The text that leads up to `start`, and the part of it on the same line."""
    before = text[max(0, start - LOOK) : start]
    return before, before.rpartition("\n")[2].strip()
