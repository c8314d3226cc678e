"""Writes the scene that draws a set of arrays. Numbers become its parameters, so changing one rebuilds nothing."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from . import _checks
from ._native import Error, Input
from ._shapes import Layout, described

# No file is there. It names the scene, and finds its kernels.
PATH = Path(__file__).with_name("arrays.toml")


@contextlib.contextmanager
def unseen() -> Iterator[None]:
    """Takes the line of the scene out of an error, since the caller never saw that."""
    try:
        yield
    except Error as error:
        error.args = ("\n".join(line for line in str(error).splitlines() if str(PATH) not in line),)
        raise


class Look(TypedDict, total=False):
    """The keywords that say how arrays are drawn."""

    color: str | Sequence[float]
    """One colour for all, in sRGB: `"#ff8800"` or `(1, 0.5, 0)`. It multiplies `colors`."""
    cmap: str | Sequence[str | Sequence[float]]
    """viridis, magma, inferno, plasma, cividis, turbo, red_blue or greys, or a list of colours."""
    range: Sequence[float]
    """The scalars at the two ends of `cmap`. By default they are each frame's least and greatest."""
    legend: str
    """The title of a colour bar. It needs `range`."""
    radius: float
    """Makes points spheres of this radius. It multiplies `radii`."""
    point_size: float
    """A point's width, in pixels of a picture 1080 high."""
    line_width: float
    """Likewise, a line's."""
    additive: bool
    """Points add their light to what is behind them."""
    smooth: bool
    """Finds smooth normals for triangles, or blends an image's cells."""
    roughness: float
    metallic: float
    glow: float
    level: float
    """The value of a field at its surface: 0 by default, or 0.5 for booleans."""
    bounds: Sequence[Sequence[float]]
    """The lowest and the highest corner of a field. By default its longest side runs from -1 to 1."""
    camera: Sequence[float]
    """Its position. By default the view fits the geometry."""
    target: Sequence[float]
    fov: float
    up: Literal["y", "z", "-y", "-z"]
    """The axis that points up: y by default. "-y" and "-z" put an image's first row at the bottom."""
    sky: Literal["studio", "evening", "sunset", "space"]
    background: str | Sequence[float]
    """A plain sRGB colour in place of the sky, which still gives the light."""


_SOLID = ("points", "lines", "triangles", "grid", "field")
_KINDS = dict.fromkeys(["color", "roughness", "metallic", "glow"], _SOLID) | {
    "radius": ("points",),
    "additive": ("points",),
    "point_size": ("points",),
    "line_width": ("lines",),
    "smooth": ("triangles", "image"),
    "level": ("field",),
    "bounds": ("field",),
}
_WIDTHS = dict.fromkeys(["point_size", "line_width"], (0, 1080))
_LIMITS = {"radius": (0, 1e18), **_WIDTHS, "roughness": (0, 1), "metallic": (0, 1), "glow": (0, 1)}
_MAPS = ["viridis", "magma", "inferno", "plasma", "cividis", "turbo", "red_blue", "greys"]


class Described(NamedTuple):
    scene: dict[str, Any]
    params: dict[str, float | list[float]]

    @property
    def structure(self) -> object:
        """All of it but the parameters' values."""
        return self.scene, list(self.params)

    def values(self) -> list[tuple[str, float]]:
        result: list[tuple[str, float]] = []
        for name, value in self.params.items():
            if isinstance(value, list):
                result += [(f"{name}.{axis}", part) for axis, part in zip("xyz", value, strict=False)]
            else:
                result.append((name, value))
        return result

    def text(self) -> str:
        params = {name: _slider(name, value) for name, value in self.params.items()}
        return "".join(f"{key} = {_toml(value)}\n" for key, value in (self.scene | {"params": params}).items())


def _slider(name: str, value: float | list[float]) -> Any:
    if name == "color":
        return {"default": value, "type": "colour"}
    if name == "level" and value == 0:
        return {"default": 0, "min": -1, "max": 1}
    limits = (1, 170) if name == "fov" else (0, 1) if _LIMITS.get(name) == (0, 1) else None
    return value if limits is None else {"default": value, "min": limits[0], "max": limits[1]}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    # JSON's strings are TOML's, but for this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def describe(layout: Layout, given: Mapping[str, Any], taken: Mapping[str, Input]) -> Described:
    look = {key: given[key] for key in Look.__annotations__ if given.get(key) is not None and given[key] is not False}
    for key in look:
        if layout.kind not in _KINDS.get(key, [layout.kind]):
            raise ValueError(f"`{key}` does not go with {described(layout.kind)}")
    for one, many, axes in [("radius", "radii", 0), ("color", "colors", 1)]:
        if getattr(look.get(one), "ndim", 0) > axes:
            raise TypeError(f"`{one}` is one for all; give one for each vertex as `{many}`")
    if "field" in taken and taken["field"].dtype == "bool":
        look.setdefault("level", 0.5)
    buffers = {}
    for name in layout.shapes:
        count, lanes = layout.elements(name)
        buffers[name] = {"type": f"{'int' if name == 'faces' else 'float'}{lanes if lanes > 1 else ''}", "count": count}
    result = Described({"source": "colouring.cu", "buffers": buffers, "steps": [], "draw": {}} | _setting(look), {})
    {"field": _surface, "image": _image}.get(layout.kind, _vertices)(result, layout, look)
    _colours(result, layout, look)
    for key, (least, most) in _LIMITS.items():
        if key in look:
            result.params[key] = _checks.number(key, look[key], least, most)
            result.scene["draw"]["width" if key in _WIDTHS else key] = key
    _camera(result, look)
    return result


def _setting(look: dict[str, Any]) -> dict[str, Any]:
    kind = _checks.one_of("sky", look.get("sky", "studio"), ["studio", "evening", "sunset", "space"])
    plain = {"background": _checks.linear_colour("background", look["background"])} if "background" in look else {}
    return {"up": _checks.one_of("up", look.get("up", "y"), ["y", "z", "-y", "-z"]), "sky": {"kind": kind} | plain}


def _vertices(result: Described, layout: Layout, look: dict[str, Any]) -> None:
    buffers, draw = result.scene["buffers"], result.scene["draw"]
    is_round = "radius" in look or "radii" in buffers
    for key in ("point_size", "additive"):
        if is_round and key in look:
            raise ValueError(f"`{key}` does not go with spheres")
    draw |= {"primitive": "spheres" if is_round else layout.kind, "positions": "vertices"}
    for key, name in [("indices", "faces"), ("normals", "normals"), ("radii", "radii")]:
        if name in buffers:
            draw[key] = name
    if layout.kind == "grid":
        draw["size"] = list(layout.cells[::-1])
    else:
        buffers["count"], draw["count"] = {"type": "int", "count": 1}, "count"
    if look.get("additive"):
        draw["additive"] = True
    if look.get("smooth") and "normals" not in buffers and layout.shapes["vertices"][1] == 3:
        draw["normals"] = _scratch(result, "smoothed", "float3", buffers["vertices"]["count"])
        step = {"use": "normals", "positions": "vertices", "indices": "faces", "count": "count", "to": "smoothed"}
        result.scene["steps"].append(step)


def _surface(result: Described, layout: Layout, look: dict[str, Any]) -> None:
    high = [(side - 1) / (max(layout.cells) - 1) for side in layout.cells]
    corners = _checks.items("bounds", look.get("bounds", [[-it for it in high], high]), 2)
    low, high = (_checks.numbers("bounds", corner, 3) for corner in corners)
    if any(start >= end for start, end in zip(low, high, strict=True)):
        raise ValueError("`bounds` must have the lowest corner first, and then the highest")
    result.params["level"] = _checks.number("level", look.get("level", 0))
    keys = {"field": "field", "size": list(layout.cells), "level": "level", "low": low, "high": high}
    result.scene["steps"].append({"use": "marching_cubes", "as": "surface"} | keys)
    result.scene["draw"]["mesh"] = "surface"


def _image(result: Described, layout: Layout, look: dict[str, Any]) -> None:
    rows, columns = layout.cells
    result.scene["draw"]["filter"] = "linear" if look.get("smooth") else "point"
    result.scene["draw"] |= {"primitive": "image", "size": [columns, rows], "low": [0, rows], "high": [columns, 0]}


def _scratch(result: Described, name: str, element: str, count: int) -> str:
    result.scene["buffers"][name] = {"type": element, "count": count, "rewritten": True}
    return name


def _colours(result: Described, layout: Layout, look: dict[str, Any]) -> None:
    steps, draw = result.scene["steps"], result.scene["draw"]
    if "color" in look:
        result.params["color"], draw["colour"] = _checks.linear_colour("color", look["color"]), "color"
    name = next((name for name in ("colors", "scalars", "image") if name in layout.shapes), None)
    if name is not None and not layout.holds_colours(name):
        _scalars(result, layout, look, name)
    elif stray := [key for key in ("cmap", "range", "legend") if key in look]:
        raise ValueError(f"`{stray[0]}` needs `scalars`, or an `image` of them")
    elif name is not None:
        count, lanes = layout.elements(name)
        draw["colours"] = _scratch(result, "light", "float3", count)
        steps.append({"kernel": "decode_colors", "threads": count, "args": ["light", name, lanes, count]})


def _scalars(result: Described, layout: Layout, look: dict[str, Any], name: str) -> None:
    draw, cmap = result.scene["draw"], look.get("cmap", "viridis")
    if "color" in look:
        raise ValueError("`color` does not go with scalars, whose colours come from `cmap`")
    if isinstance(cmap, list | tuple) or getattr(cmap, "ndim", None) == 2:
        draw["map"] = ["#" + bytes(round(255 * it) for it in _checks.srgb("cmap", entry)).hex() for entry in cmap]
    else:
        draw["map"] = _checks.one_of("cmap", cmap, _MAPS)
    if "legend" in look and not (isinstance(look["legend"], str) and "range" in look):
        raise ValueError("`legend` is a colour bar's title, and needs `range`")
    draw["legend"] = look.get("legend", False)
    if "range" in look:
        result.params["range"] = _checks.numbers("range", look["range"], 2)
        draw |= {"scalars": name, "range": ["range.x", "range.y"]}
        return
    count, _ = layout.elements(name)
    used = "count" if layout.kind == "points" else "null"
    draw |= {"scalars": _scratch(result, "shares", "float", count), "range": [0, 1]}
    result.scene["buffers"]["ends"] = {"type": "uint", "count": 2}
    result.scene["steps"] += [
        {"fill": "ends"},
        {"kernel": "find_ends", "blocks": min(math.ceil(count / 4096), 256), "args": ["ends", name, used, count]},
        {"kernel": "share_out", "threads": count, "args": ["shares", name, "ends", count]},
    ]


def _camera(result: Described, look: dict[str, Any]) -> None:
    if "camera" not in look:
        if stray := [key for key in ("target", "fov") if key in look]:
            raise ValueError(f"`{stray[0]}` needs `camera`")
        return
    result.params["camera"] = _checks.numbers("camera", look["camera"], 3)
    result.params["target"] = _checks.numbers("target", look.get("target", (0, 0, 0)), 3)
    result.params["fov"] = _checks.number("fov", look.get("fov", 40), 1, 170)
    result.scene["camera"] = {"position": "camera", "target": "target", "fov": "fov"}
