"""Going live: the one setting that asks for it, and a probe before any money is spent."""

import hashlib
import os
from pathlib import Path
from typing import Any

from toolkit.errors import InputError
from toolkit.models.live import EndpointError, Live
from toolkit.models.recorded import Recorded

SETTING = "WORKBOOK_LIVE"
AT_ONCE = 4
_SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_WEATHER = {"name": "get_weather", "description": "Get a city's weather.", "parameters": _SCHEMA}
_QUESTION = [{"role": "user", "content": "Use the tool to get the weather in Paris."}]
ADVICE = {
    401: "The key was refused, or none was named.",
    403: "The key may not use this model.",
    404: "Check the model's name, and that the address ends as the provider says, often in /v1.",
}


def live_setting() -> list[str]:
    """The address, the model and perhaps the key's variable; or nothing, if it is not set."""
    words = os.environ.get(SETTING, "").split()
    if words and len(words) not in (2, 3):
        raise InputError(f'{SETTING} is "ADDRESS MODEL", or "ADDRESS MODEL KEY_VARIABLE".')
    return words


def connect(base_url: str, model: str, key_variable: str | None = None, **options: Any) -> Live:
    if key_variable and not os.environ.get(key_variable):
        # It is not quoted, since it may be the key itself.
        raise InputError("Give the name of an environment variable that is set, and holds the key.")
    return Live(base_url, model, os.environ[key_variable] if key_variable else None, **options)


def probe(live: Live) -> str:
    """Whether native calls "work", "are ignored" or "are refused". Any other fault is raised."""
    names = live.models()
    request = {"model": live.name, "messages": _QUESTION}
    try:
        try:
            reply = live.answer(request | {"tools": [{"type": "function", "function": _WEATHER}]})
        except EndpointError as error:
            if error.status not in (400, 422, 500):
                raise
            live.answer(request)
            return "are refused"
    except EndpointError as error:
        listed = f"It lists: {', '.join(names[:20])}." if names and live.name not in names else ""
        words = [str(error), ADVICE.get(error.status or 0), listed]
        raise EndpointError(" ".join(filter(None, words)), error.status) from None
    return "work" if reply.reply["choices"][0]["message"].get("tool_calls") else "are ignored"


def kept_in(folder: Path, live: Live, *more: object) -> Path:
    """Where one endpoint's replies are kept, within a learner's folder."""
    name = hashlib.sha256(repr([live.source, live.settings, *more]).encode()).hexdigest()[:12]
    return folder / ".workbook" / "recordings" / name


def live_or(recording: Recorded) -> Recorded:
    """A lesson's model: the recording, unless WORKBOOK_LIVE names an endpoint of your own."""
    if "WORKBOOK_OFFLINE" in os.environ or not (words := live_setting()):
        print(f"Replies are {recording.source}.")
        return recording
    live = connect(words[0], words[1], *words[2:], at_once=AT_ONCE)
    print(
        f"Replies are {live.source}, where native calls {probe(live)}. "
        "Each is kept, and never asked for twice.\nThe text, and the examples that it discusses, "
        f"are still those of {recording.name}."
    )
    return Recorded(kept_in(Path.cwd(), live), live)
