"""The spoken questions: a drill for a notebook, and a deck for Anki."""

import html
import json
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolkit.interview.pages import render
from toolkit.paths import DATASETS

DECK_ID, NOTE_TYPE_ID = 1_862_031_007, 1_862_031_008  # fixed, so that a new export updates the old


def questions() -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATASETS / "questions.jsonl").read_bytes().splitlines()]


@dataclass
class Drill:
    cards: list[dict[str, Any]]

    def __repr__(self) -> str:
        return "\n".join(card["question"] for card in self.cards)

    def _repr_html_(self) -> str:
        return render("drill.html", cards=self.cards)


def drill(count: int = 5, lesson: int | None = None, seed: int | None = None) -> Drill:
    """Some questions, from one lesson or from all. Answer each aloud, and then open it."""
    pool = [card for card in questions() if lesson in (None, card["lesson"])]
    if not pool:
        raise LookupError("The lessons are 0 to 13.")
    dice = random.Random(seed).random
    return Drill(sorted(pool, key=lambda _: dice())[:count])


def anki_deck() -> bytes:
    import genanki

    card_type = {
        "name": "Aloud",
        "qfmt": "{{Question}}",
        "afmt": "{{FrontSide}}<hr id=answer>{{Answer}}",
    }
    fields = [{"name": "Question"}, {"name": "Answer"}]
    note_type = genanki.Model(NOTE_TYPE_ID, "Tool Use Workbook", fields, [card_type])
    deck = genanki.Deck(DECK_ID, "Tool Use Workbook")
    for card in questions():
        sides = [html.escape(card["question"]), render("card.html", card=card)]
        tags, guid = [f"lesson-{card['lesson']:02}"], genanki.guid_for(card["id"])
        deck.add_note(genanki.Note(note_type, sides, tags=tags, guid=guid))
    with tempfile.TemporaryDirectory() as folder:
        genanki.Package(deck).write_to_file(path := Path(folder, "deck.apkg"))
        return path.read_bytes()
