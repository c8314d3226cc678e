"""One of a live viewer's objects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _checks, _keywords, _properties
from ._array import Array
from ._objects import as_object
from ._session import SessionOwner
from ._world import Key

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The arrays that each kind takes by position.
_POSITIONAL = {
    "Points": ["vertices"],
    "Arrows": ["vertices", "vectors"],
    "Isosurface": ["field"],
    "Image": ["image"],
    "Volume": ["field"],
    "Splats": ["means", "quats", "scales", "opacities", "colors"],
}


class Buffers:
    """An object's buffers, to write in place. Each has as many rows as there is room for, and never moves once lent."""

    def _lend(self, name: str) -> Array:
        raise NotImplementedError

    @property
    def vertices(self) -> Array:
        return self._lend("vertices")

    @property
    def faces(self) -> Array:
        """Its integers have 32 bits."""
        return self._lend("faces")

    @property
    def colors(self) -> Array:
        """sRGB from 0 to 1, or splats' harmonics."""
        return self._lend("colors")

    @property
    def scalars(self) -> Array:
        return self._lend("scalars")

    @property
    def vertex_colors(self) -> Array:
        return self._lend("vertex_colors")

    @property
    def vertex_scalars(self) -> Array:
        return self._lend("vertex_scalars")

    @property
    def face_colors(self) -> Array:
        return self._lend("face_colors")

    @property
    def face_scalars(self) -> Array:
        return self._lend("face_scalars")

    @property
    def instance_colors(self) -> Array:
        return self._lend("instance_colors")

    @property
    def instance_scalars(self) -> Array:
        return self._lend("instance_scalars")

    @property
    def normals(self) -> Array:
        return self._lend("normals")

    @property
    def uv(self) -> Array:
        return self._lend("uv")

    @property
    def texture(self) -> Array:
        """sRGB, from 0 to 1."""
        return self._lend("texture")

    @property
    def vectors(self) -> Array:
        return self._lend("vectors")

    @property
    def radii(self) -> Array:
        return self._lend("radii")

    @property
    def poses(self) -> Array:
        """In the form that they were given in: (N, 4, 4) or (N, 7)."""
        return self._lend("poses")

    @property
    def ids(self) -> Array:
        return self._lend("ids")

    @property
    def field(self) -> Array:
        """Indexed as `[x, y, z]`, with x running fastest in memory, unless z did in the array of a volume."""
        return self._lend("field")

    @property
    def means(self) -> Array:
        """Another name for `vertices`."""
        return self._lend("vertices")

    @property
    def quats(self) -> Array:
        return self._lend("quats")

    @property
    def scales(self) -> Array:
        return self._lend("scales")

    @property
    def opacities(self) -> Array:
        return self._lend("opacities")

    @property
    def heights(self) -> Array:
        return self._lend("heights")

    @property
    def image(self) -> Array:
        return self._lend("image")

    @property
    def count(self) -> Array:
        """One 32-bit integer: how many points or faces are drawn. One outside the buffer draws them all."""
        return self._lend("count")

    @property
    def instance_count(self) -> Array:
        """Likewise, how many of the poses."""
        return self._lend("instance_count")


class Handle(Buffers):
    """What `viewer[name]` gives. It is good until its object is removed or replaced. Only cugraft makes these."""

    def __init__(self, viewer: SessionOwner, key: Key, name: str) -> None:
        self._viewer = viewer
        self._key = key
        self._object = viewer._session.object(name)

    def update(self, *arrays: Any, stream: Any = None, **keywords: Unpack[_keywords.UpdateKeywords]) -> None:
        """Copies arrays in, with any number of rows, and changes the look. What is not given stays.

        It takes what the object's class does, in the same order, and `count` and `instance_count`. If anything is
        refused, nothing changes.
        """
        _keywords.check(keywords, _keywords.OF_AN_OBJECT)
        names = _POSITIONAL.get(self._object.kind, ["vertices", "faces"])
        if len(arrays) > len(names):
            raise TypeError(f"`update` takes only {' and '.join(f'`{it}`' for it in names)} without a keyword")
        if arrays and as_object(arrays[0]) is not None:
            raise TypeError(f"`update` takes arrays; `viewer[{self._key!r}] = ...` takes a whole object")
        by_position = dict(zip(names, arrays, strict=False))
        if twice := by_position.keys() & keywords.keys():
            raise TypeError(f"`{min(twice)}` is given both by position and by keyword")
        given = {**by_position, **keywords}
        if "means" in given and "vertices" in given:
            raise TypeError("`means` is another name for `vertices`, and both are given")
        properties = _properties.changes({"vertices" if name == "means" else name: it for name, it in given.items()})
        self._viewer._session.update(self._viewer._streams(stream), self._object, properties)

    @property
    def visible(self) -> bool:
        """A hidden object keeps its buffers, and does not count towards the fitted view."""
        return self._viewer._session.is_visible(self._object)

    @visible.setter
    def visible(self, value: bool) -> None:
        self._viewer._session.set_visible(self._object, _checks.switch("visible", value))

    def __setattr__(self, name: str, value: object) -> None:
        if name in _keywords.OF_AN_OBJECT:
            raise AttributeError(f"`{name}` cannot be set; call `update({name}=...)`")
        if not name.startswith("_") and name != "visible":
            raise AttributeError(f"`{name}` cannot be set; {_checks.suggestion(name, ['visible'])}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<cugraft.Handle of the {self._object.kind} {self._key!r}>"

    def _lend(self, name: str) -> Array:
        buffer = self._viewer._session.lend(self._object, name)
        if buffer is None:
            raise AttributeError(f"the object `{self._key}` has no `{name}`")
        has_samples = name != "poses" and len(buffer.shape) > 2
        return self._viewer._wrap(buffer, is_transposed=has_samples and self._object.is_x_fastest)
