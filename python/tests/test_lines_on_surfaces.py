"""Lines and points on a surface against the same alone, and behind it against nothing."""

import numpy as np
import pytest

import cugraft as cg

SHEET = np.float32([[-3, 0, -3], [3, 0, -3], [-3, 0, 3], [3, 0, 3]])
MARKS = np.random.default_rng(2).uniform(-0.8, 0.8, (12, 3)) * [1, 0, 1]
SCENE = """
sky = {{ kind = "studio", background = "#000000" }}
params = {{ rise = 1.0, back = 1.0 }}
camera = {{ position = [0, "rise", "back"], {lens} }}
buffers.sheet = {{ type = "float3", count = 4 }}
buffers.ends = {{ type = "float3", file = "marks.npy" }}
buffers.dots = {{ type = "float3", file = "marks.npy" }}
draw = [
    {{ primitive = "lines", positions = "ends", width = {width}, colour = [1, 0, 0], lit = false }},
    {{ primitive = "points", positions = "dots", width = {width}, colour = [0, 1, 0], lit = false }},
    {{ primitive = "grid", positions = "sheet", size = [2, 2], colour = [0, 0, 0], lit = false }},
]
"""


@pytest.mark.parametrize("raster", ["compute", "hardware"])
@pytest.mark.parametrize(
    ("is_orthographic", "scale", "width", "elevations"), [(False, 1e-4, 40, [22, 50]), (True, 1e5, 15, [16, 45])]
)
def test_marks_show_whole_on_a_surface_and_not_under_it(
    on, tmp_path, raster, is_orthographic, scale, width, elevations
):
    np.save(tmp_path / "marks.npy", np.float32(scale * MARKS))
    path = tmp_path / "marks.toml"
    path.write_text(SCENE.format(lens=f"orthographic = {2 * scale}" if is_orthographic else "fov = 25", width=width))
    # With an odd height, the x axis runs through the centres of a row of pixels.
    with cg.Scene(path, raster=raster, **on | {"size": (96, 65)}) as scene:

        def draw(sheet_height, elevation):
            scene.write("sheet", np.float32(scale * (SHEET + [0, sheet_height, 0])))
            scene.params["rise"] = 5 * scale * np.sin(elevation)
            scene.params["back"] = 5 * scale * np.cos(elevation)
            return scene.capture(depth=True)

        scene.write("dots", np.float32(scale * MARKS[:, ::-1]))
        for elevation in np.radians(elevations):
            alone = draw(-50, elevation).numpy()
            assert (alone > 0).sum((0, 1))[:2].min() > 10
            assert np.array_equal(draw(0, elevation).numpy(), alone)
            assert not draw(0.2, elevation).numpy().any()

        # All of the x axis is as far ahead as the target.
        scene.write("ends", np.float32(scale * (abs(MARKS) * [1, 0, 0])))
        scene.write("dots", np.float32(scale * (abs(MARKS) * [-1, 0, 0])))
        depths = draw(-50, elevation).depth.numpy() / scale
        for half in np.hsplit(depths, 2):
            assert (half < 6).any() and np.allclose(half[half < 6], 5, rtol=2e-5)


def test_additive_points_are_whole_on_a_surface(on):
    keywords = {"camera": (0, 3, 4), "background": "black", **on}
    glow = cg.Points(MARKS.repeat(200, 0), point_size=80, additive=True, color="white")
    sheet = cg.Mesh(SHEET.reshape(2, 2, 3), color="black", lit=False)
    alone = cg.render(glow, **keywords).numpy()
    assert alone.max() > 30 and np.array_equal(cg.render([glow, sheet], **keywords).numpy(), alone)


def test_a_small_point_shows_on_an_earlier_large_one(on):
    sheet = cg.Mesh(SHEET.reshape(2, 2, 3), color="black", lit=False)
    large, small = (cg.Points(MARKS, point_size=size, color=it, lit=False) for size, it in [(90, "red"), (40, "lime")])
    keywords = {"camera": (0, 4, 1), "background": "black", **on}
    alone = cg.render([large, small], **keywords).numpy()
    assert alone[..., 1].max() == 255 and np.array_equal(cg.render([sheet, large, small], **keywords).numpy(), alone)
