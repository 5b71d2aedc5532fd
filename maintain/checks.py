"""Everything that CI checks: python run.py test [pytest's arguments]."""

import subprocess
import sys

NBVAL = ["--nbval", "--nbval-current-env", "--nbval-cell-timeout=60"]  # strict: outputs must match
EVERYTHING = ["-n", "2", "--dist=loadscope", *NBVAL, "tests", "notebooks", "solutions"]


def main(arguments: list[str]) -> int:
    steps = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["maintain.build", "--check"],
        ["pytest", "-q", *(arguments or EVERYTHING)],
    ]
    failed = []
    for step in steps:
        print("$", *step, flush=True)
        if subprocess.call([sys.executable, "-m", *step]):
            failed.append(step[0])
    if failed:
        print("Failed:", *failed)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
