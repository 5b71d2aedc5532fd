"""How we connect to a kernel that we start ourselves."""

import os
import secrets
import sys
import tempfile
from pathlib import Path

from traitlets.config import Config

LONGEST_PREFIX = 100  # bytes: a socket's path may have 103 on macOS, and Jupyter adds a number


def without_ports() -> Config:
    """For one kernel. Jupyter picks TCP ports before it starts, and another program may take one."""
    prefix = Path(tempfile.gettempdir(), f"workbook-{secrets.token_hex(6)}")
    if sys.platform == "win32" or len(os.fsencode(prefix)) > LONGEST_PREFIX:
        return Config()
    return Config(KernelManager={"transport": "ipc", "ip": str(prefix)})
