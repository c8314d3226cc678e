"""The kinds of object, which say what to draw and hold no memory of their own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from . import _checks, _keywords, _native, _properties, _trimesh
from ._keywords import ObjectKeywords

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PAINTS = _keywords.COLOURS | _keywords.SCALARS
_FIRST_HARMONIC = 0.28209479177387814


class Object:
    """The base of `Points`, `Arrows`, `Lines`, `Mesh`, `Isosurface`, `Image`, `Volume` and `Splats`.

    An object keeps its arguments, which are its attributes. Its arrays are read each time that it is given to `render`
    or a `Viewer`. In place of its first array it takes another object of its kind, what `load` returns or a trimesh,
    and adds to that.
    """

    _kind: ClassVar[str]
    _arguments: dict[str, Any]

    def __init__(self, geometry: Mapping[str, Any], keywords: Mapping[str, Any]) -> None:
        _keywords.check(keywords.keys() - _keywords.GEOMETRY, [*geometry, *ObjectKeywords.__annotations__])
        first_name, first = next(iter(geometry.items()))
        arguments = {name: value for name, value in {**geometry, **keywords}.items() if value is not None}
        lookup = ""
        if isinstance(first, dict) and len(first) == 1:
            ((key, first),) = first.items()
            lookup = f"[{key!r}]"
        if (base := as_object(first)) is not None:
            base = _converted(base, self._kind)
            if base._kind != self._kind:
                example = f"`{lookup}.{first_name}`"
                remedy = f"give its arrays, as in {example}" if first_name in base._arguments else "give an array"
                raise TypeError(f"cugraft.{self._kind} cannot be made of what cugraft.{base._kind} draws; {remedy}")
            del arguments[first_name]
            arguments = _overridden(base._arguments, arguments, self._kind == "Volume")
        vars(self)["_arguments"] = arguments

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._arguments:
            raise AttributeError(f"this cugraft.{self._kind} has no `{name}`")
        return self._arguments[name]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"`{name}` cannot be set; `cugraft.{self._kind}(this, ...)` makes a changed copy, and `viewer[name]` is "
            "what a viewer draws"
        )

    def __repr__(self) -> str:
        def brief(value: Any) -> str:
            return f"<array {tuple(value.shape)}>" if hasattr(value, "shape") else repr(value)

        arguments = ", ".join(f"{name}={brief(value)}" for name, value in self._arguments.items())
        return f"cugraft.{self._kind}({arguments})"


class Points(Object):
    """Dots at `vertices` of shape (N, 3) or (N, 2), or spheres if there is a `radius` or `radii`."""

    _kind = "Points"

    def __init__(self, vertices: Any, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"vertices": vertices}, keywords)


class Arrows(Object):
    """Arrows from `vertices` along `vectors`, each of shape (N, 3) or (N, 2). `scale` multiplies their lengths."""

    _kind = "Arrows"

    def __init__(self, vertices: Any, vectors: Any = None, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"vertices": vertices, "vectors": vectors}, keywords)


class Lines(Object):
    """Paths of shape (paths, steps, 3), one path of shape (steps, 3), or vertices that `faces` of shape (M, 2) join.

    With a `radius` they are round tubes.
    """

    _kind = "Lines"

    def __init__(self, vertices: Any, faces: Any = None, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"vertices": vertices, "faces": faces}, keywords)


class Mesh(Object):
    """Vertices that `faces` of shape (M, 3), (M, 4) or (3M,) join, or a surface of shape (rows, columns, 3).

    In their place, `heights` of shape (rows, columns) rise along `up`, with the columns along x.
    """

    _kind = "Mesh"

    def __init__(
        self, vertices: Any = None, faces: Any = None, *, heights: Any = None, **keywords: Unpack[ObjectKeywords]
    ) -> None:
        super().__init__({"vertices": vertices, "faces": faces, "heights": heights}, keywords)


class Isosurface(Object):
    """Where the samples `field[x, y, z]` cross `level`. Lower values are inside.

    `scalars` takes a second field of the same shape, which colours the surface.
    """

    _kind = "Isosurface"

    def __init__(self, field: Any, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"field": field}, keywords)


class Image(Object):
    """Scalars of shape (H, W), or colours of shape (H, W, 3) or (H, W, 4), with the first row at the top."""

    _kind = "Image"

    def __init__(self, image: Any, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"image": image}, keywords)


class Volume(Object):
    """The samples `field[x, y, z]`, which give off their colours and absorb what is behind. NaN is empty.

    A field of shape (X, Y, Z, 4) has colours whose alpha is the opacity. With (X, Y, Z, 3), the brightest channel is.
    """

    _kind = "Volume"

    def __init__(self, field: Any, **keywords: Unpack[ObjectKeywords]) -> None:
        super().__init__({"field": field}, keywords)


class Splats(Object):
    """3D Gaussians, as gsplat's `rasterization` takes them.

    `means` has shape (N, 3), `quats` (N, 4) as w, x, y, z, `scales` (N, 3) as standard deviations, and `opacities` (N,)
    from 0 to 1. `colors` has shape (N, 3), or (N, K, 3) for 1, 4, 9 or 16 spherical harmonics.
    """

    _kind = "Splats"

    def __init__(
        self,
        means: Any,
        quats: Any = None,
        scales: Any = None,
        opacities: Any = None,
        colors: Any = None,
        **keywords: Unpack[_keywords.SplatKeywords],
    ) -> None:
        arrays = {"vertices": means, "quats": quats, "scales": scales, "opacities": opacities}
        super().__init__(arrays, {"colors": colors, **keywords})

    @property
    def means(self) -> Any:
        """Another name for `vertices`."""
        return self.vertices


_CLASSES: dict[str, Any] = {
    kind._kind: kind for kind in (Points, Arrows, Lines, Mesh, Isosurface, Image, Volume, Splats)
}


def as_object(value: Any) -> Object | None:
    """An object as it is, or the one that draws a trimesh."""
    if isinstance(value, Object):
        return value
    if not _trimesh.is_geometry(value):
        return None
    kind, arrays = _trimesh.arrays(value)
    result: Object = _CLASSES[kind](**arrays)
    return result


def _converted(base: Object, kind: str) -> Object:
    """Splats as their coloured centres, or a volume as its field's surface. Anything else is returned as it is."""
    arguments = base._arguments
    if (base._kind, kind) == ("Volume", "Isosurface"):
        return Isosurface(**{name: arguments[name] for name in arguments.keys() & {"field", "bounds", "poses"}})
    if (base._kind, kind) != ("Splats", "Points"):
        return base
    kept = {name: value for name, value in arguments.items() if name not in ("quats", "scales", "opacities", "scale")}
    if len(_shape(kept.get("colors"))) == 3:
        harmonics = kept["colors"] if hasattr(kept["colors"], "clip") else np.asarray(kept["colors"])
        kept["colors"] = (0.5 + _FIRST_HARMONIC * harmonics[:, 0]).clip(0, 1)
    return Points(**kept)


def changed(base: Object, keywords: Mapping[str, Any]) -> Object:
    """A copy with more keywords."""
    result: Object = _CLASSES[base._kind](base, **keywords)
    return result


def _overridden(base: Mapping[str, Any], changes: Mapping[str, Any], is_volume: bool) -> dict[str, Any]:
    """New colours or scalars take the place of those that cannot go with them, whichever keywords they came by."""
    poses = changes.get("poses", base.get("poses"))
    repainted = {_is_for_instances(name, changes[name], poses) for name in _PAINTS & changes.keys()}
    dropped = {
        name for name in _PAINTS & base.keys() if _is_for_instances(name, base[name], base.get("poses")) in repainted
    }
    if not _keywords.SCALARS.isdisjoint(changes):
        dropped |= _keywords.SCALARS | {"color", "uv", "texture"}
    elif "color" in changes or dropped & _keywords.SCALARS:
        # A volume's range also says what is empty.
        dropped |= _keywords.SCALARS | {"cmap", "legend"} | (set() if is_volume else {"range"})
    kept = {name: value for name, value in base.items() if name not in dropped}
    if "colors" in kept and "colors" in changes:
        # The two are for different things, so the instances' must say so.
        if _is_for_instances("colors", kept["colors"], base.get("poses")):
            kept["instance_colors"] = kept["colors"]
        else:
            changes = {"instance_colors" if name == "colors" else name: value for name, value in changes.items()}
    return kept | dict(changes)


def _is_for_instances(name: str, values: Any, poses: Any) -> bool:
    if name not in ("colors", "scalars") or poses is None:
        return name.startswith("instance_")
    return _shape(values)[:1] == _properties.pose_rows(_shape(poses))


def _shape(array: Any) -> tuple[int, ...]:
    """A tuple of integers is a viewer's shape."""
    if isinstance(array, tuple) and all(isinstance(side, int) for side in array):
        return array
    if isinstance(array, list | tuple):
        return (len(array), *_shape(array[0])) if array else (0,)
    return tuple(getattr(array, "shape", ()))


def load(path: str | os.PathLike[str]) -> dict[str, Object]:
    """Reads a file's object, under the file's stem.

    PLY, OBJ, glTF, GLB, STL, LAS, LAZ, XYZ, CSV and TSV give a `Mesh`, `Lines` or `Points`. A model of several parts
    gives an object for each, named `stem/part`, with its material, texture and instances. `.npy` and NIfTI give a
    `Volume`, and `.splat` or a PLY file of Gaussians gives `Splats`.
    """
    parts, notes = _native.load(path)
    for note in notes:
        _checks.warn(note)
    objects = {}
    for name, kind, keywords in parts:
        if kind == "Splats":
            keywords["means"] = keywords.pop("vertices")
        objects[name] = _CLASSES[kind](**keywords)
    return objects
