"""The three approaches, finished: protocol -> scheduler -> execution."""

from toolkit.reference.agent import run_agent
from toolkit.reference.calls import Call, ParseError, StepLimit
from toolkit.reference.execution import invoke
from toolkit.reference.native import run_native
from toolkit.reference.prompt_only import run_prompt_only
from toolkit.reference.protocols import Native, PromptOnly
from toolkit.reference.registry import Tool, ToolRegistry
from toolkit.reference.scheduler import schedule
