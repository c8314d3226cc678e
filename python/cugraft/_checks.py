"""Checks of plain arguments. Each error names its argument."""

from __future__ import annotations

import difflib
import inspect
import math
import operator
import reprlib
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from . import _native


def number(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        result = float(value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise TypeError(f"`{name}` must be a number, not {reprlib.repr(value)}") from None
    if not (math.isfinite(result) and minimum <= result <= maximum):
        limits = f"from {minimum:g} to {maximum:g}" if math.isfinite(minimum) else "finite"
        raise ValueError(f"`{name}` must be {limits}, not {result:g}")
    return result


def integer(name: str, value: Any, minimum: int, maximum: int) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be a whole number, not {value!r}") from None
    if not minimum <= result <= maximum:
        raise ValueError(f"`{name}` must be from {minimum} to {maximum}, not {result}")
    return result


def items(name: str, value: Any, *counts: int) -> list[Any]:
    """A sequence with one of these lengths."""
    is_sequence = hasattr(value, "__len__") and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0
    if is_sequence and len(value) in counts:
        return list(value)
    wanted = f"`{name}` must have {' or '.join(map(str, counts))} items"
    if is_sequence:
        raise ValueError(f"{wanted}, not {len(value)}")
    raise TypeError(f"{wanted}, and {value!r} is no sequence")


def numbers(name: str, value: Any, *counts: int) -> list[float]:
    if type(value) is tuple and len(value) in counts and set(map(type, value)) <= {float} and math.isfinite(sum(value)):
        return list(value)
    return [number(name, item) for item in items(name, value, *counts)]


def srgb(name: str, value: Any) -> list[float]:
    """Takes `"orange"`, `"#ff8800"`, or red, green and blue from 0 to 1 or to 255. An alpha after them is ignored."""
    if not isinstance(value, str):
        return _to_unit(name, [value])[0]
    try:
        return _native.parse_colour(value)
    except ValueError as cause:
        raise ValueError(f"`{name}`: {cause}") from None


def srgb_list(name: str, values: Collection[Any]) -> list[list[float]]:
    """Takes what `srgb` does. Those that are numbers have one scale."""
    parsed = {text: srgb(name, text) for text in {it for it in values if isinstance(it, str)}}
    others = iter(_to_unit(name, [it for it in values if not isinstance(it, str)]))
    return [parsed[it] if isinstance(it, str) else next(others) for it in values]


def _to_unit(name: str, values: list[Any]) -> list[list[float]]:
    colours = [[number(name, item) for item in items(name, value, 3, 4)[:3]] for value in values]
    outside = [colour for colour in colours if min(colour) < 0 or max(colour) > 1]
    unit = _native.colours_to_unit(colours) if outside else colours
    if unit is None:
        worst = max(outside, key=lambda colour: (min(colour) < 0, max(colour)))
        raise ValueError(f"`{name}` must run from 0 to 1 or from 0 to 255 throughout, and has {worst}")
    return unit


def linear_colour(name: str, value: Any) -> list[float]:
    return [it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in srgb(name, value)]


def to_srgb(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else 1.055 * math.pow(linear, 1 / 2.4) - 0.055


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | int | np.bool_):
        raise TypeError(f"`{name}` must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def suggestion(name: object, known: Collection[str]) -> str:
    """The nearest of the known names, or else a list of them."""
    max_listed = 60
    if nearest := difflib.get_close_matches(str(name), known, 1):
        return f"did you mean `{nearest[0]}`?"
    listed = ", ".join(list(known)[:max_listed]) or "none"
    return f"there are: {listed}{', ...' if len(known) > max_listed else ''}"


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the caller's line, however deep in the package this is."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
