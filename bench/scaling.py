"""Measures how the time to check and to start a scene grows with its size, and prints a table.

Usage: scaling.py [KIND...]

Each kind of scene is timed at two sizes, one ten times the other, with its kernels already compiled. The times
are the least of five, less that of a scene of size 1. `start` exports one frame.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from measuring import CUGRAFT, output_of

SOURCE = """
__global__ void add(float3* p, float a) { p->x += a; }
template <int N> __global__ void add_n(float3* p) { p->x += N; }
struct Pair { float a, b; };
__global__ void add_pair(float3* p, Pair pair) { p->x += pair.a; }
"""
COMMON = "source = 'k.cu'\nbuffers.p = { type = 'float3', count = 1 }\n"
DRAW = "[[draw]]\nprimitive = 'points'\npositions = '{}'\n"


def step(buffer: str = "p", value: str = "1") -> str:
    return f"{{ kernel = 'add', threads = 1, args = ['{buffer}', {value}] }}"


def scene(steps: Iterable[str], entries: Iterable[str] = (), drawn: Iterable[str] = ("p",)) -> str:
    lines = [COMMON, *entries, "steps = [", ",\n".join(steps), "]", *map(DRAW.format, drawn)]
    return "\n".join(lines)


def each(size: int, text: str) -> list[str]:
    """`text` so many times, with a number in place of each @."""
    return [text.replace("@", str(index)) for index in range(size)]


BUFFER = "buffers.b@ = { type = 'float3', count = 1 }"
REWRITTEN = BUFFER.replace(" }", ", rewritten = true }")
VARYING_STEP = step("p", "'i + time'")
STRUCT_STEP = "{ kernel = 'add_pair', threads = 1, args = ['p', 's@'] }"

# The larger size, and the scene of any size.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "steps": (20_000, lambda n: scene(each(n, step()))),
    "turns": (20_000, lambda n: scene([f"{{ repeat = {n}, index = 'i', steps = {VARYING_STEP} }}"])),
    "branches": (6000, lambda n: scene(each(n, f"{{ if = 'frame == @', steps = {step()} }}"))),
    "buffers": (4000, lambda n: scene(each(n, step("b@")), each(n, BUFFER))),
    "rewritten": (4000, lambda n: scene(each(n, step("b@")), each(n, REWRITTEN))),
    "parameters": (4000, lambda n: scene(each(n, step("p", "'v@.y'")), each(n, "params.v@ = [1, 2, 3]"))),
    "sizes": (4000, lambda n: scene(each(n, step("p", "'s@'")), each(n, "sizes.s@ = '@ + 1'"))),
    "defines": (4000, lambda n: scene([step()], each(n, "defines.D@ = '@ + 1'"))),
    "structs": (
        4000,
        lambda n: scene(each(n, STRUCT_STEP), each(n, "structs.s@ = { a = @ }")),
    ),
    "sums": (
        4000,
        lambda n: scene(
            each(n, "{ use = 'reduce', values = 'b@', op = 'sum', to = 'b@' }"),
            each(n, BUFFER.replace("float3", "int")),
        ),
    ),
    "growing": (
        4000,
        lambda n: scene(
            [step()],
            ["buffers.wanted = { type = 'uint', count = 1 }"]
            + each(n, "sizes.s@ = { default = 1, grows_to = 'wanted' }")
            + each(n, BUFFER.replace("count = 1", "count = 's@'")),
        ),
    ),
    "plots": (4000, lambda n: scene([step()], each(n, BUFFER) + each(n, "plots.x@ = 'b@.x'"))),
    "objects": (20_000, lambda n: scene([step()], drawn=["p"] * n)),
    "draws": (4000, lambda n: scene(each(n, step("b@")), each(n, BUFFER), each(n, "b@"))),
    "kernels": (1000, lambda n: scene(each(n, "{ kernel = 'add_n<@>', threads = 1, args = ['p'] }"))),
}


def seconds(*command: str) -> float:
    began = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - began


def measure(text: str, folder: Path) -> list[float]:
    """The milliseconds to check the scene and to start it."""
    path = folder / "s.toml"
    path.write_text(text)
    start = ("export", str(path), "--buffer", "p", "--out", "p.npy", "--resolution", "16x16")
    return [1e3 * min(seconds(CUGRAFT, *words) for _ in range(5)) for words in (("check", str(path)), start)]


def main() -> None:
    print("| many | sizes | check, ms | ratio | start, ms | ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.cu").write_text(SOURCE)
        for kind in sys.argv[1:] or KINDS:
            largest, make = KINDS[kind]
            bases, smalls, larges = (measure(make(size), folder) for size in (1, largest // 10, largest))
            cells = [kind, f"{largest // 10:,}; {largest:,}"]
            for base, small, large in zip(bases, smalls, larges, strict=True):
                # A difference of under a millisecond is noise.
                ratio = f"{(large - base) / (small - base):.0f}×" if small - base >= 1 else ""
                cells += [f"{small - base:.0f}; {large - base:.0f}", ratio]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
