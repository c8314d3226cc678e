"""Images with many cells to a pixel, against a box filter."""

import numpy as np
import pytest
from support import FACING

import cugraft as cg

RAMP = {"cmap": ["black", "white"], "range": (0, 1)}
SIZE = WIDTH, HEIGHT = 48, 32


@pytest.fixture
def draw(on):
    return lambda things, **keywords: cg.render(things, background="black", **on | {"size": SIZE} | keywords).numpy()


def box_filtered(values, size=SIZE):
    """The exact mean of the cells under each pixel, by differences of their integral."""
    for axis, pixels in enumerate(size[::-1]):
        cells = values.shape[axis]
        integral = np.insert(np.cumsum(values, axis, dtype=float), 0, 0, axis)
        edges = np.linspace(0, cells, pixels + 1)
        at_edges = np.apply_along_axis(lambda sums, at=edges: np.interp(at, np.arange(len(sums)), sums), axis, integral)
        values = np.diff(at_edges, axis=axis) * pixels / cells
    return values


def lines(rows, columns):
    """Thin lines at random, and along the edges."""
    random = np.random.default_rng(3)
    is_row, is_column = random.random(rows) < 0.15, random.random(columns) < 0.15
    is_row[[0, -1]] = is_column[[0, -1]] = True
    return (is_row[:, None] | is_column).astype(np.float32)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(
    ("shape", "tolerance"),
    # From (1602, 2403) on they are read from a pyramid, whose blocks straddle pixels.
    [((32, 48), 0), ((46, 69), 1.5), ((182, 273), 1.5), ((32, 4000), 1.5), ((1602, 2403), 12), ((32, 100_003), 4)],
)
def test_each_pixel_is_the_mean_of_its_cells(draw, shape, tolerance, smooth):
    values = lines(*shape)
    found = draw(cg.Image(values, smooth=smooth, bounds=[(0, 0), SIZE], **RAMP))[..., 0]
    expected = 255 * box_filtered(values)
    assert abs(found - expected).max() <= tolerance + 1e-6
    assert abs(found.mean() - expected.mean()) < 0.7


def test_colours_are_averaged_as_light(draw):
    srgb = np.random.default_rng(1).integers(0, 256, (150, 225, 3), np.uint8)
    light = box_filtered(np.where(srgb > 10, ((srgb / 255 + 0.055) / 1.055) ** 2.4, srgb / 255 / 12.92))
    assert abs(draw(cg.Image(srgb)) - 255 * (1.055 * light ** (1 / 2.4) - 0.055)).max() < 1


def test_millions_of_cells_make_one_pixel(draw):
    values = np.zeros((2500, 2500), np.uint8)
    values[::5] = values[:300] = 1
    for side in 1, 2:
        found = draw(cg.Image(values, cmap=RAMP["cmap"]), size=(side, side))[..., 0]
        assert abs(found - 255 * box_filtered(values, (side, side))).max() < 1.5


def test_no_value_is_invented_and_nan_keeps_its_share(draw):
    values = np.tile(np.float32([0, 2]), (128, 96))
    values[:64, ::4] = np.nan
    for smooth in False, True:
        found = draw(cg.Image(values, cmap=["red", "lime", "blue"], smooth=smooth))
        assert abs(found[16:] - [127.5, 0, 127.5]).max() < 1
        assert abs(found[:16] - [127.5, 0, 191.25]).max() < 1


def test_an_enlarged_axis_still_blends_values(draw):
    values = np.repeat(np.float32([[0], [1]]), 500, 1)
    keywords = {"cmap": ["red", "lime", "blue"], "smooth": True, "bounds": [(0, 0), SIZE]}
    found = draw(cg.Image(values, **keywords)).astype(int)
    assert found[..., 1].max() > 200
    assert abs(found - draw(cg.Image(values[:, :2], **keywords))).max() <= 1


def test_an_edge_between_two_samples_is_not_lost(draw):
    # The image ends a tenth of a pixel into a row of pixels, and its last row of cells is in that tenth.
    values = np.zeros((404, 960), np.float32)
    values[[0, -1]] = 1
    assert (draw(cg.Image(values, **RAMP))[..., 0].sum(0) >= 22).all()


def pose_of(roll, tilt, scale=1.0, position=(0, 0, 0)):
    c, s, ct, st = np.cos(roll), np.sin(roll), np.cos(tilt), np.sin(tilt)
    pose = np.eye(4)
    pose[:3, :3] = scale * np.array([[1, 0, 0], [0, ct, st], [0, -st, ct]]) @ [[c, -s, 0], [s, c, 0], [0, 0, 1]]
    pose[:3, 3] = position
    return pose


def seen_through_pixels(values, pose, rays=48):
    """The mean of what many rays of FACING see in each pixel, or NaN if any misses an image from -1 to 1."""
    y, x = (np.indices((HEIGHT * rays, WIDTH * rays)) + 0.5) / rays
    pixel = 2 * np.tan(np.radians(20)) / HEIGHT
    inverse = np.linalg.inv(pose)
    eye = (inverse @ [0, 0, 4, 1])[:3]
    ways = np.stack([(x - WIDTH / 2) * pixel, (HEIGHT / 2 - y) * pixel, -np.ones_like(x)], -1) @ inverse[:3, :3].T
    distances = -eye[2] / ways[..., 2:]
    hits = (eye + distances * ways)[..., :2]
    cells = ((hits * [1, -1] + 1) / 2 * len(values)).astype(int).clip(0, len(values) - 1)
    seen = np.where((abs(hits) < 1).all(-1) & (distances[..., 0] > 0), values[cells[..., 1], cells[..., 0]], np.nan)
    return seen.reshape(HEIGHT, rays, WIDTH, rays).mean((1, 3))


@pytest.mark.parametrize("raster", ["compute", "hardware"])
@pytest.mark.parametrize(
    ("cells", "repeats", "pose"),
    [
        (100, 1, pose_of(np.pi / 4, 0)),
        (100, 2, pose_of(0.5, 1.2, 1.6)),
        (100, 15, pose_of(0.3, 0.9)),
        # A floor that starts behind the eye.
        (300, 5, pose_of(0.2, np.pi / 2, 9, (0, -1, 0))),
    ],
)
def test_a_slanted_image_is_filtered_too(draw, cells, repeats, pose, raster):
    values = lines(cells, cells).repeat(repeats, 0).repeat(repeats, 1)
    image = cg.Image(values, poses=[pose], bounds=[(-1, -1), (1, 1)], **RAMP)
    errors = abs(draw(image, raster=raster, **FACING)[..., 0] - 255 * seen_through_pixels(values, pose))
    errors = errors[np.isfinite(errors)]
    # One cell for each pixel would be wrong by about 80 on average.
    assert len(errors) > 200 and errors.mean() < 6, errors.mean()


def test_many_instances_and_images_have_their_own_means(draw):
    poses = [(x, y, 0) for x in (-1.5, -0.5, 0.5, 1.5) for y in (-1, -0.5, 0)]
    stripes = [np.tile(np.float32(row), (700, 175)) for row in ([1, 0, 0, 0], [1, 1, 1, 0])]
    small = {"bounds": [(-0.2, -0.2), (0.2, 0.2)], **RAMP}
    images = [cg.Image(stripes[0], poses=poses, **small), cg.Image(stripes[1], poses=[(0, 1, 0)], **small)]
    found = draw(images, **FACING)[..., 0].astype(int)
    assert abs(found[[16, 21, 26]][:, [7, 18, 29, 40]] - 64).max() <= 2
    assert abs(found[5, 24] - 191) <= 2
