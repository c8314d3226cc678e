"""Draw a PyTorch, CuPy or JAX array without it leaving the GPU.

`render` returns a picture, `show` opens a window, and a `Viewer` follows a running loop. Each takes arrays, or any
number of `Points`, `Arrows`, `Lines`, `Mesh`, `Isosurface`, `Image`, `Volume` and `Splats` objects. A `Scene` runs a
scene file.
"""

from ._array import Array
from ._camera import Camera
from ._handle import Handle
from ._native import VERSION as __version__
from ._native import Error
from ._objects import Arrows, Image, Isosurface, Lines, Mesh, Object, Points, Splats, Volume, load
from ._params import Params
from ._picture import Picture, Video
from ._render import render, show
from ._scene import Scene
from ._viewer import Viewer

__all__ = [
    "Array",
    "Arrows",
    "Camera",
    "Error",
    "Handle",
    "Image",
    "Isosurface",
    "Lines",
    "Mesh",
    "Object",
    "Params",
    "Picture",
    "Points",
    "Scene",
    "Splats",
    "Video",
    "Viewer",
    "Volume",
    "__version__",
    "load",
    "render",
    "show",
]

for _name in __all__:
    if callable(_public := globals()[_name]):
        _public.__module__ = __name__
