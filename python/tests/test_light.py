"""Light must not change what a colour means, and neither must the way in which a shape is divided."""

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, assert_alike, covered, pixel_of

import cugraft as cg

SIDES = [(0, 1, 4), (3.5, 1, -2), (-1, -3.8, 1), (-4, 0, -0.5)]


def ball(side=40):
    """A grid that closes into a unit sphere."""
    down, around = np.mgrid[0.01 : np.pi - 0.01 : side * 1j, 0 : 2 * np.pi : side * 1j]
    return np.dstack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)])


def sheet(side):
    """SQUARE as a grid, with its first row at the bottom."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    return np.dstack([x, y, 0 * x])


def interior(picture):
    """The pixels that are wholly covered."""
    mask = covered(picture)
    inside = np.logical_and.reduce([np.roll(mask, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)])
    assert inside.sum() > 100
    return picture.numpy()[inside].astype(int)


def linear(pixels):
    srgb = np.asarray(pixels) / 255
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def reader(cmap, backend):
    """A function that reads colours off the map's bar, as fractions of its length."""
    fractions = np.linspace(0, 1, 201)
    bar = cg.render(image=fractions[None], cmap=cmap, range=(0, 1), size=(201, 1), backend=backend).numpy()[0]
    return lambda colours: fractions[((np.asarray(colours, float)[..., None, :] - bar) ** 2).sum(-1).argmin(-1)]


@pytest.mark.parametrize("cmap", ["red_blue", "viridis", "magma", "turbo"])
def test_a_lit_value_reads_as_itself_from_every_side(on, cmap):
    read = reader(cmap, on["backend"])
    for value in (0, 0.25, 0.5, 0.75, 1):
        for camera in SIDES:
            look = {"cmap": cmap, "range": (0, 1), "camera": camera, "depth": True}
            pixels = interior(cg.render(ball(), scalars=np.full((40, 40), value), **look, **on))
            assert read(np.median(pixels, 0)) == pytest.approx(value, abs=0.04), (value, camera)
            assert np.mean(abs(read(pixels) - value) <= 0.13) > 0.85, (value, camera)


@pytest.mark.parametrize("sky", ["studio", "daylight"])
def test_grey_stays_grey_and_shows_its_shape(on, sky):
    for camera in SIDES:
        for look in [{}, {"metallic": 1}, {"roughness": 0.8}]:
            pixels = interior(cg.render(ball(), color="#b0b0b0", camera=camera, sky=sky, depth=True, **look, **on))
            assert np.ptp(pixels, axis=1).max() == 0
            assert np.ptp(np.percentile(pixels, [5, 95])) > 40


def test_a_flat_face_is_evenly_lit_and_keeps_its_hue_at_any_angle(on):
    colour = np.array([68, 30, 120])
    for camera in np.random.default_rng(0).uniform(-2.5, 2.5, (24, 3)) * (1, 1, 0) + (0, 0, 4):
        pixels = interior(cg.render(SQUARE, HALVES, color=colour / 255, camera=camera, depth=True, **on))
        factors = linear(pixels) / linear(colour)
        assert np.ptp(factors, axis=1).max() < 0.08
        assert factors.min() > 0.6 and factors.max() < min(1.25 * factors.min(), 1.6)


def test_small_points_have_one_colour_all_over_the_picture(on):
    points = [(x, y, 0) for x in (-1.9, 0, 1.9) for y in (-1.2, 0, 1.2)]
    pixels = cg.render(points, color="#2080c0", point_size=200, roughness=1, **FACING, **on).numpy().astype(int)
    assert np.ptp([pixels[pixel_of(point, on["size"])] for point in points], axis=0).max() <= 16


@pytest.mark.parametrize("sky", ["studio", "sunset"])
def test_unlit_colours_are_exact(on, sky):
    things = [
        cg.Mesh(ball()),
        cg.Points([[0, 0, 0]], radius=1),
        cg.Points([[0, 0, 0]], point_size=500),
        cg.Lines([[-1, 0, 0], [1, 0.5, 0]], line_width=200),
    ]
    for thing in things:
        for colour in [(0, 0, 0), (255, 255, 255), (1, 128, 254)]:
            picture = cg.render(thing, color=np.divide(colour, 255), lit=False, sky=sky, depth=True, **FACING, **on)
            assert (interior(picture) == colour).all()


def test_an_update_turns_the_light_off_and_on(on):
    with cg.Viewer({"ball": cg.Mesh(ball(), color="#3070b0")}, **FACING, **on) as viewer:
        lit = viewer.capture().numpy()
        viewer["ball"].update(lit=False)
        assert (interior(viewer.capture(depth=True)) == (0x30, 0x70, 0xB0)).all()
        viewer["ball"].update(lit=True)
        assert (viewer.capture().numpy() == lit).all()


def test_an_image_cannot_be_lit(on):
    cg.render(image=np.eye(2), lit=False, **on)
    with pytest.raises(ValueError, match="`lit` does not go with an image"):
        cg.render(image=np.eye(2), lit=True, **on)


@pytest.mark.parametrize("sky", ["studio", "sunset"])
def test_a_glowing_surface_gives_only_its_own_colour(on, sky):
    for finish in [{}, {"metallic": 1, "roughness": 0.05}]:
        for byte in (0, 100, 255):
            look = {"color": (byte / 255,) * 3, "glow": 1, "sky": sky, "depth": True}
            pixels = interior(cg.render(ball(), **finish, **look, **FACING, **on))
            assert np.ptp(pixels) == 0
            assert pixels[0, 0] == byte or (sky == "sunset" and byte > 0)


def ramp(points):
    return points @ [0.4, 0.15, 0] + 0.5


@pytest.mark.parametrize("raster", ["hardware", "compute"])
@pytest.mark.parametrize("by_height", [False, True])
def test_subdividing_linear_values_changes_no_picture(on, raster, by_height):
    # A pixel that several triangles share has their values at its samples, so the picture is large enough for
    # neighbouring pixels to be alike.
    def picture(kind, vertices, *faces, **look):
        values = {} if by_height else {"scalars": ramp(vertices), "range": (0, 1), "cmap": "magma"}
        thing = kind(vertices, *faces, **values, **look)
        return cg.render(thing, camera=(2, 1, 3), depth=True, raster=raster, **on | {"size": (256, 256)})

    fine = picture(cg.Mesh, sheet(33))
    assert len(np.unique(interior(fine), axis=0)) > 30
    for coarse in [(sheet(2),), (SQUARE, HALVES), (SQUARE, [[0, 1, 2, 3]])]:
        assert_alike(picture(cg.Mesh, *coarse), fine, stray=0.005)
    lines = [picture(cg.Lines, np.linspace(SQUARE[0], SQUARE[2], n), line_width=60, lit=False) for n in (2, 17)]
    assert_alike(*lines, stray=0.005)


@pytest.mark.parametrize(("bad", "colour"), [(np.nan, (255, 0, 255)), (np.inf, (0, 0, 255)), (-np.inf, (255, 0, 0))])
def test_a_corner_that_is_not_finite_colours_only_its_own_part(on, bad, colour):
    look = {"cmap": ["#ff0000", "#00ff00", "#0000ff"], "range": (-1, 1), "lit": False, "depth": True, **FACING, **on}
    clean = interior(cg.render(SQUARE, HALVES, scalars=[0.25] * 4, **look))
    pixels = interior(cg.render(SQUARE, HALVES, scalars=[0.25, bad, 0.25, 0.25], **look))
    is_bad = (pixels == colour).all(1)
    # A corner is the nearest in a third of its triangle.
    assert is_bad.mean() == pytest.approx(1 / 6, abs=0.03)
    assert (pixels[~is_bad] == clean[0]).all()


def test_height_follows_the_geometry_with_or_without_a_camera(on):
    def ends(**view):
        pixels = interior(cg.render(SQUARE * 3 + (0, 50, 0), HALVES, lit=False, depth=True, **view, **on))
        return np.percentile(pixels, [0, 100], axis=0)

    np.testing.assert_allclose(ends(camera=(0, 50, 10), target=(0, 50, 0)), ends(), atol=12)


@pytest.mark.parametrize("sky", ["studio", "evening"])
@pytest.mark.parametrize("colour", ["white", "black", "yellow"])
def test_a_wireframe_on_white_has_dark_edges_on_pale_faces(on, sky, colour):
    look = {"color": colour, "sky": sky, "background": "white", "wireframe": True, "depth": True}
    brightness = linear(interior(cg.render(sheet(4), **look, **FACING, **on))) @ [0.2126, 0.7152, 0.0722]
    assert np.median(brightness) > 0.8
    assert np.mean(brightness < np.median(brightness) - 0.2) > 0.08


@pytest.mark.parametrize("background", ["white", "#c8c8c8"])
def test_additive_points_are_ink_of_their_hue_on_a_light_background(on, background):
    def middle(count, colour):
        look = {"additive": True, "point_size": 30, "background": background, "color": colour}
        pixels = cg.render(np.zeros((count, 3)), **look, **FACING, **on).numpy().astype(int)
        return pixels[pixel_of((0, 0, 0), on["size"])], pixels[0, 0]

    (few, paper), (many, _) = middle(100, "white"), middle(3000, "white")
    assert np.ptp(few) == 0 and (many + 20 < few).all() and (few + 20 < paper).all()
    red, green, blue = middle(3000, "red")[0]
    assert green == blue < red - 80


def test_black_additive_points_are_ink_on_white(on):
    picture = cg.render([[0, 0, 0]] * 200, additive=True, color="black", background="white", point_size=80, **on)
    assert picture.numpy().max(-1).min() < 220
