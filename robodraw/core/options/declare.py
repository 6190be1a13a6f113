"""How an option is declared, and how what a person typed becomes its value."""

import dataclasses
import difflib
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self, TypeVar, get_args

from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_length

Value = TypeVar("Value")
Parser = Callable[[Any], Value]  # raises ValueError with what is allowed, or a RobodrawError of its own


@dataclasses.dataclass(frozen=True)
class Options:
    """A set of fields that were declared with `option`."""

    @classmethod
    def parse(cls, **typed: Any) -> Self:
        """From what a person gave, such as `pen_width="0.3mm"`. None stands for the default."""
        parsers = {field.name: field.metadata["parse"] for field in dataclasses.fields(cls)}
        for name in typed.keys() - parsers.keys():
            close = difflib.get_close_matches(name, parsers, 1, 0.7)
            raise RobodrawError(
                f"There is no option {name}; {f'try {close[0]}' if close else 'see the docs'}."
            )
        return cls(**{name: parsed(name, v, parsers[name]) for name, v in typed.items() if v is not None})


def option(default: Value, group: str, meaning: str, parse: Parser[Any], metavar: str | None = None) -> Value:
    """A field whose default is already parsed. With a `metavar`, the command line passes it on as text."""
    metadata = {"group": group, "help": meaning, "parse": parse, "metavar": metavar}
    return dataclasses.field(default=default, metadata=metadata)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def parsed(name: str, value: Any, parse: Parser[Value]) -> Value:
    try:
        return parse(value)
    except (ValueError, TypeError) as error:
        raise RobodrawError(f"{flag_of(name)} cannot be {value}; use {error}.") from None


def one_of(literal: Any) -> Parser[Any]:
    def parse(value: Any) -> Any:
        if value not in get_args(literal):
            raise ValueError(f"one of {', '.join(map(str, get_args(literal)))}")
        return value

    return parse


def switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def number(low: float, high: float) -> Parser[float]:
    def parse(value: Any) -> float:
        if not isinstance(value, Real):
            raise ValueError(f"a number from {low:g} to {high:g}, not a {type(value).__name__}")
        if not low <= float(value) <= high:
            raise ValueError(f"{low:g} to {high:g}")
        return float(value)

    return parse


def whole(low: int, high: int) -> Parser[int]:
    def parse(value: Any) -> int:
        if not (isinstance(value, Integral) and low <= int(value) <= high):
            raise ValueError(f"a whole number from {low} to {high}")
        return int(value)

    return parse


def length(low: float = 0.0, high: float = math.inf) -> Parser[float]:
    def parse(value: Any) -> float:
        if not low <= (millimetres := parse_length(value)) <= high:
            raise ValueError(f"{low:g}mm to {high:g}mm")
        return millimetres

    return parse
