"""How the peers are timed."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

WARM_UP, TIMED = 4, 16


def median_microseconds(frame: Callable[[float], None]) -> float:
    """`frame` takes the scene's time, and returns once its work is done."""
    ends = []
    for number in range(WARM_UP + TIMED):
        frame(number / 60)
        ends.append(perf_counter())
    return 1e6 * median(ends[i] - ends[i - 1] for i in range(WARM_UP, len(ends)))
