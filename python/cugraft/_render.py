"""One line from arrays to a picture or a window."""

from __future__ import annotations

import threading
import warnings
from typing import TYPE_CHECKING, Any

from . import _checks, _look, _native, _settings, _shapes
from ._picture import Picture
from ._running import Running
from ._viewer import Keywords, Viewer

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Easel(Running):
    """The session that `render` keeps, since opening the devices takes far longer than a frame."""

    def __init__(self, described: _look.Described, settings: _settings.Settings) -> None:
        super().__init__(_look.PATH, described.text(), [], settings)
        self.settings, self._structure = settings, described.structure

    def suits(self, wanted: _settings.Settings) -> bool:
        """Whether it differs in size alone. Arrays on the host and on its GPU can take turns."""
        if self._device is not None and wanted.backend != "cpu" and wanted.device in (None, self._device):
            wanted = wanted._replace(backend=self.settings.backend, device=self.settings.device)
        return wanted._replace(size=self.settings.size) == self.settings

    def prepare(self, described: _look.Described, size: tuple[int, int]) -> None:
        if size != self.settings.size:
            self._session.resize(size)
            self.settings = self.settings._replace(size=size)
        if described.structure != self._structure:
            self._structure = None
            self._session.reload(_look.PATH, described.text())
            self._structure = described.structure
        self._session.set_params(described.values())
        self.reset_view()

    def has_surface(self) -> bool:
        return any(self._session.read(self._order([], None), "surface.triangle_count")[0])


_easel: _Easel | None = None
_turn = threading.RLock()


def render(vertices: Any = None, faces: Any = None, *, depth: bool = False, **keywords: Unpack[Keywords]) -> Picture:
    """Draws arrays from PyTorch, CuPy, JAX, Warp, NumPy or any other library with DLPack. It needs no display.

    `vertices` of shape (N, 3) or (N, 2) are points, which `faces` of shape (M, 3) or (M, 2) join into triangles
    or lines. Vertices of shape (rows, columns, 3) are a surface. A `field` or an `image` takes their place.

    Arrays: `colors`, `scalars`, `normals`, `radii`, `field`, `image`.
    Look: `color`, `cmap`, `range`, `legend`, `radius`, `point_size`, `line_width`, `additive`, `smooth`,
    `roughness`, `metallic`, `glow`, `level`, `bounds`, `camera`, `target`, `fov`, `up`, `sky`, `background`,
    `wireframe`.
    Devices: `size`, `backend`, `device`, `raster`, `validate`.
    """
    global _easel
    _checks.keywords(keywords, [*Keywords.__annotations__, "depth"])
    taken = _shapes.take_all({"vertices": vertices, "faces": faces, **keywords})
    layout = _shapes.layout(_shapes.shapes_of(taken))
    described = _look.describe(layout, keywords, taken)
    settings = _settings.settings(keywords, {name: array.device for name, array in taken.items()})
    with _turn, _look.unseen():
        if _easel is not None and not _easel.suits(settings):
            _easel = None
        try:
            _easel = _easel or _Easel(described, settings)
            _easel.prepare(described, settings.size)
            picture = _easel._capture(_shapes.writes(layout, taken), None, depth)
            is_blank = layout.kind == "field" and not _easel.has_surface()
        except _native.Error:
            _easel = None
            raise
    if is_blank:
        warnings.warn(
            f"`field` has no surface, since it never crosses `level`, {described.params['level']}", stacklevel=2
        )
    return picture


def show(vertices: Any = None, faces: Any = None, **keywords: Unpack[Keywords]) -> None:
    """Shows what `render` takes in a window, and returns when that is closed."""
    with Viewer(vertices, faces, window=True, **keywords) as viewer:
        while viewer.draw():
            pass
