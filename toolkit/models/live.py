"""Replies from an OpenAI-compatible endpoint, used only when asked for."""

import os
import time
from functools import partial
from typing import Any

from openai import APIError, OpenAI, OpenAIError, Stream, omit

from toolkit.models.model import Exchange, Json, Model

SETTINGS: Json = {"temperature": 0, "max_tokens": 256}
TIMEOUT_SECONDS = 300  # a model on a laptop can need minutes for its first prompt


class EndpointError(OpenAIError):
    """The endpoint failed. That says nothing about the model, so it is never scored."""


class Live(Model):
    """Sends no key but `api_key`: one that lies in the environment was meant for someone else."""

    def __init__(
        self, base_url: str, model: str, api_key: str | None = None, settings: Json = SETTINGS
    ) -> None:
        super().__init__(model)
        self.settings, self._key = settings, api_key
        private: Any = {"OpenAI-Organization": omit, "OpenAI-Project": omit}
        self._endpoint = OpenAI(
            base_url=base_url,
            api_key=api_key or "none",
            timeout=TIMEOUT_SECONDS,
            default_headers=private,
        )

    def answer(self, request: Json) -> Exchange:
        if "WORKBOOK_OFFLINE" in os.environ:  # grading reruns a notebook, and must spend nothing
            raise EndpointError("Live requests are off, since WORKBOOK_OFFLINE is set.")
        request = self.settings | request
        start = time.perf_counter()
        try:
            body = self._post(request)
        except APIError as error:
            raise self._failure(str(error)) from None
        seconds = round(time.perf_counter() - start, 3)
        match body:
            case [{"choices": list()}, *_] if request.get("stream"):
                return Exchange(request, {"chunks": body}, seconds)
            case {"choices": [{"message": dict()}, *_] as choices, **rest}:
                return Exchange(request, {"choices": choices, "usage": rest.get("usage")}, seconds)
        raise self._failure(f"the response holds no reply: {body}")

    def _post(self, request: Json) -> object:
        post: Any = partial(self._endpoint.post, "/chat/completions", body=request, cast_to=object)
        if request.get("stream"):
            return list(post(stream=True, stream_cls=Stream[object]))
        return post()

    def _failure(self, cause: str) -> EndpointError:
        url = self._endpoint.base_url.copy_with(userinfo=b"", query=None)
        # Some providers quote the key back when they refuse it.
        cause = cause.replace(self._key, "[key]") if self._key else cause
        return EndpointError(f"{url} failed: {cause[:500]}")
