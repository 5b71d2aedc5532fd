"""A quicker start for our own processes, and for a lesson's kernel."""

import sys


def skip_slow_formats() -> None:
    """Jupyter installs a grammar of IRIs, which jsonschema then spends most of a second loading."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
