"""Doubles and wide integers, by invariance: data that is moved or scaled along with its camera looks the same."""

import numpy as np
import pytest
from conftest import imported
from support import HALVES, SQUARE, assert_alike, covered

import cugraft as cg

SURVEY = np.array([1e7, -3e7, 2e7]) + 0.37
# An offset, and a scale that comes first.
PLACES = {
    "far": (SURVEY, 1.0),
    "huge": (np.zeros(3), 1e60),
    "tiny": (np.zeros(3), 1e-60),
    "both": (1e60 * SURVEY, 1e60),
}
HOME = (np.zeros(3), 1.0)
EPOCH_NS = 1_700_000_000_000_000_000
# Rounding moves this fraction of the pixels at most.
STRAY = 0.004

POINTS = np.random.default_rng(1).uniform(-1, 1, (150, 3))
RAMP = np.random.default_rng(2).uniform(0, 1, len(POINTS))
U, V = np.meshgrid(*2 * [np.linspace(-1, 1, 12)])
SHEET = np.stack([U, V, 0.3 * np.sin(3 * U) * np.cos(2 * V)], -1)
QUADS = np.array([[at, at + 1, at + 13, at + 12] for at in range(132) if at % 12 < 11])
BALL = np.linalg.norm(np.stack(np.meshgrid(*3 * [np.linspace(-1, 1, 12)])), axis=0)


def looking(place):
    offset, scale = place
    return {"camera": offset + scale * np.array([1, 1.5, 4]), "target": offset}


def assert_same_view(first, second, scale=1.0):
    """As `assert_alike`, where the second's lengths are `scale` times the first's. Depths are floats."""
    if scale == 1:
        return assert_alike(first, second, stray=STRAY)
    assert covered(first).mean() > 0.005
    assert (abs(first.numpy().astype(int) - second.numpy()).max(-1) > 2).mean() <= STRAY


def kinds(place):
    offset, scale = place
    corners = offset + scale * np.array([[-1.0] * 3, [1.0] * 3])
    return {
        "points": cg.Points(offset + scale * POINTS, point_size=30),
        "spheres": cg.Points(offset + scale * POINTS, radius=0.1 * scale),
        "radii": cg.Points(offset + scale * POINTS, radii=0.2 * scale * RAMP),
        "paths": cg.Lines(offset + scale * SHEET, line_width=20),
        "grid": cg.Mesh(offset + scale * SHEET),
        "smooth": cg.Mesh(offset + scale * SHEET.reshape(-1, 3), QUADS, smooth=True),
        "field": cg.Isosurface(BALL, level=0.8, bounds=corners),
    }


@pytest.mark.parametrize("kind", kinds(HOME))
def test_each_kind_looks_the_same_anywhere(on, kind):
    for view in [looking, lambda place: {}]:
        expected = cg.render(kinds(HOME)[kind], depth=True, **view(HOME), **on)
        for place in PLACES.values():
            assert_same_view(expected, cg.render(kinds(place)[kind], depth=True, **view(place), **on), place[1])


def test_depths_are_in_the_users_units(on):
    expected = cg.render(SHEET, depth=True, **looking(HOME), **on)
    for scale in [1e20, 1e-20]:
        picture = cg.render(scale * (SURVEY + SHEET), depth=True, **looking((scale * SURVEY, scale)), **on)
        assert np.isclose(picture.depth.numpy() / scale, expected.depth.numpy(), rtol=1e-4).mean() > 1 - STRAY


def test_objects_keep_their_places_among_each_other(on):
    def picture(offset):
        cells = cg.Image(U, bounds=[offset[:2] - 1, offset[:2] + 1])
        marker = cg.Points([offset + [0.5, 0.5, 0.5]], radius=0.2)
        flat = cg.Lines(offset[:2] + POINTS[:9, :2], line_width=20)
        things = [cells, marker, flat, cg.Mesh(offset + [2, 0, 0] + SHEET)]
        return cg.render(things, depth=True, **looking((offset, 1.0)), **on)

    assert_same_view(picture(np.zeros(3)), picture(SURVEY * [1, 1, 0]))


@pytest.mark.parametrize("width", [3, 7, 16])
def test_poses_and_their_vertices_may_each_be_far_away(on, width):
    turn = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]]) if width > 3 else np.eye(3)

    def picture(place, vertex_offset):
        offset, scale = place
        poses = offset + scale * POINTS[:5] - turn @ vertex_offset
        if width == 7:
            poses = np.hstack([poses, [[0, 0, 1, 1]] * 5])
        elif width == 16:
            poses = np.array([[*np.column_stack([turn, at]), [0, 0, 0, 1]] for at in poses])
        return cg.render(vertex_offset + 0.4 * scale * SHEET, poses=poses, depth=True, **looking(place), **on)

    expected = picture(HOME, np.zeros(3))
    assert_same_view(expected, picture(HOME, SURVEY))
    for place in PLACES.values():
        assert_same_view(expected, picture(place, np.zeros(3)), place[1])
        assert_same_view(expected, picture(place, place[0][::-1]), place[1])


def test_floats_and_doubles_mix_in_one_object(on):
    def picture(vertices, poses, place):
        return cg.render(vertices, poses=poses, depth=True, **looking(place), **on)

    small, moves = 0.4 * SHEET, POINTS[:5]
    expected = picture(small, moves, HOME)
    assert_same_view(expected, picture(small.astype("f4"), SURVEY + moves, PLACES["far"]))
    assert_same_view(expected, picture(SURVEY + small, moves.astype("f4"), PLACES["far"]))
    matrices = np.array([[*np.column_stack([1e60 * np.eye(3), 1e60 * at]), [0, 0, 0, 1]] for at in moves])
    assert_same_view(expected, picture(small.astype("f4"), matrices, PLACES["huge"]), 1e60)


@pytest.mark.filterwarnings("ignore:1 point is not drawn")
@pytest.mark.parametrize("rows", [4, 150, 30_000], ids=["few", "sampled on the host", "sampled by a kernel"])
def test_a_stray_row_costs_the_rest_nothing(on, rows):
    flat = np.resize(POINTS, (rows, 3)) * [1, 1, 0]
    look = {"point_size": 90, "color": "tomato", "depth": True, **on}
    expected = cg.render(flat, **looking(HOME), **look)
    for place, stray in [("far", 0), ("far", -9999), ("far", 1e30), ("tiny", -9999), ("huge", np.nan)]:
        offset, scale = PLACES[place]
        for index in [0, rows]:
            vertices = np.insert(offset + scale * flat, index, stray, axis=0)
            assert_same_view(expected, cg.render(vertices, **looking(PLACES[place]), **look), scale)


@pytest.mark.parametrize("dtype, origin", [("i4", 2_000_000_000), ("u4", 4_000_000_000), ("i8", EPOCH_NS)])
def test_wide_integers_are_exact(on, dtype, origin):
    steps = np.random.default_rng(3).integers(0, 1000, (150, 3))

    def picture(numbers):
        return cg.render(numbers, scalars=numbers[:, 0], radius=40, depth=True, **on)

    assert_same_view(picture(steps.astype("f4")), picture((origin + steps).astype(dtype)))


@pytest.mark.parametrize("offset, scale", [(1.7e9, 1), (0, 1e60), (0, 1e-60), (-1e-50, 1e-60)])
def test_scalars_images_and_fields_look_as_they_do_near_1(on, offset, scale):
    def pictures(offset, scale):
        values = offset + scale * RAMP
        middle = (offset + 0.25 * scale, offset + 0.75 * scale)
        filled = np.where(RAMP < 0.25, -1e30 * max(scale, 1), values)
        things = [
            cg.Points(POINTS, radius=0.1, scalars=values),
            cg.Points(POINTS, radius=0.1, scalars=filled, range=middle),
            cg.Image(values.reshape(10, 15)),
            cg.Image(filled.reshape(10, 15), range=middle),
            cg.Isosurface(offset + scale * BALL, level=offset + 0.8 * scale),
        ]
        return [cg.render(thing, depth=True, **on) for thing in things]

    for expected, found in zip(pictures(0, 1), pictures(offset, scale), strict=True):
        assert_same_view(expected, found)


def test_tiny_tails_do_not_set_the_scale(on):
    bump = np.exp(-300 * (U**2 + V**2))
    bump /= bump.max()
    assert_same_view(*[cg.render(image=it, depth=True, **on) for it in (bump.astype("f4"), bump)])
    angles = np.linspace(0, 400, 4000)
    spiral = np.exp(-angles)[:, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    view = {"depth": True, "point_size": 60, **looking(HOME), **on}
    assert_same_view(*[cg.render(it, **view) for it in (spiral.astype("f4"), spiral)])


def test_sliders_have_the_users_numbers(on):
    def picture(offset, time):
        things = {
            "dots": cg.Points(offset + POINTS, radius=0.1, scalars=time + RAMP, range=(0, 2e9)),
            "ball": cg.Isosurface(time + BALL, level=time + 0.3, bounds=[offset - 1, offset + 1]),
        }
        moves = {"dots.range": (time + 0.2, time + 0.7), "ball.level": time + 0.7, "target": tuple(offset + 0.1)}
        with cg.Viewer(things, **looking((offset, 1.0)), **on) as viewer:
            viewer.draw()
            for name, value in moves.items():
                viewer.params[name] = value
            assert {name: viewer.params[name] for name in moves} == moves
            return viewer.capture(depth=True)

    assert_same_view(picture(np.zeros(3), 0), picture(SURVEY, 1.7e9))


def test_updates_follow_the_data_wherever_it_goes(on):
    with cg.Viewer(POINTS[:10].astype("f4"), radius=0.1, **on) as viewer:
        places = [PLACES["far"], PLACES["huge"], HOME, PLACES["tiny"], (-SURVEY, 1.0)]
        for rows, (offset, scale) in zip([40, 150, 20, 90, 60], places, strict=True):
            expected = cg.render(POINTS[:rows], radius=0.1, depth=True, **looking(HOME), **on)
            view = looking((offset, scale))
            found = viewer.capture(offset + scale * POINTS[:rows], radius=0.1 * scale, depth=True, **view)
            assert_same_view(expected, found, scale)
        assert_same_view(expected, viewer.capture(POINTS[:60].astype("f4"), depth=True, **looking(HOME)))


def writable(request, on, buffer):
    """A lent buffer, and a function that makes an array to write to it."""
    if on["backend"] == "cpu":
        return np.asarray(buffer), np.asarray
    torch = request.getfixturevalue("torch")
    return torch.from_dlpack(buffer), lambda array: torch.from_numpy(array).cuda()


def test_a_lent_buffer_is_drawn_precisely_until_it_is_written(request, on):
    look = {"radius": 0.1, "capacity": 160, **on}
    times = EPOCH_NS + (1000 * RAMP).astype("i8")
    expected = cg.render(POINTS, scalars=times - EPOCH_NS, depth=True, **looking(HOME), radius=0.1, **on)
    with cg.Viewer(SURVEY + POINTS, scalars=times, **looking(PLACES["far"]), **look) as viewer:
        vertices, to_device = writable(request, on, viewer.vertices)
        scalars, _ = writable(request, on, viewer.scalars)
        assert_same_view(expected, viewer.capture(depth=True))
        assert np.array_equal(viewer.vertices.numpy()[:150], (SURVEY + POINTS).astype("f4"))
        assert np.array_equal(viewer.scalars.numpy()[:150], times.astype("f4"))

        scalars[:150] = to_device(RAMP[::-1].astype("f4"))
        expected = cg.render(POINTS, scalars=RAMP[::-1], depth=True, **looking(HOME), radius=0.1, **on)
        assert_same_view(expected, viewer.capture(depth=True))
        vertices[:150] = to_device(POINTS.astype("f4"))
        assert_same_view(expected, viewer.capture(depth=True, **looking(HOME)))
        assert_same_view(expected, viewer.capture(SURVEY + POINTS, depth=True, **looking(PLACES["far"])))


def test_lent_poses_move_vertices_that_are_far_away(request, on):
    on = on | {"color": "tomato"}
    expected = cg.render(SHEET, poses=POINTS[:2], depth=True, **looking(HOME), **on)
    with cg.Viewer(SURVEY + SHEET, poses=(2, 3), **looking(PLACES["far"]), **on) as viewer:
        poses, to_device = writable(request, on, viewer.poses)
        viewer.draw()
        poses[:] = to_device(POINTS[:2].astype("f4"))
        assert_same_view(expected, viewer.capture(depth=True))


def test_a_trimesh_keeps_its_detail(on):
    trimesh = imported("trimesh")

    def picture(in_mesh, in_graph):
        scene = trimesh.Scene()
        mesh = trimesh.Trimesh(in_mesh + 0.7 * SQUARE.astype("f8"), HALVES, process=False)
        scene.add_geometry(mesh, transform=trimesh.transformations.translation_matrix(in_graph))
        return cg.render(scene, depth=True, **looking((in_mesh + in_graph, 1.0)), **on)

    zero = np.zeros(3)
    for in_mesh, in_graph in [(SURVEY, zero), (zero, SURVEY), (SURVEY, -SURVEY)]:
        assert_same_view(picture(zero, zero), picture(in_mesh, in_graph))


def test_doubles_on_the_gpu_keep_their_detail(gpu, torch):
    on = {"size": (96, 64), "validate": True, "radius": 0.1, "depth": True}
    times = (1000 * RAMP).astype("i8")
    expected = cg.render(POINTS, scalars=times, **looking(HOME), **on)
    vertices, scalars = (torch.from_numpy(it).cuda() for it in (SURVEY + POINTS, EPOCH_NS + times))
    assert_same_view(expected, cg.render(vertices, scalars=scalars, **looking(PLACES["far"]), **on))
