"""A mesh file's doubles, and the colours of its faces."""

import numpy as np
import pytest
from support import FACING, assert_alike

import cugraft

XYZ = np.random.default_rng(5).normal(size=(200, 3))
MAP = [431000, 5712000, 240]
KINDS = {"double": "f8", "float": "f4", "int": "i4"}
RGB = "property {0} red\nproperty {0} green\nproperty {0} blue\n"
CORNERS = "property list uchar int vertex_indices\n"


def header(form, count, kind, rest=""):
    axes = "".join(f"property {kind} {axis}\n" for axis in "xyz")
    return f"ply\nformat {form} 1.0\nelement vertex {count}\n{axes}{rest}end_header\n"


def lines(rows, pattern="%g", start=""):
    return "".join(start + " ".join(pattern % number for number in row) + "\n" for row in rows)


def loaded(path, contents):
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return cugraft.load(path)[path.stem]


@pytest.mark.parametrize(
    "kind, values, dtype",
    [
        ("double", XYZ + MAP, "f8"),
        ("double", 1e300 * XYZ, "f8"),
        ("double", np.vstack([XYZ.round(), XYZ[:1]]), "f8"),
        ("double", XYZ.astype("f4"), "f4"),
        ("float", XYZ + MAP, "f4"),
        ("int", 1e8 * XYZ, "f8"),
        ("int", 1e3 * XYZ, "f4"),
    ],
)
def test_binary_positions_are_exact_in_the_least_type(tmp_path, kind, values, dtype):
    values = values.astype(">" + KINDS[kind])
    vertices = loaded(
        tmp_path / "m.ply", header("binary_big_endian", len(values), kind).encode() + values.tobytes()
    ).vertices
    assert vertices.dtype == dtype and (vertices == values).all()


@pytest.mark.parametrize(
    "pattern, values, dtype",
    [
        *((pattern, 100 * XYZ.astype("f4"), "f4") for pattern in ["%g", "%.6f", "%.9g", "%.15e", "%.18e"]),
        ("%.12f", XYZ.round(3), "f4"),
        ("%.12f", XYZ, "f8"),
        ("%.2f", XYZ + MAP, "f8"),
        ("%.1f", XYZ + 500000, "f8"),
        ("%g", 1e-60 * XYZ, "f8"),
        ("%.3f", np.vstack([XYZ, [5000000.05, 0, 0]]), "f8"),
    ],
)
def test_text_gives_doubles_where_floats_would_lose_digits(tmp_path, pattern, values, dtype):
    wanted = np.loadtxt(lines(values, pattern).splitlines()).astype(dtype)
    ply = header("ascii", len(values), "float") + lines(values, pattern)
    for name, text in [("m.ply", ply), ("m.obj", lines(values, pattern, "v "))]:
        vertices = loaded(tmp_path / name, text).vertices
        assert vertices.dtype == dtype and (vertices == wanted).all()


def test_a_concave_face_far_from_the_origin_keeps_its_area(tmp_path):
    outline = 0.01 * np.array([[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]]) + MAP
    mesh = loaded(tmp_path / "m.obj", lines(outline, "%.2f", "v ") + "f 1 2 3 4 5 6")
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    assert abs(np.cross(b - a, c - a)[:, 2]).sum() / 2 == pytest.approx(3e-4, rel=1e-5)


GRID = [(x - 1.5, y - 0.5, 0) for y in range(2) for x in range(4)]


@pytest.mark.filterwarnings("ignore:.*too few corners")
def test_polygons_and_strips_have_their_rows_colours(on, tmp_path):
    elements = f"element face 3\nproperty uchar flags\n{CORNERS}{RGB.format('uchar')}property uchar alpha\n"
    elements += f"element tristrips 1\n{RGB.format('float')}{CORNERS}"
    rows = "9 4 0 1 5 4 200 30 30 9\n9 2 0 1 1 2 3 9\n9 3 1 2 6 30 200 30 9\n0 0.2 1 4 2 3 6 7\n"
    mesh = loaded(tmp_path / "m.ply", header("ascii", 8, "float", elements) + lines(GRID) + rows)
    wanted = np.array([(200, 30, 30)] * 2 + [(30, 200, 30)] + [(0, 51, 255)] * 2, np.uint8)
    assert (mesh.face_colors == wanted).all()

    view = {**FACING, "sky": "studio", "background": "black", "depth": True}
    picture = cugraft.render(mesh.vertices, mesh.faces, face_colors=wanted, **view, **on)
    with cugraft.Scene(tmp_path / "m.ply", **on) as scene:
        assert (scene.read("mesh.face_colours")[:, :3] == wanted).all()
        assert_alike(scene.capture(**view), picture)


def test_edges_have_their_colours(tmp_path):
    edges = f"element edge 3\nproperty int vertex1\nproperty int vertex2\n{RGB.format('float')}"
    rows = "0 1 255 0 0\n1 99 0 255 0\n2 3 0 0 127.6\n"
    with pytest.warns(UserWarning, match="name no vertex"):
        paths = loaded(tmp_path / "m.ply", header("ascii", 8, "float", edges) + lines(GRID) + rows)
    assert paths.face_colors.tolist() == [[255, 0, 0], [0, 0, 128]]


@pytest.mark.parametrize("last, keyword", [(192, "face_colors"), (7, "colors")])
def test_of_both_kinds_of_colours_a_filler_gives_way(tmp_path, last, keyword):
    vertices = np.hstack([GRID, [[192] * 3] * 7 + [[last] * 3]])
    rest = f"{RGB.format('uchar')}element face 2\n{CORNERS}{RGB.format('uchar')}"
    mesh = loaded(
        tmp_path / "m.ply", header("ascii", 8, "float", rest) + lines(vertices) + "3 0 1 5 9 0 0\n3 0 5 4 0 9 0\n"
    )
    assert [it for it in ["colors", "face_colors"] if hasattr(mesh, it)] == [keyword]
