"""Measures the figures of docs/performance.md, and prints them as a table.

Give --program more than once to compare builds on one machine. They take turns, and each later one's figures are
also given as a change from the first's. The status is 1 if a measurement could not be made.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter

from measuring import CUGRAFT, Failure, bench, mode, peer

# What is measured, with its unit, and the value.
Figures = Iterator[tuple[str, float]]


def scenes(program: str) -> Figures:
    """Each side alone is the least time that any mode gives it: in `blocking`, the two never overlap."""
    for scene in ["ocean", "smoke", "flock", "galaxy", "isosurface", "wave", "chain"]:
        report = bench(scene, "--launch graph,blocking --frames 192", program)
        yield f"`{scene}`: batch", mode(report)["batch"]
        yield f"`{scene}`: frame, µs", mode(report)["frame_us"]
        for side, key in [("CUDA", "compute_us"), ("Vulkan", "vulkan_us")]:
            yield f"`{scene}`: {side}, µs", min(row[key] for row in report["modes"])


def isosurface(program: str) -> Figures:
    for n in [256, 512, 1024]:
        row = mode(bench("isosurface", f"--set n={n} --launch graph --frames 96", program))
        yield f"`isosurface`, n = {n}: frame, µs", row["frame_us"]
        yield f"`isosurface`, n = {n}: memory, MB", row["memory_bytes"] / 1e6


def wave(program: str) -> Figures:
    report = bench("wave", "--set n=1024 --launch graph,host-copy", program)
    for launch in ["graph", "host-copy"]:
        yield f"`wave`, n = 1024, `{launch}`: frame, µs", mode(report, launch)["frame_us"]
    report = bench("wave", "--set n=1024 --launch graph --read-back --frames 400", program)
    yield "`wave`, n = 1024: to a picture on the host, µs", mode(report)["frame_us"]
    yield "`wave`, n = 4096: drawing alone, µs", drawing_time("wave", "--set n=4096 --frames 32", program)


def points(program: str) -> Figures:
    report = bench("points.toml", "--launch graph --frames 40", program)
    yield "128 M points: moved and drawn, µs", mode(report)["frame_us"]
    report = bench("points.toml", "--launch graph --frames 40 --raster cuda", program)
    yield "the same with `--raster cuda`, µs", mode(report)["frame_us"]


def instances(program: str) -> Figures:
    time = drawing_time("instances.toml", "--frames 40", program)
    yield "100,000 instances of 1,000 triangles: drawing alone, µs", time


def sort(program: str) -> Figures:
    row = mode(bench("sort.toml", "--launch graph --frames 64", program))
    yield "5 M pairs, copied and sorted, µs", row["compute_us"]


def triangles(program: str) -> Figures:
    for side in [4, 16, 64, 512, 2048]:
        time = drawing_time("triangles.toml", f"--set side={side}", program)
        yield f"triangles of {side} pixels: drawing alone, µs", time


def drawing_time(scene: str, flags: str, program: str) -> float:
    return float(mode(bench(scene, f"--launch blocking {flags}", program), "blocking")["vulkan_us"])


def each_mode(name: str, scene: str, flags: str, program: str) -> Figures:
    for row in bench(scene, flags, program)["modes"]:
        for side in ["frame", "host"]:
            yield f"{name}, `{row['launch']}`, batch of {row['batch']}: {side}, µs", row[f"{side}_us"]


def modes(program: str) -> Figures:
    yield from each_mode("`pool`", "pool", "--frames 256", program)
    for scene in ["cloth", "nbody", "collisions", "fluid"]:
        yield from each_mode(f"`{scene}`", scene, "--launch graph,stream --frames 64", program)


def chain(program: str) -> Figures:
    flags = "--set kernels=400 --set n=64 --launch graph,stream"
    yield from each_mode("`chain`, 400 kernels, n = 64", "chain", flags, program)


def seconds_to_each_file(frames: int, program: str) -> list[float]:
    """From the program's start until it says that each picture of `ocean` is whole."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "capture", "ocean", "--resolution=1920x1080", f"--frames={frames}", f"--out={folder}/"]
        began = perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            seconds = [perf_counter() - began for _ in process.stdout or []]
    if process.returncode != 0:
        raise Failure(f"{' '.join(command)} ended with status {process.returncode}")
    return seconds


def capture(program: str) -> Figures:
    seconds = seconds_to_each_file(600, program)
    yield "`capture ocean`: PNG files a second", (len(seconds) - 1) / (seconds[-1] - seconds[0])


def start(program: str) -> Figures:
    turns = [(1e3 * seconds_to_each_file(1, program)[0], peer("drivers.py")["start_us"] / 1e3) for _ in range(3)]
    ours, drivers = map(median, zip(*turns, strict=True))
    yield "the drivers' start, ms", drivers
    yield "start to `ocean`'s first PNG, beyond the drivers' start, ms", ours - drivers


def warp(_program: str) -> Figures:
    report = peer("warp_isosurface.py", "256", "512")
    for n in ["256", "512"]:
        yield f"Warp {report['version']}: isosurface, n = {n}, µs", report[n]["frame_us"]


def taichi(_program: str) -> Figures:
    report = peer("taichi_wave.py", "1024")
    yield f"Taichi {report['version']}: wave, n = 1024, to a picture on the host, µs", report["frame_us"]


Group = Callable[[str], Figures]
OWN_GROUPS: list[Group] = [scenes, isosurface, wave, points, instances, sort, triangles, modes, chain, capture, start]
GROUPS = {group.__name__: group for group in [*OWN_GROUPS, warp, taichi]}


def cells(samples: list[list[float]]) -> Iterator[str]:
    """For each program, the median of its samples."""
    first = median(samples[0]) if samples[0] else None
    for index, own in enumerate(samples):
        if not own:
            yield "-"
        elif index and first:
            yield f"{median(own):.0f} ({median(own) / first - 1:+.1%})"
        else:
            yield f"{median(own):.0f}"


def print_rows(name: str, programs: list[str], repeats: int) -> bool:
    """Returns whether all could be measured."""
    samples: dict[str, list[list[float]]] = {}
    is_whole = True
    for _ in range(repeats):
        for index, program in enumerate(programs):
            try:
                for work, value in GROUPS[name](program):
                    samples.setdefault(work, [[] for _ in programs])[index].append(value)
            except (Failure, OSError) as failure:
                print(f"cannot measure {name}: {failure}", file=sys.stderr)
                is_whole = False
    for work, by_program in samples.items():
        print(f"| {work} | {' | '.join(cells(by_program))} |", flush=True)
    return is_whole


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"from {', '.join(GROUPS)}; by default all but the last two"
    )
    parser.add_argument("--program", action="append", metavar="PATH", help=f"by default {CUGRAFT}")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="give the median of N runs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"there is no group `{unknown[0]}`: choose from {', '.join(GROUPS)}")
    if arguments.repeat < 1:
        parser.error("--repeat takes a number from 1 up")
    programs = [os.path.abspath(path) for path in arguments.program or [CUGRAFT]]
    print(f"| work | {' | '.join(arguments.program or ['measured'])} |\n|---|{'---|' * len(programs)}")
    names = arguments.groups or [group.__name__ for group in OWN_GROUPS]
    results = [print_rows(name, programs, arguments.repeat) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
