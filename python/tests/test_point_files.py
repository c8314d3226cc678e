"""STL, LAS and LAZ files, and tables of points. Other libraries write the files."""

import contextlib
import csv
import io
import subprocess
import warnings

import numpy as np
import pytest
from PIL import Image

import cugraft

POINTS = np.array([[0.5, 1.25, -2], [3, -4.5, 5], [-6.75, 7, 8.5], [9, 10, 0.125]])
COLOURS = np.array([[255, 0, 0], [0, 128, 0], [10, 20, 30], [200, 200, 255]])
SURVEY = POINTS + [5e5 + 0.001, 5.4e6 + 0.002, 100]


@pytest.fixture
def load(tmp_path):
    """Any note but the one that is expected fails the test."""

    def load(name, contents=None, note=None):
        if contents is not None:
            (tmp_path / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            with pytest.warns(match=note) if note else contextlib.nullcontext():
                (thing,) = cugraft.load(tmp_path / name).values()
        return thing

    return load


@pytest.fixture
def ball():
    return pytest.importorskip("trimesh").creation.icosphere(1)


def test_stl_gives_its_triangles_on_shared_vertices(load, ball):
    binary, text = ball.export(file_type="stl"), ball.export(file_type="stl_ascii")
    for contents in [
        binary,
        binary + b"\n",
        b"solid part\n".ljust(80) + binary[80:],
        text,
        text.upper().replace("\n", "\r\n").encode("utf-16"),
    ]:
        mesh = load("a.STL", contents)
        assert len(mesh.vertices) == len(ball.vertices)
        assert np.allclose(mesh.vertices[mesh.faces], ball.triangles, atol=1e-7)


def test_text_stl_keeps_every_solid_and_its_digits(load, ball):
    far = ball.copy().apply_translation([5e5, 5.4e6, 0])
    mesh = load("a.stl", ball.export(file_type="stl_ascii") + far.export(file_type="stl_ascii"))
    assert np.allclose(mesh.vertices[mesh.faces], np.concatenate([ball.triangles, far.triangles]), rtol=0, atol=1e-8)


def test_damaged_stl_is_refused(load, ball):
    binary, text = ball.export(file_type="stl"), ball.export(file_type="stl_ascii")
    lines = text.splitlines(keepends=True)
    for contents, reason in [
        (binary[:-50], "says 80 triangles"),
        (binary[:200] + b"\r" + binary[200:], "says 80 triangles"),
        (binary + binary, "says 80 triangles"),
        (b"title\0\1", "ends within its header"),
        ("".join(lines[:15]), "ends early"),
        ("".join(lines[:4] + lines[5:]), "line 6 ends a facet that is no triangle"),
        (text.replace(".", ","), "line 4 is not a vertex"),
        ("<html>", "keywords"),
        ("", "no vertices"),
    ]:
        with pytest.raises(cugraft.Error, match=reason):
            load("a.stl", contents)


def lidar(laspy, point_format, colours=COLOURS * 257):
    data = laspy.create(point_format=point_format)
    data.change_scaling([0.001] * 3, [5e5, 5e6, 0])
    data.x, data.y, data.z = SURVEY.T
    data.intensity, data.classification = [7, 65535, 0, 300], [2, 12, 6, 1]
    data.return_number, data.number_of_returns = [1, 2, 3, 1], [1, 3, 3, 2]
    names = list(data.point_format.dimension_names)
    if "red" in names:
        data.red, data.green, data.blue = colours.T
    if "gps_time" in names:
        data.gps_time = 3e8 + np.arange(4) / 64
    return data


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_lidar_keeps_its_millimetres_and_colours(laspy, load, tmp_path, name, point_format):
    data = lidar(laspy, point_format)
    data.write(tmp_path / name)
    points = load(name)
    assert np.allclose(points.vertices, SURVEY, rtol=0, atol=1e-8)
    assert np.array_equal(points.colors, COLOURS) if hasattr(data, "red") else not hasattr(points, "colors")


def test_lidar_colours_may_be_bytes_or_absent(laspy, load, tmp_path):
    lidar(laspy, 3, COLOURS).write(tmp_path / "a.las")
    assert np.array_equal(load("a.las", note="taken as 0 to 255").colors, COLOURS)
    lidar(laspy, 3, 0 * COLOURS).write(tmp_path / "a.las")
    assert not hasattr(load("a.las"), "colors")


@pytest.mark.parametrize("point_format", [1, 6])
def test_a_scene_has_the_properties_of_lidar_and_of_a_table(laspy, tmp_path, point_format):
    data = lidar(laspy, point_format)
    if point_format == 6:
        data.overlap = [1, 0, 0, 1]
    data.write(tmp_path / "a.laz")
    (tmp_path / "b.csv").write_text("speed,x,y,z\n2.5,0,0,0\n,1,1,1\n")
    names = ["intensity", "classification", "return_number", "number_of_returns", "gps_time"]
    draws = "".join(f"[[draw]]\nmesh = 'a'\nscalars = 'a.{name}'\n" for name in names)
    (tmp_path / "s.toml").write_text(
        f"meshes = {{ a = 'a.laz', b = 'b.csv' }}\n{draws}[[draw]]\nmesh = 'b'\nscalars = 'b.speed'"
    )
    with cugraft.Scene(tmp_path / "s.toml", size=(8, 8)) as scene:
        for name in names:
            assert np.array_equal(scene.read(f"a.{name}"), np.asarray(data[name], np.float32)), name
        assert np.array_equal(scene.read("b.speed"), [2.5, np.nan], equal_nan=True)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_lidar_that_is_cut_short_is_refused_or_whole(laspy, load, tmp_path, name):
    lidar(laspy, 7).write(tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    refused = 0
    for length in range(len(whole)):
        try:
            assert np.allclose(load(name, whole[:length]).vertices, SURVEY, rtol=0, atol=1e-8)
        except cugraft.Error:
            refused += 1
    # A LAZ file ends with an index, which only seeking needs.
    assert refused >= len(whole) - (20 if name == "a.laz" else 0)


def test_lidar_whose_header_is_at_odds_with_its_points_says_so(laspy, load, tmp_path):
    lidar(laspy, 0).write(tmp_path / "a.las")
    whole = (tmp_path / "a.las").read_bytes()

    def patched(offset, number):
        return whole[:offset] + number.tobytes() + whole[offset + number.nbytes :]

    assert len(load("a.las", patched(107, np.uint32(3)), note=r"past the number .*\(1 in all").vertices) == 3
    load("a.las", patched(179, np.float64(5e5)), note=r"outside the bounds .*\(3 in all")
    for contents, reason in [(patched(107, np.uint32(0)), "says 0 points"), (patched(131, np.float64(0)), "scales")]:
        with pytest.raises(cugraft.Error, match=reason):
            load("a.las", contents)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def saved(array, **keywords):
    text = io.StringIO()
    np.savetxt(text, array, **keywords)
    return text.getvalue()


XYZ = [["x", "y", "z"], *POINTS.tolist()]
LABELS = ["1", 'a, "b"\n\nc', "", "é"]
SPELLINGS = {
    "plain": table(XYZ),
    "no header": table(XYZ[1:]),
    "numpy": saved(POINTS),
    "numpy's header": saved(POINTS[:, ::-1], header="made with x and y swapped\nz y x"),
    "cloudcompare": saved(POINTS[:, ::-1], header="//Z,Y,X", comments="", delimiter=","),
    "aligned": saved(POINTS, fmt="%10.3f", header="    X    Y    Z", comments=""),
    "quoted": table(XYZ, quoting=csv.QUOTE_ALL),
    "utf-16 tabs": table(XYZ, delimiter="\t").encode("utf-16"),
    "decimal commas": table(XYZ, delimiter=";").replace(".", ","),
    "decimal commas and spaces": table(XYZ[1:], delimiter=" ").replace(".", ","),
    "quoted decimal commas": table(XYZ, quoting=csv.QUOTE_ALL).replace(".", ","),
    "padded": table(XYZ).replace(",", ", ").replace("\r\n", ",,\r\n,,,,\r\n\r\n"),
    "pandas": table([["", "Z (m)", "X (m)", "Y (m)"], *([n, z, x, y] for n, (x, y, z) in enumerate(POINTS))]),
    "labels": table([["label", *XYZ[0]], *([label, *row] for label, row in zip(LABELS, XYZ[1:], strict=True))]),
    "pandas with no names": table([["", 0, 1, 2], *([n, *row] for n, row in enumerate(XYZ[1:]))]),
    "r": '"x" "y" "z"\n' + "".join(f'"{9 - n}" {x} {y} {z}\n' for n, (x, y, z) in enumerate(POINTS)),
    "commented labels": "# Columns: name,x,y,z\n" + table([["a", *row] for row in XYZ[1:]]),
    "paraview": table([["Points:0", "Points:1", "Points:2"], *XYZ[1:]], quoting=csv.QUOTE_NONNUMERIC),
    "joined": "\ufeff" + table(XYZ[:3]) + "\ufeff" + table(XYZ[:1] + XYZ[3:]) + "#1,2,3",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_gives_the_same_points_however_it_is_saved(load, spelling):
    assert np.array_equal(load("a.csv", SPELLINGS[spelling]).vertices, POINTS)


def test_what_a_table_lacks_or_has_besides_gets_a_note(load):
    titled = "Survey of x and y\nsite,north field\n\n" + table(XYZ)
    assert np.array_equal(load("a.csv", titled, note=r"above the table .*\(2 in all").vertices, POINTS)
    assert load("a.csv", "x,y,depth\n1,2,3", note="no column is called z").vertices.tolist() == [[1, 2, 0]]
    assert load("a.xyz", "1 2\n3 4").vertices.tolist() == [[1, 2, 0], [3, 4, 0]]
    assert load("a.csv", "0,1,2\n4,5,6", note="above the table").vertices.tolist() == [[4, 5, 6]]
    assert load("a.csv", "id,x,y,z\n#1,4,5,6", note="start as comments").vertices.tolist() == [[4, 5, 6]]
    assert load("a.xyz", "# Format: X Y Z\n4 5 6 40", note="no name").vertices.tolist() == [[4, 5, 6]]
    assert load("a.xyz", "//Z Y X\n1\n4 5 6", note="above the table").vertices.tolist() == [[6, 5, 4]]
    gappy = load("a.csv", "x,y,z\n1,NA,3\n4,5,\n7,8,9", note="not finite").vertices
    assert np.array_equal(gappy, [[1, np.nan, 3], [4, 5, np.nan], [7, 8, 9]], equal_nan=True)


def test_a_tables_further_columns_are_colours_only_where_that_is_sure(load):
    normals = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
    levels = np.array([[9], [80], [7], [60]])
    for columns in [[COLOURS], [COLOURS, normals], [normals, COLOURS], [COLOURS, np.full((4, 1), 255)]]:
        points = load("a.xyz", saved(np.hstack([SURVEY, *columns])))
        assert np.array_equal(points.vertices, SURVEY) and np.array_equal(points.colors, COLOURS)
    assert np.array_equal(load("a.xyz", saved(np.hstack([POINTS, -levels, COLOURS])), note="no name").colors, COLOURS)
    for columns in [[levels, COLOURS], [POINTS], [levels, levels // 30, levels // 20]]:
        assert not hasattr(load("a.xyz", saved(np.hstack([POINTS, *columns])), note="no name"), "colors")
    named = saved(np.hstack([COLOURS[:, ::-1] / 255, POINTS]), header="blue green red x y z")
    assert np.array_equal(load("a.xyz", named).colors, COLOURS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("lat,lon,alt\n1,2,3", "called `lat`, `lon`, `alt`"),
        ("1 2 3.O\n4 5 6", "`3.O`"),
        ("x,y,z,X\n1,2,3,4", "two columns called `x`"),
        ("0,5,6,7\n1,5,6,7\n2,5,6,7", "rising whole numbers"),
        ("10,5,6,7\n11,5,6,7\n14,5,6,7", "rising whole numbers"),
        ("# id,lon,lat\n101,1.5,2.5", "called `id`, `lon`, `lat`"),
        ("Point ID X Y Z\n101 1.5 2.5 3.5", "another number of columns"),
        ("# point id x y z\n101 1.5 2.5 3.5", "another number of columns"),
        ("1.5 2.5 3.5 tree\n4.5 5.5 6.5", "another number of columns"),
        ("x,y,z,r,R,G,B\n1,2,3,0.5,255,0,0", "two columns called `r`"),
        ("x,y,z\n1,2,3\n#DIV/0!,5,6", "`#DIV/0!` on line 3"),
        ('x,y,note\n1,2,"12 in\n4,5,ok\n7,8,"tree"', "quote on line 2"),
        ("x,y,z\n1,5,2,5,3,5", "line 2 has 6 values"),
        ("x,y,z\n1,2,3\n4,5", "line 3 has 2 values"),
        ("x,y,z\n1,2,3\nTotal,2,3", "`Total` on line 3"),
        ("word,x,y\na,1,2\nsum,3,4\nTotal,4,6", "line 4 has the columns' totals"),
        ("x;y;z\n1,234;2;3", "may be 1234 or 1.234"),
        ("x;y;z\n1,5;2;3\n1.500;2;3", "`1,5` on line 2 has a comma, and `1.500` on line 3"),
        ("x;y;z\n1.234,5;2;3", "`1.234,5` on line 2 is not a number"),
        ('x,y,name\n1,2,"a\n3,4,b', "quote on line 2"),
        ("2\nwater\nO 0 0 0\nH 0 0 1", "no row of numbers alone"),
        ("x,y,z\n", "no vertices"),
        ("5.5 " * 17 + "\n" + "4.5 " * 17, "17 columns with no names"),
    ],
)
def test_a_table_whose_points_are_in_doubt_is_refused(load, text, reason):
    with pytest.raises(cugraft.Error, match=reason):
        load("a.csv", text)


@pytest.mark.parametrize(
    ("name", "flags", "up"), [("a.stl", [], "z"), ("a.ply", [], "y"), ("a.stl", ["--up", "-y"], "-y")]
)
def test_the_command_shows_a_file_with_its_axis_up(program, tmp_path, name, flags, up):
    cone = pytest.importorskip("trimesh").creation.cone(1, 3, sections=5)
    cone.export(tmp_path / name)
    command = [program, "capture", name, *flags, "--resolution", "96x64", "--out", "a.png"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    wanted = cugraft.render(cone.vertices.astype(np.float32), cone.faces, up=up, size=(96, 64), sky="studio").numpy()
    assert np.abs(np.asarray(Image.open(tmp_path / "a.png")).astype(int) - wanted).mean() < 0.5
