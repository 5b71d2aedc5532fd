"""What `export()` does: write the agent and the other answers, and run the agent once."""

from collections.abc import Mapping
from pathlib import Path

from toolkit.exercises import kept
from toolkit.exercises.export.assembly import AgentText
from toolkit.exercises.export.first_run import fault_of
from toolkit.files import write_beside


def write(agent: AgentText, sources: Mapping[str, str], path: Path) -> Path | None:
    """The agent's file, if it works. `sources` holds every answer that ever passed."""
    target = write_beside(path, agent.text.encode())
    if others := {name: source for name, source in sources.items() if name not in agent.yours}:
        beside = write_beside(path.with_name("my_answers.md"), kept.as_markdown(others).encode())
        print(f"{beside.name} holds your {len(others)} other answer(s).")
    if fault := fault_of(target):
        print(
            f"{target.name} was written, but it failed its first run, on scripted replies:\n{fault}"
        )
        return None
    print(
        f"{target.name} holds {len(agent.yours)} of your answers. "
        "It ran once without the toolkit, on scripted replies, and worked."
    )
    return target
