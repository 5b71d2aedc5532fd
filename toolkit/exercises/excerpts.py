"""The statements that define a name, and those that they need, cut out of cells or a module."""

import ast
import symtable
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Statement:
    """One top-level statement. An import binds one name."""

    text: str
    place: tuple[int, int, int]  # the cell, the line and the column

    @cached_property
    def node(self) -> ast.stmt:
        return ast.parse(self.text).body[0]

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
                if anew:
                    found[name] = [statement]
                elif name in found and statement not in found[name]:
                    found[name].append(statement)
    return found


def excerpt(cells: Iterable[str], name: str, elsewhere: Container[str] = ()) -> str:
    """Source that defines `name` and all that it needs, but for the names that are `elsewhere`."""
    found, wanted = definitions(cells), [name]
    taken: set[Statement] = set()
    for each in wanted:
        for statement in set(found.get(each, [])) - taken:
            taken.add(statement)
            wanted += [need for need in statement.needs if need not in elsewhere]
    return "\n".join(s.text for s in sorted(taken, key=lambda s: (s.place, s.text)))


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
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                yield name, False
            case ast.Call(ast.Attribute(ast.Name(name), "update" | "append" | "extend" | "add")):
                yield name, False


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, DEFINITIONS | ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)
