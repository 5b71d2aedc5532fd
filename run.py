"""Set up a private environment in .venv, then start the workbook.

python run.py           open the lessons in JupyterLab
python run.py test      run every check that CI runs
python run.py ...       anything else goes to the `workbook` command, as in: python run.py compare
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(target: str) -> None:
    """Install once for each state of the dependency lists, so that later starts need no network."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    state = hashlib.sha256(lists + f"{ROOT}{sys.version}{target}".encode()).hexdigest()
    stamp = VENV / f"installed-{state[:16]}"
    if stamp.exists():
        return
    print(
        "Installing into .venv. This needs the network, once, and takes a minute or two.",
        flush=True,
    )
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", "constraints.txt", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed; pip's reason is above. Run the command again to resume.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The workbook needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    install(".[test]" if testing else ".")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the child too, which decides
    if testing:
        return subprocess.call([PYTHON, "-m", "maintain.checks", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-P", "-m", "toolkit", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
