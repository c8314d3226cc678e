"""The materials and textures of OBJ files."""

import numpy as np
import PIL.Image
import pytest
import trimesh
from support import FACING, SQUARE, assert_alike, linear

import cugraft

CORNERS = "".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE) + "v 9 9 9\n"
# The two halves meet at a seam.
SEAMED = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0.25 0.5\nvt 0.5 0.5\nvt 0 1\nf 1/1 2/2 3/3\nf 1/-3 3/-2 4/-1\n"
SEAMED_UV = np.array([[[0, 0], [1, 0], [1, 1]], [[0.25, 0.5], [0.5, 0.5], [0, 1]]])
TEXELS = np.random.default_rng(1).integers(0, 256, (4, 6, 4), np.uint8)
VIEW = {**FACING, "sky": "studio", "background": "black", "occlusion": False, "depth": True}


@pytest.fixture
def write(tmp_path):
    def write(faces, materials, library="mtllib my looks.mtl\n"):
        (tmp_path / "maps").mkdir(exist_ok=True)
        PIL.Image.fromarray(TEXELS).save(tmp_path / "maps/a b.png")
        (tmp_path / "my looks.mtl").write_text(materials)
        (tmp_path / "m.obj").write_text(library + CORNERS + faces)
        return tmp_path / "m.obj"

    return write


def test_plain_colours_go_to_the_faces_of_one_mesh(write):
    faces = "l 1 2\nf 1 2 3\nusemtl Paint #2\nf 1 2 3 4\nusemtl Paint #1\nf 1 3 4\nusemtl grey # a comment\nf 2 3 4\n"
    materials = "newmtl Paint #1\nKd 1 0.2 0\nTr 1\nnewmtl Paint #2\nkd 0 0 1\nd 1\nTr 0.5\nnewmtl grey\nKd 0.4\n"
    mesh = cugraft.load(write(faces, materials, "mtllib my\\ looks.mtl my\\ looks.mtl\n"))["m"]
    assert len(mesh.vertices) == 5
    assert mesh.face_colors.tolist() == [[204] * 3, [0, 0, 255], [0, 0, 255], [255, 51, 0], [102] * 3]


@pytest.mark.parametrize(
    ("line", "scale", "offset"),
    [
        ("maps/a b.png", 1, 0),
        ("-s 2 3 1 -blendu off -o 0.5 -1 maps\\a b.png # a comment", [2, 3], [0.5, -1]),
        ('-mm 0 1 -s 2 "maps/a b.png"', [2, 1], 0),
    ],
)
def test_a_texture_keeps_its_seams(write, line, scale, offset):
    mesh = cugraft.load(write("usemtl a\n" + SEAMED, f"newmtl a\nKd 0 0 0\nmap_Kd {line}\n"))["m"]
    assert (mesh.vertices[mesh.faces] == SQUARE[[[0, 1, 2], [0, 2, 3]]]).all()
    assert mesh.uv[mesh.faces] == pytest.approx(SEAMED_UV * scale + offset)
    assert (mesh.texture[..., :3] == TEXELS[..., :3]).all() and (mesh.texture[..., 3] == 255).all()
    assert not hasattr(mesh, "color")


def test_each_material_is_a_part_that_a_scene_draws_too(on, write, tmp_path):
    PIL.Image.fromarray(TEXELS[::2, ::2, 0]).save(tmp_path / "grey.png")
    materials = """
        newmtl leaf\nKd 1 0.5 0\nmap_Kd maps/a b.png\nmap_d maps/a b.png
        newmtl lace\nmap_Kd maps/a b.png\nmap_d C:\\Users\\me\\grey.png
        newmtl glass\nKd 0 1 0\nTr 0.25
    """
    faces = "vt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 2\nvn 0 1 0\nv -1 0 1\nv 0 -1 1\nv 0 0 1\n"
    faces += "usemtl leaf\nf 1/1 2/2 3/3\nusemtl lace\nf 1/1 3/2 4/3\nusemtl glass\nf 6//1 7//2 8//1\n"
    path = write(faces, materials)
    things = cugraft.load(path)
    leaf, lace, glass = things["m/leaf"], things["m/lace"], things["m/glass"]
    assert leaf.alpha and (leaf.texture == TEXELS).all() and leaf.color == pytest.approx((1, 0.5, 0), abs=1e-6)
    assert lace.alpha and (lace.texture[..., 3] == np.kron(TEXELS[::2, ::2, 0], np.ones((2, 2)))).all()
    assert glass.opacity == 0.75 and glass.normals.tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 1]]
    (tmp_path / "s.toml").write_text("meshes.mesh = 'm.obj'\ndraw = { mesh = 'mesh', opacity = 0.8 }")
    faded = [cugraft.Mesh(it, opacity=0.8 * getattr(it, "opacity", 1)) for it in things.values()]
    with cugraft.Scene(tmp_path / "s.toml", **on) as scene:
        assert_alike(scene.capture(**VIEW), cugraft.render(faded, **VIEW, **on))
        assert scene.read("mesh.positions").tolist() == [*SQUARE.tolist(), [9] * 3, [-1, 0, 1], [0, -1, 1], [0, 0, 1]]
        with pytest.raises(cugraft.Error, match="is an input of the scene"):
            scene.capture().save(tmp_path / "grey.png")


def test_a_draw_follows_a_kernel_that_moves_the_vertices(on, write, tmp_path):
    write("usemtl a\n" + SEAMED, "newmtl a\nKd 1 0 0\nmap_Kd maps/a b.png\n")
    (tmp_path / "k.cu").write_text("__global__ void push(float3* at) { at[threadIdx.x].z = -2; }")
    (tmp_path / "s.toml").write_text(
        "source = 'k.cu'\nmeshes.m = 'm.obj'\ndraw.mesh = 'm'\n"
        "steps = [{ kernel = 'push', threads = 5, block = 5, args = ['m.positions'] }]"
    )
    with pytest.warns(UserWarning, match="`m` is drawn with no textures"):
        scene = cugraft.Scene(tmp_path / "s.toml", **on)
    with scene:
        picture = scene.capture(**VIEW)
    red, green, _ = linear(picture.numpy()[32, 48])
    assert picture.depth.numpy()[32, 48] == pytest.approx(6) and green < 0.1 * red


@pytest.mark.parametrize(
    ("library", "materials", "note"),
    [
        ("mtllib gone.mtl\n", "", "material files were left out: gone.mtl"),
        ("mtllib my looks.mtl\n", "newmtl b\nKd 1 0 0\n", "in no material file: a"),
        ("mtllib my looks.mtl\n", "newmtl a\nKd 0 0 0\nmap_Kd gone.png\n", "textures were left out: gone.png"),
        ("mtllib my looks.mtl\n", "newmtl a\nmap_Kd m.obj\n", "m.obj .it is not a whole PNG or JPEG"),
        ("mtllib my looks.mtl\n", "newmtl a\nd 0\n", "opacity of 0, which was taken as 1"),
    ],
)
def test_a_material_that_is_not_there_costs_only_a_note(write, library, materials, note):
    with pytest.warns(UserWarning, match=note) as notes:
        mesh = cugraft.load(write("usemtl a\n" + SEAMED, materials, library))["m"]
    assert len(notes) == 1 and repr(mesh) == "cugraft.Mesh(vertices=<array (5, 3)>, faces=<array (2, 3)>)"


def test_faces_with_no_coordinates_are_kept(write):
    with pytest.warns(UserWarning, match=r"no texture coordinates .*\(2 in all"):
        things = cugraft.load(write(f"usemtl a\n{SEAMED}f 1 2 5\nf 1/1 2/9 5/1\n", "newmtl a\nmap_Kd maps/a b.png\n"))
    assert [(len(it.faces), hasattr(it, "uv")) for it in things.values()] == [(2, True), (2, False)]


def test_a_textured_mesh_from_trimesh_comes_back(tmp_path):
    ball = trimesh.creation.icosphere(1)
    uv = np.random.default_rng(2).random((len(ball.vertices), 2))
    ball.visual = trimesh.visual.TextureVisuals(uv, image=PIL.Image.fromarray(TEXELS[..., :3]))
    ball.export(tmp_path / "m.obj")
    mesh = cugraft.load(tmp_path / "m.obj")["m"]
    assert mesh.vertices[mesh.faces] == pytest.approx(ball.triangles, abs=1e-6)
    assert mesh.uv[mesh.faces] == pytest.approx(uv[ball.faces], abs=1e-6)
    assert (mesh.texture[..., :3] == TEXELS[..., :3]).all() and not hasattr(mesh, "color")
