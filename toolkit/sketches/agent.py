"""An agent made of the course's exercises. `export()` writes it out, with your answers in it."""

import argparse
import asyncio
import os
import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from openai import AsyncOpenAI, OpenAIError

from toolkit.errors import ToolError
from toolkit.reference.agent import run_agent
from toolkit.reference.calls import Call, Json, Message, ParseError, StepLimit
from toolkit.reference.context import shorten
from toolkit.reference.execution import invoke_with_retries
from toolkit.reference.protocols import Native, PromptOnly
from toolkit.reference.registry import Tool, ToolRegistry, schema_of
from toolkit.reference.validation import coerce, validate
from toolkit.sketches.checks import confirmed, relative_days
from toolkit.sketches.parsing import read_reply
from toolkit.sketches.watching import traced
from toolkit.world.calculator import calculate


def calc(expr: str) -> Json:
    """Work out an arithmetic expression exactly, such as 0.2*(30+5)."""
    return {"result": calculate(expr)}


def weekday_of(day: str) -> Json:
    """Get the day of the week of a date, given as YYYY-MM-DD."""
    try:
        return {"weekday": f"{date.fromisoformat(day):%A}"}
    except ValueError:
        raise ToolError(f"{day!r} is not a date. Write YYYY-MM-DD.") from None


def tool_of(function: Callable[..., Any], side_effect: bool = True) -> Tool:
    about = function.__name__, function.__doc__ or ""
    return Tool(*about, schema_of(function), function, side_effect)


# Add your own tools here. Without side_effect=False, each call is confirmed first.
TOOLS = [tool_of(calc, side_effect=False), tool_of(weekday_of, side_effect=False)]


class TolerantPrompt(PromptOnly):
    def read_calls(self, reply: Message) -> list[Call]:
        try:
            return read_reply(reply.get("content") or "", [tool.name for tool in TOOLS])
        except ParseError as error:
            return [Call("", {}, problem=str(error))]


def ask_the_user(tool: Tool, arguments: Json) -> bool:
    return input(f"Run {tool.name} with {arguments}? [y/N] ").strip().lower() == "y"


async def schedule(tool: Tool, arguments: Json) -> Any:
    arguments = coerce(tool, arguments)
    validate(tool, arguments)
    limited = replace(tool, function=lambda **given: invoke_with_retries(tool, given))
    return shorten(await confirmed(limited, arguments, ask_the_user))


async def ask(client: AsyncOpenAI, model: str, question: str, native: bool = True) -> str:
    today = date.today()
    days = "".join(f"\n({phrase} is {day})" for phrase, day in relative_days(question, today))
    messages = [
        {"role": "system", "content": f"Use the tools, and never make up a result. It is {today}."},
        {"role": "user", "content": question + days},
    ]
    protocol = Native() if native else TolerantPrompt()
    run = traced(schedule, uuid.uuid4().hex[:8], lambda event: print(event, file=sys.stderr))
    return await run_agent(client, model, messages, ToolRegistry(TOOLS), protocol, run)


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask a model that can use this file's tools.")
    parser.add_argument("question", help="what to ask, in quotes")
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True, help="its name there")
    parser.add_argument("--api-key-env", help="the variable that holds that endpoint's key")
    parser.add_argument("--prompt-only", action="store_true", help="no native function calling")
    given = parser.parse_args()
    key = os.environ.get(given.api_key_env, "") if given.api_key_env else "none"
    if not key:
        parser.error("--api-key-env takes the name of a variable that is set")
    client = AsyncOpenAI(base_url=given.base_url, api_key=key)
    try:
        print(asyncio.run(ask(client, given.model, given.question, not given.prompt_only)))
    except (OpenAIError, StepLimit) as error:
        cause = str(error).replace(key, "[key]") if given.api_key_env else error
        parser.exit(1, f"No answer from {given.model}: {cause}\n")
