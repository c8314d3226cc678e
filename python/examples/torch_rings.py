"""Rocks tumble round a planet. One small mesh is drawn at many poses, which PyTorch writes in place."""

import torch
from running import flags, run

import cugraft

INNER, OUTER, STEP = 1.6, 3.2, 0.02
CORNERS = [[1.4, 0, 0], [0, 1, 0], [0, 0, 0.7], [-1, 0, 0], [0, -0.8, 0], [0, 0, -0.9]]
FACES = [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]

given = flags(__doc__, size=50_000, frames=200)
viewer = cugraft.Viewer(window=given.window, serve=given.serve, camera=(0, 2.6, 6.4), target=(0, -0.3, 0), sky="space")
torch.set_default_device(viewer.device)
torch.manual_seed(0)


def on_orbit(radius: torch.Tensor, angle: torch.Tensor) -> torch.Tensor:
    x, z = torch.broadcast_tensors(radius * angle.cos(), radius * angle.sin())
    return torch.stack([x, torch.zeros_like(x), z], dim=-1)


radii = torch.empty(given.size).uniform_(INNER, OUTER)
# The rocks start in one arc, which shears because the inner ones are faster.
angles = 0.9 * torch.randn(given.size)
speeds = radii**-0.5
spin_axes = torch.nn.functional.normalize(torch.randn(given.size, 3))
circles = on_orbit(torch.tensor([[INNER - 0.1], [OUTER + 0.1]]), torch.linspace(0, 2 * torch.pi, 200))

viewer["planet"] = cugraft.Points([[0, 0, 0]], radius=1, color="sandybrown", roughness=0.6)
viewer["edges"] = cugraft.Lines(circles, color="slategray", line_width=2)
viewer["rocks"] = cugraft.Mesh(
    torch.tensor(CORNERS) * 3 / given.size**0.5,
    FACES,
    poses=(given.size, 7),
    instance_scalars=speeds,
    cmap="plasma",
    glow=0.3,
)
poses = torch.from_dlpack(viewer["rocks"].poses)


def move() -> None:
    """A pose is a position, and then a quaternion x, y, z, w."""
    angles.add_(speeds / radii, alpha=STEP)
    half_turns = 4 * angles[:, None]
    poses[:, :3] = on_orbit(radii, angles)
    poses[:, 3:6] = spin_axes * half_turns.sin()
    poses[:, 6:] = half_turns.cos()


if poses.is_cuda:
    move()
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        move()
    viewer.attach(graph)
    run(viewer, given)
else:
    run(viewer, given, move)
