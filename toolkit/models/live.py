"""Replies from an OpenAI-compatible endpoint, used only when asked for."""

import json
import os
import re
import time
from functools import partial
from typing import Any

import httpx2
from openai import APIStatusError, APITimeoutError, OpenAI, OpenAIError, Stream, omit

from toolkit.errors import InputError
from toolkit.models.model import Exchange, Json, Model

SETTINGS: Json = {"temperature": 0, "max_tokens": 2048}  # room for a model that reasons first
TIMEOUT_SECONDS = 300  # a model on a laptop can need minutes for its first prompt
CONNECT_SECONDS, GREETING_SECONDS = 2, 5
# What to send in place of a setting that a model refuses; None is nothing.
STAND_INS = {"temperature": None, "max_tokens": "max_completion_tokens"}


class EndpointError(OpenAIError):
    """The endpoint failed. That says nothing about the model, so it is never scored."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Live(Model):
    """Sends no key but `api_key`: one that lies in the environment was meant for someone else."""

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None = None,
        settings: Json = SETTINGS,
        timeout: float = TIMEOUT_SECONDS,
        at_once: int = 1,
    ) -> None:
        super().__init__(model)
        self.settings, self.at_once, self.live = settings, at_once, True
        self.refused: set[str] = set()  # the settings that this model does not take
        key, url = (api_key or "").strip(), _address(base_url)
        if not re.fullmatch("[!-~]*", key):
            raise InputError("The key holds a space, or a character that is not ASCII.")
        signed = [v for k, v in url.params.items() if re.search("key|token|sig|secret", k, re.I)]
        self._secrets = [secret for secret in (key, url.password, *signed) if len(secret) >= 4]
        self.address = str(url.copy_with(userinfo=b"", query=None))
        self.source = f"live: {model} at {self.address}"
        # The SDK would add headers from the environment, and they can hold another provider's key.
        ambient = re.findall(r"^\s*([^:\n]+?)\s*:", os.getenv("OPENAI_CUSTOM_HEADERS", ""), re.M)
        headers: Any = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *ambient], omit)
        headers = {
            name: value for name, value in headers.items() if name.lower() != "authorization"
        }
        self._endpoint = OpenAI(
            base_url=url.copy_with(query=None),
            default_query=dict(url.params),
            api_key=key or "none",
            timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS),
            default_headers=headers | {"Authorization": f"Bearer {key or 'none'}"},
        )

    def answer(self, request: Json) -> Exchange:
        request = self.settings | request
        for _ in range(3):  # under load, some providers answer 200 with no reply
            start = time.perf_counter()
            body = self._post(request)
            seconds = round(time.perf_counter() - start, 3)
            match body:
                case [{"choices": list()}, *_] if request.get("stream"):
                    return Exchange(request, {"chunks": body}, seconds)
                case {"choices": [{"message": dict(message)}, *_] as choices, **rest} if _sound(
                    message
                ):
                    reply = {"choices": choices, "usage": _counts(rest.get("usage"))}
                    return Exchange(request, reply, seconds)
        raise self._failure(f"the response holds no reply that can be read: {body}")

    def models(self) -> list[str]:
        """The names that the endpoint lists, if it lists any. It fails in seconds if none is there."""
        _check_allowed()
        brief = self._endpoint.with_options(max_retries=0, timeout=GREETING_SECONDS)
        try:
            listed: Any = brief.get("/models", cast_to=object)
            return [self._without_secrets(str(model["id"])) for model in listed["data"]]
        except (APIStatusError, KeyError, TypeError, ValueError):
            return []
        except OpenAIError as error:
            cause = _cause(error)
        raise self._failure(cause)

    def _post(self, request: Json) -> Any:
        _check_allowed()
        refused = set(self.refused)
        body = {STAND_INS[k] if k in refused else k: value for k, value in request.items()}
        body.pop(None, None)
        post: Any = partial(self._endpoint.post, "/chat/completions", body=body, cast_to=object)
        try:
            streams = request.get("stream")
            reply = list(post(stream=True, stream_cls=Stream[object])) if streams else post()
            text = (
                json.dumps(reply, ensure_ascii=False).encode(errors="replace").decode()
            )  # half an emoji
            return json.loads(
                self._without_secrets(text, shortest=12), parse_constant=lambda _: None
            )
        except (OpenAIError, ValueError, httpx2.HTTPError) as error:
            cause, status = _cause(error), getattr(error, "status_code", None)
        # Outside the except block, so that no traceback is chained to the SDK's, which has the key.
        unknown = re.search("support|allow|only|unknown|unrecognized|deprecated", cause, re.I)
        named = {name for name in STAND_INS if name in cause and name in body}
        if status in (400, 422) and unknown and named:
            self.refused |= named
            return self._post(request)
        raise self._failure(cause, status)

    def _failure(self, cause: str, status: int | None = None) -> EndpointError:
        return EndpointError(f"{self.address} failed: {self._without_secrets(cause)[:500]}", status)

    def _without_secrets(self, text: str, shortest: int = 0) -> str:
        """Some providers quote the key back. In a reply, a stand-in such as 1234 may be data."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]") if len(secret) >= shortest else text
        return text


def _sound(message: Json) -> bool:
    """Whether it has a reply's shape at all. What is only untidy is for `quirks` to mend."""
    content, calls = message.get("content") or "", message.get("tool_calls") or []
    parts = content if isinstance(content, list) else []
    return (
        isinstance(content, str | list)
        and isinstance(calls, list)
        and all(isinstance(item, dict) for item in parts + calls)
        and all(isinstance(call.get("function") or {}, dict) for call in calls)
    )


def _counts(usage: Any) -> Json | None:
    names = ("prompt_tokens", "completion_tokens")
    return (
        usage
        if isinstance(usage, dict) and all(type(usage.get(n, 0)) is int for n in names)
        else None
    )


def _address(base_url: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base_url.strip().rstrip("/").removesuffix("/chat/completions"))
        if url.scheme in ("http", "https") and url.host:
            return url
    except httpx2.InvalidURL:
        pass
    raise InputError("An endpoint's address looks like http://localhost:11434/v1.")


def _check_allowed() -> None:
    if "WORKBOOK_OFFLINE" in os.environ:  # grading reruns a notebook, and must spend nothing
        raise EndpointError("Live requests are off, since WORKBOOK_OFFLINE is set.")


def _cause(error: Exception) -> str:
    if isinstance(error, APITimeoutError):
        return "it did not answer in time."
    if isinstance(error, APIStatusError):
        return f"{error.status_code}: {error.body}"
    return f"{error} {error.__cause__ or ''}".strip()
