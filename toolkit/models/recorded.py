"""A real model's replies, kept in a folder: manifest.json and replies.jsonl."""

import datetime as dt
import hashlib
import json
import threading
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from openai import OpenAIError

from toolkit.errors import InputError
from toolkit.files import write_whole
from toolkit.invocation import command
from toolkit.language import tr
from toolkit.models import apis, matching
from toolkit.models.live import Live
from toolkit.models.model import Chunks, Exchange, Json, Model
from toolkit.models.rules import refusal
from toolkit.paths import RECORDINGS

VERSION = 1


class NotRecorded(OpenAIError):
    """No model ever saw this request, and a reply is never guessed."""


class Recorded(Model):
    """Replays a recording. Given a live model too, it asks for what is missing and keeps it."""

    def __init__(self, folder: str | Path = RECORDINGS / "main", live: Live | None = None) -> None:
        self.folder, self._live = Path(folder), live
        self._file = self.folder / "replies.jsonl"
        self.manifest = self._open_manifest()
        super().__init__(self.manifest["model"])
        self.source = live.source if live else f"recorded: {self.name}"
        self.live, self.at_once = bool(live), live.at_once if live else 1
        self._writing = threading.Lock()
        self._setups: dict[str, Json] = {}
        self._setup_keys: dict[str, str] = {}
        self._known: dict[tuple[str, str], Exchange] = {}
        self._load()

    def find(self, request: Json) -> Exchange | None:
        request = apis.with_settings(request, self.manifest["settings"])
        known = self._known.get((_setup_key(request), _history_key(request)))
        return known and replace(known, request=request)

    def answer(self, request: Json) -> Exchange:
        if known := self.find(request):
            return known
        request = apis.with_settings(request, self.manifest["settings"])
        if self._live:
            return self._store(self._live.answer(request))
        difference = matching.difference(request, self._candidates(request))
        lines = [tr("This request was never recorded."), difference]
        if refused := refusal(request):
            lines.append(tr("A real API would refuse it with a 400: {reason}", reason=refused))
        advice = tr(
            "To ask something new, go live: call `go_live()` from toolkit.models, or run `{command}`.",
            command=command("live"),
        )
        raise NotRecorded("\n".join([*lines, advice]))

    def stream(self, request: Json) -> Chunks:
        if not self._live or self.find(request):
            return (yield from super().stream(request))
        request = apis.with_settings(request, self.manifest["settings"])
        return self._store((yield from self._live.stream(request)))

    def before_run(self, usual: int, most: int) -> None:
        if self._live:
            self._live.before_run(usual, most)

    def _candidates(self, request: Json) -> list[Json]:
        """The nearest request has the same tools and settings. If none has, one of each will do."""
        by_setup: dict[str, list[Json]] = {}
        for (setup, _), exchange in self._known.items():
            by_setup.setdefault(setup, []).append(exchange.request)
        return by_setup.get(_setup_key(request)) or [first for first, *_ in by_setup.values()]

    def _open_manifest(self) -> Json:
        path = self.folder / "manifest.json"
        if self._live and not path.exists():
            started = {"model": self._live.name, "settings": self._live.settings}
            manifest = {"version": VERSION, **started, "date": str(dt.date.today())}
            write_whole(path, f"{json.dumps(manifest, indent=2)}\n".encode())
        try:
            manifest = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(
                tr("{folder} is not a recording: {error}", folder=self.folder, error=error)
            ) from None
        if not isinstance(manifest, dict) or manifest.get("version") != VERSION:
            raise InputError(
                tr(
                    "{path} is not in format version {version}. Upgrade the workbook.",
                    path=path,
                    version=VERSION,
                )
            )
        if self._live and self._live.name != manifest["model"]:
            raise InputError(
                tr(
                    "{folder} holds {model}. Record to another folder.",
                    folder=self.folder,
                    model=manifest["model"],
                )
            )
        return dict(manifest)

    def _load(self) -> None:
        stored = self._file.read_bytes() if self._file.exists() else b""
        *lines, last = stored.split(b"\n")
        for number, line in enumerate(lines, 1):
            if line.strip() and not self._read(line):
                raise InputError(
                    tr(
                        "{path}, line {line}: not an entry of a recording.",
                        path=self._file,
                        line=number,
                    )
                )
        self._read(last)  # an interrupted write loses this entry and no other

    def _read(self, line: bytes) -> bool:
        try:
            self._learn(json.loads(line))
        except (ValueError, KeyError, TypeError):
            return False
        return True

    def _learn(self, entry: Json) -> None:
        if "request" in entry:
            self._setups[entry["setup"]] = entry["request"]
            self._setup_keys[entry["setup"]] = _setup_key(entry["request"])
            return
        setup = self._setups[entry["setup"]]
        field = apis.history_field(setup)
        request = setup | {field: setup[field] + entry[field]}
        exchange = Exchange(request, entry["reply"], entry["seconds"])
        key = self._setup_keys[entry["setup"]], _history_key(request)
        self._known.setdefault(key, exchange)  # the first reply stands

    def _store(self, exchange: Exchange) -> Exchange:
        """Append an exchange. Settings, tools and system prompt are stored once, as a setup."""
        field, messages = apis.history_field(exchange.request), apis.history(exchange.request)
        shared = 1 if messages and messages[0].get("role") == "system" else 0
        setup = exchange.request | {field: messages[:shared]}
        name = hashlib.sha256(matching.key(setup).encode(errors="replace")).hexdigest()[:8]
        reply = {"reply": exchange.reply, "seconds": exchange.seconds}
        with self._writing, FileLock(self.folder / ".lock"):  # threads, and a second notebook
            if not (first := self.find(exchange.request)):
                entries = [] if name in self._setups else [{"setup": name, "request": setup}]
                self._append([*entries, {"setup": name, field: messages[shared:], **reply}])
        return first or exchange

    def _append(self, entries: list[Json]) -> None:
        text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
        with self._file.open("a+b") as file:
            size = file.tell()
            file.seek(max(0, size - 1))
            if file.read() not in (b"", b"\n"):  # a crash left half a line
                file.seek(0)
                last = file.read().rpartition(b"\n")[2]
                if self._read(last):
                    file.write(b"\n")
                else:
                    file.truncate(size - len(last))
            file.write(text.encode(errors="backslashreplace"))
        for entry in entries:
            self._learn(entry)


def _setup_key(request: Json) -> str:
    """Tools and settings are most of a request, and many share them. So they get their own key."""
    return matching.key(request | {apis.history_field(request): []})


def _history_key(request: Json) -> str:
    return matching.key({apis.history_field(request): apis.history(request)})
