"""The scheduler's pieces. Each can be switched off alone, which is how its worth is measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pieces:
    dates: bool = True  # write out relative dates before the model reads them
    retrieval: bool = True  # offer the likeliest tools of a large registry
    parser: bool = True  # rescue broken calls, and calls written as text
    coercion: bool = True  # "3" becomes 3
    validation: bool = True  # check arguments against their schema
    intent: bool = True  # no side effect that was not asked for
    order: bool = True  # no call before the results that it depends on
    conditions: bool = True  # no side effect under an "if" that has turned out false
    grounding: bool = True  # no argument that nobody gave; ask instead
    repeats: bool = True  # no side effect twice, and a stop on going round in circles
    timeouts: bool = True
    retries: bool = True
    backup: bool = True  # a backup tool, then the cache
    shortening: bool = True  # cut or summarise a long result
    missed_calls: bool = True  # insist on a read that was asked for and skipped
    second_try: bool = True  # after a reply that is no answer, ask again without tools
    claims: bool = True  # no answer that reports an action which never ran
