"""The learner's own copy of the lessons. A file that they have changed is never written to."""

import hashlib
import json
from pathlib import Path

from filelock import FileLock

from toolkit.files import free_name, write_whole
from toolkit.paths import NOTEBOOKS, SOLUTIONS

VERSION = 1


def deliver(folder: Path, lessons: Path = NOTEBOOKS, solutions: Path = SOLUTIONS) -> list[str]:
    """Bring the folder up to date, and return what the learner should be told."""
    ledger = folder / ".workbook" / "delivered.jsonl"  # every version of a file that we gave out
    ledger.parent.mkdir(parents=True, exist_ok=True)
    files = {path.name: _unrun(path) for path in sorted(lessons.glob("*.ipynb"))}
    files |= {f"solutions/{p.name}": p.read_bytes() for p in sorted(solutions.glob("*.ipynb"))}
    notes = []
    with FileLock(ledger.with_suffix(".lock")), ledger.open("a+", encoding="utf-8") as log:
        log.seek(0)
        given = log.read()
        for name, content in files.items():
            target = folder / name
            target.parent.mkdir(exist_ok=True)
            held = target.read_bytes() if target.exists() else None
            if held not in (None, content) and _digest(held) not in given:
                if _digest(content) in given:
                    continue  # their work, on the current version or beside it
                target = free_name(target)
                notes.append(f"{name} has your changes. Its new version is {target.name}.")
            if held != content:
                write_whole(target, content)
            if _digest(content) not in given:
                entry = {"version": VERSION, "file": name, "sha256": _digest(content)}
                log.write(f"{json.dumps(entry)}\n")
    return notes


def _unrun(path: Path) -> bytes:
    """A lesson without its stored outputs: running it is the learner's part."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()
