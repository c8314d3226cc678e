"""`render`, against what a pinhole camera would see."""

import warnings

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, cloud, covered, pixel_of

import cugraft

rasters = pytest.mark.parametrize("raster", ["hardware", "compute"])


def rays(size):
    """Through each pixel's centre, one unit ahead of the camera FACING."""
    width, height = size
    rows, columns = np.mgrid[:height, :width]
    unit = np.tan(np.radians(20)) / (height / 2)
    return (columns + 0.5 - width / 2) * unit, (height / 2 - rows - 0.5) * unit


@rasters
def test_depth_is_that_of_a_tilted_square(on, raster):
    tilted = SQUARE + np.outer(SQUARE @ [0.5, 0.25, 0], [0, 0, 1])
    picture = cugraft.render(tilted, HALVES, depth=True, raster=raster, **FACING, **on)
    x, y = rays(on["size"])
    ahead = 4 / (1 + 0.5 * x + 0.25 * y)
    edge = np.maximum(abs(x), abs(y)) * ahead
    depth = picture.depth.numpy()
    assert (picture.shape, picture.dtype, depth.dtype) == ((64, 96, 3), np.uint8, np.float32)
    np.testing.assert_allclose(depth[edge < 0.999], ahead[edge < 0.999], rtol=1e-4)
    assert (depth[edge > 1.001] == np.inf).all()


@rasters
def test_a_fitted_views_depth_is_in_the_geometrys_units(on, raster):
    small, large = (cugraft.render(SQUARE * it + 3, HALVES, depth=True, raster=raster, **on) for it in (1, 64))
    assert 0.15 < covered(small).mean() < 0.9
    np.testing.assert_allclose(large.depth.numpy(), 64 * small.depth.numpy(), rtol=1e-4)


@rasters
def test_spheres_have_their_radii(on, raster):
    picture = cugraft.render([[0, 0, 0]], radii=[0.5], radius=2, depth=True, raster=raster, **FACING, **on)
    assert picture.depth.numpy().min() == pytest.approx(3, abs=0.01)
    radius = 32 * np.tan(np.arcsin(1 / 4)) / np.tan(np.radians(20))
    assert covered(picture).sum() == pytest.approx(np.pi * radius**2, rel=0.03)


@rasters
def test_additive_points_give_light_and_no_depth(on, raster):
    look = {"additive": True, "point_size": 100, "sky": "space", "raster": raster}
    picture = cugraft.render([[1, 0.5, 0]] * 30, colors=[[0, 1.0, 0]] * 30, depth=True, **look, **FACING, **on)
    assert picture.numpy()[pixel_of([1, 0.5, 0], on["size"])].argmax() == 1
    assert not covered(picture).any()


def test_points_are_where_they_should_be_in_their_own_colours(on):
    points = np.array([[-1, 0.8, 0], [1.2, 0.3, 0.5], [0, -1, -1]])
    pixels = cugraft.render(points, colors=np.eye(3), point_size=150, **FACING, **on).numpy()
    assert [pixels[pixel_of(point, on["size"])].argmax() for point in points] == [0, 1, 2]


@rasters
@pytest.mark.parametrize(("up", "axis"), [("z", [0, 0, 1]), ("-y", [0, -1, 0]), ("-z", [0, 0, -1])])
def test_up_is_up_and_nothing_is_mirrored(on, raster, up, axis):
    points = np.array([[-1, 0.8, 0], [1.2, 0.3, 0.5], [0, -1, -1]])
    turn = np.array([[1, 0, 0], axis, np.cross([1, 0, 0], axis)])
    look = {"camera": FACING["camera"] @ turn, "up": up, "point_size": 150, "raster": raster}
    picture = cugraft.render(points @ turn, colors=np.eye(3), depth=True, **look, **on)
    pixels = [pixel_of(point, on["size"]) for point in points]
    assert [picture.numpy()[pixel].argmax() for pixel in pixels] == [0, 1, 2]
    np.testing.assert_allclose([picture.depth.numpy()[pixel] for pixel in pixels], 4 - points[:, 2], rtol=1e-4)


def test_a_background_is_the_colour_given(on):
    for colour, pixel in [("#ffffff", [255] * 3), ((0.2, 0.4, 0), [51, 102, 0])]:
        assert cugraft.render(SQUARE, HALVES, background=colour, **FACING, **on).numpy()[0, 0].tolist() == pixel


def test_lines_join_their_ends_alone(on):
    seen = covered(cugraft.render(SQUARE, [[0, 2]], line_width=50, depth=True, **FACING, **on))
    assert [seen[pixel_of(it, on["size"])] for it in [(0.5, 0.5, 0), (0, 0, 0), (-0.5, 0.5, 0)]] == [True, True, False]


def test_a_grid_covers_what_its_triangles_do(on):
    x, y = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 4))
    grid = cugraft.render(
        np.stack([x, y, 0 * x], -1), scalars=x, cmap=["#ff0000", "#0000ff"], depth=True, **FACING, **on
    )
    assert (covered(grid) != covered(cugraft.render(SQUARE, HALVES, depth=True, **FACING, **on))).sum() == 0
    assert [grid.numpy()[pixel_of((it, 0, 0), on["size"])].argmax() for it in (-0.9, 0.9)] == [0, 2]


def test_a_fields_axes_are_x_y_and_z(on):
    x, y, z = np.meshgrid(*(np.linspace(-1.5, 1.5, side) for side in (40, 34, 28)), indexing="ij")
    ball = np.sqrt((x - 0.8) ** 2 + (y - 0.3) ** 2 + (z + 0.5) ** 2)
    bounds = [[-1.5] * 3, [1.5] * 3]
    surface = cugraft.render(field=ball, level=0.5, bounds=bounds, depth=True, **FACING, **on)
    assert surface.depth.numpy().min() == pytest.approx(4, abs=0.02)
    np.testing.assert_allclose(np.argwhere(covered(surface)).mean(0), pixel_of((0.8, 0.3, -0.5), on["size"]), atol=1)


def test_a_surface_that_outgrows_its_buffers_is_whole(on):
    # Sheets across z, of which the nearest is meshed last.
    sheets = np.broadcast_to(np.arange(40) % 2 - 0.5, (50, 50, 40))
    depth = cugraft.render(field=sheets, bounds=[[-1] * 3, [1] * 3], depth=True, **FACING, **on).depth.numpy()
    assert depth[32, 48] == pytest.approx(3 + 1 / 39, abs=1e-3)


@pytest.mark.parametrize(
    "as_given",
    [lambda it: it, lambda it: it / 255, lambda it: it.astype("u2") * 257, lambda it: np.dstack([it, it[..., 0]])],
)
@rasters
def test_an_image_comes_out_as_it_went_in(on, as_given, raster):
    image = np.random.default_rng(2).integers(0, 256, (64, 96, 3), np.uint8)
    np.testing.assert_allclose(cugraft.render(image=as_given(image), raster=raster, **on).numpy(), image, atol=1)


def test_an_images_cells_are_blended_only_if_smooth(on):
    look = {"image": [[False, True, False]], "cmap": np.array([[0, 0, 0, 1], [1, 1, 1, 1]]), **on}
    sharp, smooth = (np.unique(cugraft.render(smooth=it, **look).numpy()[32]) for it in (False, True))
    assert sharp.tolist() == [0, 255] and len(smooth) > 20


def test_a_field_of_booleans_has_its_surface_half_way(on):
    slab = np.broadcast_to(np.arange(5) < 3, (5, 5, 5))
    assert cugraft.render(field=slab, depth=True, **FACING, **on).depth.numpy()[32, 48] == pytest.approx(3.75, abs=1e-3)


def test_scalars_span_their_finite_values_unless_given_a_range(on):
    values = np.random.default_rng(3).uniform(-7, 2, (64, 96))
    values[0, :3], values[5, 5], values[6, 6] = (np.nan, np.inf, -np.inf), -8, 3
    found, given, other = (cugraft.render(image=values, range=it, **on).numpy() for it in (None, (-8, 3), (-8, 9)))
    np.testing.assert_allclose(found, given, atol=1)
    assert abs(found.astype(int) - other).max() > 50


def test_masked_values_count_as_nan(on):
    values = np.arange(24).reshape(4, 6)
    masked = np.ma.masked_less(np.where(values > 20, -9999, values), 0)
    pictures = [cugraft.render(image=it, **on).numpy() for it in (masked, np.where(values > 20, np.nan, values))]
    np.testing.assert_array_equal(*pictures)


def test_a_picture_that_is_black_or_blank_by_mistake_gets_a_warning(on):
    with pytest.warns(UserWarning, match="run to 255"):
        cugraft.render(SQUARE, HALVES, colors=[(1, 0, 0)] * 4, **on).numpy()
    density = 1 + np.arange(27).reshape(3, 3, 3)
    with pytest.warns(UserWarning, match="never crosses `level`"):
        cugraft.render(field=density, **on)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cugraft.render(field=density, level=9.5, **on)
        cugraft.render(SQUARE, HALVES, colors=[(255, 1, 0)] * 4, **on)
    with cugraft.Viewer(field=(3, 3, 3), **on) as viewer, pytest.raises(ValueError, match=r"level=0\.5"):
        viewer.draw(field=density > 9)


def test_false_and_none_leave_a_keyword_out(on):
    absent = {"radius": False, "point_size": None, "legend": False, "raster": None}
    np.testing.assert_array_equal(*(cugraft.render(cloud(), **on | it).numpy() for it in ({}, absent)))


def test_a_legend_takes_any_title_as_text(on):
    look = {"scalars": np.arange(4), "range": (0, 3), **on, "size": (320, 200)}
    plain, first, second = (cugraft.render(SQUARE, HALVES, legend=it, **look) for it in (None, 'é"\n}\\\x7f', "x"))
    assert (plain.numpy() != first.numpy()).any() and (first.numpy() != second.numpy()).any()
    np.testing.assert_array_equal(second.numpy()[:, :250], first.numpy()[:, :250])


def test_smooth_normals_are_those_given_for_a_ball(on):
    corners = np.vstack([np.eye(3), -np.eye(3)])
    faces = [[x, y, z][:: (-1) ** (x + y + z + 1)] for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    flat, found, given = (
        cugraft.render(corners, faces, **it, **on).numpy() for it in ({}, {"smooth": True}, {"normals": corners})
    )
    np.testing.assert_allclose(found, given, atol=1)
    assert abs(flat.astype(int) - given).max() > 20


def test_an_index_past_the_vertices_draws_nothing(on):
    wild = np.array([[0, 1, 2], [0, 2, 3 + 2**32], [0, 2, -1], [0, 2, 4]])
    # docs/testing.md says why the graphics pipeline is spared.
    pictures = [
        cugraft.render(SQUARE, faces, **FACING, **{"raster": "compute"} | on).numpy() for faces in (wild, wild[:1])
    ]
    np.testing.assert_array_equal(*pictures)


def test_nothing_is_an_empty_picture(on):
    assert not covered(cugraft.render(np.zeros((0, 3)), colors=np.zeros((0, 3)), depth=True, **on)).any()
    assert not covered(cugraft.render(SQUARE, HALVES[:0], depth=True, **on)).any()


def test_a_picture_owes_nothing_to_the_calls_before_it(on):
    calls = [
        {"vertices": cloud()},
        {"vertices": cloud() * 50},
        {"vertices": cloud(40), "color": "#ff8800", "size": (50, 70)},
        {"vertices": cloud(40), "color": (0, 0.5, 1), "depth": True},
        {"vertices": SQUARE, "faces": HALVES, "camera": (1, 2, 3)},
        {"vertices": SQUARE, "faces": HALVES, "camera": (3, 1, 2), "fov": 60},
        {"vertices": cloud()[:, :2]},
    ]
    pictures = [cugraft.render(**on | call) for call in calls]
    for call, picture in zip(calls, pictures, strict=True):
        with cugraft.Viewer(**{key: value for key, value in (on | call).items() if key != "depth"}) as fresh:
            np.testing.assert_array_equal(picture.numpy(), fresh.capture().numpy())


@pytest.mark.parametrize(
    ("given", "kind", "words"),
    [
        ({"vertices": np.zeros((3, 10))}, ValueError, r"`vertices` must have shape \(N, 3\).*not \(3, 10\)"),
        ({"vertices": np.zeros(3)}, ValueError, "`vertices`"),
        ({"vertices": "cow.ply"}, TypeError, "`vertices`.*not an array"),
        ({"vertices": SQUARE * 1j}, TypeError, "`vertices`.*complex"),
        ({"vertices": [[0, 0, 0], [1, 1]]}, ValueError, "`vertices`"),
        ({"vertices": None}, TypeError, "one of `vertices`"),
        ({"image": SQUARE}, TypeError, "one of `vertices`"),
        ({"faces": np.zeros((2, 5), int)}, ValueError, r"`faces`.*not \(2, 5\)"),
        ({"faces": HALVES * 1.0}, TypeError, "`faces` must hold integers"),
        ({"colors": np.zeros((5, 3))}, ValueError, r"`colors` must have shape \(4, 3\) or \(4, 4\)"),
        ({"colors": (1, 0, 0)}, ValueError, "`color` takes one"),
        ({"colors": SQUARE, "scalars": SQUARE[:, 0]}, ValueError, "not both"),
        ({"scalars": SQUARE}, ValueError, r"`scalars` must have shape \(4,\)"),
        ({"normals": SQUARE}, ValueError, "`normals` does not go with points"),
        ({"vertices": None, "field": np.zeros((4, 4))}, ValueError, "`field`"),
        ({"vertices": None, "image": np.zeros((4, 4, 2))}, ValueError, "`image`"),
        ({"vertices": cloud(), "faces": cloud().astype("u1")}, TypeError, "`colors=`"),
        ({"device": "tpu"}, ValueError, "`device`"),
        ({"colours": SQUARE}, TypeError, "did you mean `colors`"),
        ({"color": "reddish"}, ValueError, "`color`"),
        ({"color": (999, 0, 0)}, ValueError, "`color`"),
        ({"color": (3, 0.5, 0.2)}, ValueError, "`color`"),
        ({"cmap": "viridis"}, ValueError, "`cmap` needs `scalars`"),
        ({"scalars": SQUARE[:, 0], "cmap": "rdbu"}, ValueError, "`cmap`.*did you mean `RdBu`"),
        ({"legend": True}, ValueError, "^`legend` needs `scalars`"),
        ({"vertices": None, "field": np.zeros((4, 4, 4)), "cmap": "magma"}, ValueError, "`cmap` .* with a field"),
        ({"window": True}, TypeError, "`show`"),
        ({"faces": HALVES, "radius": 1}, ValueError, "`radius` does not go with triangles"),
        ({"width": 1920}, TypeError, "did you mean `size`"),
        ({"colormap": "magma"}, TypeError, "did you mean `cmap`"),
        ({"scalars": SQUARE[:, 0], "color": "#ff0000"}, ValueError, "`color` does not go with scalars"),
        ({"faces": np.ma.masked_equal(HALVES, 3)}, ValueError, "`faces` has masked values"),
        ({"line_width": 3}, ValueError, "`line_width` does not go with points"),
        ({"radius": float("nan")}, ValueError, "`radius`"),
        ({"up": (0, 0, 1)}, ValueError, "`up` must be one of 'y', 'z'"),
        ({"background": "whitish"}, ValueError, "`background`"),
        ({"camera": (0, 1)}, ValueError, "`camera`"),
        ({"fov": 30}, ValueError, "`fov` needs `camera`"),
        ({"size": (0, 10)}, ValueError, "`size`"),
        ({"size": 100}, TypeError, "`size`"),
        ({"backend": "gpu"}, ValueError, "`backend`"),
    ],
)
def test_a_mistake_names_its_argument(given, kind, words):
    with pytest.raises(kind, match=words):
        cugraft.render(**{"vertices": SQUARE} | given)
