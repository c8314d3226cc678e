"""How Taichi's GGUI is timed and reported."""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from timing import median_microseconds


def report(draw: Callable[[float], NDArray[Any]]) -> None:
    """`draw` takes the scene's time, and returns its picture on the host."""
    picture = np.empty(0)

    def frame(time: float) -> None:
        nonlocal picture
        picture = draw(time)

    median = median_microseconds(frame)
    if picture[..., :3].std() < 0.01:
        sys.exit("Taichi's picture is blank")
    print(json.dumps({"version": ".".join(map(str, ti.__version__)), "frame_us": median}))
