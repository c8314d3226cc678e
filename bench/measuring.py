"""Runs `cugraft bench` and the peers, and reads what they print."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
# The program is beside this folder in a bundle.
BUILT = FOLDER.parent / ("cugraft" if (FOLDER.parent / "cugraft").is_file() else "target/release/cugraft")
CUGRAFT = os.path.abspath(os.environ.get("CUGRAFT") or BUILT)

Report = dict[str, Any]


class Failure(Exception):
    """A program that was to be measured did not run."""


def output_of(*command: str) -> str:
    try:
        # Taichi leaves a file in the working directory.
        with tempfile.TemporaryDirectory() as folder:
            finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    except (OSError, subprocess.TimeoutExpired) as cause:
        raise Failure(str(cause)) from cause
    if finished.returncode != 0:
        raise Failure(f"{' '.join(command)} ended with status {finished.returncode}: {finished.stderr[-600:]}")
    return finished.stdout


def bench(scene: str, flags: str = "", program: str = CUGRAFT) -> Report:
    """`scene` is a built-in one's name, or a file's in this folder."""
    path = str(FOLDER / scene) if scene.endswith(".toml") else scene
    report: Report = json.loads(output_of(program, "bench", path, "--json", *flags.split()))
    return report


def mode(report: Report, launch: str = "graph", *, batched: bool = True) -> Report:
    """One row. With `batched`, it is the one with the longest batch that the mode could have."""
    rows: list[Report] = sorted((row for row in report["modes"] if row["launch"] == launch), key=lambda it: it["batch"])
    return rows[-1 if batched else 0]


def peer(script: str, *arguments: str) -> Report:
    lines = output_of(sys.executable, str(FOLDER / "peers" / script), *arguments).splitlines()
    report: Report = json.loads(next(line for line in reversed(lines) if line.startswith("{")))
    return report


def chosen_parts(
    parts: Mapping[str, Callable[[], None]], description: str | None, default: Collection[str]
) -> list[Callable[[], None]]:
    """The measurements that the command line names, in the order of `parts`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    wanted = parser.parse_args().parts or default
    if unknown := set(wanted) - set(parts):
        parser.error(f"there is no part `{min(unknown)}`")
    return [measure for name, measure in parts.items() if name in wanted]
