"""What a viewer and a scene have in common: frames, a window, and order with the caller's streams."""

from __future__ import annotations

import contextlib
import os
import warnings
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _libraries, _native
from ._array import Array
from ._params import Params
from ._picture import Picture
from ._settings import Settings

if TYPE_CHECKING:
    from typing_extensions import Self

Write = tuple[str, _native.Input | tuple[float, int], float]
"""A buffer's name, an array or a number and how many times it goes in, and a factor on an array."""

# How many seconds a session that nobody holds may take to finish. A kernel that never ends must not keep Python alive.
_PATIENCE = 5.0

# Sessions that were let go while a graph was being captured.
_abandoned: list[_native.Session] = []


def _let_go(session: _native.Session, uses_cuda: bool) -> None:
    _abandoned.append(session)
    if not (uses_cuda and _libraries.is_capturing()):
        _close_abandoned()


def _close_abandoned() -> None:
    # There is nobody to tell of a failure.
    with contextlib.suppress(IndexError):
        while True:
            with contextlib.suppress(_native.Error):
                _abandoned.pop().close(_PATIENCE)


class Running:
    """The base of `Viewer` and `Scene`. As a context manager, it closes at the end."""

    def __init__(
        self, path: str | os.PathLike[str], text: str | None, values: Sequence[tuple[str, str]], settings: Settings
    ) -> None:
        _close_abandoned()
        self._session = _native.Session(path, text, values, settings)
        _, self._device, shortfall = self._session.about()
        self._finalizer = weakref.finalize(self, _let_go, self._session, self._device is not None)
        self._has_lent = self._is_dismissed = False
        if shortfall is not None and self._device is not None:
            warnings.warn(shortfall, RuntimeWarning, stacklevel=3)

    @property
    def description(self) -> str:
        """The devices, and the path between them."""
        return self._session.about()[0]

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
        return Params(self._session, self._hint)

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
            self._has_lent = True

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
            remedy = "write into an array, or set a slider in `params`"
            raise AttributeError(f"`{name}` cannot be set; {remedy}")
        super().__setattr__(name, value)

    def _hint(self, name: str) -> str | None:
        """How to get a parameter that it lacks."""
        return None

    def _order(self, writes: Sequence[Write], stream: Any) -> tuple[Sequence[Write], list[int], bool]:
        return writes, _libraries.streams(self._device, stream), self._has_lent

    def _share(self, name: str, shape: tuple[int, ...] | None = None, is_transposed: bool = False) -> Array:
        session, device = self._session, self._device

        def catch_up() -> None:
            # The array outlasts the session.
            with contextlib.suppress(ValueError):
                session.write(([], _libraries.streams(device, None), False))

        array = Array(session.share(name), shape, is_transposed, catch_up)
        self._has_lent = True
        return array

    def _draw(self, writes: Sequence[Write], stream: Any) -> bool:
        if not self._is_dismissed and not self._session.draw(self._order(writes, stream)):
            self._is_dismissed = True
            self._session.close_window()
        return not self._is_dismissed

    def _capture(self, writes: Sequence[Write], stream: Any, depth: bool) -> Picture:
        return Picture(self._session.capture(self._order(writes, stream), bool(depth)))
