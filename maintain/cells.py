"""One lesson's source, turned into the cells of the learner's notebook or of the solution."""

import ast
import inspect
import pkgutil
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from toolkit.exercises.catalogue import EXERCISES, LESSONS, file_of, prefix_of

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
FORMAT_VERSION = 1


def assemble(source: Path, solved: bool) -> Any:
    """A notebook that has not been run. docs/contributing.md lists the source's directives."""
    cells, exercises = [], []
    for cell in jupytext.read(source).cells:
        directives = cell.metadata
        if "solution" in directives and not solved:
            continue
        if cell.cell_type == "markdown":
            cells.append(nbformat.v4.new_markdown_cell(cell.source))
        elif name := directives.get("exercise"):
            if solved and EXERCISES[name].starter:
                faulty = f"```python\n{EXERCISES[name].starter}\n```\n\nFixed:"
                cells.append(nbformat.v4.new_markdown_cell(faulty))
            finished = inspect.getsource(EXERCISES[name].solution).rstrip()
            cells += map(
                nbformat.v4.new_code_cell,
                [
                    finished if solved else EXERCISES[name].starter or stub(finished),
                    f"check({name})",
                ],
            )
            exercises.append(name)
        elif names := directives.get("include"):
            cells.append(nbformat.v4.new_code_cell("\n".join(map(definition, names.split()))))
        else:
            cells.append(nbformat.v4.new_code_cell(cell.source))
    cells.append(nbformat.v4.new_markdown_cell(neighbours(source)))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # nbformat's own are random
    workbook = {"version": FORMAT_VERSION, "exercises": exercises}
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, "workbook": workbook}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def neighbours(source: Path) -> str:
    """The links at the foot of a page."""
    pages = [f"[{number}. {title}]({file_of(number)})" for number, title in LESSONS.items()]
    links = ["[Contents](contents.ipynb)"] * (source.stem != "contents")
    if not source.name[:2].isdecimal():
        return " · ".join([*links, f"Start: {pages[0]}"])
    at = list(map(prefix_of, LESSONS)).index(source.name.partition("-")[0])
    previous = [f"Previous: {page}" for page in pages[:at][-1:]]
    return " · ".join([*previous, *links, *(f"Next: {page}" for page in pages[at + 1 :][:1])])


def definition(name: str) -> str:
    """The source of a function, class or constant, such as reference.calls:run_function."""
    module, _, wanted = name.partition(":")
    text = inspect.getsource(pkgutil.resolve_name(f"toolkit.{module}"))
    for node in ast.parse(text).body:
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", node)
        targets = getattr(target, "elts", [target])  # A, B = ...
        if any(wanted in (getattr(t, "name", None), getattr(t, "id", None)) for t in targets):
            start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            return "\n".join(text.splitlines()[start - 1 : node.end_lineno])
    raise LookupError(f"{module} defines no {wanted}.")


def stub(finished: str) -> str:
    """The same signatures and docstrings, with each body left to the learner."""
    lines, top = finished.splitlines(), ast.parse(finished).body[0]
    members = top.body if isinstance(top, ast.ClassDef) else [top]
    for node in reversed(members):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.body[0]
            start = (first.end_lineno or 0) if ast.get_docstring(node) else first.lineno - 1
            body = lines[start : node.end_lineno]
            size = sum(bool(line.strip()) and not line.strip().startswith("#") for line in body)
            about = f"about {size} lines" if size > 1 else "one line"
            lines[start : node.end_lineno] = [
                f"{' ' * first.col_offset}raise NotImplementedError  # {about}"
            ]
    return "\n".join(lines)
