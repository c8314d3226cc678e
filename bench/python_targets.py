"""Measures the Python package's speed targets, and prints a table row for each.

Usage: python_targets.py  It needs a GPU, and cugraft, PyTorch and Taichi installed.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import repeat
from typing import Any

import torch
from measuring import peer
from rows import at_most, faster, row

import cugraft

POINTS = 1_000_000
LOOK: dict[str, Any] = {"size": (1920, 1080), "camera": (2.4, 2.0, 3.2), "backend": "cuda"}


def host_microseconds(viewer: cugraft.Viewer, frame: Callable[[], object]) -> float:
    """The median of bursts' means. A burst fits into the ring, so no call in it waits for the GPU."""
    means = []
    for _ in range(64):
        viewer.wait()
        began = perf_counter()
        for _ in range(6):
            frame()
        means.append((perf_counter() - began) / 6)
    return 1e6 * median(means[8:])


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


def main() -> None:
    points = torch.rand(POINTS, 3, device="cuda") * 2 - 1

    def picture() -> object:
        return cugraft.render(points, **LOOK).numpy()

    ours, taichi = 1e6 * median(repeat(picture, number=1, repeat=68)[4:]), peer("taichi_points.py", str(POINTS))
    faster(
        "a tensor of 1 M points, to a picture on the host", ours, f"Taichi {taichi['version']}", taichi["frame_us"], 50
    )

    with cugraft.Viewer(points, **LOOK) as viewer:
        print(f"<!-- {viewer.description} -->")
        shared = torch.from_dlpack(viewer.vertices)
        at_most("live viewer, written in place: host", host_microseconds(viewer, viewer.draw), 100, "µs")
        at_most("live viewer, given a tensor: host", host_microseconds(viewer, lambda: viewer.draw(points)), 100, "µs")
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(graph):
            shared.mul_(-1)
        viewer.attach(graph)
        at_most("live viewer, with a graph: host", host_microseconds(viewer, viewer.draw), 100, "µs")
        # Last, because a profiler that has once been started slows every later CUDA call.
        at_most("live viewer: copied to the host", bytes_to_host(viewer.draw), 0, "bytes")
    # That the picture's bytes are seen shows that the profiler would see the geometry's.
    copied, wanted = bytes_to_host(picture), 1920 * 1080 * 3
    row("bytes copied to the host for that picture", f"{copied:.0f}", f"the picture's {wanted}", copied == wanted)


if __name__ == "__main__":
    main()
