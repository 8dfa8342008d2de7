"""Arithmetic and conditions over columns. The text is parsed and walked here, and is never run as code.

A blank cell is NaN, and stays unknown through comparisons, so that it cannot pass for a zero.

Text is compared in any letter case, and a column of yes and no counts as 1 and 0.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, Protocol

import numpy as np

from estimators.support.arrays import Floats
from estimators.support.documents import did_you_mean

MAX_CHARACTERS = 4000
MAX_DEPTH = 150
MAX_STEPS = 50_000
"""The x of `0 < x < 1` or `x in (1, 2)` is worked out twice, so each level of nesting can double the steps."""


class Source(Protocol):
    """Where an expression finds its names."""

    def numbers(self, name: str) -> Floats: ...

    def among(self, name: str, words: Sequence[str]) -> Floats:
        """1 where the column holds one of the words, 0 where it holds another, NaN where it is blank."""

    @property
    def unnudged(self) -> "Source":
        """What comparisons read, so that a derivative does not trip over a threshold."""


@dataclass(frozen=True)
class Values:
    """Names that stand for numbers, such as a model's parameters."""

    values: Mapping[str, Floats]

    def numbers(self, name: str) -> Floats:
        return self.values[name]

    def among(self, name: str, words: Sequence[str]) -> Floats:
        return np.zeros_like(self.values[name])

    @property
    def unnudged(self) -> Source:
        return self


def _times(left: Floats, right: Floats) -> Floats:
    """Nothing times a blank is nothing: `(has_car == 1) * parking` needs no price where there is no car."""
    product = left * right
    return np.where((left == 0) | (right == 0), 0.0, product) if np.isnan(product).any() else product


def _truth(holds: Any, *operands: Floats) -> Floats:
    result = np.asarray(holds, float)
    for operand in operands:
        blank = np.isnan(operand)
        if blank.any():
            result = np.where(blank, np.nan, result)
    return result


def _both(left: Floats, right: Floats) -> Floats:
    return _times(_truth(left != 0, left), _truth(right != 0, right))


def _either(left: Floats, right: Floats) -> Floats:
    return 1 - _times(_truth(left == 0, left), _truth(right == 0, right))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: _times,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.And: _both,
    ast.BitAnd: _both,
    ast.Or: _either,
    ast.BitOr: _either,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: lambda operand: _truth(operand == 0, operand),
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_OF_ONE: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "missing": lambda operand: np.isnan(operand).astype(float),
}
_OF_SEVERAL: dict[str, Callable[..., Any]] = {"min": np.minimum, "max": np.maximum}
TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "“": '"', "”": '"', "‘": "'", "’": "'"})
"""What word processors make of signs and quotes."""
_TOKENS = re.compile(r"""`([^`]+)`|(["“”][^"“”]*["“”]|'[^']*'|['‘’][^'‘’]*['‘’])|#|(?<![\w.])[^\W\d]\w*(\.\w+)*""")
_KEYWORDS = ("and", "or", "not", "in", "if", "else")

_Step = Callable[[Source], Floats]


@dataclass(frozen=True)
class Expression:
    text: str
    names: tuple[str, ...]
    factors: tuple[str, ...]
    """The names that appear once, and multiply everything else."""
    _step: _Step
    _divisors: tuple[_Step, ...]

    def __call__(self, source: Source) -> Floats:
        """A value for each row, or one value if it names no column."""
        with np.errstate(all="ignore"):
            return self._step(source)

    def divisors(self, source: Source) -> list[Floats]:
        """The values of everything that it divides by."""
        with np.errstate(all="ignore"):
            return [step(source) for step in self._divisors]

    @property
    def is_one(self) -> bool:
        return not self.names and bool(self(Values({})) == 1)


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Raises ValueError with the cause."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the expression is longer than the limit of {MAX_CHARACTERS} characters")
    reader = _Reader()
    try:
        # Spaces are evened out only once the names are gone, since those in `backticks` must match the column's.
        code = " ".join(_TOKENS.sub(reader.stand_in, text).split())
        tree = ast.parse(code.translate(TYPOGRAPHY), mode="eval").body
        step = reader.step(tree, 0)
        factors = tuple(name for name in reader.factors(tree) if reader.used.count(name) == 1)
        divisions = (node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div))
        divisors = tuple(reader.step(division.right, 0) for division in divisions)
    except SyntaxError:
        hint = " Compare with ==." if re.search(r"(?<![=!<>])=(?!=)", text) else ""
        hint = hint or " Put a column whose name has spaces or signs in `backticks`."
        raise ValueError(f"{text!r} is not a complete expression.{hint}") from None
    except (RecursionError, MemoryError, OverflowError):
        raise ValueError("the expression is too large or too deeply nested") from None
    except ValueError as error:
        raise ValueError(f"{text!r}: {error}") from None
    return Expression(text, tuple(dict.fromkeys(reader.used)), factors, step, divisors)


class _Reader:
    """Turns the few kinds of node that are allowed into functions, and refuses every other."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}
        self.used: list[str] = []
        self._steps = 0

    def stand_in(self, token: re.Match[str]) -> str:
        """Names are swapped out before parsing, so that a column may be called `class` or `time.car`."""
        if token[0] == "#":  # Python would drop the rest as a comment
            raise ValueError("# has no meaning here. Put a column whose name has one in `backticks`")
        if token[2]:
            return ascii(token[2][1:-1])
        if token[0].lower() in _KEYWORDS:
            return token[0].lower()
        if token[0].lower() in ("true", "false"):
            return token[0].title()
        name = f"_{len(self.spellings)}"
        self.spellings[name] = token[1] or token[0]
        return name

    def factors(self, node: ast.expr) -> list[str]:
        match node:
            case ast.Name(name):
                return [self.spellings[name]]
            case ast.BinOp(left, ast.Mult(), right):
                return self.factors(left) + self.factors(right)
            case ast.BinOp(inner, ast.Div(), _) | ast.UnaryOp(ast.USub(), inner):
                return self.factors(inner)
        return []

    def step(self, node: ast.expr, depth: int) -> _Step:
        self._steps += 1
        if depth > MAX_DEPTH or self._steps > MAX_STEPS:
            raise RecursionError
        match node:
            case ast.Constant(int() | float() as number):
                value = np.array(float(number))
                return lambda _: value
            case ast.Name():
                name = self._column(node)
                return lambda source: source.numbers(name)
            case ast.Compare(left, operators, rights):
                pairs = zip([left, *rights], operators, rights, strict=False)
                tests = [self._comparison(*pair, depth + 1) for pair in pairs]
                return lambda source: reduce(_times, (test(source.unnudged) for test in tests))
        function, operands = self._operation(node)
        steps = [self.step(operand, depth + 1) for operand in operands]
        return lambda source: function(*(step(source) for step in steps))

    def _column(self, node: ast.Name) -> str:
        if node.id not in self.spellings:
            raise SyntaxError
        self.used.append(self.spellings[node.id])
        return self.used[-1]

    def _operation(self, node: ast.expr) -> tuple[Callable[..., Any], Sequence[ast.expr]]:
        match node:
            case ast.BinOp(_, ast.BitXor(), _):
                raise ValueError("write a power as **")
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right) if not all(map(_is_condition, (left, right))):
                raise ValueError("join conditions with `and` and `or`")
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], (left, right)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)], (operand,)
            case ast.BoolOp(joint, operands):
                return lambda *values: reduce(_OPERATORS[type(joint)], values), operands
            case ast.IfExp(test, body, otherwise):
                return lambda t, a, b: _truth(np.where(t != 0, a, b), t), (test, body, otherwise)
            case ast.Call(ast.Name(name), operands, []):
                return _function(self.spellings.get(name, name).lower(), len(operands)), operands
            case ast.Constant(str()):
                raise ValueError("text can only be compared with a column, by ==, != or in")
            case ast.Tuple():
                raise ValueError("write decimals with a point, not a comma")
        raise ValueError("an expression can only do arithmetic, compare, and combine conditions")

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, depth: int) -> _Step:
        if isinstance(operator, ast.In | ast.NotIn):
            options = right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) and right.elts else [right]
            tests = [self._comparison(left, ast.Eq(), option, depth) for option in options]
            if isinstance(operator, ast.In):
                return lambda source: reduce(np.maximum, (test(source) for test in tests))
            return lambda source: 1 - reduce(np.maximum, (test(source) for test in tests))
        match left, operator, right:
            case (ast.Name() as column, ast.Eq() | ast.NotEq(), ast.Constant(str() as word)) | (
                ast.Constant(str() as word),
                ast.Eq() | ast.NotEq(),
                ast.Name() as column,
            ):
                name, negated = self._column(column), isinstance(operator, ast.NotEq)
                return lambda source: np.abs(negated - source.among(name, [word]))
        if type(operator) not in _COMPARISONS:
            raise ValueError("compare with ==, !=, <, <=, >, >= or in")
        first, second = self.step(left, depth), self.step(right, depth)

        def compare(source: Source) -> Floats:
            operands = first(source), second(source)
            return _truth(_COMPARISONS[type(operator)](*operands), *operands)

        return compare


def _is_condition(node: ast.expr) -> bool:
    """`a == 1 & b == 2` would compare a with `1 & b`, so & and | may only join conditions in brackets."""
    joined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)
    return joined or isinstance(node, ast.Compare | ast.BoolOp)


def _function(name: str, operands: int) -> Callable[..., Any]:
    if name in _OF_ONE and operands == 1:
        return _OF_ONE[name]
    if name in _OF_SEVERAL and operands > 1:
        return lambda *values: reduce(_OF_SEVERAL[name], values)
    known = [*_OF_ONE, *_OF_SEVERAL]
    if name in known:
        raise ValueError(f"{name} takes {'one value' if name in _OF_ONE else 'two or more values'}")
    raise ValueError(f"there is no function {name!r}; there are {', '.join(known)}.{did_you_mean(name, known)}")
