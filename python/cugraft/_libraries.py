"""What must be known about each array library. None is imported here: one counts once the program has imported it."""

from __future__ import annotations

import re
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

LEGACY_STREAM = 1
_CUDA, _CUDA_MANAGED = 2, 13

# Kernels whose place in their random sequence is fixed when they are captured: PyTorch's, cuRAND's and CuPy's.
_RANDOM_KERNEL = re.compile(
    r"PhiloxCudaState|gen_sequenced|gen_mtgp|gen_quasi|^cupy_(beta|binomial|standard_t|chisquare|f|geometric"
    r"|hypergeometric|logseries|noncentral_\w+|poisson|standard_gamma|vonmises|zipf|open_uniform)_kernel"
)


def borrow(name: str, array: Any) -> _native.Input:
    """Takes a view of an array, through DLPack."""
    try:
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(array, torch.Tensor):
            # `__dlpack__` takes many times as long, and refuses a gradient or a device that is not the current one.
            capsule = torch.utils.dlpack.to_dlpack(array.resolve_neg() if array.is_neg() else array)
            return _native.Input(capsule, _torch_stream(array.get_device()) if array.is_cuda else LEGACY_STREAM)
        if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
            array = _exportable(array)
        device_type, device = array.__dlpack_device__()
        cupy = sys.modules.get("cupy")
        stream = LEGACY_STREAM
        if cupy is not None and isinstance(array, cupy.ndarray):
            stream = cupy.cuda.get_current_stream(device).ptr or LEGACY_STREAM
        options = {"stream": stream} if device_type in (_CUDA, _CUDA_MANAGED) else {}
        try:
            capsule = array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:
            capsule = array.__dlpack__(**options)
        return _native.Input(capsule, stream)
    except (TypeError, ValueError, BufferError, RuntimeError) as cause:
        failure = TypeError if isinstance(cause, TypeError) else ValueError
        raise failure(f"`{name}` cannot be drawn: {cause}") from cause


def to_numpy(array: _native.Input) -> NDArray[Any]:
    """A copy on the host, once the array's stream has written it."""
    contents, offset, strides = array.copy_to_host()
    if array.dtype != "bfloat16":
        return np.ndarray(array.shape, array.dtype, contents, offset, strides)
    upper_halves: NDArray[np.uint16] = np.ndarray(array.shape, np.uint16, contents, offset, strides)
    return (upper_halves.astype(np.uint32) << 16).view(np.float32)


def masked(array: Any) -> Any:
    """The array as one of NumPy's masked arrays, or `None` if none of its values is masked."""
    array = _stack_masked(array)
    return array if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array) else None


def _stack_masked(array: Any) -> Any:
    """Makes one masked array of lists that hold any, however deep. Anything else is returned as it is."""
    if not isinstance(array, list | tuple):
        return array
    rows = [_stack_masked(row) for row in array]
    return np.ma.stack(rows) if any(isinstance(row, np.ma.MaskedArray) for row in rows) else array


def borrow_masked(name: str, array: Any, takes_nan: bool) -> _native.Input:
    """Borrows a masked array, with NaN for its masked values."""
    if not takes_nan:
        raise ValueError(f"`{name}` has masked values; say what they are with `.filled()`")
    borrowed = borrow(name, array.astype(np.promote_types(array.dtype, np.float32)).filled(np.nan))
    if name in ("vertices", "poses", "radii") and np.isfinite(array.compressed()).all():
        borrowed.expect_gaps()
    return borrowed


def _exportable(given: Any) -> Any:
    """Makes it a NumPy array, and copies one that NumPy would refuse to export."""
    array = np.asarray(given)
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"it is a {type(given).__name__}, not an array")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"it is not an array of real numbers, and NumPy takes it for {array.dtype}")
    dtype = np.dtype(np.float64) if array.dtype.itemsize > 8 else array.dtype.newbyteorder("=")
    is_exportable = array.flags.aligned and (array.flags.writeable or np.lib.NumpyVersion(np.__version__) >= "2.1.0")
    return array.astype(dtype, copy=not is_exportable)


def _torch_cuda() -> Any:
    """`torch.cuda`, or `None` until the program has started it."""
    torch = sys.modules.get("torch")
    return torch.cuda if torch is not None and torch.cuda.is_initialized() else None


def current_device() -> int | None:
    return cuda.current_device() if (cuda := _torch_cuda()) else None


def streams(device: int | None, given: Any) -> list[int]:
    """The streams to keep order with."""
    if device is None:
        return []
    handles = _current_streams(device) if given is None else [_handle(given)]
    return [handle or LEGACY_STREAM for handle in handles] or [LEGACY_STREAM]


def _torch_stream(device: int) -> int:
    torch = sys.modules["torch"]
    # What PyTorch's own compiler calls. It makes no `Stream`, which would be a tenth of a frame's time.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return int(raw_stream(device) if raw_stream else torch.cuda.current_stream(device).cuda_stream) or LEGACY_STREAM


def _current_streams(device: int) -> list[int]:
    handles = [_torch_stream(device)] if _torch_cuda() else []
    if (cupy := sys.modules.get("cupy")) is not None:
        handles.append(cupy.cuda.get_current_stream(device).ptr)
    if (warp := sys.modules.get("warp")) is not None and warp.is_cuda_available():
        handles.append(warp.get_stream(f"cuda:{device}").cuda_stream)
    return handles


def synchronize(device: int) -> None:
    """Waits for each library's current stream."""
    if cuda := _torch_cuda():
        cuda.current_stream(device).synchronize()
    if (cupy := sys.modules.get("cupy")) is not None:
        cupy.cuda.get_current_stream(device).synchronize()
    if (warp := sys.modules.get("warp")) is not None and warp.is_cuda_available():
        warp.synchronize_stream(warp.get_stream(f"cuda:{device}"))


def _handle(stream: Any) -> int:
    if callable(protocol := getattr(stream, "__cuda_stream__", None)):
        return int(protocol()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or handle < 0:
        raise TypeError(f"`stream` must be a CUDA stream or its handle, not {stream!r}")
    return handle


def is_capturing() -> bool:
    """Whether this thread is capturing a graph, which freeing memory would spoil."""
    cuda = _torch_cuda()
    if cuda and cuda.is_current_stream_capturing():
        return True
    cupy = sys.modules.get("cupy")
    return cupy is not None and bool(cupy.cuda.get_current_stream().is_capturing())


def graph(captured: Any, device: int) -> _native.Graph:
    """Copies a library's graph, unless it would draw the same random numbers in every frame."""
    is_torch = hasattr(captured, "replay")
    try:
        handle = captured.raw_cuda_graph() if is_torch else getattr(captured, "graph", None)
    except (RuntimeError, AttributeError) as cause:
        raise ValueError(
            "`graph` must be made as torch.cuda.CUDAGraph(keep_graph=True), and then captured, in PyTorch 2.8 or later"
        ) from cause
    if not isinstance(handle, int) or not handle:
        raise TypeError(f"`graph` must be a torch.cuda.CUDAGraph or a cupy.cuda.Graph, not {type(captured).__name__}")
    copy = _native.Graph(handle, device, captured)
    if any(map(_RANDOM_KERNEL.search, copy.kernels)) or (is_torch and _moves_the_generator(captured, device)):
        raise ValueError(
            "`graph` draws random numbers, and would draw the same ones in every frame, because its library moves "
            "the generator on from the host. Fill an array with them before each frame, and have the graph read that"
        )
    return copy


def _moves_the_generator(captured: Any, device: int) -> bool:
    """A kernel such as attention's hides its dropout, so this replays the graph."""
    generator = sys.modules["torch"].cuda.default_generators[device]
    before = generator.get_offset()
    captured.replay()
    return bool(generator.get_offset() != before)
