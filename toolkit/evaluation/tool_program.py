"""One fresh copy of a user's tools file, with its own variables, modules, thread and event loop."""

import asyncio
import contextlib
import inspect
import queue
import site
import sys
import sysconfig
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pydantic import validate_call

from toolkit.errors import ToolError
from toolkit.evaluation.records import at_line
from toolkit.evaluation.redaction import Redactor
from toolkit.leaving import abandonable

T = TypeVar("T")
Jobs = queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]

MODULE = "workbook_tools"
TOOL_SECONDS = 30  # after which a function that hangs is given up
INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
ONE_AT_A_TIME = threading.Lock()  # all copies share sys.modules, and a call is timed alone


@dataclass(frozen=True)
class ToolsFile:
    path: Path
    text: str
    redactor: Redactor


class Program:
    """Only the functions named in `read_only` can be called."""

    def __init__(self, file: ToolsFile, read_only: frozenset[str] = frozenset()) -> None:
        self._file, self._read_only = file, read_only
        self.seconds = 0.0  # spent in its functions, without the time to load it
        self._modules = {MODULE: ModuleType(MODULE)}
        self._loop, self._jobs = asyncio.Runner(), Jobs()
        # A daemon, so that a function that hangs cannot keep the command from ending.
        threading.Thread(None, _work, MODULE, [self._jobs, self._loop], daemon=True).start()
        weakref.finalize(self, self._jobs.put, None).atexit = False

    @cached_property
    def names(self) -> dict[str, Any]:
        """The file's variables, once it has run."""
        return self.run(self._execute)

    @property
    def public_functions(self) -> dict[str, Callable[..., Any]]:
        return {
            name: value
            for name, value in self.names.items()
            if callable(value) and inspect.isfunction(inspect.unwrap(value))
            if value.__module__ == MODULE and not name.startswith("_") and name != "main"
        }

    @property
    def tools(self) -> Any:
        """TOOLS, or else every public function that the file defines."""
        return self.names.get("TOOLS", list(dict.fromkeys(self.public_functions.values())))

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        if name not in self._read_only:
            raise PermissionError(f"{name} is not in READ_ONLY.")
        function, redactor = next(f for f in self.tools if f.__name__ == name), self._file.redactor

        def work() -> Any:
            checked, start = validate_call(function), time.perf_counter()
            try:
                result = checked(**arguments)
                return self._loop.run(result) if inspect.iscoroutine(result) else result
            finally:
                self.seconds += time.perf_counter() - start
                redactor.read_environment()

        try:  # a generator or a cursor is read in the thread that made it
            return self.run(lambda: redactor.plain(work()), TOOL_SECONDS)
        except ToolError as error:
            raise ToolError(redactor.text(str(error))) from None

    def run(self, job: Callable[[], T], limit: float | None = None) -> T:
        """Run code of the user's. It always gets the same thread, which SQLite insists on."""
        future: Future[T] = Future()
        with ONE_AT_A_TIME, self._own_modules():
            self._jobs.put((job, future))
            if not wait([future], limit).done:
                future.cancel()
                self.seconds += limit or 0
                raise TimeoutError(f"No result within {limit} s.")
        return future.result()

    @contextlib.contextmanager
    def _own_modules(self) -> Iterator[None]:
        """The user's other files hold state too, so each copy imports them for itself."""
        before = set(sys.modules)
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            for name in set(sys.modules) - before:
                new_package = name.partition(".")[0] not in before
                if name == MODULE or (new_package and _is_users(sys.modules[name])):
                    self._modules[name] = sys.modules.pop(name)

    def _execute(self) -> dict[str, Any]:
        path, names = self._file.path, vars(self._modules[MODULE])
        names["__file__"] = str(path.resolve())
        if (folder := str(path.resolve().parent)) not in sys.path:
            sys.path.append(folder)  # last, so that its neighbours hide none of our modules
        try:
            with contextlib.chdir(Path.cwd()):  # the user's other paths start from here
                exec(compile(self._file.text, str(path), "exec"), names)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(path)]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
            raise at_line(path, line or 1, self._file.redactor.text(cause)) from None
        self._file.redactor.read_environment()
        return names


def _work(jobs: Jobs, loop: asyncio.Runner) -> None:
    with contextlib.closing(loop):
        while item := jobs.get():
            _settle(*item)
            del item  # it refers to the program, which ends this thread when it is dropped


@abandonable()
def _settle(job: Callable[[], Any], future: Future[Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:  # sys.exit() in a tool ends that call, and not the command
            future.set_exception(RuntimeError(type(error).__name__))


def _is_users(module: ModuleType) -> bool:
    """Whether it is Python source that is not part of Python or of an installed package."""
    spec = getattr(module, "__spec__", None)
    if spec is None or not (spec.origin or ".py").endswith(".py"):
        return False
    # A package with no __init__.py has no origin, only folders.
    places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or [])
    return bool(places) and not places[0].startswith(INSTALLED)
