"""Time and memory of a replay as the cases grow: python -m benchmarks.scale (Linux or macOS).

The replies are scripted, since only their number matters.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from toolkit.evaluation import APPROACHES, evaluate, load_cases
from toolkit.models import Exchange, Live, Recorded, Scripted, calls


class Calculating(Live):
    def answer(self, request: dict) -> Exchange:
        last = request["messages"][-1]
        reply = (
            calls(("calc", {"expr": last["content"]}))
            if last["role"] == "user"
            else last["content"]
        )
        return Exchange(request, Scripted([reply], strict=False).answer(request).reply, 1.0)


def measure(size: int, folder: Path) -> str:
    sums = [{"expr": f"{number}+1"} for number in range(size)]
    cases = [
        {"id": s["expr"], "turns": s["expr"], "calls": [{"name": "calc", "arguments": s}]}
        for s in sums
    ]
    (file := folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    recording = Recorded(folder / "recording", Calculating("http://workbook.invalid", "scripted"))
    recording.live = False  # nothing to announce
    evaluate(recording, load_cases(file), {"native": APPROACHES["native"]})
    options = ["--cases", file, "--record", recording.folder, "--report", folder / "report.html"]
    options += ["--approach", "native", "--approach", "native+scheduler"]
    start = time.perf_counter()
    command = subprocess.Popen(
        [sys.executable, "-m", "toolkit", "compare", *options], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(command.pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        f"{size:,} cases: {time.perf_counter() - start:.1f} s, {megabytes:.0f} MB, status {status}"
    )


if __name__ == "__main__":
    for size in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(size, Path(folder)), flush=True)
