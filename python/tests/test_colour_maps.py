"""Colour maps, against matplotlib."""

import numpy as np
import pytest
from conftest import imported
from support import run

import cugraft as cg

NAMES = """
    viridis magma inferno plasma cividis turbo coolwarm gray grey binary Grays Greys Blues Greens Oranges Purples Reds
    BuGn BuPu GnBu OrRd PuBu PuBuGn PuRd RdPu YlGn YlGnBu YlOrBr YlOrRd BrBG PiYG PRGn PuOr RdBu RdGy RdYlBu RdYlGn
    Spectral bwr seismic brg spring summer autumn winter cool hot bone copper afmhot gist_heat ocean rainbow gnuplot
    cubehelix jet terrain gist_earth gist_rainbow nipy_spectral hsv twilight twilight_shifted tab10 tab20 Accent Dark2
    Paired Pastel1 Pastel2 Set1 Set2 Set3
"""


@pytest.fixture
def matplotlib():
    return imported("matplotlib")


def drawn(values, maps, on, **keywords):
    """The bytes of each value through each map, which has a row of the picture with a pixel for each value."""
    width, height = len(values), len(maps)
    rows = [
        cg.Image([values], cmap=it, smooth=False, bounds=[(0, -row - 1), (width, -row)], **keywords)
        for row, it in enumerate(maps)
    ]
    middle = (width / 2, -height / 2)
    view = {"camera": (*middle, height / 2 / np.tan(np.radians(1))), "target": (*middle, 0), "fov": 2}
    return cg.render(rows, **view, **on | {"size": (width, height)}).numpy().astype(int)


def in_bytes(colormap, fractions):
    return np.round(255 * colormap(fractions)[..., :3])


def test_a_name_gives_matplotlibs_colours(matplotlib, on):
    names = {name: name for name in NAMES.split()} | {"red_blue": "RdBu", "greys": "Greys"}
    names |= {f"{own}_r": f"{theirs}_r" for own, theirs in names.items()}
    fractions = np.r_[0, (np.arange(512) + 0.37) / 512, 1]
    for name, row in zip(names.values(), drawn(fractions, list(names), on, range=(0, 1)), strict=True):
        assert abs(row - in_bytes(matplotlib.colormaps[name], fractions)).max() <= 1, name


def test_a_colormap_keeps_its_bins_and_its_extremes(matplotlib, on):
    listed = matplotlib.colors.ListedColormap
    maps = [
        matplotlib.colormaps["flag"],
        matplotlib.colormaps["viridis"].resampled(5),
        matplotlib.colormaps["magma"].with_extremes(under="white", over="cyan"),
        listed(["orange"]),
        listed(np.random.default_rng(3).random((1000, 3))),
    ]
    fractions = np.r_[-np.inf, -3, -1e-9, 0, (np.arange(60) + 0.37) / 60, 1, 1.001, np.inf]
    for colormap, row in zip(maps, drawn(fractions, maps, on, range=(0, 1)), strict=True):
        assert abs(row - in_bytes(colormap, fractions)).max() <= 1, colormap.name


def test_nan_has_the_bad_colour_or_one_that_the_map_lacks(matplotlib, on):
    gray = matplotlib.colormaps["gray"]
    rows = drawn([np.nan, 0, 1, 2], [gray.with_extremes(bad="orange"), gray, "cool"], on)
    assert rows[:, 0].tolist() == [[255, 165, 0], [255, 0, 255], [128, 128, 128]]


@pytest.mark.parametrize("ends", [None, (0, 10), (-0.5, 9.5)])
def test_a_class_has_its_own_colour(matplotlib, on, ends):
    tab10 = matplotlib.colormaps["tab10"]
    for row in drawn(np.arange(10), ["tab10", tab10], on, range=ends):
        np.testing.assert_array_equal(row, in_bytes(tab10, np.arange(10)))


def test_a_function_of_arrays_or_of_one_number_is_a_map(on):
    x = np.linspace(0, 1, 16)
    maps = [lambda x: np.stack([x, 0 * x, 1 - x], -1), lambda x: (x, 0, 1 - x), lambda x: (float(x), 0, 1 - x, 1)]
    assert abs(drawn(x, maps, on) - 255 * maps[0](x)).max() <= 1.5
    for wrong in [lambda x: np.stack([255 * x] * 3, -1), lambda x: x, lambda x: (x, np.nan, 0), 3]:
        with pytest.raises((TypeError, ValueError), match="`cmap`"):
            drawn(x, [wrong], on)


def test_matplotlib_is_not_imported():
    code = "import sys; cugraft.render(image=[[0, 1]], cmap=lambda x: (x, x, x), size=(8, 8)); print(*sys.modules)"
    assert "matplotlib" not in run(code)
