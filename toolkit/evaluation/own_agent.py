"""An exported agent, loaded from its text, to be scored in place of the reference's code."""

import ast
import random
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from openai import AsyncOpenAI

from toolkit.errors import InputError, RateLimited, ToolError
from toolkit.evaluation.approaches import Approach, Loop
from toolkit.evaluation.tap import FirstReplyOnly
from toolkit.files import read_text
from toolkit.language import translatable
from toolkit.models import EndpointError, NotRecorded
from toolkit.reference import ParseError, StepLimit, Tool, ToolRegistry
from toolkit.reference.calls import Json, Message
from toolkit.reference.prompt_only import describe_tools, system_prompt
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.scheduler.turn import Hold

YOURS, END_OF_YOURS = "# ---- Yours: ", "# ---- End of yours"
OWN = "your "  # before the name of an approach
MODULE = "workbook_agent"
# The tools raise these, and scoring catches them, so the file's copies must be the same classes.
SHARED = {kind.__name__: kind for kind in (ToolError, RateLimited, ParseError, StepLimit, Hold)}
NEEDED = ["Scheduler", "Settings", "Pieces", "Tool", "Traits", "ToolRegistry", "run_agent"]
NEEDED += ["Native", "PromptOnly", "error_text"]
# A learner words the prompt freely, and the course's recordings know only one wording.
RECORDED_PROMPT = {each.__name__: each for each in (describe_tools, system_prompt)}
PROMPT_NOTE = translatable(
    "The recording knows only one prompt, so the finished describe_tools and system_prompt write it."
)


class Raised(InputError):
    """The agent's code raised an exception. The message names the line."""


class OwnAgent:
    """`swapped` holds functions or classes that take the place of the text's own."""

    def __init__(self, text: str, name: str, swapped: Mapping[str, Any] = {}) -> None:
        self.name, self._lines = name, text.split("\n")
        self.code = sys.modules[MODULE] = ModuleType(MODULE)  # a dataclass looks its module up
        vars(self.code).update(given := {**SHARED, **swapped}, __file__=name)
        try:
            tree = ast.parse(text, name)
            tree.body = [node for node in tree.body if getattr(node, "name", None) not in given]
            exec(compile(tree, name, "exec"), vars(self.code))
        except SyntaxError as error:
            raise Raised(f"{name}, line {error.lineno or 1}: SyntaxError: {error.msg}") from None
        except (Exception, SystemExit) as error:
            raise Raised(self.explain(error)) from None
        if missing := [each for each in NEEDED if not hasattr(self.code, each)]:
            raise InputError(f"{name} has no {missing[0]}. Give a file that export() wrote.")
        vars(self.code)["error_text"] = partial(_unless_a_bug, self.code.error_text)

    @classmethod
    def from_file(cls, path: Path) -> "OwnAgent":
        sys.path.append(
            str(path.resolve().parent)
        )  # for its neighbours, which must hide none of ours
        return cls(read_text(path), str(path))

    def use_recorded_prompt(self) -> None:
        vars(self.code).update(RECORDED_PROMPT)

    def tool(self, like: Tool) -> Any:
        """The same tool, in the agent's own classes."""
        return self.code.Tool(**vars(like) | {"traits": self.code.Traits(**vars(like.traits))})

    def approach(self, like: Approach) -> Approach:
        return OwnApproach(**vars(like), agent=self)

    def explain(self, error: BaseException) -> str:
        """The exception, and the last line of the learner's own that led to it."""
        frames = list(traceback.walk_tb(error.__traceback__))
        inside = [(frame, line) for frame, line in frames if frame.f_code.co_filename == self.name]
        own = [(frame, line) for frame, line in frames if self._is_yours(frame, line)]
        cause = f"{type(error).__name__}: {error}"
        if not (own or inside):
            return f"{self.name}: {cause}"
        frame, line = (own or inside)[-1]
        place = f"{self.name}, line {line}" if (frame, line) in inside else f"Line {line}"
        whose = "your " if own else ""
        return f"{place}, in {whose}{frame.f_code.co_name}: {cause}\n    {self._text(frame, line)}"

    def _is_yours(self, frame: FrameType, line: int) -> bool:
        """Whether it is a marked answer, or code that was swapped in, as from a notebook."""
        file = frame.f_code.co_filename
        if file == self.name:
            marks = [text for text in self._lines[:line] if text.startswith((YOURS, END_OF_YOURS))]
            return bool(marks) and marks[-1].startswith(YOURS)
        installed = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
        package = _module_of(frame).partition(".")[0]
        return not file.startswith(installed) and package not in {
            "toolkit",
            MODULE,
            *sys.stdlib_module_names,
        }

    def _text(self, frame: FrameType, line: int) -> str:
        if frame.f_code.co_filename == self.name:
            return self._lines[line - 1].strip()
        return traceback.FrameSummary(frame.f_code.co_filename, line, "").line or ""


@dataclass(frozen=True)
class OwnApproach(Approach):
    """The same approach, in which every line that runs is the agent's."""

    agent: OwnAgent = field(kw_only=True)

    def start(self) -> Loop:
        code, loops = self.agent.code, list[Loop]()

        async def loop(
            client: AsyncOpenAI,
            model: str,
            messages: list[Message],
            registry: ToolRegistry,
            protocol: CallProtocol,
        ) -> str:
            try:
                loops[:] = loops or [self._own_loop()]  # made here, since that too may raise
                tools = [self.agent.tool(tool) for tool in registry.tools.values()]
                own = code.ToolRegistry(tools), getattr(code, type(protocol).__name__)()
                return str(await loops[0](client, model, messages, *own) or "")
            except (StepLimit, FirstReplyOnly, NotRecorded, EndpointError):
                raise
            except (Exception, SystemExit) as error:
                raise Raised(self.agent.explain(error)) from None

        return loop

    def _own_loop(self) -> Loop:
        code = self.agent.code
        limit: Json = {"max_steps": self.max_steps} if self.max_steps else {}
        if self.pieces is None:
            return partial(code.run_agent, **limit)
        pieces, dice = code.Pieces(**asdict(self.pieces)), random.Random(0).random
        settings = code.Settings(lambda *_: True, self.today, pieces, dice=dice)
        return partial(code.Scheduler(settings).run, **limit)


def _unless_a_bug(error_text: Callable[[Exception], str], error: Exception) -> str:
    """An agent turns any exception into a result. One from its own code must be seen instead."""
    modules = [_module_of(frame) for frame, _ in traceback.walk_tb(error.__traceback__)]
    from_a_tool = any(module.startswith("toolkit.world") for module in modules)
    if modules and not (
        from_a_tool or isinstance(error, ToolError | TimeoutError | ConnectionError)
    ):
        raise error
    return error_text(error)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
