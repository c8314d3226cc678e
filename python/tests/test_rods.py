"""Tubes, arrows and clip planes, against distances to their shapes."""

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, covered, encoded, rays

import cugraft
from cugraft import Arrows, Lines, Mesh, Points

SIZE = (128, 96)
VIEW = FACING | {"size": SIZE, "occlusion": False, "antialias": False, "outputs": ["depth", "normals", "ids"]}
EYE = np.array(FACING["camera"])


def seen_points(picture):
    return (EYE + rays(SIZE) * np.where(covered(picture), picture.depth.numpy(), 0)[..., None])[covered(picture)]


def from_path(points, path):
    """The way to each point from the nearest place on a path."""
    starts, ways = path[:-1], np.diff(path, axis=0)
    offsets = points[..., None, :] - starts
    along = ((offsets * ways).sum(-1) / (ways * ways).sum(-1)).clip(0, 1)
    offsets = offsets - along[..., None] * ways
    nearest = np.linalg.norm(offsets, axis=-1).argmin(-1)
    return np.take_along_axis(offsets, nearest[..., None, None], -2)[..., 0, :]


def assert_shows(picture, is_inside):
    """Each pixel's depth is where its ray first enters a solid, and is infinite if it never does."""
    depths, ways = picture.depth.numpy(), rays(SIZE)
    assert covered(picture).mean() > 0.02
    behind = [is_inside(seen_points(picture) + step * ways[covered(picture)]) for step in (1e-4, 1e-3)]
    assert np.any(behind, 0).all()
    for depth in np.arange(2.5, 5.2, 0.02):
        assert not (is_inside(EYE + depth * ways) & (depths > depth + 1e-3)).any()


def test_a_tube_is_every_place_within_its_radius_of_the_path(fresh):
    path = np.array([[-1.5, -0.8, 0], [-0.4, 0.9, 0.5], [0, -0.6, -0.6], [0, -0.6, 0.6], [1.4, 0.3, 0]])
    picture = cugraft.render(Lines(path, radius=0.2), **fresh | VIEW)
    assert_shows(picture, lambda points: np.linalg.norm(from_path(points, path), axis=-1) <= 0.2)
    assert np.allclose(
        picture.normals.numpy()[covered(picture)], from_path(seen_points(picture), path) / 0.2, atol=0.01
    )

    # It may pass beside the eye.
    path = np.array([[0.3, -0.2, 9], [0.3, -0.2, -1]])
    picture = cugraft.render(Lines(path, radius=0.2), **fresh | VIEW)
    assert covered(picture)[-1, -1]
    assert np.allclose(np.linalg.norm(from_path(seen_points(picture), path), axis=-1), 0.2, atol=1e-4)


def test_a_transparent_tube_has_one_layer_at_its_joints(fresh):
    turn = np.linspace(0, 5, 30)
    path = np.stack([np.cos(turn), np.sin(turn), 0 * turn], 1)
    tube = Lines(path, radius=0.25, color="black", opacity=0.5, lit=False)
    picture = cugraft.render(tube, background="white", **fresh | VIEW)
    assert covered(picture).mean() > 0.1
    assert (abs(picture.numpy()[covered(picture)] - encoded(0.5)) > 1).mean() < 0.005


def test_an_arrow_is_a_shaft_and_a_cone_that_ends_at_its_tip(fresh):
    tails = np.array([[-1.5, -1, 0], [1.2, 0.8, 0.6], [0.5, -0.9, -0.8], [0, 0, 0]])
    vectors = np.array([[0.6, 1, 0.1], [-0.6, 0.1, -0.8], [0.3, 0, 0.9], [0, 0, 0]])

    def is_inside(points, radius):
        inside = False
        for tail, vector in zip(tails[:3], 2 * vectors[:3], strict=True):
            length = np.linalg.norm(vector)
            shaft = radius or 0.04 * length
            along = (points - tail) @ vector / length
            apart = np.linalg.norm(np.cross(points - tail, vector / length), axis=-1)
            allowed = np.where(length - along > 7 * shaft, shaft, (length - along) * 2.6 / 7)
            inside = inside | (along >= 0) & (apart <= allowed)
        return inside

    for radius in [None, 0.12]:
        arrows = Arrows(tails, vectors, scale=2, radius=radius, colors=np.eye(4, 3), lit=False)
        picture = cugraft.render(arrows, **fresh | VIEW)
        assert_shows(picture, lambda points, radius=radius: is_inside(points, radius))
        assert set(map(tuple, picture.numpy()[covered(picture)])) == {(255, 0, 0), (0, 255, 0), (0, 0, 255)}

    # Doubles that are far from the origin keep their detail.
    far = np.array([3e9, 0, 0])
    moved = cugraft.render(
        Arrows(tails + far, vectors, scale=2, radius=0.12), **fresh | VIEW | {"camera": EYE + far, "target": far}
    )
    assert_shows(moved, lambda points: is_inside(points, 0.12))


def test_the_fitted_view_holds_arrows_tips(fresh):
    arrows = Arrows([[0, 0, 0], [0.1, 0, 0]], [[5, 1, 0], [0, -3, 2]])
    view = {key: value for key, value in VIEW.items() if key not in FACING}
    is_covered = covered(cugraft.render(arrows, **fresh | view))
    assert is_covered.mean() > 0.01
    assert is_covered.sum() == is_covered[1:-1, 1:-1].sum()


def test_an_arrow_that_is_not_drawn_has_no_part_in_the_range(fresh):
    arrows = Arrows(SQUARE[:3], [[0, 1, 0], [0, 1, 0], [np.nan, 0, 0]], scalars=[0, 1, 1e9], cmap="gray", lit=False)
    with pytest.warns(UserWarning, match="1 arrow"):
        picture = cugraft.render(arrows, **fresh | VIEW).numpy()
    assert picture.max() == 255


def test_clip_planes_cut_surfaces_and_leave_spheres_solid(fresh):
    planes = [((0, 0, 0.2), (1, 0, 2)), ((0, 0.6, 0), (0, 1, 0))]

    def is_inside(points):
        is_solid = (np.linalg.norm(points - [-0.3, 0, 0], axis=-1) <= 0.9) | (abs(points[..., 2] + 1.001) < 0.001)
        return is_solid & np.all([(points - point) @ normal <= 0 for point, normal in planes], 0)

    things = [Points([[-0.3, 0, 0]], radius=0.9), Mesh(3 * SQUARE + [0, 0, -1], HALVES)]
    with cugraft.Viewer(things, clip=planes, **fresh | FACING | {"size": SIZE, "occlusion": False}) as viewer:
        assert_shows(viewer.capture(depth=True, antialias=False), is_inside)

        viewer.params["clip_2"] = (0, -0.2, 0)
        assert seen_points(viewer.capture(depth=True, antialias=False))[:, 1].max() == pytest.approx(-0.2, abs=0.02)


@pytest.mark.parametrize(
    ("thing", "keywords", "words"),
    [
        (Arrows(SQUARE), {}, "arrows need `vectors`"),
        (Arrows(SQUARE, SQUARE[:3]), {}, "`vectors` must have shape"),
        (Points(SQUARE, scale=2), {}, "`scale` does not go with points"),
        (Lines(SQUARE, radius=1, line_width=2), {}, "not both"),
        (Points(SQUARE), {"clip": (0, 0, 1)}, "must be `.point, normal.`"),
        (Points(SQUARE), {"clip": ((0, 0, 0), (0, 0, 0))}, "must not be zeros"),
        (Points(SQUARE), {"clip": [((0, 0, 0), (1, 0, 0))] * 9}, "the maximum is 8"),
    ],
)
def test_mistakes_are_named(on, thing, keywords, words):
    with pytest.raises(ValueError, match=words):
        cugraft.render(thing, **keywords, **on)


def test_a_path_round_a_circle_has_the_normals_of_a_torus(fresh):
    turns = np.linspace(-0.3, 2 * np.pi + 0.3, 25)
    picture = cugraft.render(Lines(np.stack([np.cos(turns), np.sin(turns), 0 * turns], -1), radius=0.2), **fresh | VIEW)
    points, normals = seen_points(picture), picture.normals.numpy()[covered(picture)]
    along = np.cross([0, 0, 1], points) / np.linalg.norm(points[:, :2], axis=1, keepdims=True)
    # A segment's own normals lean along the circle by up to 0.14.
    assert abs((normals * along).sum(-1))[points[:, 0] < 0.7].max() < 0.04


def test_thin_arrows_far_from_the_middle_of_a_wide_view_are_whole(fresh):
    """A picture three times as fine has no thin arrows, and its pixels' centres include the coarse one's."""
    random = np.random.default_rng(0)
    tails = np.stack([*np.mgrid[-4:4:9j, -3:3:7j], np.zeros((9, 7))], -1).reshape(-1, 3)
    arrows = Arrows(tails, random.normal(size=(63, 3)).clip(-1, 1) * 0.2 + [0.45, 0.3, 0], radius=0.035)
    view = fresh | VIEW | {"camera": (0, 0, 2.5), "fov": 110}
    coarse = covered(cugraft.render(arrows, **view | {"size": (224, 168)}))
    fine = covered(cugraft.render(arrows, **view | {"size": (3 * 224, 3 * 168)}))[1::3, 1::3]
    assert fine.sum() > 1000 and (fine & ~coarse).sum() <= 2
