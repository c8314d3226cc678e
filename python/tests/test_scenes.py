"""Scene files, against their kernels' formulas."""

import numpy as np
import pytest

import cugraft

KERNELS = """
__global__ void drift(float3* points, float3* shown, int n, float3 wind, int gear, bool moves, float time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (moves) points[i].x += wind.x * (gear + 1), points[i].y += wind.y, points[i].z = time;
    shown[i] = points[i];
}
"""
SCENE = """
source = "drift.cu"
sizes = { n = 8 }
params = { wind = [1, 0, 0], gear = { choices = ["low", "high"] }, moves = true, tint = "#ffffff" }
buffers = { points = { type = "float3", count = "n" }, shown = { type = "float3", count = "n", rewritten = true } }
steps = [{ kernel = "drift", threads = "n", args = ["points", "shown", "n", "wind", "gear", "moves", "time"] }]
draw = { primitive = "points", positions = "shown" }
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "drift.cu").write_text(KERNELS)
    (tmp_path / "drift é.toml").write_text(SCENE)
    return tmp_path / "drift é.toml"


def test_a_scene_steps_with_its_parameters(path, on):
    with cugraft.Scene(path, {"n": 5, "wind": np.array([0.5, 2, 0]), "moves": True}, fps=10, **on) as scene:
        assert dict(scene.params) == {"wind": (0.5, 2, 0), "gear": "low", "moves": 1, "tint": pytest.approx((1, 1, 1))}
        scene.step(3)
        scene.params["gear"], scene.params["wind"] = "high", (0.5, -1, 0)
        assert scene.draw()
        np.testing.assert_allclose(scene.read("shown"), [[2.5, 5, 0.3]] * 5, rtol=1e-6)
        assert (scene.frame, scene.buffer_names) == (4, ["points", "shown"])
        scene.reset()
        assert scene.frame == 0 and not scene.read("points").any()


def test_a_colour_is_srgb_however_it_is_given(path):
    for given in ("#3366ff", "#36f", (0.2, 0.4, 1)):
        assert cugraft.Scene(path, {"tint": given}).params["tint"] == pytest.approx((0.2, 0.4, 1), abs=1e-6)


def test_a_buffer_can_be_written_and_shared(path, on):
    with cugraft.Scene(path, **on) as scene:
        points = scene.buffer("points")
        scene.write("points", np.full((2, 3), 10))
        scene.step()
        assert points.numpy()[:, 0].tolist() == [11, 11, 1, 1, 1, 1, 1, 1]


def test_a_picture_with_post_steps_is_its_own_frames(on):
    with cugraft.Scene("ocean", **on) as first, cugraft.Scene("ocean", **on) as second:
        pictures = [first.capture(depth=True) for _ in range(3)]
        second.step(2)
        np.testing.assert_array_equal(second.capture().numpy(), pictures[2].numpy())
        assert (pictures[1].numpy() != pictures[2].numpy()).any()
        depth = pictures[2].depth.numpy()
        assert np.isinf(depth[0]).all() and depth[-1].mean() < depth[-15].mean() < np.inf


def test_a_frame_can_be_drawn_again_from_another_side(path, on):
    with cugraft.Scene(path, **on) as scene:
        scene.step(2)
        first = scene.capture()
        points = scene.read("points")
        np.testing.assert_array_equal(scene.capture(step=False).numpy(), first.numpy())
        for distance in (2, 5):
            view = {"camera": points[0] + [0, 0, distance], "target": points[0]}
            assert scene.capture(step=False, depth=True, **view).depth.numpy().min() == pytest.approx(distance)
        assert scene.frame == 3
        np.testing.assert_array_equal(scene.read("points"), points)


def test_mistakes_say_what_there_is(path, on):
    with pytest.raises(cugraft.Error, match="did you mean `ocean`"):
        cugraft.Scene("ocaen")
    with pytest.raises(cugraft.Error, match="did you mean `wind`"):
        cugraft.Scene(path, {"wnid": 1})
    with cugraft.Scene(path, **on) as scene:
        for mistake, kind, words in [
            (lambda: scene.params["wnid"], KeyError, "did you mean `wind`"),
            (lambda: scene.params.__setitem__("wind", (1, 2)), ValueError, "`wind` must have 3"),
            (lambda: scene.params.__setitem__("gear", "top"), ValueError, "'low', 'high'"),
            (lambda: scene.params.__setitem__("moves", 3), ValueError, "true or false"),
            (lambda: scene.read("pionts"), cugraft.Error, "did you mean `points`"),
            (lambda: scene.buffer("shown"), cugraft.Error, "`rewritten`"),
            (lambda: scene.write("points", np.zeros((3, 2))), ValueError, r"\(\.\.\., 3\)"),
            (
                lambda: scene.write("points", np.zeros((9, 3))),
                ValueError,
                r"does not fit in `points`, which has \(8, 3\)",
            ),
            (lambda: scene.step(-1), ValueError, "`frames`"),
        ]:
            with pytest.raises(kind, match=words):
                mistake()


def test_a_note_is_one_warning(tmp_path):
    (tmp_path / "none.cu").write_text("")
    (tmp_path / "s.toml").write_text(
        """
        source = "none.cu"
        buffers = { p = { type = "float3", count = 1 }, flag = { type = "uint", count = 1 } }
        steps = [{ fill = "flag", value = 1 }, { while = "flag", cap = 3, steps = [{ fill = "p" }] }]
        draw = { primitive = "points", positions = "p" }
        """
    )
    with pytest.warns(RuntimeWarning, match="cap") as caught, cugraft.Scene(tmp_path / "s.toml") as scene:
        scene.step(40)
    assert len(caught) == 1
