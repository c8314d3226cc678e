"""A live view of a simulation or a training loop."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from . import _checks, _libraries, _look, _settings, _shapes
from ._array import Array
from ._picture import Picture
from ._running import Running, Write

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Keywords(_shapes.Arrays, _look.Look, _settings.Devices, total=False):
    """What `render`, `show` and `Viewer` take."""


class Viewer(Running):
    """Draws frame after frame from buffers that your code writes in place, or from arrays that it is given.

    It takes what `render` does, and starts with those arrays. In place of an array, give its shape as a tuple, or for
    `vertices` and `faces` their number, or `True` for one that has a value for each vertex. It starts as zeros.

    A window shows `fps` frames a second, or with `None` as many as it can.
    """

    def __init__(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        window: bool = False,
        fps: float | None = 60,
        **keywords: Unpack[Keywords],
    ) -> None:
        _checks.keywords(keywords, [*Keywords.__annotations__, "window", "fps"])
        given: dict[str, Any] = {"vertices": vertices, "faces": faces, **keywords}
        given = {name: value for name, value in given.items() if value is not False}
        rooms = {name: given[name] for name in _shapes.NAMES if _is_room(given.get(name))}
        taken = _shapes.take_all({name: value for name, value in given.items() if name not in rooms})
        self._layout = _shapes.layout(_with_rooms(_shapes.shapes_of(taken), rooms))
        settings = _settings.settings(keywords, {name: array.device for name, array in taken.items()}, window, fps)
        with _look.unseen():
            super().__init__(_look.PATH, _look.describe(self._layout, keywords, taken).text(), [], settings)
        counted = self._layout.counted
        all_of_it: list[Write] = [_shapes.count(self._layout.shapes[counted][0])] if counted in rooms else []
        self._session.write(self._order(all_of_it + _shapes.writes(self._layout, taken), None))

    def draw(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        count: Any = None,
        stream: Any = None,
        **arrays: Unpack[_shapes.Arrays],
    ) -> bool:
        """Draws a frame, once your stream has got this far. The stream then waits for it, and the host does not.

        Arrays are first copied into their buffers, and may have fewer rows. `count` says how many points or faces to
        draw from now on: a number, or an array of one that may stay on the GPU. Without it, they are those last given.
        `stream` is by default the current one of PyTorch, CuPy and Warp alike.

        `False` means that the window has been closed, and nothing was drawn.
        """
        return self._draw(self._writes({"vertices": vertices, "faces": faces, **arrays}, count), stream)

    def capture(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        count: Any = None,
        depth: bool = False,
        stream: Any = None,
        **arrays: Unpack[_shapes.Arrays],
    ) -> Picture:
        """As `draw`, but it returns the frame's picture in place of showing it."""
        return self._capture(self._writes({"vertices": vertices, "faces": faces, **arrays}, count), stream, depth)

    @property
    def vertices(self) -> Array:
        return self._buffer("vertices")

    @property
    def faces(self) -> Array:
        """Its integers have 32 bits."""
        return self._buffer("faces")

    @property
    def colors(self) -> Array:
        """sRGB, from 0 to 1."""
        return self._buffer("colors")

    @property
    def scalars(self) -> Array:
        return self._buffer("scalars")

    @property
    def normals(self) -> Array:
        return self._buffer("normals")

    @property
    def radii(self) -> Array:
        return self._buffer("radii")

    @property
    def field(self) -> Array:
        """Indexed as `[x, y, z]`, with x running fastest in memory."""
        return self._buffer("field")

    @property
    def image(self) -> Array:
        return self._buffer("image")

    @property
    def count(self) -> Array:
        """One 32-bit integer: how many points or faces are drawn. One outside the buffer draws them all."""
        if self._layout.counted is None:
            raise AttributeError(f"{_shapes.described(self._layout.kind)} has no `count`")
        return self._share("count")

    def _hint(self, name: str) -> str | None:
        return f"give `{name}=` when you make the viewer" if name in _look.Look.__annotations__ else None

    def _buffer(self, name: str) -> Array:
        if name not in self._layout.shapes:
            raise AttributeError(f"this viewer was made without `{name}`")
        return self._share(name, self._layout.shapes[name], is_transposed=name == "field")

    def _writes(self, arrays: Mapping[str, Any], count: Any) -> list[Write]:
        if stray := arrays.keys() - _shapes.NAMES:
            if hint := self._hint(name := min(stray)):
                raise TypeError(f"a frame takes no `{name}`; {hint}, and change a number in its `params`")
            _checks.keywords(stray, _shapes.NAMES)
        taken, layout = _shapes.take_all(arrays), self._layout
        for name, array in taken.items():
            shape = array.shape
            _settings.check_device(name, array.device, self._device)
            self._check_fit(name, shape)
            if name == "field" and array.dtype == "bool" and self.params["level"] == 0:
                raise ValueError("a `field` of booleans has no surface at 0; make the viewer with `level=0.5`")
            if name in _shapes.TAILS and "vertices" in taken and shape[0] != taken["vertices"].shape[0]:
                raise ValueError(f"`{name}` has {shape[0]} rows, and `vertices` has {taken['vertices'].shape[0]}")
        writes = _shapes.writes(layout, taken)
        if count is None:
            return writes
        if layout.counted is None:
            raise ValueError(f"`count` does not go with {_shapes.described(layout.kind)}")
        if not hasattr(count, "__dlpack__"):
            return [*writes, _shapes.count(_checks.whole("count", count, 0, layout.shapes[layout.counted][0]))]
        array = _libraries.take("count", count)
        if set(array.shape) - {1} or "int" not in array.dtype:
            raise ValueError(f"`count` must be one integer, not {array.dtype} of shape {array.shape}")
        _settings.check_device("count", array.device, self._device)
        return [*writes, ("count", array, 1.0)]

    def _check_fit(self, name: str, shape: _shapes.Shape) -> None:
        room = self._layout.shapes.get(name)
        if room is None:
            raise ValueError(f"this viewer was made without `{name}`")
        if self._layout.counted is None and shape != room:
            raise ValueError(f"`{name}` must have shape {room}, not {shape}")
        if len(shape) != len(room) or shape[1:] != room[1:] or shape[0] > room[0]:
            raise ValueError(f"`{name}` must have shape {room}, or fewer rows, not {shape}")


def _is_room(value: Any) -> bool:
    items = value if isinstance(value, tuple) else [value]
    return all(isinstance(item, Real) for item in items)


def _with_rooms(shapes: dict[str, _shapes.Shape], rooms: Mapping[str, Any]) -> dict[str, _shapes.Shape]:
    for name, room in rooms.items():
        if room is True and name in _shapes.TAILS:
            shapes[name] = shapes.get("vertices", ())[:-1] + _shapes.TAILS[name][0]
        elif isinstance(room, tuple):
            shapes[name] = tuple(_checks.whole(name, side, 1, 1 << 30) for side in room)
        elif name in ("vertices", "faces") and room is not True:
            shapes[name] = (_checks.whole(name, room, 1, 1 << 30), 3)
        else:
            raise TypeError(f"`{name}` must be an array or a shape, not {room!r}")
    return shapes
