"""Times occlusion, shadows, arrows, transparency and annotations, and prints a table row for each.

It needs a GPU, with cugraft, PyTorch and trimesh installed. A figure is the time of one frame in a long run of a
headless viewer's, at 1920×1080, which CUDA draws.
"""

from statistics import median
from time import perf_counter
from typing import Any

import torch
from fastest_peers import EYE, FULL_HD, hills, sphere
from measuring import chosen_parts

import cugraft

FRAMES = 100


def milliseconds(thing: cugraft.Object, **view: Any) -> float:
    times = []
    with cugraft.Viewer(thing, size=FULL_HD, **{"camera": EYE, "occlusion": False, **view}) as viewer:
        for _ in range(4):
            torch.cuda.synchronize()
            began = perf_counter()
            for _ in range(FRAMES):
                viewer.draw()
            torch.cuda.synchronize()
            times.append((perf_counter() - began) / FRAMES)
    return 1e3 * median(times[1:])


def report(work: str, thing: cugraft.Object, **view: Any) -> None:
    print(f"| {work} | {milliseconds(thing, **view):.3f} |", flush=True)


def measure_light() -> None:
    grains = torch.rand(1_000_000, 3, device="cuda") * 2 - 1
    things = {
        "20 k triangles": cugraft.Mesh(*sphere(), color="orange"),
        "2.1 M triangles": cugraft.Mesh(*hills(1024), color="orange"),
        "a million spheres": cugraft.Points(grains, radius=0.004, color="orange"),
    }
    for name, thing in things.items():
        report(name, thing)
        report(f"{name}, with occlusion", thing, occlusion=True)
        report(f"{name}, with shadows", thing, shadows=True)
        report(f"{name}, with both and a ground", thing, occlusion=True, ground=True)


def measure_arrows() -> None:
    tails = torch.rand(1_000_000, 3, device="cuda") * 2 - 1
    vectors = torch.nn.functional.normalize((3 * tails.roll(1, 1)).sin())
    report("a million arrows, about 10 pixels long", cugraft.Arrows(tails, vectors, scale=0.03, color="orange"))


def measure_transparency() -> None:
    report("2.1 M transparent triangles", cugraft.Mesh(*hills(1024), color="orange", opacity=0.5))
    vertices, faces = hills(362)
    poses = torch.linspace(-0.3, 0.3, 8, device="cuda")[:, None] * torch.tensor([0, 1, 0], device="cuda")
    report("as many, in eight sheets", cugraft.Mesh(vertices, faces, poses=poses, color="orange", opacity=0.2))


def measure_annotations() -> None:
    vertices, faces = hills(1024)
    heights = vertices[:, 1].contiguous()
    report("2.1 M triangles with scalars", cugraft.Mesh(vertices, faces, scalars=heights))
    annotated = cugraft.Mesh(vertices, faces, scalars=heights, legend="height")
    report("the same with a legend, axes and a title", annotated, axes=True, title="Hills")


PARTS = {
    "light": measure_light,
    "arrows": measure_arrows,
    "transparency": measure_transparency,
    "annotations": measure_annotations,
}


def main() -> None:
    chosen = chosen_parts(PARTS, __doc__, PARTS)
    print(f"<!-- {torch.cuda.get_device_name()} -->\n| work | ms |\n|---|---|")
    for measure in chosen:
        measure()


if __name__ == "__main__":
    main()
