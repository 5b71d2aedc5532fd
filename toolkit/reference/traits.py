"""What may be declared with a tool, beside its spec and whether it has a side effect."""

import re
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Traits:
    keywords: str = ""  # plain words with | between them, for retrieval and for a missed call
    backup: str = ""  # a tool with the same parameters, for when this one is down
    timeout: float = 5.0


@cache
def words(keywords: str) -> re.Pattern[str]:
    """Finds any of them: whole or plural in English, and anywhere in Chinese, which has no spaces."""
    edge, options = "(?:(?<![a-z])|(?![a-z]))", "|".join(map(re.escape, keywords.split("|")))
    return re.compile(f"{edge}(?:{options})s?{edge}" if keywords else "(?!)", re.IGNORECASE)
