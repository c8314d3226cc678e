"""Checks of plain arguments. Each error names its argument."""

from __future__ import annotations

import difflib
import math
import operator
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

# What other libraries call our keywords.
_ELSEWHERE = {
    "size": ("width", "height", "resolution", "window_size"),
    "cmap": ("colormap",),
    "range": ("vmin", "vmax", "clim"),
    "scalars": ("c", "values"),
    "point_size": ("s",),
    "level": ("isovalue",),
}


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        result = float(value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise TypeError(f"`{name}` must be a number, not {value!r}") from None
    if not (math.isfinite(result) and least <= result <= most):
        limits = f"from {least:g} to {most:g}" if math.isfinite(least) else "finite"
        raise ValueError(f"`{name}` must be {limits}, not {result:g}")
    return result


def whole(name: str, value: Any, least: int, most: int) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be a whole number, not {value!r}") from None
    if not least <= result <= most:
        raise ValueError(f"`{name}` must be from {least} to {most}, not {result}")
    return result


def items(name: str, value: Any, count: int) -> list[Any]:
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        raise TypeError(f"`{name}` must have {count} items, and {value!r} is no sequence")
    if len(value) != count:
        raise ValueError(f"`{name}` must have {count} items, not {len(value)}")
    return list(value)


def numbers(name: str, value: Any, count: int) -> list[float]:
    return [number(name, item) for item in items(name, value, count)]


def srgb(name: str, value: Any) -> list[float]:
    """Takes `"#ff8800"`, or red, green and blue from 0 to 1. An alpha after them is ignored."""
    if not isinstance(value, str):
        value = value[:3] if isinstance(value, list | tuple | np.ndarray) and np.size(value) == 4 else value
        return [number(name, item, 0, 1) for item in items(name, value, 3)]
    if not re.fullmatch("#[0-9a-fA-F]{6}", value):
        raise ValueError(f"`{name}` must be a colour such as '#ff8800' or (1, 0.5, 0), not {value!r}")
    return [byte / 255 for byte in bytes.fromhex(value[1:])]


def linear_colour(name: str, value: Any) -> list[float]:
    return [it / 12.92 if it <= 0.04045 else ((it + 0.055) / 1.055) ** 2.4 for it in srgb(name, value)]


def to_srgb(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else 1.055 * math.pow(linear, 1 / 2.4) - 0.055


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def hint(name: object, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(str(name), known, 1)
    return f"did you mean `{nearest[0]}`?" if nearest else f"there are: {', '.join(known) or 'none'}"


def keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            own = next((own for own, others in _ELSEWHERE.items() if name in others and own in known), None)
            remedy = f"did you mean `{own}`?" if own else hint(name, known)
            raise TypeError(f"there is no argument `{name}` here; {remedy}")
