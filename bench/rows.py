"""Prints the rows of a table of targets."""


def row(work: str, measured: str, target: str, is_met: bool) -> None:
    print(f"| {work} | {measured} | {target} | {'met' if is_met else '**missed**'} |", flush=True)


def faster(work: str, ours: float, other: str, theirs: float, times: float) -> None:
    measured = f"{ours:.0f} µs; {other} {theirs:.0f} µs: {theirs / ours:.2f}×"
    row(work, measured, f"{times:g}×", theirs >= times * ours)


def at_most(work: str, value: float, limit: float, unit: str) -> None:
    row(work, f"{value:.0f} {unit}", f"≤ {limit:.0f} {unit}", value <= limit)
