"""What the shapes of the arrays say is to be drawn."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

import numpy as np

from . import _libraries, _native
from ._running import Write

Shape = tuple[int, ...]


class Arrays(TypedDict, total=False):
    """The arrays besides `vertices` and `faces`."""

    colors: Any
    """Each vertex's, in sRGB: 0 to 1, or 0 to 255 for integers (uint16: 65535). A fourth is ignored."""
    scalars: Any
    """A number for each vertex, shown through `cmap`."""
    normals: Any
    radii: Any
    """A radius for each point, which makes them spheres."""
    field: Any
    """Samples `field[x, y, z]`, in place of vertices. Its surface at `level` is drawn, with lower values inside."""
    image: Any
    """Rows of scalars or of colours, from the top, in place of vertices."""


NAMES = ("vertices", "faces", *Arrays.__annotations__)

# What follows the vertices' axes in each one's shape.
TAILS: dict[str, list[Shape]] = {"colors": [(3,), (4,)], "scalars": [()], "normals": [(3,)], "radii": [()]}

_COUNTED = {"points": "vertices", "lines": "faces", "triangles": "faces"}


class Layout(NamedTuple):
    kind: str
    """points, lines, triangles, grid, field or image."""
    shapes: dict[str, Shape]

    @property
    def main(self) -> str:
        return self.kind if self.kind in ("field", "image") else "vertices"

    @property
    def counted(self) -> str | None:
        """The array that has a row for each thing drawn, where their number may change."""
        return _COUNTED.get(self.kind)

    @property
    def cells(self) -> Shape:
        """The axes that run over vertices or samples."""
        shape = self.shapes[self.main]
        return shape if self.kind == "field" else shape[:2] if self.kind in ("grid", "image") else shape[:1]

    def elements(self, name: str) -> tuple[int, int]:
        """How many elements an array's buffer has, and how many numbers each."""
        shape, axes = self.shapes[name], 1 if name == "faces" else len(self.cells)
        return max(1, math.prod(shape[:axes])), math.prod(shape[axes:])

    def holds_colours(self, name: str) -> bool:
        return name == "colors" or (name == "image" and len(self.shapes[name]) == 3)


def take_all(arrays: Mapping[str, Any]) -> dict[str, _native.Input]:
    if isinstance(arrays.get("colors"), str):
        raise TypeError("`colors` is an array with one for each vertex; `color` takes one for all")
    taken = {name: _take(name, array) for name, array in arrays.items() if array is not None and name in NAMES}
    if "faces" in taken and "int" not in taken["faces"].dtype:
        raise TypeError(f"`faces` must hold integers, not {taken['faces'].dtype}")
    if "faces" in taken and taken["faces"].dtype == "uint8" and "vertices" in taken:
        rows = taken["vertices"].shape[:1]
        if rows == taken["faces"].shape[:1] and rows > (256,):
            raise TypeError("`faces` has a row of bytes for each vertex; if those are colours, give them as `colors=`")
    return taken


def _take(name: str, array: Any) -> _native.Input:
    taken = _libraries.take(name, array)
    if not isinstance(array, np.ndarray | list | tuple):
        return taken
    is_colour = len(taken.shape) > {"colors": 1, "image": 2}.get(name, math.inf)
    if is_colour and taken.dtype in ("int32", "int64") and np.asarray(array).max(initial=0) == 1:
        message = f"`{name}` has integers, which run to 255, so its 1s are almost black; give floats for 0 to 1"
        warnings.warn(message, stacklevel=2)
    if (masked := _libraries.masked(array)) is None:
        return taken
    return _libraries.take_masked(name, masked, takes_nan=not is_colour and name != "faces")


def shapes_of(taken: Mapping[str, _native.Input]) -> dict[str, Shape]:
    return {name: array.shape for name, array in taken.items()}


def layout(shapes: dict[str, Shape]) -> Layout:
    mains = [name for name in ("vertices", "field", "image") if name in shapes]
    if len(mains) != 1:
        raise TypeError("give exactly one of `vertices`, `field` and `image`")
    result = Layout(_kind(mains[0], shapes[mains[0]], shapes.get("faces")), shapes)
    allowed = {
        "points": ["colors", "scalars", "radii"],
        "lines": ["faces", "colors", "scalars"],
        "triangles": ["faces", "colors", "scalars", "normals"],
        "grid": ["colors", "scalars", "normals"],
    }.get(result.kind, [])
    for name, shape in shapes.items():
        if name != result.main and name not in allowed:
            raise ValueError(f"`{name}` does not go with {described(result.kind)}")
        if name in TAILS and shape not in (choices := [result.cells + tail for tail in TAILS[name]]):
            is_flat = name == "colors" and len(shape) == 1
            remedy = "; `color` takes one colour for all, and `scalars` a number for each" if is_flat else ""
            raise _misshapen(name, " or ".join(map(str, choices)) + " to suit `vertices`", shape, remedy)
    if "colors" in shapes and "scalars" in shapes:
        raise ValueError("give `colors` or `scalars`, not both")
    return result


def described(kind: str) -> str:
    return {"grid": "a grid", "field": "a field", "image": "an image"}.get(kind, kind)


def _kind(main: str, shape: Shape, faces: Shape | None) -> str:
    if main == "field":
        if len(shape) != 3 or min(shape) < 2:
            raise _misshapen(main, "(X, Y, Z), with two samples or more along each", shape)
        return main
    if main == "image":
        if len(shape) < 2 or shape[2:] not in [(), (3,), (4,)] or 0 in shape:
            raise _misshapen(main, "(H, W), (H, W, 3) or (H, W, 4)", shape)
        return main
    if len(shape) == 3 and shape[2] in (2, 3) and min(shape) >= 2:
        return "grid"
    if len(shape) != 2 or shape[1] not in (2, 3):
        raise _misshapen(main, "(N, 3) or (N, 2), or (rows, columns, 3) for a grid", shape)
    if faces is not None and faces[1:] not in [(2,), (3,)]:
        raise _misshapen("faces", "(M, 3) for triangles or (M, 2) for lines", faces)
    return "points" if faces is None else "lines" if faces[1] == 2 else "triangles"


def _misshapen(name: str, wanted: str, shape: Shape, remedy: str = "") -> ValueError:
    return ValueError(f"`{name}` must have shape {wanted}, not {shape}{remedy}")


def count(value: int) -> Write:
    return "count", (value, 1), 1.0


def writes(layout: Layout, taken: Mapping[str, _native.Input]) -> list[Write]:
    """Puts each array in its buffer, and sets the count to the rows that it goes by."""
    result: list[Write] = []
    for name, array in taken.items():
        is_scaled = layout.holds_colours(name) and "int" in array.dtype
        factor = 1 / (65535 if array.dtype == "uint16" else 255) if is_scaled else 1.0
        # No count says where a mesh's vertices end, so those left over become NaN, which is neither drawn nor measured.
        if layout.counted == "faces" and name in ("vertices", "scalars") and array.shape[0] < layout.shapes[name][0]:
            result.append((name, (math.nan, math.prod(layout.shapes[name])), 1.0))
        # A scene's field has x running fastest.
        result.append((name, array.transposed() if name == "field" else array, factor))
        if name == layout.counted:
            result.append(count(array.shape[0]))
    return result
