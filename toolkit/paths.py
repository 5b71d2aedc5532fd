"""Where the course's files are."""

import itertools
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; in a checkout they lie beside it.
COURSE = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent

NOTEBOOKS = COURSE / "notebooks"
SOLUTIONS = COURSE / "solutions"
DATASETS = COURSE / "datasets"
CASES = DATASETS / "cases"
RECORDINGS = DATASETS / "recordings"


def free_name(path: Path) -> Path:
    """The path itself or, if that is taken, NAME-v2 and so on: a user's file is never replaced."""
    later = (path.with_stem(f"{path.stem}-v{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], later) if not name.exists())
