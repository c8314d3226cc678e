"""Plots the `chain` scene's times against its number of kernels. It needs Matplotlib.

Usage: sweep.py FILE.png
"""

import sys

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter
from measuring import Failure, bench, mode

COUNTS = [1, 4, 16, 64, 256, 1024]
COLOURS = {"graph": "#1b8a5a", "stream": "#d9730d", "blocking": "#6b6f76"}


def plot(path: str) -> None:
    flags = f"--set n=64 --launch {','.join(COLOURS)}"
    reports = [
        bench("chain", f"{flags} --set kernels={count} --frames {32 + 8192 // (count + 16)}") for count in COUNTS
    ]
    figure = Figure(figsize=(9, 3.8), dpi=110, layout="constrained")
    figure.suptitle(f"chain, n = 64, 1920×1080: {reports[0]['hardware']['compute']}")
    for index, (key, title) in enumerate([("frame_us", "frame, µs"), ("host_us", "host, µs")]):
        axes = figure.add_subplot(1, 2, index + 1, xscale="log", yscale="log", xlabel="kernels", ylabel=title)
        for launch, colour in COLOURS.items():
            for batched in [True, False] if mode(reports[0], launch)["batch"] > 1 else [False]:
                times = [mode(report, launch, batched=batched)[key] for report in reports]
                label = f"{launch}, batched" if batched else launch
                axes.plot(COUNTS, times, "o-" if batched else "o--", color=colour, label=label, markersize=3)
        axes.set_xticks(COUNTS, [str(count) for count in COUNTS])
        axes.yaxis.set_major_locator(LogLocator(subs=[1, 2, 5]))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    figure.axes[0].legend(frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        plot(sys.argv[1])
    except Failure as failure:
        sys.exit(str(failure))
