"""Measures how long a window takes to reload each scene, and prints the table of docs/performance.md.

Usage: reloads.py [SCENE...]  It needs a display, which may be a virtual one.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measuring import CUGRAFT, Failure, output_of

SCENES = ["new", "collisions", "nbody", "ocean", "isosurface", "cloth", "fluid", "galaxy"]


def hear(log: Path, pattern: str, times: int) -> list[str]:
    deadline = time.monotonic() + 60
    while len(found := re.findall(pattern, log.read_text())) < times:
        if time.monotonic() > deadline:
            raise Failure(f"the window did not say `{pattern}`: {log.read_text()[-600:]}")
        time.sleep(0.02)
    return found


def reload_seconds(scene: str, folder: Path) -> float:
    """The median of three. Each adds a kernel, and the cache starts empty, so each is a real compile."""
    copy, log = folder / "copy", folder / "log"
    output_of(CUGRAFT, "new", str(copy), *([] if scene == "new" else ["--from", scene]))
    source = max(copy.rglob("*.cu"), key=lambda path: path.stat().st_size)
    settings = os.environ | {"CUGRAFT_CACHE_DIR": str(folder / "cache")}
    with log.open("w") as said, subprocess.Popen([CUGRAFT, copy / "copy.toml"], stderr=said, env=settings) as window:
        try:
            hear(log, "presenting through", 1)
            for turn in range(1, 4):
                source.write_text(f"{source.read_text()}\n__global__ void added{turn}(int* x) {{ *x = {turn}; }}\n")
                seconds = hear(log, r"reloaded in ([0-9.]+) s", turn)
        finally:
            window.terminate()
    return median(map(float, seconds))


def main() -> None:
    scenes, times = sys.argv[1:] or SCENES, []
    for scene in scenes:
        with tempfile.TemporaryDirectory() as folder:
            times.append(f"{reload_seconds(scene, Path(folder)):.2f}")
    print("| | " + " | ".join(f"`{scene}`" for scene in scenes) + " |")
    print("|---" * (len(scenes) + 1) + "|")
    print("| s | " + " | ".join(times) + " |")


if __name__ == "__main__":
    main()
