"""The agent's text: the template, after the modules that it needs, with the answers put in."""

import ast
import importlib.metadata
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from toolkit.evaluation.own_agent import END_OF_YOURS, YOURS
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.excerpts import Statement
from toolkit.exercises.export import fitting
from toolkit.exercises.export.imports import NotPortable
from toolkit.exercises.export.library import homes, in_order, section

PACKAGES = ["openai", "jsonschema", "pydantic"]
HEADER = '''"""A tool-using agent, made of your answers to the Tool Use Workbook.

    pip install {packages}
    python my_agent.py --base-url http://localhost:11434/v1 --model NAME "What is 17 * 23?"

Leave out the question to chat. With more than 8 tools, install rank-bm25 too.
To score this file, run `workbook compare --agent my_agent.py` in JupyterLab's terminal.

Your own tools go at the end of the file. To find your answers, search for "Yours". Where an
exercise had not passed yet, the finished version stands in.
"""
'''


@dataclass(frozen=True)
class AgentText:
    text: str
    yours: list[str]  # the answers that are in it
    left_out: dict[str, str]  # an answer that could not go in -> why


def has_place(name: str) -> bool:
    """Whether this is an exercise, and its finished version is in the file."""
    return name in EXERCISES and homes().get(name) == EXERCISES[name].solution.__module__


def assemble(answers: Mapping[str, str]) -> AgentText:
    blocks, left_out = dict[str, str](), dict[str, str]()
    helpers, more = dict[str, list[Statement]](), dict[str, list[str]]()
    for name in filter(has_place, answers):
        try:
            part = fitting.own_part(name, answers[name])
            if clashing := fitting.clashes(name, part, helpers):
                code = fitting.set_apart(name, part, clashing)
            else:
                code = fitting.text_of(part)
                helpers |= part
        except NotPortable as error:
            left_out[name] = str(error)
            continue
        blocks[name] = (
            f"{YOURS}{name}, from lesson {EXERCISES[name].lesson}\n{code}\n{END_OF_YOURS}"
        )
        _note_needs(homes()[name], part, more)
    modules = in_order(more=more)
    header = HEADER.format(packages=" ".join(_packages(blocks.values())))
    imports = _joined({line for module in modules for line in section(module).imports})
    texts = (_with_answers(module, blocks) for module in modules)
    return AgentText("\n\n\n".join([f"{header}\n{imports}", *texts]) + "\n", [*blocks], left_out)


def _note_needs(module: str, part: fitting.Names, more: dict[str, list[str]]) -> None:
    """An answer may use a module that the finished version doesn't. That goes first, if it can."""
    for need in sorted({need for group in part.values() for s in group for need in s.needs}):
        if need in homes() and module not in in_order(homes()[need], more):
            more.setdefault(module, []).append(homes()[need])


def _with_answers(module: str, blocks: Mapping[str, str]) -> str:
    text = section(module).text
    finished = {section(module).defined[n][0].text: n for n in blocks if homes()[n] == module}
    for old in sorted(finished, key=text.index, reverse=True):  # so that no answer is searched
        text = text.replace(old, blocks[finished[old]], 1)
    return text


def _joined(imports: set[str]) -> str:
    """Imports of one name each, as a person would write them."""
    names: dict[str, list[str]] = {}
    for line in sorted(line for line in imports if line.startswith("from ")):
        module, _, name = line.partition(" import ")
        names.setdefault(module, []).append(name)
    lines = sorted(line for line in imports if line.startswith("import "))
    lines += [f"{module} import {', '.join(each)}" for module, each in names.items()]
    return "\n".join(sorted(lines, key=lambda line: line.split()[1].split(".")[0] in PACKAGES))


def _packages(blocks: Iterable[str]) -> list[str]:
    """What pip must install: the agent's own, and whatever the answers import, at any depth."""
    modules = set()
    for node in ast.walk(ast.parse("\n".join(blocks))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            paths = (
                [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            modules |= {str(path).partition(".")[0] for path in paths}
    extra = sorted(modules - sys.stdlib_module_names - {*PACKAGES})
    known = importlib.metadata.packages_distributions() if extra else {}  # which is slow
    return PACKAGES + [known[module][0] for module in extra if module in known]
