"""Everything that the interview shows as HTML. The templates escape whatever is put into them."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from toolkit.interview.attempts import Attempt
from toolkit.interview.problems import PROBLEMS, Problem

_TEMPLATES = Environment(
    loader=PackageLoader("toolkit.interview"), autoescape=True, undefined=StrictUndefined
)


_TEMPLATES.filters["code"] = lambda text: Markup(
    re.sub("`(.+?)`", r"<code>\1</code>", escape(text))
)


def render(template: str, **values: Any) -> str:
    from toolkit.exercises.catalogue import LESSONS, file_of
    from toolkit.viewer import Conversation

    helpers = {"LESSONS": LESSONS, "file_of": file_of, "Conversation": Conversation}
    helpers |= {"PROBLEMS": PROBLEMS, "comments": comments, "clock": clock}
    return _TEMPLATES.get_template(template).render(**helpers, **values)


def comments(source: str) -> list[str]:
    """What the candidate wrote down in place of code, such as "would retry here"."""
    strings_or_comments = r"""(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|#\s*(.*\S)"""
    return list(dict.fromkeys(filter(None, re.findall(strings_or_comments, source))))


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def stages_so_far(attempt: Attempt) -> list[Problem]:
    """The earlier problems whose code is still on the board."""
    problems = [PROBLEMS[stage.problem] for stage in attempt.stages[: attempt.at + 1]]
    opened = max((at for at, problem in enumerate(problems) if not problem.after), default=0)
    return problems[opened:-1]
