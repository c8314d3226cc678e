"""One line from arrays or objects to a picture or a window."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _keywords, _native, _notebook, _notes, _properties, _settings, _world
from ._group import Group
from ._picture import Output, Picture, Wanted, wanted
from ._properties import Description
from ._session import SessionOwner
from ._settings import Settings
from ._viewer import Viewer

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KEYWORDS = frozenset(
    [*_keywords.RenderKeywords.__annotations__, "vertices", "faces", "depth", "outputs", "antialias", "group"]
)


class _CachedSession(SessionOwner):
    """The session that `render` keeps, since opening the devices takes far longer than a frame."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._settings = settings

    def can_switch_to(self, wanted: Settings) -> bool:
        """Whether it has the right devices. Arrays on the host and on its GPU can take turns."""
        own = self._settings
        if wanted == own:
            return True
        if self._device is not None and wanted.backend != "cpu" and wanted.device in (None, self._device):
            wanted = wanted._replace(backend=own.backend, device=own.device)
        return wanted._replace(size=own.size, wireframe=own.wireframe) == own

    def render(
        self,
        objects: Sequence[Description],
        view: _native.View,
        settings: Settings,
        outputs: Wanted,
        group: Group | None,
    ) -> Picture:
        """It sets all of the world, so nothing is left of an earlier call, even of one that failed."""
        native = self._session.render(self._streams(None), objects, view, settings, outputs, group, _notes.caller())
        return Picture(native, self._session.give_notes)


_cached: _CachedSession | None = None
_lock = threading.RLock()


def render(
    vertices: Any = None,
    faces: Any = None,
    *,
    depth: bool = False,
    outputs: Iterable[Output] | None = None,
    antialias: bool = True,
    group: Any = None,
    **keywords: Unpack[_keywords.RenderKeywords],
) -> Picture:
    """Draws arrays from PyTorch, CuPy, JAX, Warp, NumPy or any other library with DLPack. It needs no display.

    `vertices` of shape (N, 3) or (N, 2) are points, which `faces` of shape (M, 2), (M, 3) or (M, 4) join into lines,
    triangles or quads. Vertices of shape (rows, columns, 3) are a surface. `heights`, a `field` or an `image` take
    their place. So does an object such as `Mesh` or a trimesh, a list or a dict of them, or a trimesh scene.

    Arrays: `colors`, `scalars` (or either after `face_` or `instance_`), `normals`, `radii`, `poses`, `ids`,
    `uv`, `texture`, `vectors`, `heights`, `field`, `image`.
    Appearance: `color`, `cmap`, `range`, `legend`, `radius`, `point_size`, `line_width`, `additive`, `smooth`,
    `roughness`, `metallic`, `glow`, `lit`, `opacity`, `alpha`, `cull`, `scale`, `level`, `bounds`, `labels`.
    View: `camera`, `target`, `fov`, `up`, `sky`, `background`, `shadows`, `occlusion`, `ground`, `clip`, `wireframe`,
    `axes`, `title`.
    Devices: `size`, `backend`, `device`, `raster`, `validate`.

    `outputs` lists any of "depth", "normals" and "ids", which the picture then has. `depth=True` adds the first.
    `antialias=False` takes one sample a pixel. With a `torch.distributed` `group`, every rank calls this with its own
    part of the data, and gets the picture of all the parts.
    """
    if group is None:
        return _render(vertices, faces, keywords, wanted(depth, outputs, antialias), None)
    ranks = Group(group)
    try:
        if keywords.get("raster") not in (None, "auto", "cuda"):
            raise ValueError("`group` needs raster='cuda', which it has by default")
        picture = _render(vertices, faces, {**keywords, "raster": "cuda"}, wanted(depth, outputs, antialias), ranks)
        ranks.gather(None)
    except Exception as error:
        ranks.report(error)
        raise
    return picture


def _render(vertices: Any, faces: Any, keywords: Mapping[str, Any], outputs: Wanted, group: Group | None) -> Picture:
    global _cached
    _keywords.check(keywords, _KEYWORDS)
    objects = _world.describe(vertices, faces, keywords, is_live=False)
    view = _properties.view(keywords, has_sliders=False)
    settings = _settings.settings(keywords, _world.devices(objects, view))
    with _lock:
        if _cached is not None and not _cached.can_switch_to(settings):
            _cached = None
        try:
            _cached = _cached or _CachedSession(settings)
            return _cached.render(list(objects.values()), view, settings, outputs, group)
        except _native.Error:
            _cached = None
            raise


def show(vertices: Any = None, faces: Any = None, **keywords: Unpack[_keywords.RenderKeywords]) -> None:
    """Shows what `render` takes in a window, and returns when that is closed.

    In a terminal with no display, it prints a URL and a browser is the window. In a notebook it displays a live widget,
    and returns at once.
    """
    has_display = any(os.environ.get(name) for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"])
    if _notebook.is_in_notebook() and _notebook.has_widgets():
        sys.modules["IPython.display"].display(Viewer(vertices, faces, **keywords))
    elif _notebook.is_in_notebook() and not has_display:
        raise _native.Error(
            f"there is no display, and a notebook's widget needs anywidget\n  help: {_notebook.INSTALL}"
        )
    elif not has_display and all(it is not None and it.isatty() for it in [sys.stdin, sys.stdout]):
        with Viewer(vertices, faces, serve=True, **keywords) as viewer:
            print(viewer.url, viewer._forwarding, "Q in the page goes on with the program.", sep="\n", flush=True)
            while not viewer._session.has_quit():
                time.sleep(0.05)
    else:
        with Viewer(vertices, faces, window=True, **keywords) as viewer:
            while viewer.draw():
                pass
