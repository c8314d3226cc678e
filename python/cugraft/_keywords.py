"""The keywords of the public calls, and what to say of one that is in the wrong place."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, TypedDict

from . import _checks
from ._camera import Camera


class Arrays(TypedDict, total=False):
    """An object's arrays, besides `colors` and those that give its shape."""

    scalars: Any
    """A number for each vertex, face or instance, whichever their number fits first. They are shown through `cmap`."""
    vertex_colors: Any
    vertex_scalars: Any
    face_colors: Any
    face_scalars: Any
    instance_colors: Any
    instance_scalars: Any
    normals: Any
    uv: Any
    """A place in `texture` for each vertex: from 0 to 1 across it, and then up it. Outside those, it repeats."""
    texture: Any
    """Colours of shape (H, W, 3) or (H, W, 4) with the first row at the top, or the path of a PNG or JPEG file."""
    radii: Any
    """A radius for each point, which makes them spheres."""
    poses: Any
    """The object is drawn once for each: (N, 4, 4) matrices that act on column vectors, or (N, 7) for a position and a
    quaternion x, y, z, w. With a further first axis as long as a batch of cameras, camera b sees poses b."""
    ids: Any
    """An integer for each pose, which a picture's `ids` have for it."""


class Appearance(TypedDict, total=False):
    """How an object's arrays are drawn."""

    color: str | Sequence[float]
    """One colour for all, in sRGB: `"orange"`, `"#ff8800"` or `(1, 0.5, 0)`. It multiplies `colors`."""
    cmap: str | Sequence[str | Sequence[float]] | Callable[[Any], Any]
    """One of matplotlib's usual names, such as `"gray"` or `"RdBu_r"`, one of its colormaps, or colours to blend."""
    range: Sequence[float]
    """The scalars at the two ends of `cmap`. By default they are each frame's least and greatest."""
    legend: str | bool
    """The title of a colour bar, or `True` for one with no title."""
    labels: Sequence[Any]
    """A text beside each point or arrow's tip, in front of all the geometry. An empty one is not shown."""
    radius: float
    """In space. It makes points spheres and lines tubes, multiplies `radii`, and is that of arrows' shafts."""
    scale: float
    """What arrows' vectors or splats' scales are multiplied by: 1 by default."""
    opacity: float
    """From 0, which is not seen, to 1."""
    alpha: bool
    """The fourth number of each colour multiplies the opacity."""
    point_size: float
    """A point's width, in pixels of a picture 1080 high."""
    line_width: float
    """Likewise, a line's."""
    additive: bool
    """Points add their light to what is behind them."""
    smooth: bool
    """Finds smooth normals for a mesh, or interpolates an image or a volume. Only a volume is smooth by default."""
    cull: bool
    """Leaves out faces whose corners are seen to run clockwise."""
    roughness: float
    metallic: float
    glow: float
    lit: bool
    """`False` shows its colours exactly, with no light, haze or tone curve. That is the default of a volume, which with
    `True` shadows itself."""
    level: float
    """The value of a field at its surface: 0 by default, or 0.5 for booleans."""
    density: float
    """A volume's extinction in a unit of length at the top of `range`, or wherever its `opacity_curve` is 1. By default
    its longest side has an optical depth of 12 there."""
    opacity_curve: Sequence[float] | Sequence[Sequence[float]]
    """A volume's opacities from 0 to 1, evenly spread over `range`, or pairs of a share of the range and an opacity."""
    mode: Literal["emission", "maximum", "slices"]
    """How a volume is shown: by default its emission, or its slices if it is given any."""
    slice_x: float
    """Shows a volume's plane that is this share of the way along x, from 0 to 1."""
    slice_y: float
    slice_z: float
    bounds: Sequence[Sequence[float]]
    """The lowest and the highest corner of a field or an image, or the places of the first and the last of `heights`.
    By default the longest side of a field or of heights runs from -1 to 1."""


class SplatKeywords(Arrays, Appearance, total=False):
    """What `Splats` takes after its own arguments, of which `colors` is one."""

    capacity: int
    """How many rows of vertices, faces and poses its buffers have room for. A buffer that is lent cannot grow."""


class ObjectKeywords(SplatKeywords, total=False):
    """What every kind of object takes. One that does not go with its kind is an error when it is drawn."""

    colors: Any
    """For each vertex, face or instance, as `scalars` are. They are names, or sRGB: integers to 255 (uint16: 65535), or
    floats to 1 or to 255. A fourth counts only with `alpha`."""


class FlatKeywords(ObjectKeywords, total=False):
    """One object's, in a call that does not name its kind."""

    field: Any
    """Samples `field[x, y, z]`, in place of vertices. Its surface at `level` is drawn, with lower values inside."""
    image: Any
    """Rows of scalars or of colours, from the top, in place of vertices."""
    heights: Any
    """A surface of shape (rows, columns) that rises along `up`, in place of vertices."""
    vectors: Any
    """Makes the vertices the tails of arrows."""


class Counts(TypedDict, total=False):
    """Each is a number, or an array of one integer that may stay on the GPU."""

    count: Any
    """How many points or faces to draw from now on. Without it, they are those last given."""
    instance_count: Any
    """Likewise, how many of the poses."""


class View(TypedDict, total=False):
    """The camera and the light, for the whole picture."""

    camera: Camera | Sequence[float]
    """A `Camera`, or a position that looks at `target`. By default the view fits the geometry."""
    target: Sequence[float]
    fov: float
    up: Literal["y", "z", "-y", "-z"]
    """The axis that points up: y by default. "-y" and "-z" put an image's first row at the bottom."""
    sky: Literal["studio", "daylight", "stage", "evening", "sunset", "space"]
    """The first two have neutral light, which keeps the meaning of colours."""
    background: str | Sequence[float]
    """A plain sRGB colour in place of the sky, which still gives the light. "transparent" gives a straight alpha."""
    shadows: bool
    """The main light casts soft shadows. By default it does where there is a `ground`."""
    occlusion: bool
    """Creases and hollows are darkened, as they are by default."""
    ground: bool
    """A floor under the geometry shows its shadow, and nothing else."""
    clip: Sequence[Sequence[float]] | Sequence[Sequence[Sequence[float]]]
    """A plane as `(point, normal)`, or a list of them. All on the side that a normal points to is cut away."""
    axes: bool | Sequence[str]
    """Axes round the geometry, with ticks in its own units: `True`, or the names of x, y and perhaps z."""
    title: str
    """A text at the top of the picture."""


class Devices(TypedDict, total=False):
    """What is fixed when a viewer or a scene starts."""

    size: tuple[int, int]
    """The picture's width and height: (1280, 720) by default."""
    backend: Literal["auto", "cuda", "cpu"]
    device: Any
    """Such as 0, "cuda:0", "cpu" or a `torch.device`. By default it is the arrays', or PyTorch's current one."""
    raster: Literal["auto", "hardware", "compute", "cuda"]
    wireframe: bool
    validate: bool
    """Turns on Vulkan's validation layer, whose messages then become errors."""


class RenderKeywords(FlatKeywords, View, Devices, total=False):
    """What `render`, `show` and `Viewer` take."""


class FrameKeywords(FlatKeywords, Counts, View, total=False):
    """What a viewer's `draw` and `capture` take."""


class UpdateKeywords(FlatKeywords, Counts, total=False):
    """What a handle's `update` takes."""

    vertices: Any
    faces: Any
    means: Any
    quats: Any
    scales: Any
    opacities: Any


GEOMETRY = ("vertices", "faces", "heights", "vectors", "field", "image", "quats", "scales", "opacities")
ARRAYS = frozenset([*GEOMETRY, "colors", *Arrays.__annotations__])
COLOURS = frozenset(name for name in ARRAYS if name.endswith("colors"))
SCALARS = frozenset(name for name in ARRAYS if name.endswith("scalars"))
COUNTS = frozenset(Counts.__annotations__)
VIEW = frozenset(View.__annotations__)
OF_AN_OBJECT = frozenset(UpdateKeywords.__annotations__)

# What other libraries call our keywords.
_SYNONYMS = {
    "vertices": ("points", "positions", "xyz"),
    "faces": ("indices", "triangles", "quads", "edges", "pairs", "segments"),
    "heights": ("z", "elevation", "heightmap"),
    "poses": ("transform", "transforms", "matrix", "instances"),
    "size": ("width", "height", "resolution", "window_size"),
    "cmap": ("colormap",),
    "range": ("vmin", "vmax", "clim"),
    "legend": ("colorbar",),
    "scalars": ("c", "values"),
    "point_size": ("s",),
    "line_width": ("width",),
    "opacity": ("transparency",),
    "shadows": ("shadow",),
    "occlusion": ("ao", "ssao", "ambient_occlusion"),
    "ground": ("floor", "ground_plane"),
    "clip": ("clip_planes", "clipping_planes"),
    "labels": ("label", "text", "texts", "annotations"),
    "axes": ("axis", "xlabel", "ylabel", "zlabel", "show_bounds", "show_grid"),
    "level": ("isovalue",),
    "opacity_curve": ("transfer_function",),
    "bounds": ("spacing", "extent"),
    "quats": ("quaternions", "rotations"),
    "camera": ("eye",),
    "target": ("look_at",),
}

# Where each keyword belongs, for a call that does not take it.
_HOMES = {
    **dict.fromkeys(VIEW, "it is for the whole picture, so give it to `render`, `show`, `Viewer` or `draw`"),
    **dict.fromkeys(Devices.__annotations__, "only `render`, `show` and a new `Viewer` or `Scene` take it"),
    **dict.fromkeys(COUNTS, "only `update` and a viewer's frames take it"),
    "size": "only `render`, `show` and a new `Viewer` or `Scene` take the picture's; a point's is `point_size`",
    **dict.fromkeys(["depth", "outputs", "antialias"], "only `render` and `capture` take it"),
    "group": "only `render` takes it",
    "fps": "only `show` and a new `Viewer`, `Scene` or `Video` take it",
    "window": "`show` and `Viewer(window=True)` open one",
    "visible": "a viewer's object is hidden by `viewer[name].visible = False`",
    "name": "objects get their names from a dict, as in `render({'hull': mesh})`",
}


def check(given: Iterable[str], known: Collection[str]) -> None:
    """Raises for the first keyword that is not known."""
    for name in given:
        if name not in known:
            own = next((own for own, others in _SYNONYMS.items() if name in others and own in known), None)
            remedy = f"did you mean `{own}`?" if own else _HOMES.get(name) or _checks.suggestion(name, sorted(known))
            raise TypeError(f"there is no argument `{name}` here; {remedy}")
