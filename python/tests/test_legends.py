"""Legends: what they show, and where."""

import warnings

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, covered

import cugraft as cg

RAMP = np.array([0, 0.25, 1, 0.75])


@pytest.fixture
def on(on):
    return on | {"size": (240, 160), "background": "white"}


def square(scalars, **keywords):
    return cg.Mesh(SQUARE, HALVES, scalars=scalars, **{"legend": "t", **keywords})


def legend_of(objects, on):
    """The part of the picture that is clear of the square."""
    return cg.render(objects, **FACING, **on).numpy()[:, -62:].astype(int)


@pytest.mark.parametrize("low, high", [(-3, 5), (1700000010.25, 1700000030.25), (1e60, 3e60), (-4e-50, -1e-50)])
def test_an_automatic_legend_is_that_of_the_least_and_greatest_value(on, low, high):
    values = low + (high - low) * RAMP
    found = legend_of(square(values), on)
    np.testing.assert_array_equal(found, legend_of(square(values, range=(low, high)), on))
    assert (found != legend_of(square(values, range=(low, high + 0.1 * (high - low))), on)).any()


def test_each_frame_has_its_own_range(on):
    frames = [RAMP, 100 * RAMP, np.full(4, np.nan), np.full(4, 7.0), np.full(4, 8.0), RAMP]
    with cg.Viewer(square(RAMP), **FACING, **on) as viewer:
        live = [viewer.capture(scalars=values).numpy()[:, -62:] for values in frames]
    for values, legend in zip(frames, live, strict=True):
        np.testing.assert_array_equal(legend, legend_of(square(values), on))
    assert len({legend.tobytes() for legend in live}) == len(frames) - 1


def test_a_tick_is_beside_the_colour_of_its_value(on):
    legend = legend_of(square(RAMP, range=(-3, 24), cmap=["#ff0000", "#ff00ff"], legend=True), on)
    rows, columns = np.nonzero((legend[..., 0] == 255) & (legend[..., 1] == 0))
    ticks = np.nonzero(legend[:, columns.max() + 2].max(-1) == 0)[0]
    values = -3 + 27 * legend[ticks, columns.max(), 2] / 255
    np.testing.assert_allclose(values, [20, 10, 0], atol=27 / np.ptp(rows))


@pytest.mark.parametrize("background, is_light", [("white", True), ("wheat", True), ("black", False), ("navy", False)])
def test_its_ink_suits_the_background_and_it_has_no_panel(on, background, is_light):
    legend = legend_of(square(RAMP, cmap=["gray", "gray"]), on | {"background": background})
    assert (legend == legend[0, 0]).all(-1).mean() > 0.75
    is_ink = legend.max(-1) < 40 if is_light else legend.min(-1) > 215
    assert is_ink.sum() > 150


@pytest.mark.parametrize("size, count", [((240, 160), 1), ((96, 64), 1), ((90, 200), 2), ((320, 120), 5)])
@pytest.mark.parametrize("is_image", [False, True])
def test_it_does_not_cover_the_data(on, size, count, is_image):
    def picture(title):
        titles = [title + "i" * index for index in range(count)]
        objects = [cg.Mesh(SQUARE * [8, 1, 0], HALVES, scalars=RAMP, legend=it) for it in titles]
        if is_image:
            objects = [cg.Image([RAMP], bounds=[(0, 0), (8, 1)], legend=title)]
        return cg.render(objects, depth=True, **on | {"size": size})

    # A title is the leftmost part of a legend.
    first, second = picture("T"), picture("O")
    titles = np.nonzero((first.numpy() != second.numpy()).any((0, 2)))[0]
    data = np.nonzero(covered(first).any(0))[0]
    assert data.max() < titles.min() and len(data) > 0.4 * size[0]


def test_identical_legends_are_drawn_once(on):
    on = on | {"size": (280, 200)}
    one = legend_of(square(RAMP), on)
    np.testing.assert_array_equal(legend_of([square(RAMP), square(RAMP[::-1])], on), one)
    np.testing.assert_array_equal(legend_of([square(RAMP, range=(0, 1))] * 40, on), one)
    assert (legend_of([square(RAMP), square(2 * RAMP)], on) != one).any()


def test_an_instance_with_no_finite_pose_is_not_in_the_range(on):
    poses = np.array([[-0.5, 0, 0], [np.nan, 0, 0], [0.5, 0, 0], [0, np.inf, 0]])

    def picture(rows):
        scalars = np.array([1, 50, 2, -50])[rows]
        tiles = cg.Mesh(0.4 * SQUARE, HALVES, poses=poses[rows], instance_scalars=scalars, legend="t")
        return cg.render(tiles, **FACING, **on).numpy()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.testing.assert_array_equal(picture([0, 1, 2, 3]), picture([0, 2]))


def test_a_point_that_is_not_drawn_is_not_in_the_range(on):
    points = np.ma.masked_invalid(np.vstack([SQUARE, [[np.nan] * 3]]))
    whole, drawn = (cg.Points(points[:rows], scalars=[*RAMP, 100][:rows], legend="t") for rows in (5, 4))
    np.testing.assert_array_equal(legend_of(whole, on), legend_of(drawn, on))


def test_a_legend_has_the_colour_that_multiplies_its_map(on, tmp_path):
    np.save(tmp_path / "square.npy", SQUARE[[0, 1, 3, 2]])
    (tmp_path / "tinted.toml").write_text("""
        buffers = { at = { type = "float3", file = "square.npy" }, values = { type = "float", count = 4 } }
        camera = { position = [0, 0, 4] }
        [[draw]]
        primitive = "grid"
        size = [2, 2]
        positions = "at"
        scalars = "values"
        range = [-1, 1]
        map = ["#ffffff", "#ffffff"]
        colour = "#ff8040"
        lit = false
    """)
    with cg.Scene(tmp_path / "tinted.toml", backend=on["backend"], size=on["size"]) as scene:
        is_tinted = abs(scene.capture().numpy().astype(int) - [255, 128, 64]).max(-1) <= 1
    assert is_tinted[80, 120] and is_tinted[:, -62:].sum() > 50
