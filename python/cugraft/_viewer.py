"""A live view of a simulation or a training loop."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat, overload

from . import _camera, _checks, _keywords, _notebook, _properties, _settings, _world
from ._array import Array
from ._camera import Camera
from ._handle import Buffers, Handle
from ._objects import as_object
from ._picture import Output, Picture, wanted
from ._session import SessionOwner, Update
from ._world import UNNAMED, Key

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KEYWORDS = frozenset(_keywords.RenderKeywords.__annotations__).union(
    ["vertices", "faces", "window", "fps", "serve", "port", "host", "allow_origin"]
)
_FRAME_KEYWORDS = _keywords.OF_AN_OBJECT | _keywords.VIEW


class Viewer(SessionOwner, Buffers):
    """Draws frame after frame from buffers that your code writes in place, or from arrays that it is given.

    It takes what `render` does, or nothing. In place of an array, give its shape as a tuple, or for `vertices` and
    `faces` their number, or `True` for one that has a value for each vertex. It starts as zeros, but
    `poses` as the identity.

    `viewer[name]` is a `Handle`, `viewer[name] = thing` adds or replaces an object, and `del viewer[name]` removes one.
    A list's objects go by their index, and one that is given alone is 0. That object's buffers, or the only one's, are
    also the viewer's own attributes.

    With `serve=True` a browser shows it, at `url`. That is on loopback unless `host` is given, and `allow_origin` names
    a proxy's origin. In a notebook, a viewer displays as a live widget. For those and for a window, `draw` keeps to
    `fps` frames a second. By default that is 60 for a window, and otherwise `None`, which is no limit.
    """

    def __init__(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        window: bool = False,
        fps: float | Literal["auto"] | None = "auto",
        serve: bool = False,
        port: int | None = None,
        host: str | None = None,
        allow_origin: str | Iterable[str] = (),
        **keywords: Unpack[_keywords.RenderKeywords],
    ) -> None:
        _keywords.check(keywords, _KEYWORDS)
        origins = [allow_origin] if isinstance(allow_origin, str) else list(allow_origin)
        if not isinstance(serve, bool):
            raise TypeError(f"`serve` must be True or False, not {serve!r}; `port` and `host` say where")
        if serve and window:
            raise ValueError("a viewer takes `window` or `serve`, and not both")
        if not serve and (port is not None or host is not None or origins):
            raise ValueError("`port`, `host` and `allow_origin` need `serve=True`")
        port = None if port is None else _checks.integer("port", port, 0, 65535)
        objects = _world.describe(vertices, faces, keywords, is_live=True)
        view = _properties.view(keywords, has_sliders=True)
        self._settings = _settings.settings(
            keywords, _world.devices(objects, view), window, 60 if fps == "auto" else fps
        )
        super().__init__(self._settings)
        self._interval = 0.0 if fps in ("auto", None) else 1 / self._settings.fps
        self._next_frame_due = 0.0
        self._url: str | None = None
        self._forwarding: str | None = None
        self._channel: _notebook.Channel | None = None
        # The library's names are text, so this has the key of each object whose key is a number.
        self._indices = {it.name: key for key, it in objects.items() if not isinstance(key, str)}
        try:
            self._session.set_world(self._streams(None), list(objects.values()), view)
            if serve:
                self._session.serve()
                self._url, self._forwarding, warning = self._session.listen(host, port, origins)
                if warning is not None:
                    _checks.warn(warning, RuntimeWarning)
        except BaseException:
            self._finalizer()
            raise

    @property
    def url(self) -> str | None:
        """Where a browser finds it, with the token, if it was made with `serve=True`."""
        return self._url

    @property
    def camera(self) -> Camera:
        """The view that the user has turned to, for `render`. Until then it is the given camera, or the fitted view."""
        return _camera.from_native(self._session.camera(self._streams(None)))

    @overload
    def slider(self, name: str, default: int, low: int, high: int) -> int: ...
    @overload
    def slider(self, name: str, default: float, low: float, high: float, *, log: bool = False) -> float: ...
    def slider(self, name: str, default: float, low: float, high: float, *, log: bool = False) -> float:
        """Where the overlay's slider of this name stands. The first call adds it. Three integers give an integer."""
        given = {"default": default, "low": low, "high": high}
        is_whole = not log and all(isinstance(it, Integral) for it in given.values())
        start, *ends = (_checks.number(key, it) for key, it in given.items())
        value = self._session.slider(name, start, ends, is_whole, bool(log))
        return int(value) if is_whole else value

    def button(self, name: str) -> bool:
        """`True` once for each press of the overlay's button of this name. The first call adds it."""
        return self._session.button(name)

    def plot(self, name: str, value: SupportsFloat) -> None:
        """Adds a number to the overlay's plot of this name. A tensor on the GPU is waited for."""
        self._session.plot(name, float(value))

    def pause(self) -> None:
        """Makes the next `draw` wait until the user goes on. With no window and no page to serve, it does nothing."""
        self._session.pause()

    def _repr_mimebundle_(self, **_: object) -> Any:
        if self._settings.window or not _notebook.is_in_notebook():
            return None
        if not _notebook.has_widgets():
            return {"text/plain": f"<cugraft.Viewer; for a live view here: {_notebook.INSTALL}>"}
        if self._channel is None:
            self._session.serve()
            self._channel = _notebook.Channel(self._session.entrance(), self._settings.size)
        _notebook.keep_alive(self, self._channel)
        return self._channel.widget._repr_mimebundle_()

    def draw(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        stream: Any = None,
        **keywords: Unpack[_keywords.FrameKeywords],
    ) -> bool:
        """Draws a frame, once your stream has got this far. The stream then waits for it, and the host does not.

        `camera`, `target`, `fov` and the other keywords of the view count from this frame on. The rest update the
        viewer's one object, as `Handle.update` does. `stream` is by default the current one of PyTorch, CuPy and Warp.

        `False` means that the user has closed the window or the page's viewer, and nothing was drawn.
        """
        if self._interval and (self._url is not None or self._channel is not None):
            now = time.monotonic()
            time.sleep(max(self._next_frame_due - now, 0))
            self._next_frame_due = max(self._next_frame_due, now) + self._interval
        return self._draw(self._update(vertices, faces, keywords), stream)

    def capture(
        self,
        vertices: Any = None,
        faces: Any = None,
        *,
        depth: bool = False,
        outputs: Iterable[Output] | None = None,
        antialias: bool = True,
        step: bool = True,
        stream: Any = None,
        **keywords: Unpack[_keywords.FrameKeywords],
    ) -> Picture:
        """As `draw`, but it returns the frame's picture. With `step=False`, an attached graph does not run.

        Inside `torch.cuda.graph` it is recorded, with the settings and the counts that it has now. Call it once before
        that in the same way, so that all its memory is there.
        """
        return self._capture(self._update(vertices, faces, keywords), stream, wanted(depth, outputs, antialias), step)

    def __getitem__(self, key: Key) -> Handle:
        return Handle(self, key, self._existing_name(key))

    def __setitem__(self, key: Key, value: Any) -> None:
        name = self._name(key)
        thing = _world.require_object(key, value)
        description = _properties.describe(name, thing._kind, thing._arguments, is_live=True)
        self._session.insert(self._streams(None), description)
        if not isinstance(key, str):
            self._indices[name] = key

    def __delitem__(self, key: Key) -> None:
        name = self._existing_name(key)
        self._session.remove(name)
        self._indices.pop(name, None)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str | Integral) and self._session.has_object(self._name(key))

    def __iter__(self) -> Iterator[Key]:
        """The objects' names, in the order that they were added in."""
        return iter([self._indices.get(name, name) for name in self._session.object_names()])

    def __len__(self) -> int:
        return self._session.object_count()

    def __bool__(self) -> bool:
        """A viewer with no objects is still a viewer, as in `if viewer: viewer.draw()`."""
        return True

    def _name(self, key: object) -> str:
        name = _world.name_of(key)
        return UNNAMED if name == "0" and UNNAMED in self._indices else name

    def _existing_name(self, key: Key) -> str:
        name = self._name(key)
        if not self._session.has_object(name):
            raise KeyError(f"there is no object `{key}`; {_checks.suggestion(key, [str(it) for it in self])}")
        return name

    def _main_key(self, failure: type[Exception], member: str) -> Key:
        """Of the object that was given alone, or of the only one. `member` is what its handle would be asked for."""
        if UNNAMED in self._indices:
            return 0
        keys = list(self)
        if not keys:
            raise failure("this viewer has no objects; add one, as in `viewer['dots'] = cugraft.Points(vertices)`")
        if len(keys) > 1:
            raise failure(f"this viewer has {len(keys)} objects; say which, as in `viewer[{keys[0]!r}].{member}`")
        return keys[0]

    def _lend(self, name: str) -> Array:
        return self[self._main_key(AttributeError, name)]._lend(name)

    def _how_to_set(self, name: str) -> str | None:
        if name in _keywords.VIEW:
            return f"give it to a frame, as in `viewer.draw({name}=...)`"
        if name == "visible":
            return "set an object's, as in `viewer[name].visible = False`"
        return f"call `viewer[name].update({name}=...)`" if name in _keywords.OF_AN_OBJECT else None

    def _update(self, vertices: Any, faces: Any, keywords: Mapping[str, Any]) -> Update | None:
        if vertices is None and faces is None and not keywords:
            return None
        # This runs in every frame, so the usual call, with arrays alone, skips all that it can.
        if not hasattr(vertices, "__dlpack__") and (isinstance(vertices, dict) or as_object(vertices) is not None):
            raise TypeError("a frame takes arrays; `viewer[name] = ...` adds or replaces an object")
        own = {"vertices": vertices, "faces": faces, **keywords}
        view = None
        if not _keywords.OF_AN_OBJECT.issuperset(keywords):
            _keywords.check(keywords, _FRAME_KEYWORDS)
            view = _properties.view(keywords, has_sliders=True)
            own = {name: value for name, value in own.items() if name not in _keywords.VIEW}
        for name, value in own.items():
            if value is not None:
                main = UNNAMED if UNNAMED in self._indices else str(self._main_key(ValueError, f"update({name}=...)"))
                return Update(main, _properties.changes(own), view)
        return Update(view=view)
