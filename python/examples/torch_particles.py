"""Particles in the flow of Thomas's attractor. PyTorch moves them inside the viewer's own buffers."""

import torch
from running import flags, run

import cugraft

DRAG, STEP, SUBSTEPS = 0.15, 0.04, 4

given = flags(__doc__, size=1_000_000, frames=300)
viewer = cugraft.Viewer(
    given.size,
    scalars=True,
    window=given.window,
    serve=given.serve,
    cmap="plasma",
    range=(0.2, 1.6),
    camera=(14, 7, 11),
    sky="space",
    glow=0.6,
)
places, speeds = torch.from_dlpack(viewer.vertices), torch.from_dlpack(viewer.scalars)
places.uniform_(-4, 4)


def flow(at: torch.Tensor) -> torch.Tensor:
    return at.roll(-1, dims=1).sin() - DRAG * at


def move() -> None:
    for _ in range(SUBSTEPS):
        places.add_(flow(places + 0.5 * STEP * flow(places)), alpha=STEP)
    speeds.copy_(flow(places).norm(dim=1))


if places.is_cuda:
    # As a graph, all of that becomes a part of the frame's one launch.
    move()
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        move()
    viewer.attach(graph)
    run(viewer, given)
else:
    run(viewer, given, move)
