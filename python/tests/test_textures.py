"""Textures: their texels, their means, and where they come from."""

import numpy as np
import PIL.Image
import pytest
import trimesh
from support import HALVES, SQUARE, encoded, linear

import cugraft
from cugraft import Mesh

UV = (SQUARE[:, :2] + 1) / 2
# The square fills the picture.
FILLED = {"camera": (0, 0, 1), "fov": 90, "size": (48, 48), "background": "white"}


def texels(rows, columns, channels=3):
    return np.random.default_rng(rows).integers(0, 256, (rows, columns, channels), np.uint8)


def drawn(texture, on, uv=UV, **keywords):
    return (
        cugraft.render(SQUARE, HALVES, uv=uv, texture=texture, lit=False, **on | FILLED | keywords).numpy().astype(int)
    )


def test_a_texel_for_each_pixel_shows_the_texture_itself(fresh, tmp_path):
    picture = texels(48, 48)
    is_inside_a_triangle = abs(np.add.outer(np.arange(48), np.arange(48)) - 47) > 0
    expected = pytest.approx(picture[is_inside_a_triangle], abs=1)
    assert drawn(picture, fresh)[is_inside_a_triangle] == expected
    assert drawn(picture / 255, fresh)[is_inside_a_triangle] == expected
    # It repeats.
    tiled = drawn(picture[:24, :16], fresh, uv=UV * [3, 2] - 1)
    assert abs(tiled - np.tile(picture[:24, :16], (2, 3, 1)))[is_inside_a_triangle].max() <= 1

    PIL.Image.fromarray(picture).save(tmp_path / "a.png")
    assert drawn(tmp_path / "a.png", fresh)[is_inside_a_triangle] == expected
    for name, mode in [("grey.png", "L"), ("palette.png", "P"), ("b.jpg", "RGB")]:
        PIL.Image.fromarray(picture).convert(mode).save(tmp_path / name, subsampling=0)
        saved = np.asarray(PIL.Image.open(tmp_path / name).convert("RGB"))
        assert abs(drawn(str(tmp_path / name), fresh) - saved)[is_inside_a_triangle].max() <= 4

    visual = trimesh.visual.TextureVisuals(UV, image=PIL.Image.fromarray(picture))
    mesh = trimesh.Trimesh(SQUARE, HALVES, visual=visual, process=False)
    assert cugraft.render(mesh, lit=False, **fresh | FILLED).numpy()[is_inside_a_triangle] == expected


def test_an_enlarged_texture_is_blended_in_linear_light_and_keeps_its_edges(fresh):
    picture = drawn(np.uint8([[[255, 0, 0], [0, 0, 255]]]), fresh)
    share = ((np.arange(48) + 0.5) / 24 - 0.5).clip(0, 1)
    assert abs(picture[0, :46] - encoded(np.stack([1 - share, 0 * share, share], 1))[:46]).max() <= 1


def test_a_shrunken_texture_shows_its_mean_light(fresh):
    for rows, columns in [(512, 512), (371, 999)]:
        board = np.add.outer(np.arange(rows), np.arange(columns))[..., None] % 2 * np.uint8([255, 128, 40])
        assert abs(drawn(board, fresh) - encoded(linear([255, 128, 40]) / 2)).max() <= 2

    # Where only one way is shrunken, the other keeps its detail.
    stripes = texels(48, 1).repeat(6 * 48, 1)
    assert abs(drawn(stripes, fresh) - stripes[:, :48]).mean() < 1


def test_a_textures_alpha_lets_no_hidden_colour_through(fresh):
    board = np.zeros((256, 256, 4), np.uint8)
    board[::2], board[1::2] = (255, 0, 0, 255), (0, 255, 0, 0)
    assert abs(drawn(board, fresh, alpha=True) - encoded([1, 0.5, 0.5])).max() <= 1
    assert abs(drawn(board, fresh) - encoded([0.5, 0.5, 0])).max() <= 1


def test_a_viewers_texture_may_change_in_every_frame(fresh):
    with cugraft.Viewer(Mesh(SQUARE, HALVES, uv=UV, texture=texels(8, 8), lit=False), **fresh | FILLED) as viewer:
        for side, colour in [(300, (10, 200, 30)), (5, (250, 20, 100))]:
            assert (
                abs(viewer.capture(texture=np.full((side, 7, 3), colour, np.uint8)).numpy() - np.array(colour)).max()
                <= 1
            )
        assert viewer.texture.shape == (5, 7, 3)
        with pytest.raises(ValueError, match="has been lent out, so its shape cannot change"):
            viewer.draw(texture=texels(6, 7))


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"uv": UV}, ValueError, "both `uv` and `texture`"),
        ({"uv": UV, "texture": np.ones((4, 4))}, ValueError, "`texture` must have shape"),
        ({"uv": UV[:3], "texture": texels(2, 2)}, ValueError, "`uv` must have shape"),
        ({"uv": UV, "texture": texels(2, 2), "scalars": np.arange(4)}, ValueError, "does not go with scalars"),
        ({"uv": UV, "texture": __file__}, cugraft.Error, "not a whole PNG or JPEG"),
    ],
)
def test_mistakes_are_named(on, keywords, error, words):
    with pytest.raises(error, match=words):
        cugraft.render(SQUARE, HALVES, **keywords, **on)
