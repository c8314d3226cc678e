"""A simulation step, a picture of each of its worlds, and a network that looks at them: all in one graph launch.

In each world a ball bounces beside a pillar. The network learns where the ball is from that world's picture. It needs a
GPU.
"""

import argparse

import torch

import cugraft

SIDE, STEP = 64, 0.05

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=256, help="how many worlds")
parser.add_argument("--frames", type=int, default=600)
parser.add_argument("--out", help="a .png file for the last pictures of the first worlds")
given = parser.parse_args()
torch.set_default_device("cuda")
torch.manual_seed(0)

# A pose is a position, and then a quaternion x, y, z, w. The first axis makes a world for each camera.
poses = torch.tensor([0.0, 0, 0, 0, 0, 0, 1]).repeat(given.size, 1, 1)
poses[:, 0, :3].uniform_(-1, 1)
velocities = torch.randn(given.size, 3)
eyes = torch.tensor([0.0, 1.5, 4.5]).repeat(given.size, 1)

things = {
    "ball": cugraft.Points([[0, 0, 0]], radius=0.3, color="tomato", poses=poses),
    "pillar": cugraft.Lines([[0, -1.3, 0], [0, 1.3, 0]], line_width=40, color="steelblue"),
}
viewer = cugraft.Viewer(things, camera=cugraft.Camera.look_at(eyes), size=(SIDE, SIDE), background="black")
places = torch.from_dlpack(viewer["ball"].poses)[:, 0, :3]

network = torch.nn.Sequential(
    torch.nn.Conv2d(3, 16, 4, stride=4),
    torch.nn.ReLU(),
    torch.nn.Flatten(),
    torch.nn.Linear(16 * (SIDE // 4) ** 2, 128),
    torch.nn.ReLU(),
    torch.nn.Linear(128, 3),
)
optimiser = torch.optim.Adam(network.parameters(), 1e-3, capturable=True)


def frame() -> tuple[torch.Tensor, torch.Tensor]:
    places.add_(velocities, alpha=STEP)
    velocities.copy_(torch.where(places.abs() > 1, -places.sign() * velocities.abs(), velocities))
    pictures = torch.from_dlpack(viewer.capture())
    loss = (network(pictures.permute(0, 3, 1, 2) / 255) - places).square().mean()
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
    optimiser.step()
    return pictures, loss.detach()


# A graph cannot allocate what it draws with, so one frame runs first. PyTorch wants that on a stream of its own.
stream = torch.cuda.Stream()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream):
    frame()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph, stream=stream):
    pictures, loss = frame()

for _ in range(given.frames):
    graph.replay()
torch.cuda.synchronize()
# It raises if a replay could not be drawn.
viewer.wait()
if given.out:
    row = torch.cat(list(pictures[:8]), dim=1)
    cugraft.render(image=row, size=(2 * row.shape[1], 2 * SIDE)).save(given.out)
print(f"the network's error in the ball's place: {loss.sqrt().item():.3f}")
