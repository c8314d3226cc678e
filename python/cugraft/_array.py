"""The arrays that cugraft hands out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _libraries, _native

_CPU, _CUDA = 1, 2


class Array:
    """Memory on the GPU, or on the host with the CPU back end. It stays valid for as long as anything holds it.

    `torch.from_dlpack(array)` and `cupy.from_dlpack(array)` give this very memory, as does `numpy.asarray` on the host.
    Only cugraft makes these.
    """

    def __init__(
        self,
        native: _native.Array,
        is_transposed: bool = False,
        wait_for_streams: Callable[[], None] = lambda: None,
        give_notes: Callable[[], None] = lambda: None,
    ) -> None:
        """`wait_for_streams` is called before each copy, and `give_notes` after each one to the host."""
        self._native = native
        self._is_transposed = is_transposed
        self._wait_for_streams = wait_for_streams
        self._give_notes = give_notes
        self._shape = self._in_order(native.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._native.dtype)

    @property
    def device(self) -> str:
        """`"cpu"`, or such as `"cuda:0"`."""
        return "cpu" if self._native.device is None else f"cuda:{self._native.device}"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the frames so far, and while its viewer is open for your current stream."""
        return self._numpy_view(self._to_host())

    def _to_host(self) -> _native.Array:
        self._wait_for_streams()
        copy = self._native.to_host()
        self._give_notes()
        return copy

    def _in_order(self, axes: Sequence[int]) -> tuple[int, ...]:
        """From the order of the memory's axes to that of its own, or back."""
        return (*axes[2::-1], *axes[3:]) if self._is_transposed else tuple(axes)

    def _numpy_view(self, native: _native.Array) -> NDArray[Any]:
        shape = self._in_order(self.shape)
        interface = {"version": 3, "shape": shape, "typestr": self.dtype.str, "data": (native.address, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=native))
        return array.swapaxes(0, 2) if self._is_transposed else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._native.device is not None and not copy:
            raise TypeError(f"the array is on {self.device}, where NumPy cannot reach it; `.numpy()` makes a copy")
        array = self.numpy() if copy else self._numpy_view(self._native)
        return array if dtype is None else array.astype(dtype, copy=False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """With this, `cupy.asarray` and its like make no copy."""
        if self._native.device is None:
            raise AttributeError("the array is not on a GPU")
        self._native.make_stream_wait(_libraries.LEGACY_STREAM)
        stored = self._in_order(self.shape)
        sizes = [self.dtype.itemsize * math.prod(stored[axis + 1 :]) for axis in range(self.ndim)]
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self._in_order(sizes) if self._is_transposed else None,
            "typestr": self.dtype.str,
            "data": (self._native.address, False),
            "stream": _libraries.LEGACY_STREAM,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self._native.device is None else (_CUDA, self._native.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        native = self._native
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        is_copy = bool(copy) or wanted != own
        if wanted not in (own, (_CPU, 0)):
            raise BufferError(f"the array is on {self.device}, and cugraft copies it only there or to the host")
        if is_copy and copy is False:
            raise BufferError(f"the array is on {self.device}, so the host cannot have it without a copy")
        # Either copy has finished when it is returned, so no stream need wait for it.
        if wanted != own:
            native = self._to_host()
        elif is_copy:
            self._wait_for_streams()
            native = native.duplicate()
        elif native.device is not None and stream != -1:
            native.make_stream_wait(stream or _libraries.LEGACY_STREAM)
        is_versioned = max_version is not None and max_version[0] >= 1
        return native.capsule(self._is_transposed, is_versioned, is_copy)

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise TypeError("write through your own library, as in `torch.from_dlpack(array)[...] = values`")

    def __repr__(self) -> str:
        return f"cugraft.Array(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"
