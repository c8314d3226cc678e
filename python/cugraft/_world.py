"""Finds the named objects in what `render`, `show` and `Viewer` are given."""

from __future__ import annotations

from collections.abc import Mapping, ValuesView
from numbers import Integral
from typing import Any

from . import _keywords, _native, _properties, _trimesh
from ._objects import Object, as_object, changed
from ._properties import Description

Key = str | int
"""An object's name in a dict, or its index in a list."""

UNNAMED = ""
"""The library's name for an object that is given alone. Its sliders and its messages have no prefix."""


def describe(first: Any, faces: Any, keywords: Mapping[str, Any], *, is_live: bool) -> dict[Key, Description]:
    """`first` is vertices, one object or several. Keywords that are not an object's are passed over."""
    own = {name: value for name, value in keywords.items() if name in _keywords.OF_AN_OBJECT and value is not None}
    if isinstance(faces, Object):
        raise TypeError("the second argument is `faces`; put several objects in a list or a dict")
    if faces is not None:
        own["faces"] = faces
    single = None
    members = None
    if not hasattr(first, "__dlpack__"):
        single = as_object(first)
        members = {0: single} if single is not None else _members(first)
    if members is None:
        if is_live and first is None and not own:
            return {}
        return {0: _properties.describe(UNNAMED, None, {"vertices": first, **own}, is_live=is_live)}
    if own and len(members) != 1:
        name = min(own)
        raise TypeError(f"`{name}` is for one object, and there are {len(members)}; give it to the object itself")
    result = {}
    for key, member in members.items():
        thing = require_object(key, member)
        if "poses" in own and (_trimesh.is_scene(first) or _trimesh.is_scene(member)):
            raise TypeError("`poses` would replace a trimesh scene's own transforms; give it `scene.to_geometry()`")
        if own:
            thing = changed(thing, own)
        name = UNNAMED if single is not None else name_of(key)
        result[key] = _properties.describe(name, thing._kind, thing._arguments, is_live=is_live)
    if len({description.name for description in result.values()}) < len(result):
        raise ValueError("two objects have the same name, one as text and one as a number")
    return result


def devices(objects: Mapping[Key, Description], view: _native.View) -> dict[str, int]:
    """The CUDA devices of the arrays that are on one, by their keywords."""
    result = {name: device for description in objects.values() for name, device in description.properties.devices}
    for device in view.devices:
        result["camera"] = device
    return result


def name_of(key: object) -> str:
    if not isinstance(key, str | Integral):
        raise TypeError(f"an object's name must be text or a whole number, not {key!r}")
    return str(key)


def require_object(key: Key, value: Any) -> Object:
    """A group of one, such as `load` returns, counts as its object."""
    if (thing := as_object(value)) is not None:
        return thing
    members = _members(value)
    if members is None:
        kinds = "cugraft.Points, Arrows, Lines, Mesh, Isosurface, Image, Volume or Splats, or a trimesh"
        raise TypeError(f"`{key}` must be a {kinds}, not {type(value).__name__}")
    if len(members) != 1:
        raise TypeError(f"`{key}` holds {len(members)} objects, and a name is for one; give each a name of its own")
    return require_object(key, *members.values())


def _members(group: Any) -> Mapping[Any, Any] | None:
    """What a dict, a list of objects or a trimesh scene holds, or `None` for anything else."""
    if isinstance(group, Mapping):
        return group
    if isinstance(group, list | tuple | ValuesView):
        # One of each type is enough to tell a long list of numbers.
        samples = {type(item): item for item in group}.values()
        holds_objects = any(isinstance(it, Object | Mapping) or _trimesh.is_geometry(it) for it in samples)
        return dict(enumerate(group)) if holds_objects or not group else None
    if not _trimesh.is_scene(group):
        return None
    result = {}
    for name, (geometry, poses) in _trimesh.placed_geometry(group).items():
        result[name] = changed(require_object(name, geometry), {"poses": poses})
    return result
