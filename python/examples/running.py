"""What the examples share: their flags, and the loop that shows or records a viewer's frames."""

import argparse
from collections.abc import Callable

import cugraft


def flags(description: str | None, size: int, frames: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", help="a .png file for the last frame, or an .mp4 or .gif file, in place of a window")
    parser.add_argument("--serve", action="store_true", help="print a URL for a browser, in place of a window")
    parser.add_argument("--frames", type=int, default=frames, help="how many to run with --out")
    parser.add_argument("--size", type=int, default=size, help="of the simulation")
    given = parser.parse_args()
    given.window = given.out is None and not given.serve
    return given


def run(viewer: cugraft.Viewer, given: argparse.Namespace, *steps: Callable[[], None]) -> None:
    """The steps run before each frame."""

    def before_frame() -> None:
        for step in steps:
            step()

    print(viewer.url or viewer.description, flush=True)
    if given.out is None:
        before_frame()
        while viewer.draw():
            before_frame()
    elif given.out.endswith(".png"):
        for _ in range(given.frames - 1):
            before_frame()
            viewer.draw()
        before_frame()
        viewer.capture().save(given.out)
    else:
        with cugraft.Video(given.out) as video:
            for _ in range(given.frames):
                before_frame()
                video.add(viewer.capture())
