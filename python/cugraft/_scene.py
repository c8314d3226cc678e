"""Scene files, run from Python."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _keywords, _libraries, _properties, _settings
from ._array import Array
from ._picture import Output, Picture, wanted
from ._session import SessionOwner, Update

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Scene(SessionOwner):
    """A built-in scene such as `"ocean"`, or a scene file, compiled and running.

    `values` sets sizes and parameters, as the command's `--set` does. Frame k has `time = k / fps`. With
    `fps=None` that is k / 60, and a window runs flat out. A scene is a program, and runs with your rights.
    """

    def __init__(
        self,
        scene: str | os.PathLike[str],
        values: Mapping[str, Any] | None = None,
        *,
        window: bool = False,
        fps: float | None = 60,
        **devices: Unpack[_keywords.Devices],
    ) -> None:
        _keywords.check(devices, [*_keywords.Devices.__annotations__, "values", "window", "fps"])
        if not isinstance(values, Mapping | None):
            raise TypeError(f"`values` must be a dictionary such as {{'n': 64}}, not {values!r}")
        values = values or {}
        texts = [(name, _as_setting(name, value)) for name, value in values.items()]
        super().__init__(_settings.settings(devices, {}, window, fps), os.fspath(scene), texts)
        # A setting's three numbers are linear light, and Python's colours are sRGB.
        for name in {param.whole for param in self._session.params() if param.is_colour}:
            if not isinstance(values.get(name, ""), str):
                self.params[name] = values[name]

    @property
    def buffer_names(self) -> list[str]:
        return self._session.buffer_names()

    def step(self, frames: int = 1, *, stream: Any = None) -> None:
        """Runs frames without drawing them."""
        for _ in range(_checks.integer("frames", frames, 0, 2**63)):
            self._session.step(self._streams(stream))

    def draw(self, *, stream: Any = None, **view: Unpack[_keywords.View]) -> bool:
        """Runs and draws the next frame. `False` means that the window has been closed, and no frame has run.

        `camera`, `sky` and the like take the place of the scene's own, from this frame on.
        """
        return self._draw(_view_update(view), stream)

    def capture(
        self,
        *,
        depth: bool = False,
        outputs: Iterable[Output] | None = None,
        antialias: bool = True,
        step: bool = True,
        stream: Any = None,
        **view: Unpack[_keywords.View],
    ) -> Picture:
        """As `draw`, but it returns the frame's picture. With `step=False` it draws the last frame again."""
        return self._capture(_view_update(view), stream, wanted(depth, outputs, antialias), step)

    def read(self, name: str, *, stream: Any = None) -> NDArray[Any]:
        """A copy of a buffer, as the last frame left it. It has a row for each element, and a struct is bytes."""
        contents, dtype, shape = self._session.read(self._streams(stream), name)
        return np.frombuffer(contents, dtype).reshape(shape)

    def write(self, name: str, array: Any, *, stream: Any = None) -> None:
        """Replaces the start of a buffer. A buffer of vectors takes an array whose last axis is their components.

        A number that does not fit, such as 1.5 or 300 for a byte, is an error that leaves the buffer as it was. Masked
        values become NaN, so only a buffer of floats takes them.

        Steps that run once come with the first frame, so they follow a write before it.
        """
        borrowed = _libraries.borrow("array", array)
        buffer = self._session.share(name, False)
        if (masked := _libraries.masked(array)) is not None:
            borrowed = _libraries.borrow_masked("array", masked, takes_nan="float" in buffer.dtype)
        capacity = tuple(buffer.shape)
        lanes = capacity[1:]
        if lanes and borrowed.shape[-1:] != lanes:
            raise ValueError(f"`array` must have shape (..., {lanes[0]}) for `{name}`, not {borrowed.shape}")
        if math.prod(borrowed.shape) > math.prod(capacity):
            raise ValueError(f"`array` of shape {borrowed.shape} does not fit in `{name}`, which has {capacity}")
        _settings.check_device("array", borrowed.device, self._device)
        self._session.write(self._streams(stream), name, borrowed)

    def buffer(self, name: str) -> Array:
        """A buffer's own memory, to read and write between frames. One that is `rewritten` can only be `read`."""
        return self._wrap(self._session.share(name, True))

    def reset(self, *, stream: Any = None) -> None:
        """Goes back to frame 0, with every buffer as it starts. The parameters stay."""
        self._session.reset(self._streams(stream))


def _view_update(keywords: Mapping[str, Any]) -> Update | None:
    _keywords.check(keywords, _keywords.VIEW)
    # The scene may have sliders of its own called `camera` or `fov`.
    return Update(view=_properties.view(keywords, has_sliders=False)) if keywords else None


def _as_setting(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).lower()
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1:
        return ",".join(_as_setting(name, part) for part in value)
    return repr(_checks.number(name, value))
