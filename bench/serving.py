"""Times the stream to a page: frames a second, the delay from an input, and the cost to a loop.

The page is a script that acknowledges each message as it arrives, so no browser's decoding is in the figures. It needs
`websockets`, and the last part PyTorch.
"""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import CUGRAFT, chosen_parts
from stream_client import Message, Page, SlowLink

FULL_HD = (1920, 1080)
POINTS = str(Path(__file__).with_name("points.toml"))
# On the scene, clear of the overlay.
GRIP = (1000, 600)


@contextlib.contextmanager
def served(scene: str) -> Iterator[str]:
    command = [CUGRAFT, scene, "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as program:
        try:
            assert program.stdout is not None
            yield program.stdout.readline().strip()
        finally:
            program.terminate()


def pictures_during(page: Page, seconds: float) -> list[Message]:
    end = time.perf_counter() + seconds
    found = []
    while (left := end - time.perf_counter()) > 0:
        with contextlib.suppress(TimeoutError):
            found.append(page.receive(left))
    return [message for message in found if message.is_jpeg]


def next_picture(page: Page) -> Message:
    while not (message := page.receive()).is_jpeg:
        pass
    return message


@contextlib.contextmanager
def turning(page: Page) -> Iterator[None]:
    """Drags to and fro, with 120 moves a second."""
    stop = threading.Event()

    def drag() -> None:
        page.button(*GRIP, is_down=True)
        step = 0
        while not stop.wait(1 / 120):
            step += 1
            page.move(GRIP[0] + 2 * abs(step % 200 - 100), GRIP[1])
        page.button(*GRIP, is_down=False)

    thread = threading.Thread(target=drag)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def describe(pictures: list[Message], seconds: float) -> str:
    last = pictures[-1].header["picture"]
    size = statistics.median(len(it.picture) for it in pictures) / 1000
    return (
        f"{len(pictures) / seconds:.1f} a second, of {size:.0f} kB at 1/{last['reduction']} size, by {last['encoder']}"
    )


def delay_of(page: Page, picture: Message) -> float:
    """In ms, from the sending of the last input that it shows."""
    return 1000 * (picture.arrived - page.input_times[int(picture.header["picture"]["inputs"]) - 1])


def delay_of_input(page: Page) -> float:
    page.send("wheel", notches=0.01)
    while (picture := next_picture(page)).header["picture"]["inputs"] < len(page.input_times):
        pass
    return delay_of(page, picture)


def delays(page: Page, count: int) -> str:
    found = []
    for turn in range(count):
        # Each comes at another phase of the frames.
        pictures_during(page, 0.05 + 0.0037 * (turn % 9))
        found.append(delay_of_input(page))
    return f"median {statistics.median(found):.1f} ms, at most {max(found):.1f}"


def loopback() -> None:
    with served(POINTS) as url, contextlib.closing(Page(url, FULL_HD)) as page:
        next_picture(page)
        pictures_during(page, 1)
        with turning(page):
            print(f"| 128 M points, moved and turned: pictures | {describe(pictures_during(page, 4), 4)} |")
        print(f"| from an input to its picture's arrival | {delays(page, 40)} |")


def slow_link() -> None:
    for scene, name in [(POINTS, "128 M points"), ("ocean", "`ocean`")]:
        with (
            served(scene) as url,
            contextlib.closing(SlowLink(url, 10e6 / 8, 0.08)) as link,
            contextlib.closing(Page(link.url, FULL_HD)) as page,
        ):
            next_picture(page)
            with turning(page):
                pictures_during(page, 1)
                pictures = pictures_during(page, 12)
            print(f"| {name} at 10 Mbit/s and 80 ms, turned: pictures | {describe(pictures, 12)} |")
            third = len(pictures) // 3
            parts = [pictures[:third], pictures[-third:]]
            first, last = (statistics.median(delay_of(page, it) for it in part) for part in parts)
            print(f"| their delay, in the first and the last third | {first:.0f} ms; {last:.0f} ms |")


def loop() -> None:
    import torch

    import cugraft

    with cugraft.Viewer(1_000_000, serve=True, port=0, size=FULL_HD) as viewer:
        points = torch.from_dlpack(viewer.vertices).normal_()
        weights = torch.randn(2048, 2048, device="cuda")

        def step_time(after_step: Callable[[], object], steps: int = 300) -> float:
            torch.cuda.synchronize()
            began = time.perf_counter()
            for _ in range(steps):
                torch.mm(weights @ weights, weights)
                points.mul_(1.0001)
                after_step()
            torch.cuda.synchronize()
            return 1e6 * (time.perf_counter() - began) / steps

        def compare(state: str) -> None:
            pairs = [(step_time(lambda: None), step_time(viewer.draw)) for _ in range(5)]
            alone, drawn = (statistics.median(times) for times in zip(*pairs, strict=True))
            print(f"| a loop's step, {state} | {drawn:.0f} µs; with no `draw`, {alone:.0f} µs |")

        step_time(viewer.draw)
        compare("while nobody watches")
        assert viewer.url is not None
        with contextlib.closing(Page(viewer.url, FULL_HD)) as page:
            next_picture(page)
            watching = threading.Thread(target=pictures_during, args=(page, 4))
            watching.start()
            compare("while a page watches its million points")
            watching.join()


PARTS = {"loopback": loopback, "slow-link": slow_link, "loop": loop}


def main() -> None:
    parts = chosen_parts(PARTS, __doc__, PARTS)
    print("| work | measured |\n|---|---|")
    for part in parts:
        part()


if __name__ == "__main__":
    main()
