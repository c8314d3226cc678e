"""A small network learns the signed distance to three linked rings. Its surface is meshed and drawn at each step."""

import torch
from running import flags, run
from torch import nn

import cugraft

WAVES, WIDTH, BATCH = 64, 128, 8192

given = flags(__doc__, size=96, frames=600)
viewer = cugraft.Viewer(
    field=(given.size,) * 3,
    window=given.window,
    serve=given.serve,
    color="#e8a33d",
    metallic=0.6,
    camera=(2.1, 1.6, 2.4),
)
field = torch.from_dlpack(viewer.field)
torch.set_default_device(field.device)
torch.manual_seed(0)

grid = torch.stack(torch.meshgrid([torch.linspace(-1, 1, given.size)] * 3, indexing="ij"), dim=-1)
samples, directions = torch.zeros(BATCH, 3), 4 * torch.randn(3, WAVES)
layers = nn.Sequential(nn.Linear(2 * WAVES, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 1))
optimizer = torch.optim.Adam(layers.parameters(), lr=3e-3, capturable=field.is_cuda)


def distance(at: torch.Tensor) -> torch.Tensor:
    """Each ring is stretched, and lies in a plane of its own."""
    rings = []
    for turn in range(3):
        x, y, z = at.roll(turn, dims=-1).unbind(-1)
        rings.append(torch.hypot(torch.hypot((x.abs() - 0.38).relu(), y) - 0.36, z) - 0.11)
    return torch.stack(rings).amin(0)


def network(at: torch.Tensor) -> torch.Tensor:
    phases = at @ directions
    result: torch.Tensor = layers(torch.cat([phases.sin(), phases.cos()], dim=-1))
    return result.squeeze(-1)


def learn() -> None:
    optimizer.zero_grad()
    nn.functional.mse_loss(network(samples), distance(samples)).backward()
    optimizer.step()
    with torch.no_grad():
        field.copy_(network(grid))


def pick_samples() -> None:
    """Outside the graph, which would pick the same ones in every frame."""
    samples.uniform_(-1, 1)


if field.is_cuda:
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            pick_samples()
            learn()
        torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        learn()
    viewer.attach(graph)
    run(viewer, given, pick_samples)
else:
    run(viewer, given, pick_samples, learn)
print(f"mean error of the field: {(field - distance(grid)).abs().mean().item():.4f}")
