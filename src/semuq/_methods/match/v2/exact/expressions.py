"""Work out a mathematical expression, in LaTeX or plain, at a few fixed points.

Two expressions that agree at unrelated points are equal, bar a coincidence. That takes
microseconds and has a bounded cost in any thread, which symbolic algebra does not. Nothing is
evaluated as code.
"""

import cmath
import math
import operator
import re
import zlib
from collections.abc import Callable
from fractions import Fraction
from typing import Any

# Exact while it can be: an int, a Fraction, or else a complex number.
Number = Any
Points = tuple[Number, ...]

_MOST_BITS = 900
_MOST_DEPTH = 40
_INVERSES = {"arcsin": cmath.asin, "arccos": cmath.acos, "arctan": cmath.atan}
FUNCTIONS: dict[str, Callable[[Any], Number]] = {
    **{name: getattr(cmath, name) for name in "sinh cosh tanh sin cos tan exp log".split()},
    **_INVERSES,
    "ln": cmath.log,
    "cot": lambda z: 1 / cmath.tan(z),
    "sec": lambda z: 1 / cmath.cos(z),
    "csc": lambda z: 1 / cmath.sin(z),
    "abs": abs,
}
_CONSTANTS = {"π": math.pi, "e": math.e, "i": 1j, "∞": math.inf}
_TOKEN = re.compile(rf"\d+\.?\d*|\.\d+|\\[a-zA-Z]+|{'|'.join(FUNCTIONS)}|\S")
_CLOSERS = {"(": ")", "{": "}", "[": "]", "|": "|", "⌊": "⌋", "⌈": "⌉"}
_BRACKETED: dict[str, Callable[[Any], Number]] = {
    "|": abs,
    "⌊": lambda z: math.floor(z.real),
    "⌈": lambda z: math.ceil(z.real),
}


class Unreadable(ValueError):
    """Not an expression, or one too large to work out."""


def evaluate(expression: str) -> Points:
    """One number for a constant; otherwise its value at three points, the last one negative."""
    parser = _Parser(expression)
    try:
        points = parser.sum()
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Unreadable(expression) from error
    if parser.next or any(point != point for point in points):
        raise Unreadable(expression)
    return points


def _variable(name: str) -> Points:
    seeds = [zlib.crc32(f"{name}{point}".encode()) * 0.6180339887 % 1 for point in range(3)]
    return 0.6 + seeds[0] * seeds[1], 1.7 + seeds[1], -0.6 - seeds[2] ** 2


def _apply(function: Callable[..., Number], *arguments: Points) -> Points:
    size = max(map(len, arguments))
    results = tuple(map(function, *(points * (size // len(points)) for points in arguments)))
    first = results[0]
    if isinstance(first, int | Fraction) and (
        max(first.numerator.bit_length(), first.denominator.bit_length()) > _MOST_BITS
    ):
        raise OverflowError
    return results


def _divide(a: Number, b: Number) -> Number:
    return Fraction(a, b) if isinstance(a, int) and isinstance(b, int) else a / b


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(exponent, int | Fraction):
        if not -_MOST_BITS < exponent < _MOST_BITS and abs(base) != 1:
            raise OverflowError
        if isinstance(base, int | Fraction) and exponent.denominator == 1:
            return Fraction(base) ** exponent
        if exponent.denominator % 2 and base.imag == 0 and base.real < 0:  # ∛-8 is -2
            return (-base.real) ** float(exponent) * (-1) ** (exponent.numerator % 2)
    return complex(base) ** complex(exponent)


def _factorial(n: Number) -> Number:
    if isinstance(n, int | Fraction) and n.denominator == 1 and n < _MOST_BITS:
        return math.factorial(int(n))
    return math.gamma(n.real + 1)


def _binomial(n: Number, k: Number) -> Number:
    return _divide(_factorial(n), _factorial(k) * _factorial(n - k))


class _Parser:
    def __init__(self, expression: str) -> None:
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._open: list[str] = []

    @property
    def next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def sum(self) -> Points:
        total = self._product()
        while sign := self._take("+", "-"):
            total = _apply(operator.add if sign == "+" else operator.sub, total, self._product())
        return total

    def _product(self) -> Points:
        total = self._signed()
        while True:
            if self._take("/"):
                total = _apply(_divide, total, self._signed())
            elif self._take("*") or self._factor_follows():
                total = _apply(operator.mul, total, self._signed())
            else:
                return total

    def _factor_follows(self) -> bool:
        if self.next == "|":
            return self._open[-1:] != ["|"]
        return self.next[:1].isalnum() or self.next[:1] in (*_CLOSERS, "\\", "√", "∞")

    def _signed(self) -> Points:
        negative = False
        while sign := self._take("+", "-"):
            negative ^= sign == "-"
        value = self._atom()
        while mark := self._take("^", "!", "%"):
            if mark == "^":
                value = _apply(_power, value, self._exponent())
            else:
                value = _apply(_factorial if mark == "!" else lambda n: _divide(n, 100), value)
        return _apply(operator.neg, value) if negative else value

    def _exponent(self) -> Points:
        return self._nested("^", self._atom if self.next in _CLOSERS else self._signed)

    def _nested(self, opener: str, read: Callable[[], Points]) -> Points:
        if len(self._open) > _MOST_DEPTH:
            raise OverflowError
        self._open.append(opener)
        value = read()
        self._open.pop()
        return value

    def _argument(self) -> Points:
        """LaTeX takes one digit where there are no braces: \\frac38."""
        if self.next.isdecimal() and len(self.next) > 1:
            self._tokens[-1:] = self.next[1:], self.next[0]
        return self._nested("\\", self._atom)

    def _atom(self) -> Points:
        if not self._tokens:
            raise Unreadable
        token = self._tokens.pop()
        if token[-1].isdecimal() or token[0].isdecimal():
            return self._number(token)
        if token in _CLOSERS:
            value = self._nested(token, self.sum)
            if not self._take(_CLOSERS[token]):
                raise Unreadable
            return _apply(_BRACKETED[token], value) if token in _BRACKETED else value
        if token in ("\\frac", "\\binom"):
            combine = _divide if token == "\\frac" else _binomial
            return _apply(combine, self._argument(), self._argument())
        if token == "√":
            degree = self._argument() if self.next == "[" else (2,)
            return _apply(_power, self._nested("√", self._atom), _apply(_divide, (1,), degree))
        if token in FUNCTIONS:
            return self._nested(token, lambda: self._function(token))
        return self._symbol(token)

    def _number(self, digits: str) -> Points:
        value = int(digits) if digits.isdecimal() else Fraction(digits)
        ahead = "".join(self._tokens[:-8:-1])
        if isinstance(value, int) and re.match(r"\\frac(?:\{\d+\}\{\d+\}|\d\d)", ahead):
            return _apply(operator.add, (value,), self._atom())  # a mixed number
        return _apply(operator.pos, (value,))

    def _symbol(self, name: str) -> Points:
        if self._take("_"):
            return _variable(f"{name}{self._argument()}")
        if name in _CONSTANTS:
            return (_CONSTANTS[name],)
        if len(name) > 1 or not name.isalpha():
            raise Unreadable
        return _variable(name)

    def _function(self, name: str) -> Points:
        base = self._argument() if self._take("_") else None
        exponent = self._exponent() if self._take("^") else (1,)
        if exponent == (-1,) and f"arc{name}" in _INVERSES:
            name, exponent = f"arc{name}", (1,)
        if self.next in _CLOSERS:
            argument = self._atom()
        else:  # "sin 2x cos x"
            argument = self._signed()
            while len(self.next) == 1 and self.next.isalpha():
                argument = _apply(operator.mul, argument, self._signed())
        value = _apply(FUNCTIONS[name], argument)
        if base:
            value = _apply(operator.truediv, value, _apply(cmath.log, base))
        return value if exponent == (1,) else _apply(_power, value, exponent)
