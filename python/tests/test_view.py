"""The fitted view and the near plane, by invariance and by counting what is seen."""

import numpy as np
import pytest
import trimesh
from support import HALVES, SQUARE, assert_alike, covered

import cugraft as cg

# What is left out of view gets a warning, which test_omissions.py checks.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def ball(count=5000, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def extent(picture):
    """The first and the last row and column that show anything."""
    rows, columns = np.nonzero(covered(picture))
    return np.array([rows.min(), rows.max(), columns.min(), columns.max()])


def is_whole(picture):
    seen = covered(picture)
    return seen.any() and not (seen[[0, -1]].any() or seen[:, [0, -1]].any())


def depths(things, **keywords):
    return cg.render(things, depth=True, **keywords).depth.numpy()


@pytest.mark.parametrize("tail", ["normal", "standard_cauchy"])
def test_the_fit_does_not_depend_on_the_order_of_rows(on, tail):
    random = np.random.default_rng(1)
    points = getattr(random, tail)(size=(30_000, 3)).astype(np.float32)
    points[7] = 1e7
    first = depths(points, point_size=30, **on)
    assert np.isfinite(first).sum() > 2
    for order in random.permutation(len(points)), np.argsort(points[:, 0]):
        assert np.array_equal(depths(points[order], point_size=30, **on), first)


@pytest.mark.parametrize("size", [(120, 80), (60, 120)])
def test_the_fit_fills_the_picture_and_cuts_nothing(on, size):
    turn = trimesh.transformations.rotation_matrix(0.7, (1, 2, 3))
    shapes = trimesh.creation.icosphere(2), trimesh.creation.cone(1, 3), trimesh.creation.box((1, 5, 0.2), turn)
    for shape in shapes:
        picture = cg.render(shape, depth=True, **on | {"size": size})
        top, bottom, left, right = extent(picture)
        assert is_whole(picture)
        assert max((bottom - top + 1) / size[1], (right - left + 1) / size[0]) > 0.8


def test_the_fit_holds_one_distant_point_or_large_sphere_among_many(on):
    points = ball(40_000)
    points[20_001] = 30, 0, 0
    picture = cg.render(points, point_size=40, depth=True, **on)
    assert is_whole(picture)
    assert np.diff(np.flatnonzero(covered(picture).any(0))).max() > 30
    radii = np.full(len(points), 0.01, np.float32)
    radii[777] = 90
    assert is_whole(cg.render(points, radii=radii, depth=True, **on))


def test_outliers_leave_the_rest_as_it_would_be_without_them(on, wild_raster):
    points = ball()
    look = on | {"raster": wild_raster, "point_size": 20}
    clean = depths(points, **look)
    for outliers in [[2000, 0, 0]], [[0, 300, 0], [-1e6, 0, 0], [0, -3e38, 0], [9e36, 9e36, 0]]:
        assert np.array_equal(depths(np.vstack([np.float32(outliers), points]), **look), clean)
    # These are too many, and then too near, to be outliers.
    for others in [[2000, 0, 0]] * 6, [[80, 0, 0]]:
        seen = np.isfinite(depths(np.vstack([points, np.float32(others)]), **look))
        assert 0 < seen.sum() < 0.05 * np.isfinite(clean).sum()


def test_an_outlier_instance_is_left_out(on):
    poses = np.vstack([10 * ball(2000), [[1e5, 0, 0]]]).astype(np.float32)
    pictures = [cg.render(SQUARE, HALVES, poses=it, depth=True, **on) for it in (poses, poses[:-1])]
    assert is_whole(pictures[0])
    assert_alike(*pictures)


def kinds():
    """For each kind of object: what makes one from vertices, and some vertices."""
    sphere = trimesh.creation.icosphere(2)
    vertices = np.float32(sphere.vertices)
    x, z = np.mgrid[-1:1:12j, -1:1:12j]
    grid = np.float32(np.dstack([x, x * z, z]))
    at = np.arange(144).reshape(12, 12)
    quads = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], -1).reshape(-1, 4)
    return {
        "points": (lambda it: cg.Points(it, point_size=30), vertices),
        "spheres": (lambda it: cg.Points(it, radius=0.2), vertices),
        "lines": (lambda it: cg.Lines(it, sphere.edges_unique, line_width=20), vertices),
        "triangles": (lambda it: cg.Mesh(it, sphere.faces), vertices),
        "quads": (lambda it: cg.Mesh(it, quads), grid.reshape(-1, 3)),
        "grid": (cg.Mesh, grid),
        "instances": (lambda it: cg.Mesh(0.2 * SQUARE, HALVES, poses=it), vertices),
    }


@pytest.mark.parametrize("kind", kinds())
def test_drawn_frames_widen_the_view_as_captured_ones_do(on, kind):
    make, vertices = kinds()[kind]
    frames = [vertices] * 3 + [vertices.copy() for _ in range(3)]
    for frame, (row, way) in zip(
        frames[3:], [(0, (0, 0.4, 0)), (-1, (0.5, 0, 0.3)), (11, (-0.4, -0.4, 0))], strict=True
    ):
        frame.reshape(-1, 3)[row] = 1.3 * np.sign(way) + way
    pictures = []
    with cg.Viewer(**on) as viewer:
        for show in viewer.draw, viewer.capture:
            viewer.reset_view()
            for frame in [*frames, vertices]:
                viewer["it"] = make(frame)
                show()
            pictures.append(viewer.capture(depth=True))
        viewer.reset_view()
        heights = [np.ptp(extent(it)[:2]) for it in (pictures[0], viewer.capture(depth=True))]
        assert heights[1] > 1.1 * heights[0]
    assert_alike(*pictures)


def test_a_live_view_is_steady_and_recovers(on, wild_raster):
    points = ball(2000) + np.float32([9, 0, 0])
    with cg.Viewer(points, point_size=40, **on | {"raster": wild_raster, "size": (48, 32)}) as viewer:

        def after(*frames):
            viewer.reset_view()
            for frame in frames:
                viewer.draw(frame)
            return extent(viewer.capture(points, depth=True))

        clean = after()
        outlier = np.vstack([points, np.float32([[9, 5000, 0]])])
        centre = points.mean(0)
        breathing = [centre + (points - centre) * np.float32(0.75 + 0.25 * np.cos(it / 9)) for it in range(50)]
        stories = {
            "a wild frame": [points] * 3 + [points * 1000] + [points] * 55,
            "a mildly wild frame": [points] * 3 + [centre + 2 * (points - centre)] + [points] * 55,
            "a wild first frame": [points * 1e6] + [points] * 55,
            "wild frames": [points * 1000] * 4 + [points] * 75,
            "zeros": [0 * points] * 3 + [points] * 2,
            "an outlier": [points] * 3 + [outlier] * 3,
            "an outlier that creeps away": [np.vstack([points, np.float32([[9, 1.2**it, 0]])]) for it in range(30)]
            + [outlier] * 75,
            "breathing": breathing,
        }
        for name, frames in list(stories.items())[: None if wild_raster == "compute" else 1]:
            assert abs(after(*frames) - clean).max() <= 1, name


def test_a_live_view_stays_put_as_doubles_cross_a_round_number(on):
    points = ball(300).astype(np.float64)
    pictures = []
    with cg.Viewer(points, point_size=40, **on) as viewer:
        for offset in 0, 2.0**24:
            viewer.reset_view()
            for step in 0, 3, -3, 0:
                viewer.draw(points + offset + step)
            pictures.append(viewer.capture(depth=True))
    assert_alike(*pictures, stray=0.002)


def test_a_distant_target_hides_nothing(on, wild_raster):
    floor = 1000 * SQUARE[:, [0, 2, 1]] - np.float32([0, 1.5, 0])
    things = [cg.Mesh(SQUARE, HALVES), cg.Mesh(floor, HALVES), cg.Points(ball(20) + 1, radius=0.2)]
    near, *others = (
        cg.render(things, camera=(0, 0, 4), target=(0, 0, -distance), depth=True, **on | {"raster": wild_raster})
        for distance in (0, 1e3, 1e12)
    )
    assert np.isclose(near.depth.numpy()[32, 40], 4)
    for other in others:
        assert_alike(near, other)


@pytest.mark.parametrize("side", [2, 8])
def test_an_outlier_is_found_among_repeated_positions(on, side):
    points = np.random.default_rng(3).integers(0, side, (60_000, 3)).astype(np.float32)
    assert np.array_equal(depths(np.vstack([points, np.float32([[1e6, 0, 0]])]), **on), depths(points, **on))


def test_an_object_of_outliers_costs_the_rest_no_detail(on):
    look = on | {"depth": True}
    near, far = (cg.Points(it, point_size=30) for it in (ball(), ball() + np.array([4e5, 5e6, 0])))
    clean = cg.render(near, **look)
    for rest in near, far:
        for marker in [[1e8 + 0.1, 0, 0]], [[0, 1e60, 0], [0, 2e60, 0]]:
            for things in [rest, cg.Points(marker)], [cg.Points(marker), rest]:
                assert_alike(clean, cg.render(things, **look), stray=0.004)
    look |= {"camera": (0, 0, 4)}
    near = cg.Points(ball(), point_size=30, color="tomato")
    assert_alike(cg.render(near, **look), cg.render([near, cg.Points(marker)], **look))


def test_a_live_view_starts_again_after_spheres_of_zeros(on):
    points = ball(50) + np.float32([9, 0, 0])
    with cg.Viewer(0 * points, radius=0.2, **on) as viewer:
        for frame in [0 * points] * 3 + [points] * 2:
            viewer.draw(frame)
        assert_alike(viewer.capture(depth=True), cg.render(points, radius=0.2, depth=True, **on))


def test_flat_ground_is_near_the_middle(on):
    top, bottom, _, _ = extent(cg.render(SQUARE[:, [0, 2, 1]], HALVES, depth=True, **on))
    assert abs(top + bottom - 63) < 12


def test_colouring_by_height_follows_low_waves(on):
    x, z = np.mgrid[-1:1:20j, -1:1:20j]
    sheets = [np.float32(np.dstack([x, height * np.sin(3 * x), z])) for height in (0, 0, 0, 0.01, 0.02, 0.02)]
    look = on | {"camera": (0, 3, 2), "lit": False}
    with cg.Viewer(sheets[0], **look) as viewer:
        for sheet in sheets:
            viewer.draw(sheet)
        live = viewer.capture(sheets[0] + np.float32([0, 0.01, 0])).numpy()[32, 48]
    ramp = np.float32(np.dstack([x, 0.02 * x, z]))
    assert abs(live.astype(int) - cg.render(ramp - np.float32([0.5, 0, 0]), **look).numpy()[32, 48]).max() < 20


def test_a_frame_that_is_too_much_work_is_not_surveyed(no_gpu):
    faces = np.resize(HALVES, (70_000, 3))
    with pytest.raises(cg.Error, match="too much work to draw the triangles:"):
        cg.render(SQUARE, faces, poses=ball(2000), size=(96, 64)).numpy()
