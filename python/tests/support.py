import contextlib
import re
import subprocess
import sys
import textwrap

import numpy as np

FACING = {"camera": (0, 0, 4), "fov": 40}
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


def pixel_of(point, size):
    """The row and column at which the camera FACING sees a point."""
    width, height = size
    scale = height / 2 / np.tan(np.radians(20)) / (4 - point[2])
    return int(height / 2 - point[1] * scale), int(width / 2 + point[0] * scale)


def linear(srgb):
    """The light of sRGB bytes."""
    unit = np.asarray(srgb) / 255
    return np.where(unit > 0.04045, ((unit + 0.055) / 1.055) ** 2.4, unit / 12.92)


def encoded(light):
    """The inverse of `linear`, not rounded."""
    light = np.asarray(light)
    return 255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def rays(size, eye=(0, 0, 4), target=(0, 0, 0), fov=40):
    """The way through each pixel's centre, one unit ahead, for a camera with y up."""
    width, height = size
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, [0, 1, 0])
    right /= np.linalg.norm(right)
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - 0.5 - np.arange(height))
    scale = np.tan(np.radians(fov / 2)) / (height / 2)
    return forward + scale * (x[..., None] * right + y[..., None] * np.cross(right, forward))


def covered(picture):
    return np.isfinite(picture.depth.numpy())


def cloud(count=300, seed=1):
    """Every number type holds these exactly."""
    return np.random.default_rng(seed).integers(0, 100, (count, 3)).astype(np.float32)


@contextlib.contextmanager
def started(code, **options):
    command = [sys.executable, "-u", "-c", "import cugraft, numpy as np\n" + textwrap.dedent(code)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def finished(child):
    """What it printed. It must end well, and with nothing on standard error."""
    out, err = child.communicate(timeout=120)
    # NVIDIA's Vulkan driver says this of some virtual displays.
    err = re.sub(r'Xlib: +extension "GLX" missing.*\n', "", err)
    assert (child.returncode, err) == (0, ""), f"status {child.returncode}: {err}"
    return out.strip()


def run(code, **options):
    with started(code, **options) as child:
        return finished(child)


def assert_alike(first, second, *, stray=0.0):
    """Two pictures with depth show something, and the same. Rounding may move a `stray` fraction of the pixels."""
    assert covered(first).mean() > 0.005
    is_other_colour = abs(first.numpy().astype(int) - second.numpy()).max(-1) > 2
    is_other_depth = ~np.isclose(first.depth.numpy(), second.depth.numpy(), rtol=1e-3)
    assert (is_other_colour | is_other_depth).mean() <= stray
