"""Pictures, and the files that they go into."""

from __future__ import annotations

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike, NDArray

from . import _checks, _native
from ._array import Array

if TYPE_CHECKING:
    from typing_extensions import Self


class Picture(Array):
    """Rows from the top, columns, and red, green and blue as sRGB bytes. Later frames do not change it."""

    def __init__(self, native: _native.Picture) -> None:
        super().__init__(native.rgb)
        self._picture = native

    @property
    def depth(self) -> Array | None:
        """With `depth=True`, how far ahead of the camera each pixel's surface is, or infinity where there is none."""
        depth = self._picture.depth
        return None if depth is None else Array(depth)

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return self._picture.png()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves a PNG file. One that is there is replaced only once the new one is whole."""
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f"`path` must end in .png, not {os.fspath(path)!r}; Pillow can save `picture.numpy()`")
        self._picture.save(path)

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
        self._path, self._is_closed = Path(path).expanduser().absolute(), False
        if self._path.suffix.lower() not in (".mp4", ".gif"):
            raise ValueError(f"`path` must end in .mp4 or .gif, not {os.fspath(path)!r}")
        self._fps = None if fps is None else _checks.number("fps", fps)
        self._native: _native.Video | None = None

    def add(self, picture: Picture) -> None:
        """Adds the next picture. All have one size."""
        if not isinstance(picture, Picture):
            raise TypeError(f"`picture` must be a cugraft.Picture, not {type(picture).__name__}")
        if self._is_closed:
            raise ValueError("the video is closed")
        if self._native is None:
            self._native = _native.Video(self._path, picture.shape[1::-1], self._fps)
            weakref.finalize(self, self._native.end, False)
        self._native.add(picture._picture)

    def close(self) -> None:
        """Finishes the file. With no pictures there is none."""
        self._end(is_whole=True)

    def _end(self, is_whole: bool) -> None:
        self._is_closed = True
        if self._native is not None:
            self._native.end(is_whole)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._end(is_whole=kind is None)
