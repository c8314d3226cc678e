"""Draw a PyTorch, CuPy or JAX array without it leaving the GPU.

`render` returns a picture, `show` opens a window, a `Viewer` follows a running loop, and a `Scene` runs a scene file.
"""

from ._array import Array
from ._native import VERSION as __version__
from ._native import Error
from ._params import Params
from ._picture import Picture, Video
from ._render import render, show
from ._scene import Scene
from ._viewer import Viewer

__all__ = ["Array", "Error", "Params", "Picture", "Scene", "Video", "Viewer", "__version__", "render", "show"]

for _public in (Array, Params, Picture, Scene, Video, Viewer, render, show):
    _public.__module__ = __name__
