"""Times calls that use a GPU through PyTorch."""

import importlib
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import torch


def milliseconds(call: Callable[[], object], calls: int, prepare: Callable[[], object] = lambda: None) -> float:
    """The median, from an idle GPU to an idle GPU. `prepare` comes before each call, and is not timed."""
    times = []
    for _ in range(calls + 5):
        prepare()
        torch.cuda.synchronize()
        began = perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(perf_counter() - began)
    return 1e3 * median(times[5:])


def installed(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None
