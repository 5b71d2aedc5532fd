"""Print SmolLM3's chat template, made fit for tool calls under llama-server.

As published, it renders no assistant tool_calls, so the server builds no parser and returns calls
as text, with no error. It also leaves the system turn open when there are no tools, thinks by
default, and writes the real date into the prompt, so that no recording could be repeated. This
keeps its header, less the date and the thinking, and takes the turns from turns.jinja.
"""

import sys
from pathlib import Path


def repaired(published: str) -> str:
    header, main_loop, _ = published.partition("{# ───── main loop")
    if not main_loop or "strftime_now" not in header:
        sys.exit("The published template has changed. Compare it with this script.")
    header = "\n".join(line for line in header.splitlines() if "today" not in line)
    choice = " -%}\n  {%- set reasoning_mode"
    turns = Path(__file__).with_name("turns.jinja").read_text(encoding="utf-8")
    return header.replace(f"enable_thinking{choice}", f"false{choice}") + "\n" + turns


if __name__ == "__main__":
    print(repaired(Path(sys.argv[1]).read_text(encoding="utf-8")))
