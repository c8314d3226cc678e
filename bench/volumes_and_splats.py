"""Times `render` on volumes and splats beside a peer for each, and prints a table row for each.

It needs a GPU, with cugraft, PyTorch and CuPy installed. gsplat is timed where it is installed. A figure is the median
wall time of one call at 1920×1080, from an idle GPU until its result is there. Nothing is kept from call to call, and
the data changes between them.
"""

import math
from collections.abc import Callable
from functools import partial

import cupy
import numpy as np
import torch
from cupy.cuda import runtime, texture
from measuring import chosen_parts
from torch_timing import installed, milliseconds

import cugraft

SIZE = (1920, 1080)
FOCAL_LENGTH = 540 / math.tan(math.radians(20))
# The optical depth of one of the marcher's steps, at a value of 1.
STEP_DEPTH = 0.005

MARCHER = """
extern "C" __global__ void march(cudaTextureObject_t field, uchar4* picture, const float3* camera, float focal_length,
                                 float step, float step_depth) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    const float across = (column - 959.5f) / focal_length, down = (row - 539.5f) / focal_length;
    const float unit = rsqrtf(1 + across * across + down * down);
    float from[3], way[3], enter = 0, leave = 1e9f;
    for (int k = 0; k < 3; ++k) {
        from[k] = (&camera[3].x)[k];
        way[k] = unit * (across * (&camera[0].x)[k] + down * (&camera[1].x)[k] + (&camera[2].x)[k]);
        enter = fmaxf(enter, (-copysignf(1, way[k]) - from[k]) / way[k]);
        leave = fminf(leave, (copysignf(1, way[k]) - from[k]) / way[k]);
        from[k] = 0.5f * from[k] + 0.5f;
        way[k] *= 0.5f;
    }
    float glow = 0, through = 1;
    for (float t = enter; t < leave && through > 0.01f; t += step) {
        const float value = tex3D<float>(field, from[2] + t * way[2], from[1] + t * way[1], from[0] + t * way[0]);
        const float share = through * step_depth * fmaxf(value, 0);
        glow += share * value;
        through -= share;
    }
    picture[row * 1920 + column] = make_uchar4(128 * glow, 255 * through, 0, 255);
}
"""


def axes_and_eye(eye: tuple[float, float, float]) -> np.ndarray:
    """The rows are a camera's right, down and forward, and then its place."""
    forward = -np.array(eye) / np.linalg.norm(eye)
    right = np.cross(forward, (0, 1, 0))
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(forward, right), forward, eye], np.float32)


def report(work: str, ours: float, peer: str, theirs: float | None) -> None:
    rest = f"{peer} is not installed |" if theirs is None else f"{peer}: {theirs:.2f} | {theirs / ours:.1f}×"
    print(f"| {work} | {ours:.2f} | {rest} |", flush=True)


def time_own(things: cugraft.Object, eye: tuple[float, float, float], change: Callable[[], object]) -> float:
    draw = partial(cugraft.render, things, camera=eye, size=SIZE, background="black")
    return milliseconds(lambda: torch.from_dlpack(draw()), 30, change)


def shells(count: int) -> list[torch.Tensor]:
    """Splats of degree 3, on five spheres round the origin."""
    torch.manual_seed(0)
    normal = partial(torch.randn, device="cuda")
    means = torch.nn.functional.normalize(normal(count, 3)) * 0.3 * torch.randint(1, 6, (count, 1), device="cuda")
    scales = (0.8 * normal(count, 3) - 5.8).exp()
    return [means, normal(count, 4), scales, (2 * normal(count)).sigmoid(), 0.3 * normal(count, 16, 3)]


def compare_splats(count: int) -> None:
    arrays, eye = shells(count), (2.0, 1.6, 2.6)
    change = arrays[0].neg_
    theirs = None
    if (gsplat := installed("gsplat")) is not None:
        rows = torch.tensor(axes_and_eye(eye)).cuda()
        pose = torch.eye(4, device="cuda")
        pose[:3] = torch.cat([rows[:3], -rows[:3] @ rows[3:].T], 1)
        intrinsics = torch.tensor([[FOCAL_LENGTH, 0, 960], [0, FOCAL_LENGTH, 540], [0, 0, 1]]).cuda()
        peer = partial(gsplat.rasterization, *arrays, pose[None], intrinsics[None], *SIZE, sh_degree=3)
        theirs = min(milliseconds(partial(peer, packed=packed), 20, change) for packed in (False, True))
    report(f"{count // 10**6} M splats of degree 3", time_own(cugraft.Splats(*arrays), eye, change), "gsplat", theirs)


def measure_splats() -> None:
    compare_splats(1_000_000)
    compare_splats(5_000_000)


def gyroid(side: int) -> torch.Tensor:
    """It runs from -1.5 to 1.5."""
    steps = torch.linspace(0, 6 * math.pi, side, device="cuda")
    x, y, z = steps[:, None, None] + 0.4, steps[:, None], steps
    return (x.sin() * y.cos() + y.sin() * z.cos()).add_(z.sin() * x.cos())


def time_marcher(field: torch.Tensor, eye: tuple[float, float, float], change: Callable[[], object]) -> float:
    """It copies the field to a texture, and takes a sample for each voxel's length. It has no colour map."""
    kind = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(kind, *field.shape)
    clamped = (runtime.cudaAddressModeClamp,) * 3
    sampler = texture.TextureDescriptor(clamped, runtime.cudaFilterModeLinear, normalizedCoords=1)
    sampled = texture.TextureObject(texture.ResourceDescriptor(runtime.cudaResourceTypeArray, array), sampler)
    numbers = np.array([FOCAL_LENGTH, 2 / len(field), STEP_DEPTH], np.float32)
    arguments = (sampled, cupy.zeros((*SIZE[::-1], 4), cupy.uint8), cupy.asarray(axes_and_eye(eye)), *numbers)
    kernel, values = cupy.RawKernel(MARCHER, "march"), cupy.from_dlpack(field)

    def draw() -> None:
        array.copy_from(values)
        kernel((SIZE[0] // 16, SIZE[1] // 8), (16, 8), arguments)

    return milliseconds(draw, 20, change)


def thin_volume(field: torch.Tensor, top: float) -> cugraft.Volume:
    return cugraft.Volume(field, range=(0, top), density=top * STEP_DEPTH * len(field) / 2)


def compare_volume(work: str, field: torch.Tensor) -> None:
    """From two sides, since the time depends on which axis the rays run along."""
    change = partial(field.mul_, 1.0001)
    volume = thin_volume(field, float(field.max()))
    for side, eye in [("z", (2.4, 0, 3.2)), ("x", (3.2, 0, 2.4))]:
        ours, theirs = time_own(volume, eye, change), time_marcher(field, eye, change)
        report(f"{work}, mostly along {side}", ours, "a plain ray marcher", theirs)


def measure_volumes() -> None:
    field = gyroid(512)
    compare_volume("a thin volume of 512³", field)
    thin = thin_volume(field, 1.5)
    others = {"not smooth": cugraft.Volume(thin, smooth=False), "as its maximum": cugraft.Volume(thin, mode="maximum")}
    for name, volume in others.items():
        ours = time_own(volume, (2.4, 0, 3.2), partial(field.mul_, 1.0001))
        print(f"| the same along z, {name} | {ours:.2f} | | |", flush=True)
    floor = field.flatten()[::101].quantile(0.95)
    compare_volume("512³, 5% occupied by a lattice", (field - floor).clamp(min=0) * 1.5 / (1.5 - floor))
    squares = torch.linspace(-1, 1, 512, device="cuda") ** 2
    is_in_ball = squares[:, None, None] + squares[:, None] + squares < (0.05 * 6 / math.pi) ** (2 / 3)
    compare_volume("512³, 5% occupied by a ball", (0.5 * field + 0.76) * is_in_ball)


def measure_memory() -> None:
    """Other programs on the GPU count too."""
    field = gyroid(1024)
    torch.cuda.synchronize()
    free = torch.cuda.mem_get_info()[0]
    ours = time_own(thin_volume(field, 1.5), (2.4, 0, 3.2), partial(field.mul_, 1.0001))
    share = (free - torch.cuda.mem_get_info()[0]) / field.nbytes
    print(f"| a thin volume of 1024³, with further memory of {share:.2f} times its size | {ours:.2f} | | |", flush=True)


# Memory comes first, while no earlier picture's is kept.
PARTS = {"memory": measure_memory, "volumes": measure_volumes, "splats": measure_splats}


def main() -> None:
    chosen = chosen_parts(PARTS, __doc__, PARTS)
    print(f"<!-- {torch.cuda.get_device_name()} -->")
    print("| work | cugraft, ms | peer, ms | ratio |\n|---|---|---|---|")
    for measure in chosen:
        measure()


if __name__ == "__main__":
    main()
