"""The statements that define a name, and those that they need, cut out of cells or a module."""

import ast
import symtable
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
IN_PLACE = {*dir(list), *dir(dict), *dir(set)} - {*dir(tuple), *dir(frozenset), *dir(Mapping)}
IN_PLACE -= {"fromkeys"}


@dataclass(frozen=True)
class Statement:
    """One top-level statement. An import binds one name."""

    text: str
    place: tuple[int, int, int]  # the cell, the line and the column

    @cached_property
    def node(self) -> ast.stmt:
        return ast.parse(self.text).body[0]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def needs(self) -> list[str]:
        """The global names that it reads."""
        names, scopes = set(), [symtable.symtable(self.text, "", "exec")]
        for scope in scopes:
            names |= {
                s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()
            }
            scopes += scope.get_children()
        return sorted(names)


def definitions(cells: Iterable[str]) -> dict[str, list[Statement]]:
    """For each name, the last statement that binds it, and those that go on to fill it."""
    found: dict[str, list[Statement]] = {}
    for number, cell in enumerate(cells):
        for statement in _statements(cell, number):
            for name, anew in _touched(statement.node):
                # `import urllib.parse` adds to what `import urllib.request` has bound.
                adds = name in found and statement.text.startswith(f"import {name}.")
                if anew and not (adds and found[name][0].is_import):
                    found[name] = [statement]
                elif name in found and statement not in found[name]:
                    if found[name][0].is_import and not anew:
                        continue  # such as os.environ["KEY"] = ..., which is no part of an answer
                    found[name].append(statement)
    return found


def excerpt(
    cells: Iterable[str], name: str, elsewhere: Container[str] = (), values: Mapping[str, Any] = {}
) -> str:
    """Source that defines `name` and all that it needs, but for the names that are `elsewhere`.

    `values` are the variables as they are now, which code that is not in the excerpt may have filled.
    """
    found, wanted = definitions(cells), [name]
    taken: set[Statement] = set()
    for each in wanted:
        for statement in set(_as_filled(found.get(each, []), values)) - taken:
            taken.add(statement)
            wanted += [need for need in statement.needs if need not in elsewhere]
    return "\n".join(statement.text for statement in in_turn(taken))


def in_turn(statements: Iterable[Statement]) -> list[Statement]:
    """Each once, in the order in which they ran."""
    return sorted(set(statements), key=lambda statement: (statement.place, statement.text))


def _as_filled(statements: list[Statement], values: Mapping[str, Any]) -> list[Statement]:
    """After `TABLE = {}` and `fill(TABLE)`, only the value can tell what the table holds."""
    match [statement.node for statement in statements]:
        case [
            ast.Assign([ast.Name(name)], first)
            | ast.AnnAssign(ast.Name(name), _, ast.expr() as first)
        ]:
            with suppress(KeyError, ValueError, SyntaxError):  # not plain data
                if ast.literal_eval(first) != ast.literal_eval(now := repr(values[name])):
                    return [replace(statements[0], text=f"{name} = {now}")]
    return statements


def _statements(cell: str, number: int) -> Iterator[Statement]:
    try:
        body = ast.parse(cell).body
    except SyntaxError:  # it was typed, and never ran
        return
    lines = cell.split("\n")
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in list(node.names):
                node.names = [alias]
                yield Statement(ast.unparse(node), (number, node.lineno, node.col_offset))
        elif not any(isinstance(part, ast.Await) for part in _outside_functions(node)):
            start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
            shared = sum(other.lineno == node.lineno for other in body) > 1  # a = 1; b = 2
            while start and lines[start - 1].startswith("#"):
                start -= 1
            text = ast.unparse(node) if shared else "\n".join(lines[start : node.end_lineno])
            yield Statement(text, (number, node.lineno, node.col_offset))


def _touched(statement: ast.stmt) -> Iterator[tuple[str, bool]]:
    """Each name that a statement binds (True), or changes in place (False)."""
    for node in _outside_functions(statement):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, True
            case ast.alias(name, asname):
                yield asname or name.partition(".")[0], True
            case ast.Name(name, ast.Store()):
                reads = isinstance(statement, ast.AugAssign) or any(
                    isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load)
                    for n in ast.walk(statement)
                )
                yield name, not reads or not isinstance(statement, ast.Assign | ast.AugAssign)
            case ast.Subscript(_, _, ast.Store() | ast.Del()) | ast.Attribute(_, _, ast.Store()):
                yield _owner(node), False
            case ast.Call(ast.Attribute(owner, method)) if method in IN_PLACE:
                yield _owner(owner), False


def _owner(node: ast.AST) -> str:
    """The variable that holds TABLE["a"].items, if any."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, DEFINITIONS | ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)
