"""One file out of many: follow every import of the toolkit, and write what is needed in its place."""

import ast
import importlib.util
import itertools
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import Statement, definitions

Symbol = tuple[str, str]  # a module of the toolkit or the name of an exercise; and a name there


class Linker:
    """Wherever an exercise is used, the learner's answer takes its place, if there is one."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self._answers = {name: definitions([source]) for name, source in answers.items()}
        self._homes = {(e.solution.__module__, name) for name, e in EXERCISES.items()}
        self._names: dict[Symbol, str] = {}
        self._owners: dict[str, object] = {}  # a name in the file -> what it stands for
        self._imports: set[str] = set()
        self._blocks: list[str] = []

    def text(self) -> str:
        groups: dict[str, list[str]] = {}  # "from typing import" -> its names
        for line in sorted(self._imports):
            head, _, name = line.partition("import ")
            groups.setdefault(f"{head}import" if head else line, []).extend([name] * bool(head))
        lines = [f"{head} {', '.join(names)}".strip() for head, names in groups.items()]
        lines.sort(key=lambda line: (_is_third_party(line), line.startswith("from"), line))
        return "\n\n\n".join(["\n".join(lines), *self._blocks]) + "\n"

    def comment(self, text: str) -> None:
        self._blocks.append(f"# {text}")

    def add(self, unit: str, name: str) -> str:
        """Write a definition after all that it needs, and return its name in the file."""
        if name in EXERCISES and (unit, name) != (name, name) and name not in self._own(unit):
            unit = name if name in self._answers else EXERCISES[name].solution.__module__
        statements = self._unit(unit).get(name)
        if not statements:
            return name  # a builtin
        if (unit, name) in self._names:
            return self._names[unit, name]
        first = statements[0].node
        if isinstance(first, ast.ImportFrom) and (first.module or "").startswith("toolkit"):
            return self.add(first.module or "", first.names[0].name)
        identity = [ast.dump(statement.node) for statement in statements]
        numbered = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        chosen = next(n for n in numbered if self._owners.get(n, identity) == identity)
        self._names[unit, name], written = chosen, chosen in self._owners
        self._owners[chosen] = identity
        if isinstance(first, ast.Import | ast.ImportFrom):
            line = statements[0].text
            self._imports.add(
                line if chosen == name else f"{line.partition(' as ')[0]} as {chosen}"
            )
        elif not written:
            self._write(unit, statements, {name: chosen})
        return chosen

    def _write(self, unit: str, statements: list[Statement], own: dict[str, str]) -> None:
        for statement in statements:
            renames = dict(own)
            for need in statement.needs:
                if module := self._module(unit, need):  # as in `clock.now()`
                    for node in ast.walk(statement.node):
                        match node:
                            case ast.Attribute(ast.Name(owner), member) if owner == need:
                                renames[f"{need}.{member}"] = self.add(module, member)
                else:
                    renames[need] = self.add(unit, need)
            block = _renamed(statement.text, {k: v for k, v in renames.items() if k != v})
            if unit in self._answers and unit in own:
                block = f"# Yours, from lesson {EXERCISES[unit].lesson}.\n{block}"
            if block not in self._blocks:  # one statement may bind several names
                self._blocks.append(block)

    def _module(self, unit: str, name: str) -> str:
        """The module of the toolkit that this name stands for, if any."""
        match [statement.node for statement in self._unit(unit).get(name, [])]:
            case [ast.ImportFrom(str(package), [alias]), *_] if package.startswith("toolkit"):
                if alias.name not in self._unit(package) and _path(package).stem == "__init__":
                    return f"{package}.{alias.name}"
        return ""

    def _own(self, unit: str) -> set[str]:
        """The names that a toolkit module defines for itself, though an exercise has them too."""
        return {
            name
            for name, (first, *_) in ({} if unit in self._answers else self._unit(unit)).items()
            if (unit, name) not in self._homes and not isinstance(first.node, ast.ImportFrom)
        }

    def _unit(self, unit: str) -> dict[str, list[Statement]]:
        return self._answers[unit] if unit in self._answers else _module_definitions(unit)


def _is_third_party(line: str) -> bool:
    return line.split()[1].partition(".")[0] not in sys.stdlib_module_names


def _path(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    return Path(spec.origin or "" if spec else "")


@cache
def _module_definitions(module: str) -> dict[str, list[Statement]]:
    return definitions([_path(module).read_text(encoding="utf-8")])


def _renamed(text: str, renames: dict[str, str]) -> str:
    """The statement under its new names. Only one that needs any loses its comments."""

    class Renamer(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.Name(renames.get(node.id, node.id), node.ctx)

        def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
            dotted = ast.unparse(node)
            return ast.Name(renames[dotted]) if dotted in renames else self.generic_visit(node)

    if not renames:
        return text
    statement = Renamer().visit(ast.parse(text)).body[0]
    if hasattr(statement, "name"):
        statement.name = renames.get(statement.name, statement.name)
    return ast.unparse(statement)
