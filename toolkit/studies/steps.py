"""The staircase's steps: the plain loop, and then the scheduler with more pieces on each."""

from itertools import accumulate

from toolkit.evaluation import APPROACHES, Approach
from toolkit.reference import Native
from toolkit.studies.common import only

ADDED = {
    "retries": ("timeouts", "retries", "backup", "shortening", "retrieval"),
    "parser": ("parser",),
    "schema": ("coercion", "validation"),
    "dates": ("dates",),
    "founded values": ("grounding",),
    "order and conditions": ("order",),
    "repeats": ("repeats",),
    "second look": ("missed_calls", "second_try"),
}
STEPS = {"plain loop": APPROACHES["native"]} | {
    step: Approach(Native(), only(*pieces))
    for step, pieces in zip(ADDED, accumulate(ADDED.values()), strict=True)
}
# Natively, few calls are written as text. Only the other protocol shows what a parser is worth.
PROMPT_ONLY = "all, prompt only"
ROWS = STEPS | {PROMPT_ONLY: APPROACHES["prompt+scheduler"]}
