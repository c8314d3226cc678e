"""The pictures and fields that the tests of volumes share."""

import numpy as np

import cugraft as cg

SIZE = (96, 64)
EYE = (2.2, 1.5, 3.1)
GREY = {"range": (0, 1), "cmap": "gray"}
ONES = np.ones((4, 5, 6), np.float32)
# Each of a strip's five cells has a column of this picture to itself.
ALONG_CELLS = {"camera": cg.Camera.look_at((0, 0, 4), (0, 0, 0), orthographic=0.4), "size": (5, 1), "antialias": False}
