"""What a viewer and a scene have in common: frames, a window, and order with the caller's streams."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _checks, _libraries, _native
from ._array import Array
from ._params import Params
from ._picture import Picture, Wanted
from ._settings import Settings

if TYPE_CHECKING:
    from typing_extensions import Self

# How many seconds a session that nobody holds may take to finish. A kernel that never ends must not keep Python alive.
_CLOSE_TIMEOUT = 5.0

# Sessions that were dropped while a graph was being captured.
_pending_close: list[_native.Session] = []


class Update(NamedTuple):
    """What changes before a frame. If any of it is refused, nothing does."""

    name: str = ""
    """The object that takes `properties`."""
    properties: _native.Properties | None = None
    view: _native.View | None = None


def _close_when_safe(session: _native.Session, uses_cuda: bool) -> None:
    _pending_close.append(session)
    if not (uses_cuda and _libraries.is_capturing()):
        _close_pending()


def _close_pending() -> None:
    # There is nobody to tell of a failure.
    with contextlib.suppress(IndexError):
        while True:
            with contextlib.suppress(_native.Error):
                _pending_close.pop().close(_CLOSE_TIMEOUT)


class SessionOwner:
    """The base of `Viewer` and `Scene`. As a context manager, it closes at the end."""

    def __init__(self, settings: Settings, scene: str | None = None, values: Sequence[tuple[str, str]] = ()) -> None:
        _close_pending()
        self._session = _native.Session(settings, scene, values)
        self._device = self._session.cuda_device()
        self._finalizer = weakref.finalize(self, _close_when_safe, self._session, self._device is not None)
        self._is_window_closed = False
        if self._device is not None and (shortfall := self._session.shortfall()) is not None:
            _checks.warn(shortfall, RuntimeWarning)

    @property
    def description(self) -> str:
        """The devices, and the path between them."""
        return self._session.description()

    @property
    def device(self) -> str:
        """Where its buffers and pictures are: `"cpu"`, or such as `"cuda:0"`."""
        return "cpu" if self._device is None else f"cuda:{self._device}"

    @property
    def frame(self) -> int:
        """The next frame's number."""
        return self._session.frame()

    @property
    def params(self) -> Params:
        """The sliders: `params["radius"] = 0.1`."""
        return Params(self._session, self._how_to_set)

    def attach(self, graph: Any) -> None:
        """Runs a `torch.cuda.CUDAGraph(keep_graph=True)` or a `cupy.cuda.Graph` at the start of each frame's launch.

        Keep the arrays that it uses alive. PyTorch's is replayed once now, to see whether it draws random numbers:
        a graph that does is refused. `None` takes it out again.
        """
        if graph is None:
            self._session.attach(None)
        elif self._device is None:
            raise _native.Error("a CUDA graph cannot run on the CPU back end")
        else:
            self._session.attach(_libraries.graph(graph, self._device))

    def reset_view(self) -> None:
        """Undoes the mouse's moves. With no camera given, the view fits the next frame's geometry."""
        self._session.reset_view()

    def wait(self) -> None:
        """Waits for every frame so far, and reports one that failed."""
        self._session.finish()

    def close(self) -> None:
        """Waits for every frame, and frees all but the arrays that something still holds."""
        self._session.close(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            self._finalizer()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and type(self).__module__ == "cugraft":
            remedy = self._how_to_set(name) or "write into an array, or set a slider in `params`"
            raise AttributeError(f"`{name}` cannot be set; {remedy}")
        super().__setattr__(name, value)

    def _how_to_set(self, name: str) -> str | None:
        """The way to change something that is no attribute and no slider, if there is one."""
        return None

    def _streams(self, stream: Any) -> list[int]:
        return _libraries.streams(self._device, stream)

    def _wrap(self, buffer: _native.Array, is_transposed: bool = False) -> Array:
        """The array does not keep this owner alive, and outlasts its session."""
        session = self._session
        device = self._device

        def wait_for_streams() -> None:
            with contextlib.suppress(ValueError):
                session.wait_for_streams(_libraries.streams(device, None))

        return Array(buffer, is_transposed, wait_for_streams)

    def _draw(self, update: Update | None, stream: Any) -> bool:
        if not self._is_window_closed and not self._session.draw(self._streams(stream), update):
            self._is_window_closed = True
            self._session.close_window()
        return not self._is_window_closed

    def _capture(self, update: Update | None, stream: Any, wanted: Wanted, step: bool) -> Picture:
        native = self._session.capture(self._streams(stream), update, wanted, bool(step))
        return Picture(native, self._session.give_notes)
