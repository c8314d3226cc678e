"""Turns keywords into what the library takes. It checks their types, and the library checks shapes and limits."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from collections.abc import Set as AbstractSet
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from . import _checks, _colour_maps, _keywords, _libraries, _native
from ._camera import Camera

Shape = tuple[int, ...]

_MAX_ROWS = 1 << 30
_SAMPLED = frozenset(["heights", "field", "image"])


class Description(NamedTuple):
    """An object, with its arrays borrowed."""

    name: str
    kind: str
    properties: _native.Properties


def describe(name: str, kind: str | None, arguments: Mapping[str, Any], *, is_live: bool) -> Description:
    """With no `kind`, the arrays' shapes say which it is. A live object has sliders, and takes shapes for arrays."""
    try:
        given = {}
        blanks = {}
        for key, value in arguments.items():
            # `False` stands for the default, of every keyword but those that can be on by default.
            if value is None or (value is False and key not in ("lit", "smooth")):
                continue
            if not hasattr(value, "__dlpack__") and _is_blank(key, value, is_live):
                blanks[key] = value
            else:
                given[key] = value
        inputs, look = _convert(given)
        if not blanks and "faces" in inputs and "vertices" in inputs and _SAMPLED.isdisjoint(inputs):
            kind = kind or ("Lines" if inputs["faces"].shape[1:] == (2,) else "Mesh")
        shapes = {key: array.shape for key, array in inputs.items()} if blanks or kind is None else {}
        zeros = _blank_shapes(blanks, shapes, kind) if blanks else {}
        shapes |= zeros
        if kind is None:
            kind = _infer_kind(shapes, look)
            if is_live and kind == "Points" and "poses" not in shapes:
                # The default size of points goes by this, so a frame with fewer rows does not change it.
                look.setdefault("capacity", shapes["vertices"][0])
        return Description(name, kind, _native.Properties(inputs, zeros, look, is_live))
    except (TypeError, ValueError) as error:
        if name:
            error.args = (f"object `{name}`: {error}",)
        raise


def changes(arguments: Mapping[str, Any]) -> _native.Properties:
    """What an update changes. `None` leaves a thing as it is."""
    inputs, look = _convert(arguments)
    return _native.Properties(inputs, {}, look, True)


def view(keywords: Mapping[str, Any], *, has_sliders: bool) -> _native.View:
    """Of the keywords, those for the whole picture."""
    checked: dict[str, Any] = {}
    for key, value in keywords.items():
        if key not in _VIEW or value is None or (value is False and _VIEW[key] not in (_checks.switch, _axes)):
            continue
        if key == "camera" and isinstance(value, Camera):
            checked["cameras"] = value._borrow()
        elif key == "background" and isinstance(value, str) and value == "transparent":
            checked["is_transparent"] = True
        else:
            checked[key] = _VIEW[key](key, value)
    if "cameras" in checked and (stray := checked.keys() & {"target", "fov"}):
        raise TypeError(f"`{min(stray)}` does not go with a `Camera`; give it to `Camera.look_at`")
    return _native.View(has_sliders, **checked)


def _convert(given: Mapping[str, Any]) -> tuple[dict[str, _native.Input], dict[str, Any]]:
    """The arrays, and the rest."""
    inputs = {}
    look = {}
    for key, value in given.items():
        if value is None:
            continue
        if value is False and key not in ("additive", "smooth", "lit", "alpha", "cull"):
            raise ValueError(f"an update cannot take `{key}` away; replace the object, with `viewer[name] = ...`")
        if key in _keywords.ARRAYS:
            inputs[key] = _borrow(key, value)
        elif key in _keywords.COUNTS and hasattr(value, "__dlpack__"):
            inputs[key] = _libraries.borrow(key, value)
        else:
            look[key] = _LOOK[key](key, value) if key in _LOOK else _checks.number(key, value)
    if "ids" in inputs and "int" not in inputs["ids"].dtype:
        raise TypeError(f"`ids` must hold integers, not {inputs['ids'].dtype}")
    if "faces" in inputs:
        _check_faces(inputs["faces"], inputs.get("vertices"))
    return inputs, look


def _borrow(name: str, array: Any) -> _native.Input:
    if hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray):
        return _libraries.borrow(name, array)
    if name in _keywords.COLOURS:
        array = _parse_colour_names(name, array)
    if name == "vertices" and isinstance(array, str | os.PathLike):
        raise TypeError(f"`vertices` is {os.fspath(array)!r}, not an array; `cugraft.load` reads a mesh file")
    if name == "texture" and isinstance(array, str | os.PathLike):
        rows, columns, pixels = _native.load_picture(array)
        array = np.frombuffer(pixels, np.uint8).reshape(rows, columns, 4)
    borrowed = _libraries.borrow(name, array)
    is_picture = len(borrowed.shape) > {"image": 2, "texture": 2, "field": 3}.get(name, len(borrowed.shape))
    is_colour = len(borrowed.shape) > 1 if name in _keywords.COLOURS else is_picture
    if (masked := _libraries.masked(array)) is None:
        return borrowed
    return _libraries.borrow_masked(name, masked, takes_nan=not is_colour and name not in ("faces", "ids"))


def _parse_colour_names(name: str, colours: Any) -> Any:
    """Colours with no text among them are returned as they are."""
    if isinstance(colours, str):
        raise TypeError(f"`{name}` is an array of colours; `color` takes one for all")
    if isinstance(colours, np.ndarray) and colours.dtype.kind in "UO" and colours.ndim == 1:
        colours = colours.tolist()
    if not isinstance(colours, list | tuple):
        return colours
    return _checks.srgb_list(name, colours) if any(isinstance(it, str) for it in colours) else colours


def _check_faces(faces: _native.Input, vertices: _native.Input | None) -> None:
    dtype = faces.dtype
    if "int" not in dtype:
        raise TypeError(f"`faces` must hold integers, not {dtype}")
    if dtype == "uint8" and vertices is not None and faces.shape[:1] == vertices.shape[:1] > (256,):
        raise TypeError("`faces` has a row of bytes for each vertex; if those are colours, give them as `colors=`")


def _infer_kind(shapes: Mapping[str, Shape], look: Mapping[str, Any]) -> str:
    if len(shapes.keys() & {"vertices", *_SAMPLED}) != 1:
        raise TypeError("give objects, or exactly one of `vertices`, `heights`, `field` and `image`")
    if "vertices" not in shapes:
        return "Isosurface" if "field" in shapes else "Image" if "image" in shapes else "Mesh"
    if "vectors" in shapes:
        return "Arrows"
    if "faces" in shapes:
        return "Lines" if shapes["faces"][1:] == (2,) else "Mesh"
    shape = shapes["vertices"]
    if shape[-1:] not in [(2,), (3,)]:
        remedy = {
            2: "; an image goes in as `image=`, and a surface as `heights=`",
            3: "; a field goes in as `field=`",
        }.get(len(shape), "")
        raise ValueError(f"`vertices` must have shape (N, 3), (N, 2) or (rows, columns, 3), not {shape}{remedy}")
    if len(shape) == 3:
        return "Lines" if look.keys() & {"line_width", "radius"} else "Mesh"
    return "Points"


def _is_blank(name: str, value: Any, is_live: bool) -> bool:
    """Whether it asks for a buffer of zeros: a number of rows, a shape, or `True`."""
    if name not in _keywords.ARRAYS or not isinstance(value, (tuple, Real)):
        return False
    if isinstance(value, tuple):
        is_one_colour = name in _keywords.COLOURS and value[-1:] not in [(3,), (4,)]
        return is_live and not is_one_colour and all(isinstance(side, Integral) for side in value)
    if name == "radii" and value is not True:
        raise TypeError("`radii` is an array with one for each point; `radius` takes one for all")
    if name in ("scales", "opacities") and isinstance(value, float):
        raise TypeError(f"`{name}` is an array with a row for each splat; `scale` and `opacity` multiply them all")
    if not is_live:
        raise TypeError(f"`{name}` must be an array, not {value!r}; only a `Viewer` has buffers to fill later")
    return True


def _blank_shapes(blanks: Mapping[str, Any], shapes: Mapping[str, Shape], kind: str | None) -> dict[str, Shape]:
    result: dict[str, Shape] = {}
    for name, blank in blanks.items():
        if isinstance(blank, tuple):
            result[name] = tuple(_checks.integer(name, side, 1, _MAX_ROWS) for side in blank)
        elif name in ("vertices", "faces") and blank is not True:
            width = 2 if name == "faces" and kind == "Lines" else 3
            result[name] = (_checks.integer(name, blank, 1, _MAX_ROWS), width)
        elif blank is not True or name in ("vertices", "faces", *_SAMPLED, "poses", "texture"):
            raise TypeError(f"`{name}` must be an array or a shape, not {blank!r}")
    known = {**shapes, **result}
    for name in blanks.keys() - result.keys():
        if name.startswith("instance_") or name == "ids":
            rows = pose_rows(known.get("poses", ()))
        elif name.startswith("face_"):
            rows = known.get("faces", known.get("vertices", ()))[:1]
        else:
            rows = known.get("heights") or known.get("field") or known.get("vertices", ())[:-1]
        is_triple = name in _keywords.COLOURS or name in ("normals", "vectors", "scales")
        result[name] = (*rows, 3) if is_triple else (*rows, *{"uv": (2,), "quats": (4,)}.get(name, ()))
    return result


def pose_rows(poses: Shape) -> Shape:
    """The axis of instances, which follows any axis of worlds."""
    return (poses[:-2] if poses[-2:] == (4, 4) else poses[:-1])[-1:] or (1,)


def _colour(name: str, value: Any) -> list[float]:
    shape = (len(value),) if isinstance(value, list | tuple) else tuple(getattr(value, "shape", ()))
    if len(shape) > 1 or shape > (4,):
        raise TypeError("`color` is one for all; give an array of colours as `colors`, or of numbers as `scalars`")
    return _checks.srgb(name, value)


def _radius(name: str, value: Any) -> float:
    if getattr(value, "ndim", 0) > 0 or isinstance(value, list | tuple):
        raise TypeError("`radius` is one for all; give one for each point as `radii`")
    return _checks.number(name, value)


def _legend(name: str, value: Any) -> str:
    if not isinstance(value, str) and value is not True:
        raise TypeError(f"`legend` must be a colour bar's title or True, not {value!r}")
    return "" if value is True else value


def _labels(name: str, value: Any) -> list[str]:
    texts = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(texts, str | bytes | Mapping | AbstractSet) or not isinstance(texts, Iterable):
        raise TypeError(f"`{name}` must be a list with a text for each point, not {type(value).__name__}")
    return ["" if text is None else str(text) for text in texts]


def _axes(name: str, value: Any) -> list[str]:
    """The three names, or none."""
    if isinstance(value, bool | np.bool_):
        return ["x", "y", "z"] if value else []
    if not isinstance(value, list | tuple) or len(value) not in (2, 3) or not all(isinstance(it, str) for it in value):
        raise TypeError(f"`{name}` must be True, or the names of two or three axes, not {value!r}")
    return [*value, "z"][:3]


def _title(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"`{name}` must be a text, not {value!r}")
    return value


def _alpha(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError("`alpha` is True or False, and says whether colours' fourth numbers count; try `opacity`")
    return bool(value)


def _opacity(name: str, value: Any) -> float:
    if getattr(value, "ndim", 0) > 0 or isinstance(value, list | tuple):
        raise TypeError(
            "`opacity` is one for all; for one each, give `colors` a fourth number and say `alpha=True`, or give a "
            "volume an `opacity_curve`"
        )
    return _checks.number(name, value)


def _opacity_curve(name: str, value: Any) -> list[list[float]]:
    try:
        array = np.array(value.tolist() if hasattr(value, "tolist") else value, np.float64)
    except (TypeError, ValueError):
        array = np.zeros(())
    if array.ndim == 1:
        array = np.stack([np.linspace(0, 1, len(array)), array], -1)
    if array.shape[1:] != (2,):
        raise TypeError(f"`{name}` must be a list of opacities, or of pairs of a share of the range and an opacity")
    result: list[list[float]] = array.tolist()
    return result


def _clip_planes(name: str, value: Any) -> list[list[list[float]]]:
    planes = value.tolist() if hasattr(value, "tolist") else value
    try:
        array = np.array(planes, np.float64)
    except (TypeError, ValueError):
        array = np.zeros(1)
    if array.size and array.shape[-2:] != (2, 3):
        raise ValueError(f"`{name}` must be `(point, normal)` with three numbers each, or a list of those")
    result: list[list[list[float]]] = array.reshape(-1, 2, 3).tolist()
    return result


def _rows(name: str, value: Any) -> int:
    return _checks.integer(name, value, 0, _MAX_ROWS)


# A keyword that is not here is one number.
_LOOK: dict[str, Callable[[str, Any], Any]] = {
    "color": _colour,
    "cmap": _colour_maps.convert,
    "range": lambda name, value: _checks.numbers(name, value, 2),
    "legend": _legend,
    "labels": _labels,
    "radius": _radius,
    "additive": _checks.switch,
    "smooth": _checks.switch,
    "lit": _checks.switch,
    "cull": _checks.switch,
    "alpha": _alpha,
    "opacity": _opacity,
    "bounds": lambda name, value: [_checks.numbers(name, corner, 2, 3) for corner in _checks.items(name, value, 2)],
    "opacity_curve": _opacity_curve,
    "mode": lambda name, value: _checks.one_of(name, value, ("emission", "maximum", "slices")),
    "capacity": _rows,
    "count": _rows,
    "instance_count": _rows,
}

_VIEW: dict[str, Callable[[str, Any], Any]] = {
    "camera": lambda name, value: _checks.numbers(name, value, 3),
    "target": lambda name, value: _checks.numbers(name, value, 3),
    "fov": lambda name, value: _checks.number(name, value, 1, 170),
    "up": lambda name, value: _checks.one_of(name, value, _native.UP_AXES),
    "sky": lambda name, value: _checks.one_of(name, value, _native.SKIES),
    "background": _checks.srgb,
    "shadows": _checks.switch,
    "occlusion": _checks.switch,
    "ground": _checks.switch,
    "clip": _clip_planes,
    "axes": _axes,
    "title": _title,
}
