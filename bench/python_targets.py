"""Measures the Python package's speed, and prints a table row for each figure.

It needs a GPU, with cugraft and PyTorch installed. The part `taichi` needs Taichi too.
"""

import itertools
import json
import resource
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import repeat
from typing import Any

import torch
from measuring import chosen_parts, peer

import cugraft

DEVICE = "cuda"
POINTS = 1_000_000
OBJECT_COUNTS = (100, 1_000, 10_000)
INSTANCES = 100_000
LOOK: dict[str, Any] = {"size": (1920, 1080), "camera": (2.4, 2.0, 3.2), "backend": DEVICE, "occlusion": False}


def report(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)


def random_points(count: int) -> torch.Tensor:
    return torch.rand(count, 3, device=DEVICE) * 2 - 1


def torus(rings: int, sides: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The vertices, and 2 × rings × sides triangles. It is about 2 wide."""
    index = torch.arange(rings * sides, device=DEVICE).reshape(rings, sides)
    along = index // sides * (2 * torch.pi / rings)
    around = index % sides * (2 * torch.pi / sides)
    radius = 0.7 + 0.3 * around.cos()
    vertices = torch.stack([radius * along.cos(), 0.3 * around.sin(), radius * along.sin()], -1)
    corners = [index, index.roll(-1, 1), index.roll((-1, -1), (0, 1)), index.roll(-1, 0)]
    quads = torch.stack(corners, -1).reshape(-1, 4)
    return vertices.reshape(-1, 3), torch.cat([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def microseconds(call: Callable[[], object]) -> float:
    """The median of 64 calls, after a few to warm up."""
    return 1e6 * median(repeat(call, number=1, repeat=68)[4:])


def host_microseconds(viewer: cugraft.Viewer, frame: Callable[[], object]) -> float:
    """The median of bursts' means. A burst fits into the ring, so no call in it waits for the GPU."""
    means = []
    for _ in range(64):
        viewer.wait()
        began = perf_counter()
        for _ in range(3):
            frame()
        means.append((perf_counter() - began) / 3)
    return 1e6 * median(means[8:])


def frame_milliseconds(viewer: cugraft.Viewer, frame: Callable[[], object]) -> float:
    """The median of bursts' means, with the GPU's work. The first burst records each slot's commands."""
    means = []
    for frames in (64, 16, 16, 16):
        began = perf_counter()
        for _ in range(frames):
            frame()
        viewer.wait()
        means.append((perf_counter() - began) / frames)
    return 1e3 * median(means[1:])


def megabytes_in_use() -> tuple[float, float]:
    """On the whole GPU, so other programs count too, and in this process on the host."""
    free, total = torch.cuda.mem_get_info()
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return (total - free) / 1e6, resident_pages * resource.getpagesize() / 1e6


def bytes_to_host(frame: Callable[[], object]) -> float:
    """In a frame, by PyTorch's profiler, which sees all of the process's CUDA copies."""
    frames = 10
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(frames):
            frame()
        torch.cuda.synchronize()
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    return float(sum(event["args"]["bytes"] for event in events if "Memcpy DtoH" in event.get("name", "")) / frames)


def measure_render() -> None:
    points = random_points(POINTS)
    time = microseconds(lambda: cugraft.render(points, **LOOK).numpy())
    report(f"`render` of a tensor of {POINTS:,} points, to the host", f"{time:.0f} µs")


def measure_taichi() -> None:
    taichi = peer("taichi_points.py", str(POINTS))
    report(f"Taichi {taichi['version']}, {POINTS:,} points to the host", f"{taichi['frame_us']:.0f} µs")


def measure_new_counts() -> None:
    """The changing counts lie on both sides of the steady one, and none comes twice."""
    points = random_points(POINTS * 11 // 10)
    counts = (POINTS + (-1) ** call * call * (POINTS // 1000) for call in itertools.count(1))
    steady = microseconds(lambda: cugraft.render(points[:POINTS], **LOOK).numpy())
    changing = microseconds(lambda: cugraft.render(points[: next(counts)], **LOOK).numpy())
    figure = f"{changing:.0f} µs; with a steady count {steady:.0f} µs: {changing / steady:.2f}×"
    report("`render` with a new count in every call", figure)


def measure_viewer() -> None:
    points = random_points(POINTS)
    with cugraft.Viewer(points, **LOOK) as viewer:
        shared = torch.from_dlpack(viewer.vertices)
        report("a viewer's frame, written in place: host", f"{host_microseconds(viewer, viewer.draw):.1f} µs")
        copying = host_microseconds(viewer, lambda: viewer.draw(points))
        report("a viewer's frame, given a tensor: host", f"{copying:.1f} µs")
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(graph):
            shared.mul_(-1)
        viewer.attach(graph)
        report("a viewer's frame, with a graph: host", f"{host_microseconds(viewer, viewer.draw):.1f} µs")


def measure_adding() -> None:
    vertices, faces = torus(25, 20)
    with cugraft.Viewer({"first": cugraft.Mesh(vertices, faces, color="orange")}, **LOOK) as viewer:

        def finished_frame() -> None:
            viewer.draw()
            viewer.wait()

        plain = microseconds(finished_frame)
        calls, with_frames = [], []
        for index, moved in enumerate(0.2 * vertices + random_points(32)[:, None]):
            began = perf_counter()
            viewer[f"torus {index}"] = cugraft.Mesh(moved, faces, color="tomato")
            calls.append(1e6 * (perf_counter() - began))
            finished_frame()
            with_frames.append(1e6 * (perf_counter() - began))
    report("adding a mesh to a live viewer: the call", f"{median(calls):.0f} µs; at most {max(calls):.0f} µs")
    figure = f"{median(with_frames):.0f} µs; at most {max(with_frames):.0f} µs; a frame alone {plain:.0f} µs"
    report("adding a mesh to a live viewer: to the end of the next frame", figure)


def measure_objects() -> None:
    vertices, faces = torus(10, 5)
    for count in OBJECT_COUNTS:
        meshes = list(0.02 * vertices + random_points(count)[:, None])
        with cugraft.Viewer({"first": cugraft.Mesh(meshes[0], faces, color="orange")}, **LOOK) as viewer:
            frame_milliseconds(viewer, viewer.draw)
            gpu_before, host_before = megabytes_in_use()
            began = perf_counter()
            for index in range(1, count):
                viewer[f"torus {index}"] = cugraft.Mesh(meshes[index], faces, color="tomato")
            viewer.draw()
            viewer.wait()
            adding = 1e3 * (perf_counter() - began)
            frame = frame_milliseconds(viewer, viewer.draw)
            gpu, host = megabytes_in_use()
        memory = f"{gpu - gpu_before:.0f} MB more on the GPU, {host - host_before:.0f} MB on the host"
        figure = f"{adding:.0f} ms to add and first draw; {frame:.2f} ms a frame; {memory}"
        report(f"{count:,} meshes of {len(faces)} triangles", figure)


def measure_instances() -> None:
    vertices, faces = torus(25, 20)
    poses = torch.cat([random_points(INSTANCES), torch.randn(INSTANCES, 4, device=DEVICE)], 1)
    mesh = cugraft.Mesh(0.012 * vertices, faces, poses=poses, instance_scalars=poses[:, 1])
    with cugraft.Viewer({"rings": mesh}, **LOOK) as viewer:

        def copying_frame() -> None:
            viewer["rings"].update(poses=poses)
            viewer.draw()

        in_place = frame_milliseconds(viewer, viewer.draw)
        copying = frame_milliseconds(viewer, copying_frame)
    figure = f"{in_place:.2f} ms a frame; {copying:.2f} ms given a tensor of poses in each"
    report(f"{INSTANCES:,} instances of {len(faces):,} triangles", figure)


def measure_copies() -> None:
    points = random_points(POINTS)
    with cugraft.Viewer(points, **LOOK) as viewer:
        viewer.draw()
        report("a viewer's frame: copied to the host", f"{bytes_to_host(viewer.draw):.0f} bytes")
    # That the picture's bytes are seen shows that the profiler would see the geometry's.
    cugraft.render(points, **LOOK).numpy()
    copied = bytes_to_host(lambda: cugraft.render(points, **LOOK).numpy())
    width, height = LOOK["size"]
    report("`render`: copied to the host", f"{copied:.0f} bytes; the picture has {width * height * 3}")


PARTS = {
    "render": measure_render,
    "taichi": measure_taichi,
    "counts": measure_new_counts,
    "viewer": measure_viewer,
    "adding": measure_adding,
    "objects": measure_objects,
    "instances": measure_instances,
    # Last, because a profiler that has once been started slows every later CUDA call.
    "copies": measure_copies,
}


def main() -> None:
    chosen = chosen_parts(PARTS, __doc__, [name for name in PARTS if name != "taichi" or find_spec(name)])
    with cugraft.Viewer(1, **LOOK) as viewer:
        print(f"<!-- {viewer.description} -->")
    for measure in chosen:
        measure()


if __name__ == "__main__":
    main()
