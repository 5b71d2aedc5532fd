"""Whiteboard code, read as kindly as an interviewer would read it."""

import __future__

import ast
import builtins
import difflib
import importlib
import linecache
import symtable
import sys
import textwrap
from types import ModuleType
from typing import Any

FILE = "<whiteboard>"
# Where a name that was never imported is looked for, if it is not a module's own.
HOMES = (
    "collections", "typing", "dataclasses", "functools", "concurrent.futures", "itertools", "json",
    "threading", "contextlib", "inspect", "enum", "abc", "copy", "openai",
)  # fmt: skip
MODULES = {*sys.stdlib_module_names, "openai", "jsonschema"} - {"this", "antigravity"}


class Typo(Exception):
    """A slip that an interviewer would point at, and let the candidate mend."""


class Board:
    def __init__(self, source: str) -> None:
        source = textwrap.dedent(source)
        self.lines = source.split("\n")
        linecache.cache[FILE] = (len(source), None, [f"{line}\n" for line in self.lines], FILE)
        try:
            compile(source, FILE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            self.tree = ast.parse(source)
        except SyntaxError as error:
            raise Typo(f"Line {error.lineno or 1}: {error.msg}.") from None
        except (ValueError, RecursionError, MemoryError):
            raise Typo("This is not Python source, or it is nested too deeply.") from None
        self.notes: list[str] = []
        self._statements = [s for s in self.tree.body if not isinstance(s, ast.While)]  # a demo
        used, self._defined = _names(source)
        missing = sorted(used - self._defined - set(vars(builtins)))
        hints = (getattr(node, "annotation", None) for node in ast.walk(self.tree))
        hinted = {n.id for hint in hints if hint for n in ast.walk(hint) if isinstance(n, ast.Name)}
        wanted = [*missing, *sorted(hinted - self._defined - set(vars(builtins)))]
        self._supplied = {name: found for name in wanted if (found := _standard(name))}
        self._unknown = [name for name in missing if name not in self._supplied]
        if self._supplied:
            self.notes.append(f"Supplied the forgotten import of {', '.join(self._supplied)}.")

    def entry_point(self) -> Any:
        """`run`, defined afresh, so that no scenario sees what another has left behind."""
        module = sys.modules["whiteboard"] = ModuleType("whiteboard")
        vars(module).update(self._supplied)
        for statement in list(self._statements):
            alone, lazily = ast.Module([statement], []), __future__.annotations.compiler_flag
            try:
                exec(compile(alone, FILE, "exec", lazily), vars(module))
            except (Exception, SystemExit) as error:  # such as a demo that wants a real key
                self._statements.remove(statement)
                self.notes.append(f"Skipped line {statement.lineno}: {type(error).__name__}.")
        if not callable(run := vars(module).get("run")):
            raise Typo(" ".join(["There is no function named run.", *self.notes]))
        return run

    def misspelt(self) -> str:
        """The first name that nothing defines, if there is one."""
        nodes = [n for n in ast.walk(self.tree) if isinstance(n, ast.Name)]
        for node in sorted(nodes, key=lambda n: n.lineno):
            if node.id in self._unknown:
                known = self._defined | {n.id for n in nodes} - set(self._unknown)
                near = difflib.get_close_matches(node.id, known, 1)
                guess = f" Did you mean {near[0]}?" if near else ""
                return f"Line {node.lineno}: {node.id} is not defined.{guess}"
        return ""


def _names(source: str) -> tuple[set[str], set[str]]:
    """The global names that the code reads, and those that it binds."""
    used, defined = set(), set()
    scopes = [symtable.symtable(f"from __future__ import annotations\n{source}", FILE, "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in filter(symtable.Symbol.is_global, scope.get_symbols()):
            used |= {symbol.get_name()} if symbol.is_referenced() else set()
            defined |= (
                {symbol.get_name()} if symbol.is_assigned() or symbol.is_imported() else set()
            )
    return {name for name in used if not name.startswith("__")}, defined


def _standard(name: str) -> Any:
    try:
        if name in MODULES:
            return importlib.import_module(name)
    except ImportError:  # another platform's
        return None
    homes = map(importlib.import_module, HOMES)
    return next((getattr(h, name) for h in homes if name in getattr(h, "__all__", vars(h))), None)
