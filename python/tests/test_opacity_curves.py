"""Opacity curves with narrow peaks, steps and steep lines, against their formulas."""

import numpy as np
import pytest
from media import CUBE, worst
from support import encoded, linear, rays
from volume_settings import ALONG_CELLS, GREY, ONES, SIZE

import cugraft as cg


@pytest.mark.parametrize("side", [5, 200])
@pytest.mark.parametrize("density", [60, 60_000])
def test_a_narrow_peak_of_the_curve_gives_no_bands_at_any_step(draw, side, density):
    """The field is x, so the peak is a flat sheet that is far thinner than a step."""
    field = np.broadcast_to(np.linspace(0, 1, side, dtype=np.float32)[:, None, None], (side, 3, 3))
    curve = [(0.597, 0), (0.6, 1), (0.603, 0)]
    volume = cg.Volume(field, bounds=((-1, -9, -9), (1, 9, 9)), opacity_curve=curve, density=density, **GREY)
    eye = (3, 0.5, 1)
    ways = rays(SIZE, eye)
    depth = density * 0.006 * np.linalg.norm(ways, axis=-1) / abs(ways[..., 0])
    assert worst(draw(volume, eye), encoded(-np.expm1(-depth) * linear(153))[..., None]) < 2


@pytest.mark.parametrize("width", [0.01, 0.03, 0.05, 0.2])
def test_a_faint_peak_of_the_curve_gives_no_bands_whatever_its_width(draw, width):
    field = np.broadcast_to(np.linspace(0, 1, 200, dtype=np.float32)[:, None, None], (200, 3, 3))
    curve = [(0.6 - width, 0), (0.6, 1), (0.6 + width, 0)]
    volume = cg.Volume(field, bounds=((-1, -9, -9), (1, 9, 9)), opacity_curve=curve, density=8, color="white")
    ways = rays(SIZE, (3, 0.5, 1))
    depth = 16 * width * np.linalg.norm(ways, axis=-1) / abs(ways[..., 0])
    assert worst(draw(volume, (3, 0.5, 1)), encoded(-np.expm1(-depth))[..., None]) < 1.5


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(
    ("values", "top", "curve"),
    [
        ([0, 1, 0, 2035, -3], 2035, [(0, 0), (1e-3, 1)]),
        ([0, 1, 0, 2035, -3], 2035, [(0, 0), (1e-3, 0), (1e-3, 0.7)]),
        ([126, 127, 128, 129, 130], 255, [(127, 0), (128, 1), (129, 0)]),
        ([15, 16, 17, 18, 19], 2035, [(16.4, 0), (16.6, 1), (17.4, 1), (17.6, 0)]),
        ([3, 700, 1001, 1002, 4000], 4095, list(enumerate(np.random.default_rng(0).uniform(size=4096)))),
    ],
)
def test_a_value_has_the_curves_own_opacity_however_steep_that_is(draw, smooth, values, top, curve):
    field = np.broadcast_to(np.repeat(np.float32(values), 4)[:, None, None], (20, 2, 2))
    volume = cg.Volume(field, bounds=CUBE, range=(0, top), opacity_curve=np.divide(curve, (top, 1)), smooth=smooth)
    opacities = np.interp(values, *np.transpose(curve))
    modes = [
        ({"density": 1}, -np.expm1(-2 * opacities)),
        ({"mode": "maximum"}, opacities),
        ({"slice_z": 0.5}, opacities),
    ]
    for mode, expected in modes:
        # The first volume is empty, and has a table of another length.
        things = [cg.Volume(0 * ONES, opacity_curve=[(0.3, 0), (0.7, 1)]), cg.Volume(volume, color="white", **mode)]
        assert worst(draw(things, **ALONG_CELLS), encoded(expected)[:, None]) < 1.5, mode


@pytest.mark.parametrize(
    ("ends", "peak"),
    [
        ((0.58, 0.62), [(0.59995, 0), (0.6, 1), (0.60005, 0)]),
        ((0.55, 0.65), [(0.601, 0), (0.601, 0.2), (0.6012, 0.2), (0.6012, 0)]),
    ],
)
def test_a_peak_narrower_than_a_bin_gives_no_bands_where_the_field_changes_slowly(draw, ends, peak):
    field = np.broadcast_to(np.linspace(*ends, 200, dtype=np.float32)[:, None, None], (200, 3, 3))
    volume = cg.Volume(field, bounds=((-1, -9, -9), (1, 9, 9)), range=(0, 1), color="white")
    ways = rays(SIZE, (3, 0.5, 1))
    length = 2 * np.trapezoid(*np.transpose(peak)[::-1]) / np.ptp(ends) * np.linalg.norm(ways, axis=-1) / -ways[..., 0]
    # The field never reaches the further points.
    for curve in (peak, [(0.1, 0), (0.2, 1), (0.4, 1), (0.5, 0), *peak, (0.7, 0), (1, 1)]):
        for density in (12, 300):
            picture = draw(cg.Volume(volume, opacity_curve=curve, density=density), (3, 0.5, 1))
            assert worst(picture, encoded(-np.expm1(-density * length))[..., None]) < 1.5


@pytest.mark.parametrize("top", [8, 10, 100, 65535])
def test_a_value_on_a_step_of_the_curve_takes_the_second_opacity(draw, top):
    for label in (0, 1, 5, top // 2, top - 3, top):
        values = label + np.arange(-2, 3)
        field = np.broadcast_to(values[:, None, None], (5, 2, 2))
        look = {"range": (0, top), "opacity_curve": [(label / top, 0), (label / top, 1)], "color": "white"}
        for mode in ({"density": 50}, {"slice_z": 0.5}):
            picture = draw(cg.Volume(field, bounds=CUBE, smooth=False, **look, **mode), **ALONG_CELLS)
            assert list(picture.numpy()[0, :, 0]) == [0, 0, 255, 255, 255], (label, mode)


def test_a_dense_surface_keeps_its_colour_where_values_run_far_past_the_range(draw):
    """The range is a hundredth of one step."""
    field = np.broadcast_to(np.linspace(8000, -8000, 161, dtype=np.float32)[:, None, None] + 37, (161, 3, 3))
    view = {"camera": cg.Camera.look_at((4, 0, 0), (0, 0, 0), orthographic=0.5), "size": (4, 4)}
    values = (np.arange(4096) + 0.5) / 4096
    through = np.exp(-50_000 / 8000 * values**2 / 2)
    light = (-np.gradient(through) * linear(np.floor(256 * values))).sum() + through[-1]
    assert worst(draw(cg.Volume(field, bounds=CUBE, density=50_000, **GREY), **view), encoded(light)) < 2
