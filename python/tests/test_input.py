"""Everyday forms of input, each against the plain form of the same geometry."""

import numpy as np
import pytest
from conftest import imported
from support import FACING, HALVES, SQUARE, assert_alike, pixel_of

import cugraft as cg

X, Y = np.meshgrid(np.linspace(-1, 1, 4), np.linspace(-1, 1, 3))
VERTICES = np.stack([X, Y, 0.4 * X * X], -1).reshape(-1, 3)
QUADS = np.array([[at, at + 1, at + 5, at + 4] for at in (0, 1, 2, 4, 5, 6)])
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def drawn(*given, **keywords):
    return cg.render(*given, depth=True, **FACING | keywords)


def unwelded(vertices, faces):
    return vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(faces.shape)


def random_values(keyword, count):
    return np.random.default_rng(7).random((count, 3) if keyword.endswith("colors") else count)


@pytest.fixture
def trimesh():
    return imported("trimesh")


@pytest.mark.parametrize("keyword", ["colors", "face_colors", "scalars", "face_scalars"])
@pytest.mark.parametrize("faces", [TRIANGLES[:9], QUADS, QUADS[:, :2]], ids=["triangles", "quads", "lines"])
def test_each_face_has_its_colour(on, keyword, faces):
    values = random_values(keyword, len(faces))
    look = on | ({"line_width": 60} if faces.shape[1] == 2 else {})
    at_corners = {keyword.removeprefix("face_"): values.repeat(faces.shape[1], 0)}
    wanted = drawn(*unwelded(VERTICES, faces), **at_corners, **look)
    assert_alike(drawn(VERTICES, faces, **{keyword: values}, **look), wanted)


def test_with_as_many_faces_as_vertices_only_the_keyword_means_faces(on):
    values = random_values("colors", 12)
    assert len(VERTICES) == len(TRIANGLES)
    for keyword, at_corners in [("colors", values[TRIANGLES.ravel()]), ("face_colors", values.repeat(3, 0))]:
        wanted = drawn(*unwelded(VERTICES, TRIANGLES), colors=at_corners, **on)
        assert_alike(drawn(VERTICES, TRIANGLES, **{keyword: values}, **on), wanted)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_quad_is_two_triangles(on, smooth):
    assert_alike(drawn(VERTICES, QUADS, smooth=smooth, **on), drawn(VERTICES, TRIANGLES, smooth=smooth, **on))


def test_a_column_of_scalars_is_a_row(on):
    values = random_values("scalars", 12)
    assert_alike(*(drawn(VERTICES, QUADS, scalars=it, **on) for it in (values[:, None], values)))


def test_flat_indices_are_triangles_or_in_lines_pairs(on):
    assert_alike(drawn(VERTICES, TRIANGLES.ravel(), **on), drawn(VERTICES, TRIANGLES, **on))
    lines = [cg.Lines(VERTICES, it, line_width=50) for it in (QUADS[:, :2].ravel(), QUADS[:, :2])]
    assert_alike(*(drawn(it, **on) for it in lines))


def test_a_warp_mesh_goes_in_as_it_is(on):
    warp = imported("warp")
    points = warp.array(VERTICES, dtype=warp.vec3, device=on["backend"])
    indices = warp.array(TRIANGLES.ravel(), dtype=int, device=on["backend"])
    pose = [0.2, 0.1, -1, 0, 0.6, 0, 0.8]
    poses = warp.array([pose], dtype=warp.transform, device=on["backend"])
    wanted = drawn(cg.Mesh(VERTICES, TRIANGLES, poses=[pose]), **on)
    assert_alike(drawn(cg.Mesh(points, indices, poses=poses), **on), wanted)


def test_paths_join_their_steps_and_not_each_other(on):
    paths = VERTICES.reshape(3, 4, 3)
    pairs = [[at, at + 1] for at in range(11) if at % 4 != 3]
    for by_path, by_vertex in [(X, X.ravel()), (np.array([3, 1, 2]), np.repeat([3, 1, 2], 4))]:
        wanted = drawn(VERTICES, pairs, scalars=by_vertex, line_width=50, **on)
        assert_alike(drawn(cg.Lines(paths, scalars=by_path, line_width=50), **on), wanted)
        assert_alike(drawn(paths, scalars=by_path, line_width=50, **on), wanted)


def test_a_colours_name_goes_wherever_a_colour_does(on):
    rgb = imported("PIL.ImageColor").getrgb

    def looks(spelt):
        yield {"color": spelt("tomato"), "background": spelt("ivory")}
        yield {"colors": [spelt("red"), spelt("teal"), (1, 1, 0), spelt("red")]}
        yield {"scalars": [0, 1, 2, 3], "cmap": [spelt("navy"), spelt("orange")]}

    for named, numbered in zip(looks(str), looks(lambda name: np.divide(rgb(name), 255)), strict=True):
        assert_alike(drawn(SQUARE, HALVES, **named, **on), drawn(SQUARE, HALVES, **numbered, **on))
    with cg.Viewer(SQUARE, color="white", **on) as viewer:
        viewer.params["color"] = "orange"
        assert viewer.params["color"] == pytest.approx(np.divide(rgb("orange"), 255), abs=1e-6)


@pytest.mark.parametrize("colours", [None, "vertex_colors", "face_colors"])
def test_a_trimesh_is_its_arrays(on, trimesh, colours):
    # There are as many faces as vertices, so only the mesh can say which its colours are for.
    values = (random_values("colors", 12) * 255).astype(np.uint8)
    mesh = trimesh.Trimesh(VERTICES, TRIANGLES, process=False, **({colours: values} if colours else {}))
    own = {colours.removeprefix("vertex_"): values} if colours else {}
    wanted = drawn(VERTICES, TRIANGLES, **own, **on)
    for things in (mesh, [mesh], {"it": mesh}, cg.Mesh(mesh)):
        assert_alike(drawn(things, **on), wanted)


def test_scalars_replace_a_trimeshs_colours_and_one_colour_multiplies_them(on, trimesh):
    mesh = trimesh.Trimesh(VERTICES, TRIANGLES, process=False, face_colors=[255, 0, 0])
    red = {"face_colors": np.tile([255, 0, 0], (len(TRIANGLES), 1))}
    for look, kept in [({"scalars": X.ravel()}, {}), ({"color": "skyblue", "smooth": True}, red)]:
        wanted = drawn(VERTICES, TRIANGLES, **look, **kept, **on)
        assert_alike(drawn(mesh, **look, **on), wanted)
        assert_alike(drawn(cg.Mesh(mesh, **look), **on), wanted)


def test_a_trimesh_point_cloud_is_points(on, trimesh):
    colours = (random_values("colors", 12) * 255).astype(np.uint8)
    wanted = drawn(VERTICES, colors=colours, radius=0.2, **on)
    assert_alike(drawn(trimesh.PointCloud(VERTICES, colours), radius=0.2, **on), wanted)


def test_a_trimesh_path_is_lines(on, trimesh):
    pairs = np.array([[0, 1], [1, 5], [7, 11]])
    look = {"line_width": 50, "color": "white", **on}
    assert_alike(drawn(trimesh.load_path(VERTICES[pairs]), **look), drawn(VERTICES, pairs, **look), stray=0.003)


def test_a_trimesh_scene_is_drawn_where_trimesh_puts_it(on, trimesh):
    box, cone = trimesh.creation.box([0.8, 0.4, 0.3]), trimesh.creation.cone(0.3, 0.8, sections=7)
    box.visual.vertex_colors = [200, 60, 20]
    cone.visual.vertex_colors = [20, 60, 200]
    turn = trimesh.transformations.compose_matrix(angles=[0.3, 0.9, 0.2], translate=[0.9, 0.3, 0])
    scene = trimesh.Scene()
    scene.add_geometry(box, node_name="arm", geom_name="box", transform=turn)
    scene.add_geometry(cone, node_name="hand", geom_name="cone", parent_node_name="arm", transform=turn)
    scene.graph.update("other arm", geometry="box", matrix=np.linalg.inv(turn))
    assert_alike(drawn(scene, **on), drawn(scene.to_mesh(), **on), stray=0.003)
    with cg.Viewer(scene, **on) as viewer:
        assert {name: viewer[name].poses.shape for name in viewer} == {"box": (2, 4, 4), "cone": (1, 4, 4)}


@pytest.mark.parametrize("name", ["shape.ply", "shape.obj"])
def test_load_reads_what_trimesh_wrote(on, trimesh, tmp_path, name):
    colours = (random_values("colors", 12) * 255).astype(np.uint8)
    trimesh.Trimesh(VERTICES, TRIANGLES, vertex_colors=colours, process=False).export(tmp_path / name)
    things = cg.load(tmp_path / name)
    assert list(things) == ["shape"]
    np.testing.assert_allclose(things["shape"].vertices, VERTICES, atol=1e-6)
    np.testing.assert_array_equal(things["shape"].faces, TRIANGLES)
    assert_alike(drawn(things, **on), drawn(VERTICES, TRIANGLES, colors=colours, **on), stray=0.003)
    wanted = drawn(VERTICES, TRIANGLES, colors=colours, color="tan", **on)
    for picture in (drawn(things, color="tan", **on), drawn({"it": cg.Mesh(things, color="tan")}, **on)):
        assert_alike(picture, wanted, stray=0.003)


def test_load_gives_points_for_a_file_with_no_faces(trimesh, tmp_path):
    trimesh.PointCloud(VERTICES).export(tmp_path / "scan.ply")
    assert isinstance(cg.load(tmp_path / "scan.ply")["scan"], cg.Points)
    with pytest.raises(cg.Error, match="absent.ply"):
        cg.load(tmp_path / "absent.ply")


def test_a_legend_with_no_title_is_a_colour_bar(on):
    look = {"scalars": [0, 1, 2, 3], **FACING, **on, "size": (320, 200)}
    plain, untitled = (cg.render(SQUARE, HALVES, legend=it, **look).numpy() for it in (False, True))
    assert (plain != untitled).any()
    np.testing.assert_array_equal(plain[:80], untitled[:80])


def test_a_frame_moves_the_camera_and_it_stays(on):
    with cg.Viewer(SQUARE, HALVES, **on) as viewer:
        camera = {}
        for change in [{"camera": (1, 2, 5)}, {"target": (0.5, 0, 0)}, {"fov": 70}, {}, {"camera": (0, 0, -3)}]:
            camera |= change
            wanted = cg.render(SQUARE, HALVES, depth=True, **camera, **on)
            assert_alike(viewer.capture(depth=True, **change), wanted)
        assert viewer.draw(camera=(0, 0, 4), target=(0, 0, 0), fov=40)
        assert viewer.capture(depth=True).depth.numpy()[pixel_of((0, 0, 0), on["size"])] == pytest.approx(4)
