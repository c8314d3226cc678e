"""Times `render` on PyTorch tensors beside the fastest peer for each work, and prints a table row for each.

It needs a GPU, with cugraft, PyTorch and trimesh installed. nvdiffrast and diso are timed where they are installed. A
figure is the median wall time of one call, from an idle GPU until its result is there as a tensor.
"""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import trimesh
from measuring import chosen_parts
from torch_timing import installed, milliseconds

import cugraft

Size = tuple[int, int]
Mesh = tuple[torch.Tensor, torch.Tensor]

EYE = (2.0, 1.6, 2.6)
FOV = 40
FULL_HD = (1920, 1080)


def compare(work: str, own: Callable[..., Any], peer_name: str, peer: Callable[[], object] | None, calls: int) -> None:
    """`own` takes `occlusion`. The ratio is without that, since no peer has it."""
    ours = milliseconds(lambda: torch.from_dlpack(own(occlusion=False)), calls)
    occluded = milliseconds(lambda: torch.from_dlpack(own(occlusion=True)), calls)
    row = f"| {work} | {ours:.3f} | {occluded:.3f} | {peer_name}"
    if peer is None:
        print(f"{row} is not installed | |", flush=True)
        return
    theirs = milliseconds(peer, calls)
    print(f"{row}: {theirs:.3f} | {theirs / ours:.1f}× |", flush=True)


def sphere() -> Mesh:
    """20,480 triangles."""
    shape = trimesh.creation.icosphere(subdivisions=5)
    return torch.tensor(shape.vertices).float().cuda(), torch.tensor(shape.faces).int().cuda()


def hills(side: int) -> Mesh:
    steps = torch.linspace(-1, 1, side, device="cuda")
    z, x = torch.meshgrid(steps, steps, indexing="ij")
    vertices = torch.stack([x, 0.5 * (4 * x).sin() * (4 * z).cos(), z], -1).reshape(-1, 3)
    corners = torch.arange(side * side, device="cuda").reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = corners + torch.tensor([0, 1, side, 1, side + 1, side], device="cuda")
    return vertices, faces.reshape(-1, 3).int()


def ring_of_eyes(count: int) -> torch.Tensor:
    angles = torch.linspace(0, 6.28, count, device="cuda")
    return torch.stack([3.5 * angles.sin(), torch.ones_like(angles), 3.5 * angles.cos()], 1)


def clip_from_world(eyes: torch.Tensor, size: Size) -> torch.Tensor:
    """OpenGL's matrices, for cameras that look at the origin."""
    back = torch.nn.functional.normalize(eyes)
    right = torch.nn.functional.normalize(torch.stack([back[:, 2], torch.zeros_like(back[:, 0]), -back[:, 0]], 1))
    axes = torch.stack([right, torch.linalg.cross(back, right), back], 1)
    views = torch.eye(4, device="cuda").repeat(len(eyes), 1, 1)
    views[:, :3, :3] = axes
    views[:, :3, 3:] = -axes @ eyes[:, :, None]
    focal, near, far = 1 / math.tan(math.radians(FOV / 2)), 0.1, 50
    lens = np.diag([focal * size[1] / size[0], focal, (near + far) / (near - far), 0])
    lens[2, 3], lens[3, 2] = 2 * near * far / (near - far), -1
    return torch.tensor(lens).float().cuda() @ views


def with_nvdiffrast(mesh: Mesh, eyes: torch.Tensor, size: Size, antialias: bool) -> Callable[[], object] | None:
    """Its picture is unlit, and all that does not change between calls is made beforehand."""
    if (peer := installed("nvdiffrast.torch")) is None:
        return None
    vertices, faces = mesh
    context = peer.RasterizeCudaContext()
    colours = vertices.abs()[None].contiguous()
    homogeneous = torch.cat([vertices, torch.ones_like(vertices[:, :1])], 1)
    transposed = clip_from_world(eyes, size).mT.contiguous()
    topology = peer.antialias_construct_topology_hash(faces)

    def draw() -> object:
        clip = homogeneous @ transposed
        samples = peer.rasterize(context, clip, faces, size[::-1], grad_db=False)[0]
        picture = peer.interpolate(colours, samples, faces)[0]
        return peer.antialias(picture, samples, clip, faces, topology_hash=topology) if antialias else picture

    return draw


def compare_mesh(name: str, mesh: Mesh, size: Size) -> None:
    colours = mesh[0].abs()
    peer = with_nvdiffrast(mesh, torch.tensor([EYE]).cuda(), size, antialias=True)
    work = f"{name} triangles, {size[0]}×{size[1]}"
    compare(work, partial(cugraft.render, *mesh, colors=colours, camera=EYE, size=size), "nvdiffrast", peer, 200)


def measure_meshes() -> None:
    compare_mesh("20 k", sphere(), (256, 256))
    compare_mesh("20 k", sphere(), FULL_HD)
    compare_mesh("2.1 M", hills(1024), FULL_HD)


def compare_views(antialias: bool) -> None:
    mesh, eyes, size = sphere(), ring_of_eyes(1024), (128, 128)
    colours, cameras = mesh[0].abs(), cugraft.Camera.look_at(eyes, torch.zeros(3, device="cuda"))
    draw = partial(cugraft.render, *mesh, colors=colours, camera=cameras, size=size, antialias=antialias)
    work = f"1,024 views of 20 k triangles, 128×128{'' if antialias else ', not anti-aliased'}"
    compare(work, draw, "nvdiffrast", with_nvdiffrast(mesh, eyes, size, antialias), 20)


def measure_views() -> None:
    compare_views(antialias=True)
    compare_views(antialias=False)


def compare_field(side: int) -> None:
    steps = torch.linspace(0, 6 * math.pi, side, device="cuda")
    x, y, z = steps[:, None, None] + 0.4, steps[:, None], steps
    gyroid = x.sin() * y.cos() + y.sin() * z.cos() + z.sin() * x.cos()
    mesher = None if (diso := installed("diso")) is None else diso.DiffMC()
    # Below its public call, which first pads the field and checks it.
    peer = None if mesher is None else lambda: mesher.func.apply(gyroid, None, 0.0)
    work = f"a field of {side}³, 1920×1080"
    compare(work, partial(cugraft.render, field=gyroid, size=FULL_HD), "diso, the mesh alone", peer, 20)


def measure_fields() -> None:
    compare_field(256)
    compare_field(512)


FIRST_RENDER = """
import time, torch
vertices = torch.rand(3000, 3, device="cuda")
faces = torch.arange(3000, device="cuda", dtype=torch.int32).reshape(-1, 3)
torch.cuda.synchronize()
began = time.perf_counter()
import cugraft
cugraft.render(vertices, faces, colors=vertices).numpy()
print(time.perf_counter() - began)
"""


def measure_start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"XDG_CACHE_HOME": folder, "CUDA_CACHE_PATH": folder}
        for cache in ["cold", "warm"]:
            said = subprocess.run(
                [sys.executable, "-c", FIRST_RENDER], env=environment, check=True, stdout=subprocess.PIPE
            ).stdout
            print(f"| the import and the first `render`, {cache} cache | | {1e3 * float(said):.0f} | | |", flush=True)


def measure_memory() -> None:
    """Other programs on the GPU count too."""
    mesh, cameras = sphere(), cugraft.Camera.look_at(ring_of_eyes(16384))
    free = torch.cuda.mem_get_info()[0]
    pictures = torch.from_dlpack(cugraft.render(*mesh, camera=cameras, size=(128, 128)))
    torch.cuda.synchronize()
    beyond = (free - torch.cuda.mem_get_info()[0] - pictures.numel()) / 1e6
    print(f"| 16,384 views, 128×128: MB beyond their pictures | | {beyond:.0f} | | |", flush=True)


PARTS = {
    # First, while no earlier picture's memory is kept.
    "memory": measure_memory,
    "meshes": measure_meshes,
    "views": measure_views,
    "fields": measure_fields,
    "start": measure_start,
}


def main() -> None:
    chosen = chosen_parts(PARTS, __doc__, PARTS)
    print(f"<!-- {torch.cuda.get_device_name()} -->")
    print("| work | cugraft, ms | with occlusion | fastest peer, ms | ratio |\n|---|---|---|---|---|")
    for measure in chosen:
        measure()


if __name__ == "__main__":
    main()
