"""Where a session runs, and how large it draws."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _checks, _libraries

_CHOICES = frozenset(["backend", "device", "raster", "wireframe", "validate"])


class Settings(NamedTuple):
    size: tuple[int, int]
    fps: float
    window: bool
    is_unpaced: bool
    backend: str
    device: int | None
    raster: str
    wireframe: bool
    validate: bool


def settings(
    given: Mapping[str, Any], devices: Mapping[str, int | None], window: bool = False, fps: float | None = 60
) -> Settings:
    """`devices` has the CUDA device of each array, by its argument's name."""
    size = given.get("size", (1280, 720))
    if type(size) is tuple and len(size) == 2 and _CHOICES.isdisjoint(given) and fps == 60:
        own = set(devices.values()) or {_libraries.current_device()}
        if len(own) == 1 and type(size[0]) is type(size[1]) is int:
            return _usual_settings(size, own.pop(), bool(window))
    return _checked_settings(given, devices, window, fps)


@functools.lru_cache(64)
def _usual_settings(size: tuple[int, int], device: int | None, window: bool) -> Settings:
    """Checking takes a tenth of the time of a small picture, so those of a call with no choices are kept."""
    return _checked_settings({"size": size}, {"vertices": device}, window, 60)


def _checked_settings(
    given: Mapping[str, Any], devices: Mapping[str, int | None], window: bool, fps: float | None
) -> Settings:
    given = {key: value for key, value in given.items() if value is not None}
    if isinstance(given.get("size"), int | float):
        raise TypeError("`size` is the picture's (width, height); a point's is `point_size`")
    width, height = (
        _checks.integer("size", side, 1, 16384) for side in _checks.items("size", given.get("size", (1280, 720)), 2)
    )
    backend = _checks.one_of("backend", given.get("backend", "auto"), ["auto", "cuda", "cpu"])
    named_backend, device = _parse_device(given.get("device"))
    if "auto" not in (named_backend, backend) and named_backend != backend:
        raise ValueError(f"`device` {given['device']} does not go with backend={backend!r}")
    backend = backend if named_backend == "auto" else named_backend
    if device is None and backend != "cpu":
        device = next((own for own in devices.values() if own is not None), _libraries.current_device())
    for name, own in devices.items():
        check_device(name, own, device)
    return Settings(
        size=(width, height),
        fps=60 if fps is None else _checks.number("fps", fps, 1e-3, 1e6),
        window=bool(window),
        is_unpaced=fps is None,
        backend=backend if device is None else "cuda",
        device=device,
        raster=_checks.one_of("raster", given.get("raster", "auto"), ["auto", "hardware", "compute", "cuda"]),
        wireframe=bool(given.get("wireframe")),
        validate=bool(given.get("validate")),
    )


def _parse_device(given: Any) -> tuple[str, int | None]:
    """Its back end and its number."""
    if given is None:
        return "auto", None
    found = re.fullmatch(r"(cpu)(?::0)?|cuda|(?:cuda:)?([0-9]{1,4})", str(given))
    if found is None:
        raise ValueError(f"`device` must be such as 0, 'cuda:0' or 'cpu', not {given!r}")
    return found[1] or "cuda", int(found[2]) if found[2] else None


def check_device(name: str, own: int | None, running: int | None) -> None:
    if own is not None and own != running:
        place = "the CPU" if running is None else f"CUDA device {running}"
        raise ValueError(f"`{name}` is on CUDA device {own}, but the drawing is on {place}")
