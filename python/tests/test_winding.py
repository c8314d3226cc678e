"""Meshes whose faces are doubled or wound at random look as they do when wound alike."""

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, assert_alike

import cugraft as cg

Y, X = np.mgrid[-1.4:1.4:9j, -2:2:9j]
SHEET = np.stack([X, Y, 0.4 * np.sin(2 * X) * np.cos(2 * Y)], -1).reshape(-1, 3)
QUADS = np.arange(81).reshape(9, 9)[:-1, :-1].reshape(-1, 1) + [0, 1, 10, 9]
TRIANGLES = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])


def turned(faces):
    """Wound the other way, from the same first corner."""
    return np.roll(faces[:, ::-1], 1, 1)


def mixed(faces):
    return np.where(np.random.default_rng(0).random((len(faces), 1)) < 0.5, faces, turned(faces))


def doubled(faces):
    return np.vstack([faces, turned(faces)])


@pytest.mark.parametrize("faces", [TRIANGLES, QUADS], ids=["triangles", "quads"])
@pytest.mark.parametrize("change", [mixed, doubled])
def test_smooth_shading_ignores_winding(on, faces, change):
    keywords = {"smooth": True, "color": "silver", "depth": True, **FACING, **on}
    assert_alike(cg.render(SHEET, change(faces), **keywords), cg.render(SHEET, faces, **keywords), stray=0.002)


def test_an_obj_file_with_normals_on_both_sides_is_smooth(on, tmp_path):
    normals = np.stack([-0.8 * np.cos(2 * X) * np.cos(2 * Y), 0.8 * np.sin(2 * X) * np.sin(2 * Y), 1 + 0 * X], -1)
    normals = normals.reshape(-1, 3)
    head = [f"v {x} {y} {z}" for x, y, z in SHEET] + [f"vn {x} {y} {z}" for x, y, z in np.vstack([normals, -normals])]
    fronts = ["f " + " ".join(f"{k}//{k}" for k in face) for face in TRIANGLES + 1]
    backs = ["f " + " ".join(f"{k}//{k + len(SHEET)}" for k in face) for face in turned(TRIANGLES) + 1]
    keywords = {"depth": True, **FACING, **on}
    expected = cg.render(SHEET, TRIANGLES, normals=normals / np.linalg.norm(normals, axis=1)[:, None], **keywords)
    for faces in fronts + backs, backs[::2] + fronts[1::2]:
        (tmp_path / "sheet.obj").write_text("\n".join(head + faces))
        assert_alike(cg.render(cg.load(tmp_path / "sheet.obj"), **keywords), expected, stray=0.002)


def test_a_sharp_edge_is_no_doubled_face(tmp_path):
    corners = "v 0 0 0\nv 1 0 0\nv 0 0.2 1\nv 0 -0.2 1\nvn 0 0.98 -0.2\nvn 0 -0.98 -0.2\n"
    (tmp_path / "wedge.obj").write_text(corners + "f 1//1 3//1 2//1\nf 1//2 2//2 4//2\n")
    assert getattr(cg.load(tmp_path / "wedge.obj")["wedge"], "normals", None) is None


@pytest.mark.parametrize("camera", [{"fov": 40}, {"orthographic": 4}])
def test_culling_leaves_out_backs_and_a_mirror_keeps_its_front(on, camera):
    poses = np.array([np.diag([*signs, 1.0]) for signs in [(1, 1, 1), (-1, 1, 1), (-1, 1, -1)]])
    poses[:, 0, 3] = [-1, 0, 1]
    squares = cg.Mesh(0.4 * SQUARE, HALVES, poses=poses, ids=[0, 1, 2], cull=True)
    for side, wanted in [(4, {-1, 0, 1}), (-4, {-1, 2})]:
        ids = cg.render(squares, camera=cg.Camera.look_at((0, 0, side), **camera), outputs=["ids"], **on).ids
        assert set(ids.numpy().flat) == wanted
