"""Pictures, and the files that they go into."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _checks, _libraries, _native
from ._array import Array

if TYPE_CHECKING:
    from typing_extensions import Self


class Picture(Array):
    """Rows from the top, columns, and red, green and blue as sRGB bytes. Later frames do not change it."""

    def __init__(self, native: _native.Picture, give_notes: Callable[[], None]) -> None:
        super().__init__(native.rgb, give_notes=give_notes)
        self._picture = native

    @property
    def depth(self) -> Array | None:
        """With `depth=True`, how far ahead of the camera each pixel's surface is, or infinity where there is none."""
        depth = self._picture.depth
        return None if depth is None else Array(depth, give_notes=self._give_notes)

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        contents = self._picture.png()
        self._give_notes()
        return contents

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves a PNG file. One that is there is replaced only once the new one is whole."""
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f"`path` must end in .png, not {os.fspath(path)!r}; Pillow can save `picture.numpy()`")
        self._picture.save(path)
        self._give_notes()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        # Nobody writes to a picture to change a frame, so a copy from the GPU misleads nobody.
        return super().__array__(dtype, True if copy is None and self.device != "cpu" else copy)

    def _repr_png_(self) -> bytes:
        return self.png()

    def __repr__(self) -> str:
        return f"cugraft.Picture({self.shape[1]}×{self.shape[0]}, device={self.device!r})"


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
