"""Pictures, and the files that they go into."""

from __future__ import annotations

import functools
import os
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _checks, _libraries, _native
from ._array import Array

if TYPE_CHECKING:
    from typing_extensions import Self


Output = Literal["depth", "normals", "ids"]
_OUTPUTS = get_args(Output)


class Wanted(NamedTuple):
    """What a picture has besides its colours, and how it is sampled."""

    depth: bool = False
    normals: bool = False
    ids: bool = False
    antialias: bool = True


_COLOURS_ONLY = Wanted()


def wanted(depth: bool, outputs: Iterable[Output] | None, antialias: bool) -> Wanted:
    if depth is False and outputs is None and antialias is True:
        return _COLOURS_ONLY
    if not isinstance(outputs, Iterable | None):
        raise TypeError(f"`outputs` must be a list such as ['depth', 'normals', 'ids'], not {outputs!r}")
    given = [outputs] if isinstance(outputs, str) else outputs or ()
    names = {_checks.one_of("outputs", name, _OUTPUTS) for name in given}
    is_smooth = _checks.switch("antialias", antialias)
    return Wanted(bool(depth) or "depth" in names, "normals" in names, "ids" in names, is_smooth)


class Picture(Array):
    """Rows from the top, columns, and red, green and blue as sRGB bytes. Later frames do not change it.

    With `background="transparent"`, a straight alpha follows those three.

    With a batch of cameras, it and its outputs have a further first axis. The outputs are taken at each pixel's centre,
    and are `None` unless `outputs` has asked for them. Each replay of a graph that has recorded a picture rewrites it.
    """

    def __init__(self, native: _native.Picture, give_notes: Callable[[], None]) -> None:
        rgb = native.rgb
        if native.is_recorded and rgb.device is not None:
            super().__init__(rgb, False, functools.partial(_libraries.synchronize, rgb.device), give_notes)
        else:
            super().__init__(rgb, give_notes=give_notes)
        self._picture = native

    @property
    def depth(self) -> Array | None:
        """How far ahead of the camera each pixel's surface is, or infinity where there is none."""
        return self._output(self._picture.depth)

    @property
    def normals(self) -> Array | None:
        """Each surface's unit normal, in the world's axes and facing the camera, or zeros."""
        return self._output(self._picture.normals)

    @property
    def ids(self) -> Array | None:
        """Each instance's id where its object has `ids`, or else the object's place in the list. -1 is nothing."""
        return self._output(self._picture.ids)

    def _output(self, array: _native.Array | None) -> Array | None:
        return None if array is None else Array(array, False, self._wait_for_streams, self._give_notes)

    def _single(self) -> _native.Picture:
        if self.ndim > 3:
            raise ValueError(f"this is a batch of {self.shape[0]} pictures; Pillow can save `batch.numpy()[index]`")
        self._wait_for_streams()
        return self._picture

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        contents = self._single().png()
        self._give_notes()
        return contents

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves a PNG, JPEG or EXR file. One that is there is replaced only once the new one is whole."""
        if Path(path).suffix.lower() not in (".png", ".jpg", ".jpeg", ".exr"):
            raise ValueError(f"`path` must end in .png, .jpg or .exr, not {os.fspath(path)!r}")
        self._single().save(path)
        self._give_notes()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        # Nobody writes to a picture to change a frame, so a copy from the GPU misleads nobody.
        return super().__array__(dtype, True if copy is None and self.device != "cpu" else copy)

    def _repr_png_(self) -> bytes | None:
        return self.png() if self.ndim == 3 else None

    def __repr__(self) -> str:
        batch = f"{self.shape[0]} of " if self.ndim > 3 else ""
        return f"cugraft.Picture({batch}{self.shape[-2]}×{self.shape[-3]}, device={self.device!r})"


class Video:
    """An `.mp4` or `.gif` file, made by ffmpeg. By default it has 60 pictures a second, or 50 in a GIF.

    It gets its name when it is closed. After an exception, or with no close, it gets one such as `x.partial.mp4`.
    """

    def __init__(self, path: str | os.PathLike[str], *, fps: float | None = None) -> None:
        self._path = Path(path).expanduser().absolute()
        self._is_closed = False
        if self._path.suffix.lower() not in (".mp4", ".gif"):
            raise ValueError(f"`path` must end in .mp4 or .gif, not {os.fspath(path)!r}")
        self._fps = None if fps is None else _checks.number("fps", fps)
        self._native: _native.Video | None = None
        self._scales = _native.ColourScales()

    def add(self, picture: Any) -> None:
        """Adds the next frame. All have one size.

        It is a `Picture`, or an array of shape (H, W, 3) or (H, W, 4) on any device, in sRGB: integers to 255
        (uint16: 65535), or floats to 1 or to 255. Alpha is ignored.
        """
        if self._is_closed:
            raise ValueError("the video is closed")
        frame = picture if isinstance(picture, Picture) else _rgb_bytes(picture, self._scales)
        if isinstance(frame, Picture):
            frame._single()
        height, width = frame.shape[:2]
        if self._native is None:
            self._native = _native.Video(self._path, (width, height), self._fps)
            weakref.finalize(self, self._native.end, False)
        if isinstance(frame, Picture):
            self._native.add(frame._picture)
            frame._give_notes()
        else:
            self._native.add_rgb((width, height), frame.tobytes())

    def close(self) -> None:
        """Finishes the file. With no pictures there is none."""
        self._end(is_complete=True)

    def _end(self, is_complete: bool) -> None:
        self._is_closed = True
        if self._native is not None:
            self._native.end(is_complete)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._end(is_complete=kind is None)


def _rgb_bytes(array: Any, scales: _native.ColourScales) -> NDArray[np.uint8]:
    borrowed = _libraries.borrow("picture", array)
    shape = borrowed.shape
    if shape[2:] not in [(3,), (4,)] or 0 in shape:
        remedy = "; `render(image=...)` makes a picture of scalars" if len(shape) == 2 else ""
        raise ValueError(f"`picture` must have shape (H, W, 3) or (H, W, 4), not {shape}{remedy}")
    if (masked := _libraries.masked(array)) is not None:
        borrowed = _libraries.borrow_masked("picture", masked, takes_nan=False)
    rgb = _libraries.to_numpy(borrowed)[..., :3]
    if rgb.dtype == np.uint8:
        return rgb
    white: float = 65535 if rgb.dtype == np.uint16 else 255 if rgb.dtype.kind in "iu" else 1
    if rgb.dtype.kind == "f":
        with np.errstate(over="ignore"):
            white = scales.next(rgb.astype(np.float32).tobytes())
    scaled = np.nan_to_num(rgb.astype(np.float64)).clip(0, white) * (255 / white)
    result: NDArray[np.uint8] = scaled.round().astype(np.uint8)
    return result
