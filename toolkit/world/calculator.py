"""Arithmetic on a model's text, without eval."""

import ast
import math
import operator
import unicodedata
from collections.abc import Callable

from toolkit.errors import ToolError

MAX_LENGTH = 200
SIGNS: dict[type, Callable[[float], float]] = {ast.UAdd: operator.pos, ast.USub: operator.neg}
OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # floats overflow at once, where 9**9**9 in integers would run for hours
}
NOT_ARITHMETIC = "Not arithmetic: use only numbers and + - * / ** ( ), such as 0.15 * (80 + 5)."


def calculate(expr: str) -> float:
    """The value of an expression: exact for whole numbers, otherwise to 12 significant digits."""
    if len(expr) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH} characters.")
    # A Chinese keyboard types full-width digits and brackets.
    plain = unicodedata.normalize("NFKC", expr).replace("×", "*").replace("÷", "/")
    try:
        value = value_of(ast.parse(plain.strip(), mode="eval").body)
        if not math.isfinite(value):
            raise OverflowError
    except (SyntaxError, ValueError):
        raise ToolError(NOT_ARITHMETIC) from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError("The result is too large.") from None
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.12g}")  # 0.1 + 0.2 is 0.3
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        else value
    )


def value_of(node: ast.expr) -> float:
    """The value of a tree of numbers and arithmetic. Anything else in it is a ToolError."""
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(sign, operand) if type(sign) in SIGNS:
            return SIGNS[type(sign)](value_of(operand))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](value_of(left), value_of(right))
    raise ToolError(NOT_ARITHMETIC)
