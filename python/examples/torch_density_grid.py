"""A grid of colours and densities learns a knot from pictures of it. The grid is drawn as a volume after each step.

With no display, open the URL that this prints, and turn the grid while it learns.
"""

import math

import torch
from running import flags, run
from torch.nn import functional

import cugraft

VIEWS = 48
# The extinction in a unit of length, where the grid's alpha is 1.
DENSITY = 60.0
BOUNDS = ((-1, -1, -1), (1, 1, 1))

given = flags(__doc__, size=128, frames=600)
side = given.size
grid = cugraft.Volume(torch.zeros(side, side, side, 4), bounds=BOUNDS, density=DENSITY)
viewer = cugraft.Viewer(
    {"grid": grid},
    window=given.window,
    serve=given.serve,
    size=(10 * side, 6 * side),
    camera=(1.3, 1.1, 2.6),
    background="black",
)
torch.set_default_device(torch.from_dlpack(viewer["grid"].field).device)
torch.manual_seed(0)


def linear(stored: torch.Tensor) -> torch.Tensor:
    """Colours in linear light, with an alpha of 1."""
    return functional.pad(stored[..., :3] ** 2.2, (0, 1), value=1)


def photograph_knot() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The origin, the direction and the light of each pixel's ray, from all round. Light is a colour and an alpha."""
    turn = torch.linspace(0, 2 * math.pi, 400)
    reach = 0.55 + 0.25 * (3 * turn).cos()
    path = torch.stack([reach * (2 * turn).cos(), reach * (2 * turn).sin(), 0.35 * (3 * turn).sin()], -1)
    hues = 0.6 + 0.4 * (turn[:, None] + 2.1 * torch.arange(3)).cos()
    knot = cugraft.Lines(path, radius=0.11, colors=hues * (0.85 + 0.15 * (40 * turn[:, None]).cos()), lit=False)

    # A camera's x is right, its y down and its z ahead.
    ahead = functional.normalize(torch.randn(VIEWS, 3))
    right = functional.normalize(torch.linalg.cross(ahead, torch.randn(VIEWS, 3)))
    poses = torch.stack([right, torch.linalg.cross(ahead, right), ahead, -3 * ahead], -1)
    pixels = 2 * side
    intrinsics = torch.tensor([[1.4 * pixels, 0, side], [0, 1.4 * pixels, side], [0, 0, 1]])
    cameras = cugraft.Camera(intrinsics, camera_to_world=poses)
    pictures = cugraft.render(knot, camera=cameras, size=(pixels, pixels), background="transparent")
    stored = torch.from_dlpack(pictures) / 255

    columns, rows = torch.meshgrid([torch.arange(pixels) + 0.5] * 2, indexing="xy")
    ways = torch.stack([columns, rows, torch.ones_like(rows)], -1) @ intrinsics.inverse().T
    directions = functional.normalize(torch.einsum("vij,hwj->vhwi", poses[..., :3], ways), dim=-1)
    origins = poses[:, None, None, :, 3].expand_as(directions)
    return origins.reshape(-1, 3), directions.reshape(-1, 3), (linear(stored) * stored[..., 3:]).reshape(-1, 4)


origins, directions, light = photograph_knot()
logits = torch.zeros(1, 4, side, side, side)
logits[:, 3] = -6
optimizer = torch.optim.Adam([logits.requires_grad_()], lr=0.1, eps=1e-12)


def march(rays: torch.Tensor) -> torch.Tensor:
    """The light that reaches these rays' origins."""
    step = 2 / side
    distances = 2 + step * (torch.arange(side) + torch.rand(len(rays), 1))
    points = origins[rays, None] + distances[..., None] * directions[rays, None]
    # `grid_sample` takes z, y, x.
    samples = functional.grid_sample(logits.sigmoid(), points.flip(-1)[None, None], align_corners=True)[0, :, 0]
    depths = DENSITY * step * samples[3]
    shares = (depths - depths.cumsum(-1)).exp() * (1 - (-depths).exp())
    return (shares[..., None] * linear(samples.permute(1, 2, 0))).sum(1)


def error() -> torch.Tensor:
    rays = torch.randint(len(light), (2 * side * side,))
    return functional.mse_loss(march(rays), light[rays])


def learn() -> None:
    optimizer.zero_grad()
    torch.autograd.backward(error())
    optimizer.step()
    viewer["grid"].update(logits[0].sigmoid().permute(1, 2, 3, 0))


run(viewer, given, learn)
print(f"mean square error of the pictures: {error().item():.5f}")
