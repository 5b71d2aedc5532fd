"""The three approaches, finished: protocol -> scheduler -> execution."""

# ruff: noqa: F401
# mypy: implicit-reexport
from toolkit.reference.agent import run_agent
from toolkit.reference.calls import Call, ParseError, StepLimit
from toolkit.reference.native import run_native
from toolkit.reference.prompt_only import run_prompt_only
from toolkit.reference.protocols import Native, PromptOnly
from toolkit.reference.protocols.parser import parse_reply
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.scheduler import Paused, Scheduler
from toolkit.reference.settings import Pieces, Settings
from toolkit.reference.traits import Traits
