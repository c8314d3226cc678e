"""Measures the main figures of docs/performance.md, and prints a table row for each, beside its limit.

Usage: targets.py [NAME...], to run only the functions below with those names. CUGRAFT is the program, by default
target/release/cugraft. Warp and Taichi must be installed for the rows that name them. The status is 1 if a
measurement could not be made; a missed target is only reported.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from statistics import median
from time import perf_counter

from measuring import CUGRAFT, Failure, bench, mode, peer
from rows import at_most, faster, row


def chain() -> None:
    work, report = "`chain`, 400 kernels, n = 64", bench("chain", "--set kernels=400 --set n=64 --launch graph,stream")
    for name, batched, times in [("frame", True, 2.5), ("unbatched", False, 2)]:
        graph, stream = (mode(report, launch, batched=batched)["frame_us"] for launch in ["graph", "stream"])
        faster(f"{work}: {name}", graph, "`stream`", stream, times)
    faster(f"{work}: host", mode(report)["host_us"], "`stream`", mode(report, "stream")["host_us"], 30)
    work, report = "`chain`, 40 kernels, n = 256", bench("chain", "--launch graph,blocking")
    for name, batched, times in [("frame", True, 3), ("unbatched", False, 2)]:
        graph, blocking = mode(report, batched=batched), mode(report, "blocking")
        faster(f"{work}: {name}", graph["frame_us"], "`blocking`", blocking["frame_us"], times)
    at_most(f"{work}: host", mode(report)["host_us"], 35, "µs")


def wave() -> None:
    report = bench("wave", "--set n=1024 --launch graph,host-copy")
    faster("`wave`, n = 1024", mode(report)["frame_us"], "`host-copy`", mode(report, "host-copy")["frame_us"], 8)
    compute, hardware = (
        mode(bench("wave", f"--set n=4096 --launch blocking --frames 32 --raster {raster}"), "blocking")["vulkan_us"]
        for raster in ["compute", "hardware"]
    )
    at_most("`wave`, n = 4096: draw", compute, 800, "µs")
    faster("`wave`, n = 4096: draw", compute, "graphics pipeline", hardware, 30)


def points() -> None:
    report = bench("points.toml", "--launch graph --frames 40")
    limit = 5000 if "H200" in report["hardware"]["vulkan"] else 6000
    at_most("128 M points, moved and drawn", mode(report)["frame_us"], limit, "µs")


def instances() -> None:
    report = bench("instances.toml", "--launch blocking --frames 40")
    at_most("100,000 instances of 1,000 triangles: draw", mode(report, "blocking")["vulkan_us"], 3000, "µs")


def scenes() -> None:
    """Each side alone is the least time that any mode gives it: in `blocking`, the two never overlap."""
    for scene in ["ocean", "galaxy", "isosurface", "cloth", "pool", "wave", "chain"]:
        report = bench(scene, "--launch graph,blocking --frames 192")
        cuda, vulkan = (min(it[side] for it in report["modes"]) for side in ["compute_us", "vulkan_us"])
        graph = mode(report)
        limit = 1.1 * (cuda + vulkan) + (30 if graph["batch"] > 1 else 150)
        work = f"`{scene}`: CUDA {cuda:.0f} µs, Vulkan {vulkan:.0f} µs, batch of {graph['batch']}"
        at_most(work, graph["frame_us"], limit, "µs")


def isosurface() -> None:
    ours = {n: mode(bench("isosurface", f"--set n={n} --launch graph --frames 96")) for n in [256, 512, 1024]}
    at_most("`isosurface`, n = 512: memory", ours[512]["memory_bytes"] / 1e6, 2000, "MB")
    largest = f"{ours[1024]['frame_us']:.0f} µs, {ours[1024]['memory_bytes'] / 1e6:.0f} MB"
    is_linear = all(ours[1024][key] <= 8 * ours[512][key] for key in ["frame_us", "memory_bytes"])
    row("`isosurface`, n = 1024", largest, "≤ 8 × those of n = 512", is_linear)
    warp = peer("warp_isosurface.py", "256", "512")
    print(f"Warp's mesh has {warp['256']['vertices']} vertices at n = 256 and t = 0.4", file=sys.stderr)
    for n, times in [(256, 5), (512, 10)]:
        faster(
            f"`isosurface`, n = {n}", ours[n]["frame_us"], f"Warp {warp['version']}", warp[str(n)]["frame_us"], times
        )


def picture() -> None:
    ours = mode(bench("wave", "--set n=1024 --launch graph --read-back --frames 400"))["frame_us"]
    taichi = peer("taichi_wave.py", "1024")
    faster("`wave`, n = 1024, picture on the host", ours, f"Taichi {taichi['version']}", taichi["frame_us"], 80)


def seconds_to_each_file(scene: str, frames: int) -> list[float]:
    """From the program's start until it says that the file is whole."""
    with tempfile.TemporaryDirectory() as folder:
        command = [CUGRAFT, "capture", scene, "--resolution=1920x1080", f"--frames={frames}", f"--out={folder}/"]
        began = perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            seconds = [perf_counter() - began for _ in process.stdout or []]
    if process.returncode != 0:
        raise Failure(f"{' '.join(command)} ended with status {process.returncode}")
    return seconds


def capture() -> None:
    seconds = seconds_to_each_file("ocean", 600)
    rate = (len(seconds) - 1) / (seconds[-1] - seconds[0])
    row("`capture ocean` to PNG files", f"{rate:.0f} a second", "≥ 300", rate >= 300)


def start() -> None:
    turns = [(1e3 * seconds_to_each_file("ocean", 1)[0], peer("drivers.py")["start_us"] / 1e3) for _ in range(3)]
    ours, drivers = map(median, zip(*turns, strict=True))
    at_most(f"start to `ocean`'s first PNG, beyond the drivers' {drivers:.0f} ms", ours - drivers, 300, "ms")


TARGETS: list[Callable[[], None]] = [chain, wave, points, instances, scenes, isosurface, picture, capture, start]


def main(names: list[str]) -> int:
    known = {target.__name__: target for target in TARGETS}
    if not set(names) <= set(known):
        print(f"usage: targets.py [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    print("| work | measured | target | |\n|---|---|---|---|")
    status = 0
    for name in names or known:
        try:
            known[name]()
        except Failure as failure:
            print(f"cannot measure {name}: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
