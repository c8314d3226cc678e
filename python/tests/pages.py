"""What the tests of serving share."""

import io
import re
import time

import numpy as np
from PIL import Image
from stream_client import Page

# In a program's overlay, and in a scene's: the ends of the first slider, its number, and the row below it.
SLIDER_START, SLIDER_END, SLIDER_NUMBER, SECOND_ROW = (41, 103), (139, 103), (166, 103), (40, 126)
# Where an opacity curve's editor comes first: its buttons.
COPY, RESET = (247, 100), (293, 100)

SCENE = """
source = "s.cu"
sky = "studio"
params.spread = { default = 1.0, min = 0.5, max = 2 } # kept
buffers.p = { type = "float3", count = 4 }
steps = [{ kernel = "place", threads = 4, args = ["p", "spread"] }]
draw = [{ primitive = "spheres", positions = "p", radius = 0.4 }]
"""
KERNEL = "__global__ void place(float3* p, float s) { p[threadIdx.x & 3] = make_float3(s * (threadIdx.x & 3), 0, 0); }"

# In seconds. A page may wait while lavapipe compiles pipelines on a busy machine.
PATIENCE = 240


def on_chart(share, opacity):
    """Where that editor has a point."""
    return round(28 + 280 * share), round(202 - 84 * opacity)


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def wait_until(condition, timeout=PATIENCE):
    end = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.02)
    return result


class WatchingPage(Page):
    """Puts the messages together, as the page does."""

    def __init__(self, url, size):
        super().__init__(url, size)
        self.jpeg = self.lossless = self.end = self.copied = None
        self.rows, self.messages, self.files, self.parts = [], "", {}, b""

    def take(self, timeout):
        try:
            message = self.receive(timeout)
        except TimeoutError:
            return
        header = message.header
        if message.is_jpeg:
            self.jpeg, self.lossless, self.rows = message, None, []
        elif message.picture:
            assert header["picture"]["top"] == sum(map(len, self.rows))
            self.rows.append(decoded(message.picture))
            if sum(map(len, self.rows)) == header["picture"]["size"][1]:
                self.lossless = np.concatenate(self.rows)
        if "state" in header:
            self.messages = "\n".join(header["state"]["messages"])
        self.parts += message.file
        if header.get("file", {}).get("is_last"):
            self.files[header["file"]["name"]], self.parts = self.parts, b""
        self.copied = header.get("copied", self.copied)
        self.end = header.get("end")

    def until(self, condition, timeout=PATIENCE):
        return wait_until(lambda: condition() or self.take(0.05), timeout)

    def idle(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.take(0.05)

    def at_rest(self, unlike=None):
        """The lossless picture, once that differs from an earlier one."""
        self.until(lambda: self.lossless is not None and not np.array_equal(self.lossless, unlike))
        return self.lossless

    def shows(self, wanted):
        """Waits until it rests on this picture, but for rounding at edges."""

        def is_alike():
            picture = self.lossless
            return picture is not None and picture.shape == wanted.shape and difference(picture, wanted) < 0.1

        self.until(is_alike)

    def hears(self, pattern):
        return self.until(lambda: re.search(pattern, self.messages))

    def click(self, x, y):
        self.button(x, y, True)
        self.button(x, y, False)

    def drag(self, start, end):
        self.button(*start, True)
        self.move(*end)
        self.button(*end, False)


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()
