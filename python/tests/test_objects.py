"""Several objects in a picture, and instances against copies that NumPy has moved."""

import numpy as np
import pytest
from conftest import imported
from support import FACING, HALVES, SQUARE, assert_alike, cloud, covered, pixel_of

import cugraft as cg

TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * [0.3, 0.2, 0.25]
SIDES = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
BALL = np.linalg.norm(np.mgrid[-1:1:12j, -1:1:12j, -1:1:12j], axis=0) - 0.7
X, Y = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1, 1, 4))
SHEET = np.stack([X, Y, 0.3 * X * Y], -1)


def drawn(things, on, **keywords):
    return cg.render(things, depth=True, **FACING | keywords, **on)


def random_poses(count):
    """Positions with quaternions, and the same as matrices by SciPy."""
    random = np.random.default_rng(5)
    poses = np.hstack([random.uniform(-1, 1, (count, 3)), random.normal(size=(count, 4))])
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = imported("scipy.spatial.transform").Rotation.from_quat(poses[:, 3:]).as_matrix()
    matrices[:, :3, 3] = poses[:, :3]
    return poses, matrices


def moved(vertices, matrices):
    """A copy of the vertices for each matrix."""
    return np.stack([vertices @ matrix[:3, :3].T + matrix[:3, 3] for matrix in matrices])


def joined(copies, faces):
    """One mesh of all the copies."""
    return copies.reshape(-1, 3), np.vstack([faces + index * copies.shape[1] for index in range(len(copies))])


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        (cg.Points, {"vertices": cloud() / 50 - 1, "scalars": np.arange(300), "cmap": "magma", "point_size": 40}),
        (cg.Points, {"vertices": SQUARE, "radii": [1, 2, 3, 4], "radius": 0.1, "metallic": 1}),
        (cg.Lines, {"vertices": SQUARE, "faces": [[0, 2], [1, 2]], "line_width": 60, "color": "teal"}),
        (cg.Mesh, {"vertices": TETRAHEDRON * 3, "faces": SIDES, "smooth": True, "roughness": 0.9}),
        (cg.Mesh, {"vertices": SHEET, "scalars": X, "range": (-2, 2)}),
        (cg.Isosurface, {"field": BALL, "level": 0.1}),
        (cg.Image, {"image": X + Y, "smooth": True}),
    ],
)
def test_an_object_takes_what_render_does_alone_or_in_a_list_or_a_dict(on, kind, given):
    wanted = cg.render(**given, depth=True, **on)
    for things in (kind(**given), [kind(**given)], {"it": kind(**given)}):
        assert_alike(cg.render(things, depth=True, **on), wanted)


def test_objects_hide_each_other_by_depth(on):
    things = {
        "sheet": cg.Mesh(SHEET, color="orange"),
        "balls": cg.Points(SQUARE * 0.7, radius=0.3, scalars=[0, 1, 2, 3]),
        "level": cg.Isosurface(BALL, bounds=[[-0.6] * 3, [0.6] * 3], color="skyblue"),
        "wire": cg.Lines([[-1.8, 0, -1], [1.8, 0.2, 1]], [[0, 1]], line_width=40, color="white"),
    }
    alone = np.stack([drawn(thing, on).depth.numpy() for thing in things.values()])
    together = drawn(things, on)
    # The wire shows from up to two of its widths behind a surface.
    is_wire = np.isclose(together.depth.numpy(), alone[3], rtol=1e-5)
    assert (alone[3] <= alone.min(0) * (1 + 2 * 40 / 1080 * 2 * np.tan(np.radians(22))))[is_wire].all()
    np.testing.assert_allclose(together.depth.numpy()[~is_wire], alone.min(0)[~is_wire], rtol=1e-5)
    assert set(alone.argmin(0)[covered(together)]) == {0, 1, 2, 3}
    assert_alike(drawn(list(things.values())[::-1], on), together)


def test_each_object_has_its_own_automatic_range(on):
    squares = [SQUARE * 0.5 + [x, 0, 0] for x in (-1, 1)]
    values = [np.array([0, 1, 1, 0]), np.array([500, 900, 900, 500])]
    found = [cg.Mesh(square, HALVES, scalars=own) for square, own in zip(squares, values, strict=True)]
    given = [cg.Mesh(square, HALVES, scalars=values[0], range=(0, 1)) for square in squares]
    assert_alike(drawn(found, on), drawn(given, on))


def test_the_view_fits_all_of_the_objects(on):
    squares = np.stack([SQUARE, SQUARE + [6, 1, -2]])
    apart = cg.render([cg.Mesh(square, HALVES) for square in squares], depth=True, **on)
    assert_alike(apart, cg.render(*joined(squares, HALVES), depth=True, **on))


def test_no_objects_are_an_empty_picture(on):
    assert not covered(drawn({}, on)).any()
    assert not covered(drawn([], on)).any()


@pytest.mark.parametrize("raster", ["hardware", "compute"])
@pytest.mark.parametrize("form", ["quaternions", "matrices", "stretched", "mirrored"])
def test_instances_are_moved_copies(on, raster, form):
    quaternions, matrices = random_poses(7)
    matrices = matrices @ np.diag({"stretched": [2, 0.5, 1, 1], "mirrored": [-1, 1, 1, 1]}.get(form, [1] * 4))
    poses = quaternions if form == "quaternions" else matrices
    instanced = cg.Mesh(TETRAHEDRON, SIDES, poses=poses, color="tomato")
    copies = cg.Mesh(*joined(moved(TETRAHEDRON, matrices), SIDES), color="tomato")
    assert_alike(drawn(instanced, on, raster=raster), drawn(copies, on, raster=raster), stray=0.003)


def test_every_kind_takes_poses(on):
    _, matrices = random_poses(3)
    copies = moved(TETRAHEDRON, matrices)
    edges = np.array([[0, 1], [1, 2], [2, 3]])
    shifts = np.tile(np.eye(4), (2, 1, 1))
    shifts[:, 0, 3] = [-1, 1]
    corners = np.array([[-0.5] * 3, [0.5] * 3])
    grey = {"color": "silver"}
    for instanced, plain in [
        (
            cg.Points(TETRAHEDRON, poses=matrices, radius=0.15, **grey),
            cg.Points(copies.reshape(-1, 3), radius=0.15, **grey),
        ),
        (
            cg.Lines(TETRAHEDRON, edges, poses=matrices, line_width=50, **grey),
            cg.Lines(*joined(copies, edges), line_width=50, **grey),
        ),
        (
            cg.Mesh(SHEET / 2, poses=matrices, **grey),
            [cg.Mesh(copy, **grey) for copy in moved(SHEET / 2, matrices)],
        ),
        (
            cg.Isosurface(BALL, bounds=corners, poses=shifts, **grey),
            [cg.Isosurface(BALL, bounds=bounds, **grey) for bounds in moved(corners, shifts)],
        ),
    ]:
        assert_alike(drawn(instanced, on), drawn(plain, on), stray=0.003)


def test_a_pose_places_an_image_among_other_objects(on):
    # An image is as many units wide and high as it has cells.
    pose = [[0.5, 0, 0, -1.5], [0, 0.5, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    image = cg.Image([[[255, 0, 0], [0, 0, 255]]], poses=[pose])
    picture = drawn([image, cg.Points([[1, 0, 0]], radius=0.4)], on)
    seen = [picture.numpy()[pixel_of((x, 0.25, 0), on["size"])].tolist() for x in (-1.25, -0.75)]
    assert seen == [[255, 0, 0], [0, 0, 255]]
    assert covered(picture)[pixel_of((1, 0, 0), on["size"])]


@pytest.mark.parametrize("keyword", ["colors", "instance_colors", "scalars", "instance_scalars"])
def test_each_instance_has_its_colour(on, keyword):
    poses, matrices = random_poses(7)
    plain = keyword.removeprefix("instance_")
    values = np.random.default_rng(6).random((7, 3) if plain == "colors" else 7)
    instanced = cg.Mesh(TETRAHEDRON, SIDES, poses=poses, **{keyword: values})
    copies = cg.Mesh(*joined(moved(TETRAHEDRON, matrices), SIDES), **{plain: values.repeat(4, 0)})
    assert_alike(drawn(instanced, on), drawn(copies, on), stray=0.003)


def test_a_picture_owes_nothing_to_the_objects_before_it(on):
    poses, _ = random_poses(5)
    worlds = [
        {"a": cg.Points(cloud(), radius=3), "b": cg.Mesh(SQUARE * 50, HALVES, color="red")},
        {"b": cg.Mesh(SQUARE * 50, HALVES), "a": cg.Points(cloud(900), point_size=30)},
        # At one depth the later object is seen, so the order counts.
        {"a": cg.Mesh(SQUARE, HALVES, color="red"), "b": cg.Mesh(SQUARE, HALVES, color="blue")},
        {"b": cg.Mesh(SQUARE, HALVES, color="blue"), "a": cg.Mesh(SQUARE, HALVES, color="red")},
        {"b": cg.Mesh(TETRAHEDRON, SIDES, poses=poses)},
        {"b": cg.Mesh(TETRAHEDRON[1:], SIDES[:1])},
        [cg.Isosurface(BALL)],
        [cg.Image(X)],
        [cg.Points(cloud(20), point_size=80)],
    ]
    for things in worlds:
        picture = cg.render(things, depth=True, **on)
        with cg.Viewer(things, **on) as fresh:
            assert_alike(picture, fresh.capture(depth=True))


def test_a_failed_call_leaves_the_next_one_right(on):
    good = {"a": cg.Points(cloud(), radius=3), "b": cg.Mesh(SQUARE * 50, HALVES)}
    wanted = cg.render(good, depth=True, **on)
    for things, keywords in [
        ({"c": cg.Points(cloud(9) * 9), "a": cg.Points(cloud(), scalars=[1, 2])}, {"up": "z"}),
        ({"a": cg.Image(X)}, {"background": "no such colour"}),
        (good, {"camera": (1, 2, 3), "target": (1, 2, 3), "size": (20, 20)}),
    ]:
        with pytest.raises(ValueError):
            cg.render(things, **on | keywords)
        assert_alike(cg.render(good, depth=True, **on), wanted)


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: cg.render({"hull": cg.Mesh(SQUARE, HALVES, colors=np.ones((5, 3)))}), ValueError, "`hull`.*`colors`"),
        (lambda: cg.render({"hull": SQUARE}), TypeError, "`hull`.*cugraft.Points"),
        (lambda: cg.render([cg.Points(SQUARE), SQUARE]), TypeError, "cugraft.Points"),
        (lambda: cg.render([cg.Points(SQUARE)] * 2, radius=1), TypeError, "`radius` is for one object"),
        (lambda: cg.render(cg.Points(SQUARE), HALVES), ValueError, "`faces` does not go with points"),
        (lambda: cg.render(cg.Points(SQUARE), cg.Points(SQUARE)), TypeError, "a list or a dict"),
        (lambda: cg.render(BALL), ValueError, "`field=`"),
        (lambda: cg.render(cg.Points), TypeError, "`vertices`"),
        (lambda: cg.Points(SQUARE, camera=(1, 2, 3)), TypeError, "`camera`.*`render`"),
        (lambda: cg.Points(SQUARE, size=3), TypeError, "`point_size`"),
        (lambda: cg.Points(SQUARE, raduis=1), TypeError, "did you mean `radius`"),
        (lambda: cg.Mesh(SQUARE, HALVES, transform=np.eye(4)), TypeError, "did you mean `poses`"),
        (lambda: cg.render(cg.Mesh(SQUARE, HALVES, radius=1)), ValueError, "`radius`"),
        (lambda: cg.render(cg.Mesh(SQUARE, [[0, 1]])), ValueError, "`faces`"),
        (lambda: cg.render(cg.Mesh(SQUARE, HALVES, poses=np.ones((2, 3, 3)))), ValueError, "`poses`"),
        (lambda: cg.render(cg.Mesh(SQUARE, HALVES, instance_scalars=[1, 2])), ValueError, "`poses`"),
        (lambda: cg.render(cg.Points(100)), TypeError, "`vertices`.*`Viewer`"),
    ],
)
def test_a_mistake_names_its_object_and_argument(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()


OF_VERTICES, OF_POSES, SHIFTS = np.full((4, 3), 0.5), np.full((2, 3), 0.7), [[-1, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ({"vertex_colors": OF_VERTICES}, {"instance_colors": OF_POSES}, None),
        ({"instance_colors": OF_POSES}, {"vertex_colors": OF_VERTICES}, None),
        ({"colors": OF_VERTICES}, {"color": "orange"}, None),
        ({"scalars": [0, 1, 2, 3], "cmap": "magma"}, {"instance_colors": OF_POSES}, None),
        ({"colors": OF_VERTICES}, {"colors": OF_POSES}, {"colors": OF_VERTICES, "instance_colors": OF_POSES}),
        ({"colors": OF_POSES}, {"colors": OF_VERTICES}, {"colors": OF_VERTICES, "instance_colors": OF_POSES}),
        ({"colors": OF_POSES}, {"instance_scalars": [0, 1]}, {"instance_scalars": [0, 1]}),
        ({"scalars": [0, 1, 2, 3], "cmap": "magma"}, {"color": "red"}, {"color": "red"}),
        ({"colors": OF_VERTICES, "color": "red"}, {"face_scalars": [0, 1, 2, 3]}, {"face_scalars": [0, 1, 2, 3]}),
    ],
)
def test_a_copy_keeps_the_colours_that_go_with_its_new_ones(on, old, new, wanted):
    copy = cg.Mesh(cg.Mesh(TETRAHEDRON, SIDES, poses=SHIFTS, **old), **new)
    assert_alike(drawn(copy, on), drawn(cg.Mesh(TETRAHEDRON, SIDES, poses=SHIFTS, **(wanted or old | new)), on))


def test_the_wrong_kind_in_a_dict_says_how_to_reach_its_arrays():
    with pytest.raises(TypeError, match=r"`\['bunny'\]\.vertices`"):
        cg.Points({"bunny": cg.Mesh(SQUARE, HALVES)})


def test_poses_do_not_replace_a_trimesh_scenes_transforms():
    trimesh = imported("trimesh")
    scene = trimesh.Scene(trimesh.Trimesh(TETRAHEDRON, SIDES))
    for things in (scene, {"it": scene}):
        with pytest.raises(TypeError, match="own transforms"):
            cg.render(things, poses=SHIFTS)
