"""Reads the numbers in a picture on a white background, by matching each glyph to one that a label has written."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import cugraft as cg

SIDE = 736
"""A picture of this side has text of 16 pixels, and exponents of 12."""
EM = 16
CHARS = "0123456789.−+e×"


class Word(NamedTuple):
    text: str
    left: int
    top: int
    right: int
    bottom: int

    @property
    def centre(self):
        return np.array([self.left + self.right, self.top + self.bottom]) / 2

    @property
    def value(self):
        return float(self.text.replace("−", "-"))


def blots(picture):
    """Each connected piece of grey, as its box and its pixels."""
    is_grey = (picture.min(-1) == picture.max(-1)) & (picture[..., 0] < 200)
    numbers, _ = ndimage.label(is_grey, np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        yield box, np.where(numbers[box] == number, picture[box][..., 0], 255).astype(int)


@functools.cache
def alphabet(side):
    places = np.stack([np.linspace(-1, 1, len(CHARS)), np.zeros(len(CHARS))], -1)
    marked = cg.Points(places, labels=list(CHARS), color="white", lit=False, point_size=0)
    look = {"camera": (0, 0, 4), "background": "white", "occlusion": False, "antialias": False}
    found = sorted(blots(cg.render(marked, size=(side, side), **look).numpy()), key=lambda it: it[0][1].start)
    return [(char, pixels) for char, (_, pixels) in zip(CHARS, found, strict=True)]


def words(picture):
    """A small glyph is read as a `^` and its character."""
    known = alphabet(SIDE) + [("^" + char, pixels) for char, pixels in alphabet(480)]
    result = []
    for (rows, columns), pixels in sorted(blots(picture), key=lambda it: it[0][1].start):
        errors = [(abs(it - pixels).max(), char) for char, it in known if it.shape == pixels.shape]
        error, char = min(errors, default=(255, ""), key=lambda it: it[0])
        if error > 8:
            continue
        own = Word(char, columns.start, rows.start, columns.stop, rows.stop)
        is_before = lambda it, own=own: own.left - it.right < 6 and abs(own.centre[1] - it.centre[1]) < 8  # noqa: E731
        if before := next(filter(is_before, result), None):
            result.remove(before)
            own = Word(
                before.text + char, before.left, min(before.top, own.top), own.right, max(before.bottom, own.bottom)
            )
        result.append(own)
    return result
