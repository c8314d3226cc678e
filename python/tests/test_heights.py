"""Grids of heights, against the same vertices written out."""

import subprocess

import numpy as np
import pytest
import trimesh
from support import assert_alike

import cugraft as cg

ROWS, COLUMNS = np.mgrid[0:1:13j, 0:1:21j]
HILLS = (0.3 * np.sin(5 * COLUMNS) * ROWS).astype(np.float32)


def vertices(heights, first, last, up):
    x, row = first[0] + COLUMNS * (last[0] - first[0]), first[1] + ROWS * (last[1] - first[1])
    return np.stack([x, heights, row] if up[-1] == "y" else [x, row, heights], -1)


@pytest.mark.parametrize("up", ["y", "z"])
def test_heights_rise_along_up_and_are_their_own_scalars(on, up):
    look = on | {"up": up, "depth": True, "cmap": "terrain", "shadows": True}
    wanted = cg.render(vertices(HILLS, (-1, -0.6), (1, 0.6), up), scalars=HILLS, **look)
    assert_alike(cg.render(heights=HILLS, **look), wanted, stray=0.003)


@pytest.mark.parametrize("given", [{"color": "red"}, {"scalars": ROWS}, {"poses": [[5e5, 0, 0], [5e5 + 3, 0, 0]]}])
def test_far_doubles_with_rows_that_run_south_keep_their_detail(on, given):
    first, last = ((0, 1), (2, 0)) if "poses" in given else ((5e6, 4e6 + 1), (5e6 + 2, 4e6))
    heights = HILLS + (0 if "poses" in given else np.float64(1e7))
    found = cg.render(cg.Mesh(heights=heights, bounds=[first, last], **given), up="z", depth=True, **on)
    paint = {"scalars": heights} if "poses" in given else {}
    wanted = cg.render(cg.Mesh(vertices(heights, first, last, "z"), **given, **paint), up="z", depth=True, **on)
    assert_alike(found, wanted, stray=0.003)


def test_a_viewer_lends_its_heights_and_takes_new_ones(on):
    with cg.Viewer(heights=HILLS.shape, **on) as viewer:
        assert viewer.heights.shape == HILLS.shape
        assert_alike(viewer.capture(heights=HILLS, depth=True), cg.render(heights=HILLS, depth=True, **on))


def test_a_scene_draws_and_exports_the_same_heights(on, program, tmp_path):
    heights = HILLS + np.float64(1e7)
    np.save(tmp_path / "hills.npy", heights)
    (tmp_path / "hills.toml").write_text("""
        up = "z"
        sky = "studio"
        buffers.h = { type = "double", file = "hills.npy" }
        [draw]
        primitive = "grid"
        size = ["h.width", "h.height"]
        heights = "h"
        low = [0, 0]
        high = [3, 2]
        colour = "#ff8000"
    """)
    with cg.Scene(tmp_path / "hills.toml", backend=on["backend"], size=on["size"]) as scene:
        found = scene.capture(depth=True)
    wanted = cg.render(
        vertices(heights, (0, 0), (3, 2), "z"), color="#ff8000", up="z", occlusion=False, depth=True, **on
    )
    assert_alike(found, wanted, stray=0.003)
    subprocess.run([program, "export", "hills.toml", "--out", "hills.ply"], cwd=tmp_path, check=True)
    saved = trimesh.load(tmp_path / "hills.ply", process=False).vertices
    np.testing.assert_allclose(saved, vertices(heights, (0, 0), (3, 2), "z").reshape(-1, 3), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"heights": np.zeros(5)}, r"`heights` must have shape \(rows, columns\)"),
        ({"heights": HILLS, "bounds": [(0, 0), (0, 1)]}, "must differ"),
        ({"heights": HILLS, "color": "red", "cmap": "gray"}, "given colours"),
        ({"heights": HILLS, "vertices": np.zeros((3, 3))}, "does not go with `heights`"),
    ],
)
def test_mistakes_are_named(on, keywords, message):
    with pytest.raises(ValueError, match=message):
        cg.render(cg.Mesh(**keywords), **on)
