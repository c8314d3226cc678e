"""Calibrated and aimed cameras, alone or in a batch."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from . import _checks, _libraries, _native

_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "-x": (-1, 0, 0), "-y": (0, -1, 0), "-z": (0, 0, -1)}


class Borrowed(NamedTuple):
    arrays: list[tuple[str, _native.Input]]
    is_opengl: bool


class Camera:
    """A pinhole camera, from intrinsics `K` of shape (3, 3) in pixels and a rigid pose of shape (4, 4) or (3, 4).

    It has OpenCV's axes: x to the right, y down and z ahead. With `convention="opengl"` the pose's y is up and its z
    points back. The first pixel's centre is at (0.5, 0.5).

    An array with a further first axis makes a batch of cameras, and one without it serves them all. The arrays may be
    on the GPU, and are read each time that the camera is given to `render` or a viewer. They are its attributes.
    """

    def __init__(
        self,
        K: Any,
        world_to_camera: Any = None,
        *,
        camera_to_world: Any = None,
        convention: Literal["opencv", "opengl"] = "opencv",
    ) -> None:
        if (world_to_camera is None) == (camera_to_world is None):
            raise TypeError("a camera takes exactly one of `world_to_camera` and `camera_to_world`")
        _checks.one_of("convention", convention, ["opencv", "opengl"])
        given = {"K": _required("K", K), "world_to_camera": world_to_camera, "camera_to_world": camera_to_world}
        self._keep(given, is_opengl=convention == "opengl")

    @classmethod
    def look_at(
        cls, position: Any, target: Any = (0, 0, 0), up: Any = None, *, fov: Any = None, orthographic: Any = None
    ) -> Camera:
        """A camera at `position`. The top of its picture is towards `up`: a vector, or by default the world's axis.

        `fov` is in degrees from the bottom of the picture to the top, and is 40 by default. In its place,
        `orthographic` is the picture's height in the world's units.
        """
        if fov is not None and orthographic is not None:
            raise TypeError("a camera takes `fov` or `orthographic`, and not both")
        if isinstance(orthographic, bool):
            raise TypeError("`orthographic` is the picture's height in the world's units")
        if isinstance(up, str):
            up = _AXES[_checks.one_of("up", up, _AXES)]
        aim = {"position": _required("position", position), "target": _required("target", target)}
        camera = cls.__new__(cls)
        camera._keep({**aim, "up": up, "fov": fov, "orthographic": orthographic}, is_opengl=False)
        return camera

    def _keep(self, given: dict[str, Any], *, is_opengl: bool) -> None:
        arrays = {name: _as_array(name, value) for name, value in given.items() if value is not None}
        vars(self).update(arrays, _arrays=arrays, _is_opengl=is_opengl)

    def _borrow(self) -> Borrowed:
        own = vars(self)
        return Borrowed([(name, _libraries.borrow(name, it)) for name, it in own["_arrays"].items()], own["_is_opengl"])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"`{name}` cannot be set; write into the camera's array, or make another camera")

    def __repr__(self) -> str:
        arrays = vars(self)["_arrays"]
        arguments = [f"{name}={_describe(it)}" for name, it in arrays.items()]
        if vars(self)["_is_opengl"]:
            arguments.append("convention='opengl'")
        return f"cugraft.Camera{'' if 'K' in arrays else '.look_at'}({', '.join(arguments)})"


def _describe(array: Any) -> str:
    """One camera's numbers on the host are written out, so that a view can be copied into a script."""
    is_short = isinstance(array, np.ndarray) and array.size <= 16
    return str(array.tolist()) if is_short else f"<array {tuple(array.shape)}>"


def from_native(found: dict[str, Any]) -> Camera:
    position, target, up = found["position"], found["target"], found["up"]
    if found["intrinsics"] is None:
        return Camera.look_at(position, target, up, fov=found["fov"], orthographic=found["orthographic"])
    ahead = np.subtract(target, position)
    right = np.cross(ahead, up)
    pose = np.eye(4)
    pose[:3] = np.stack([*(it / np.linalg.norm(it) for it in [right, np.cross(ahead, right), ahead]), position], 1)
    return Camera(found["intrinsics"], camera_to_world=pose)


def _required(name: str, value: Any) -> Any:
    if value is None:
        raise TypeError(f"a camera needs `{name}`")
    return value


def _as_array(name: str, value: Any) -> Any:
    if _libraries.masked(value) is not None:
        raise ValueError(f"`{name}` has masked values; say what they are with `.filled()`")
    if hasattr(value, "__dlpack__"):
        return value
    try:
        return np.asarray(value, np.float64)
    except (TypeError, ValueError) as cause:
        raise TypeError(f"`{name}` must be an array of numbers: {cause}") from cause
