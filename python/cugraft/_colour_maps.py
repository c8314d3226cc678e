"""Turns `cmap` into a colour map. It may be given for each frame, so the maps that were made last are kept."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from . import _checks, _native

_Colour = tuple[float, ...]

_KEPT = 64
_DEFAULT_BINS = 256
_MAX_BINS = 1 << 16


def convert(name: str, value: Any) -> _native.ColourMap:
    """Takes a name, colours to blend, or what can be called as a matplotlib colormap can."""
    if isinstance(value, str):
        return _named(value)
    if isinstance(value, list | tuple) or getattr(value, "ndim", None) == 2:
        return _through(tuple(map(tuple, _checks.srgb_list(name, value))))
    if not callable(value):
        raise TypeError(f"`cmap` must be a map's name, a list of colours or a colormap, not {type(value).__name__}")
    return _listed(_sample(value).tobytes(), *(_extreme(value, it) for it in ("get_bad", "get_under", "get_over")))


@lru_cache(_KEPT)
def _named(name: str) -> _native.ColourMap:
    return _native.ColourMap.named(name)


@lru_cache(_KEPT)
def _through(stops: tuple[_Colour, ...]) -> _native.ColourMap:
    return _native.ColourMap.through(stops)


@lru_cache(_KEPT)
def _listed(bins: bytes, nan: _Colour | None, under: _Colour | None, over: _Colour | None) -> _native.ColourMap:
    return _native.ColourMap.listed(np.frombuffer(bins).reshape(-1, 3).tolist(), nan, under, over)


def _sample(colormap: Callable[[Any], Any]) -> np.ndarray[Any, Any]:
    """Its colours: one for each of its `N` bins, if it says how many it has."""
    bins = getattr(colormap, "N", None)
    if isinstance(bins, Integral):
        count = _checks.integer("cmap.N", bins, 1, _MAX_BINS)
        fractions = (np.arange(count) + 0.5) / count
    else:
        fractions = np.linspace(0, 1, _DEFAULT_BINS)
    shapes = [(len(fractions), 3), (len(fractions), 4)]
    try:
        colours = np.asarray(colormap(fractions.copy()), np.float64)
    except (TypeError, ValueError):
        colours = np.empty(0)
    if colours.shape not in shapes:
        # It may take one number at a time.
        colours = np.array([_checks.srgb("cmap", colormap(it)) for it in fractions.tolist()])
    colours = colours[:, :3]
    # A formula may overshoot by a rounding error.
    if not (np.abs(colours - 0.5) < 0.501).all():
        raise ValueError("`cmap` must give red, green and blue from 0 to 1 for numbers from 0 to 1")
    return colours.clip(0, 1)


def _extreme(colormap: Any, getter: str) -> _Colour | None:
    """Nothing is drawn transparent, so such a colour counts as not set. It is matplotlib's default for NaN."""
    if not hasattr(colormap, getter):
        return None
    colour = getattr(colormap, getter)()
    return None if len(colour) == 4 and colour[3] == 0 else tuple(_checks.srgb("cmap", colour))
