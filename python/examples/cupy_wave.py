"""The wave equation on a square drum, struck twice. CuPy's captured step is a part of the frame's one launch."""

import cupy as cp
from running import flags, run

import cugraft

# The square of the distance that a wave goes in one step, in cells. Over 0.5 is unstable.
COURANT = 0.25

given = flags(__doc__, size=512, frames=90)
side, substeps = given.size, max(1, given.size // 128)
viewer = cugraft.Viewer(
    (side, side, 3),
    scalars=True,
    window=given.window,
    serve=given.serve,
    backend="cuda",
    cmap="red_blue",
    range=(0.05, -0.05),
    camera=(1.7, 1.5, 2.0),
    target=(0, -0.2, 0),
)

with cp.cuda.Stream(non_blocking=True) as stream:
    vertices, heights = cp.from_dlpack(viewer.vertices), cp.from_dlpack(viewer.scalars)
    z, x = cp.meshgrid(cp.linspace(-1, 1, side), cp.linspace(-1, 1, side), indexing="ij")
    vertices[..., 0], vertices[..., 2] = x, z
    for centre_x, centre_z in [(-0.35, 0.2), (0.4, -0.25)]:
        reach = cp.hypot(x - centre_x, z - centre_z)
        heights += 0.25 * cp.cos(28 * reach) * cp.exp(-50 * reach**2)
    # The step allocates nothing, because CuPy would give that memory to others once the capture had ended.
    inner = heights[1:-1, 1:-1]
    speeds, pull = cp.zeros_like(inner), cp.zeros_like(inner)

    def step() -> None:
        for _ in range(substeps):
            cp.multiply(inner, -4, out=pull)
            for neighbours in (heights[:-2, 1:-1], heights[2:, 1:-1], heights[1:-1, :-2], heights[1:-1, 2:]):
                cp.add(pull, neighbours, out=pull)
            cp.multiply(pull, COURANT, out=pull)
            cp.add(speeds, pull, out=speeds)
            cp.add(inner, speeds, out=inner)
        vertices[..., 1] = heights

    step()
    stream.begin_capture()
    step()
    viewer.attach(stream.end_capture())
    run(viewer, given)
