"""The modules that the template needs, each ready to be pasted into one file."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from toolkit.exercises.excerpts import Statement, definitions
from toolkit.exercises.export.imports import detach, edited, source_of

TEMPLATE = "toolkit.exercises.export.template"


@dataclass(frozen=True)
class Section:
    text: str  # without its imports
    imports: list[str]  # of the standard library and other packages, one name each
    needs: list[str]  # the modules that must come before it
    defined: dict[str, list[Statement]]  # every top-level name, imported ones too


@cache
def section(module: str) -> Section:
    detached = detach(source_of(module) or "")
    tree, defined = ast.parse(detached.text), definitions([detached.text])
    head = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    about = ast.get_docstring(tree) or ""
    text = edited(
        detached.text, [(node, "") for node in [*(tree.body[:1] if about else []), *head]]
    )
    title = f"======== {module.rpartition('toolkit.')[2]} ========\n{about}".strip()
    comment = "\n".join(f"# {line}".rstrip() for line in title.splitlines())
    imports = [s.text for group in defined.values() for s in group if s.is_import]
    needs = list(dict.fromkeys(detached.wanted.values()))
    return Section(f"{comment}\n\n{text.strip()}", imports, needs, defined)


def in_order(module: str = TEMPLATE, more: Mapping[str, list[str]] = {}) -> list[str]:
    """The module, after all that it needs. `more` holds further needs, by module."""
    seen: set[str] = set()

    def visit(each: str) -> list[str]:
        if each in seen:
            return []
        seen.add(each)
        needs = [*section(each).needs, *more.get(each, [])]
        return [*(first for need in needs for first in visit(need)), each]

    return visit(module)


@cache
def given() -> dict[str, list[Statement]]:
    """Every top-level name of the file, as the finished agent defines it."""
    return {name: s for module in in_order() for name, s in section(module).defined.items()}


@cache
def homes() -> dict[str, str]:
    """The module that defines each of those names, unless it is imported."""
    defined = ((module, section(module).defined) for module in in_order())
    return {n: module for module, names in defined for n, s in names.items() if not s[0].is_import}


def reached(*roots: str) -> list[str]:
    """These names, and all that they use."""
    names = list(roots)
    for name in names:
        needs = (need for statement in given().get(name, []) for need in statement.needs)
        names += [need for need in dict.fromkeys(needs) if need in homes() and need not in names]
    return names
