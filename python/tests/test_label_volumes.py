"""Volumes that are not interpolated, as labels and masks need."""

import matplotlib
import numpy as np
import pytest
from media import CUBE, march, span, worst
from support import linear, rays
from volume_settings import ALONG_CELLS, EYE, GREY, SIZE

import cugraft as cg


def nearest(field, points):
    places = np.rint((points + 1) / 2 * (np.array(field.shape[:3]) - 1)).astype(int)
    return field[tuple(np.moveaxis(np.clip(places, 0, np.array(field.shape[:3]) - 1), -1, 0))]


@pytest.mark.parametrize("shape", [(5, 6, 4), (170, 9, 30)])
@pytest.mark.parametrize("eye", [EYE, (-3.5, -0.3, -1), (0.3, 0.2, 0.5)])
def test_a_volume_that_is_not_smooth_is_made_of_even_cells(draw, shape, eye):
    field = np.random.default_rng(0).choice([np.nan, 0, 0, 0.3, 0.9], shape).astype(np.float32)

    def medium(points):
        values = np.nan_to_num(nearest(field, points))
        return 3 * values, linear(np.floor(256 * values))[..., None]

    light, _ = march(medium, SIZE, eye, steps=3000)
    picture = draw(cg.Volume(field, bounds=CUBE, density=3, smooth=False, **GREY), eye)
    assert abs(linear(picture.numpy()) - light).max() < 0.008 and light.max() > 0.4


def test_labels_that_are_not_smooth_show_no_label_between_them(draw):
    labels = np.random.default_rng(0).choice([0, 2, 4], (6, 8, 10), p=[0.7, 0.25, 0.05]).astype(np.uint8)
    colours = np.stack([labels / 4, 0 * labels, 1 - labels / 4], -1)
    volume = cg.Volume(labels, bounds=CUBE, smooth=False, range=(0, 4))
    ways = rays(SIZE, EYE)
    first, last = span(EYE, ways)
    along = first + np.linspace(0, 1, 2000)[:, None, None] * (last - first)
    greatest = nearest(labels, EYE + along[..., None] * ways).max(0) * (first < last)
    picture = draw(cg.Volume(volume, mode="maximum", cmap="gray"), antialias=False).numpy()[..., 0]
    assert set(np.unique(picture)) == {0, 128, 255}
    assert (np.rint(picture / 64) == greatest).mean() > 0.995

    # This plane is midway between two layers, and must show one of them all over.
    points = EYE - EYE[2] / ways[..., 2:] * ways
    is_seen = abs(points).max(-1) < 1
    for own, view in [({"slice_z": 0.5}, {}), ({"mode": "slices"}, {"clip": ((0, 0, 0), (0, 0, 1))})]:
        picture = draw(cg.Volume(volume, colors=colours, **own), antialias=False, **view).numpy()
        errors = abs(picture - 255 * nearest(colours, points + [0, 0, 0.01])).max(-1)
        assert (errors[is_seen] < 1).mean() > 0.995


def test_a_lit_volume_that_is_not_smooth_is_shadowed_by_its_cells(draw):
    """Values from 0.4 to 0.6 are opaque, and only interpolation would make any."""
    field = np.random.default_rng(0).choice([0.0, 1.0], (8, 8, 8))
    volume = cg.Volume(field, smooth=False, lit=True, color="white", range=(0, 1), density=40)
    curves = [(0, 0), (1, 0.05)], [(0, 0), (0.3, 0), (0.4, 1), (0.6, 1), (0.7, 0.05), (1, 0.05)]
    plain, peaked = (draw(cg.Volume(volume, opacity_curve=curve)) for curve in curves)
    assert worst(peaked, plain.numpy()) <= 1 and plain.numpy().max() > 150


@pytest.mark.parametrize("mode", ["emission", "maximum", "slices"])
def test_labels_have_matplotlibs_colours_in_every_mode(draw, mode):
    labels, tab10 = np.array([1, 3, 5, 6, 8]), matplotlib.colormaps["tab10"]
    field = np.broadcast_to(labels[:, None, None], (5, 2, 2))
    look = {"cmap": tab10, "range": (0, 10), "opacity_curve": [1, 1], "density": 50, "slice_z": 0.5}
    picture = draw(cg.Volume(field, bounds=CUBE, smooth=False, mode=mode, **look), **ALONG_CELLS)
    assert worst(picture, 255 * tab10(labels)[:, :3]) < 1
