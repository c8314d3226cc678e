"""Volumes, against Beer and Lambert's law and a plain ray marcher."""

import numpy as np
import pytest
from media import CUBE, blend, blobs, grey, march, span, worst
from scipy.spatial.transform import Rotation
from support import HALVES, SQUARE, encoded, linear, rays
from volume_settings import EYE, GREY, ONES, SIZE

import cugraft as cg

FOG = cg.Volume(ONES, bounds=CUBE, range=(0, 1))


def lengths(eye, target=(0, 0, 0), bounds=CUBE):
    ways = rays(SIZE, eye, target)
    first, last = span(eye, ways, bounds)
    return (last - first) * np.linalg.norm(ways, axis=-1)


@pytest.mark.parametrize("eye", [EYE, (0.2, -0.1, 0.4)])
def test_an_even_field_follows_beer_and_lambert_from_outside_and_inside(draw, eye):
    bounds = ((-1, -0.5, -1.5), (0.7, 0.8, 1))
    volume = cg.Volume(0.5 * ONES, bounds=bounds, range=(0, 1), density=1.3, color="black")
    expected = encoded(np.exp(-0.65 * lengths(eye, bounds=bounds)))
    assert expected.min() < 150
    assert worst(draw(volume, eye, background="white"), expected[..., None]) < 1


@pytest.mark.parametrize("shape", [(7, 9, 6), (170, 61, 90)])
@pytest.mark.parametrize("eye", [EYE, (-3.5, 0.3, 1), (0.4, 3.9, 0.7), (0.3, 0.2, 0.5)])
def test_a_field_is_what_a_plain_marcher_sees(draw, shape, eye):
    field = blobs(shape)
    light, through = march(grey(field, 6), SIZE, eye, steps=300)
    picture = draw(cg.Volume(field, bounds=CUBE, density=6, **GREY), eye, background=(0, 0, 0.5))
    assert through.min() < 0.3
    assert worst(picture, encoded(light + through[..., None] * linear([0, 0, 127.5]))) < 2


@pytest.mark.parametrize("eye", [EYE, (-3.1, -2.9, 2.8), (2, 3.3, -2)])
def test_skipping_empty_space_loses_no_speck(draw, eye):
    field = np.zeros((163, 161, 165), np.float32)
    specks = np.random.default_rng(0).integers(0, 160, (400, 3))
    field[tuple(specks.T)] = 1
    # Nothing is skipped where the curve is not quite 0.
    skipped, whole = (
        draw(cg.Volume(field, range=(0, 1), opacity_curve=[least, 1], density=200, color="white"), eye, size=(192, 128))
        for least in (0, 1e-9)
    )
    assert (whole.numpy()[..., 0] > 50).sum() > 150
    assert worst(skipped, whole.numpy()) <= 1


def test_a_wall_one_sample_thick_has_no_bands_where_rays_cross_it_sideways(draw):
    field = np.zeros((161, 161, 161), np.float32)
    field[80] = 1
    view = {"camera": cg.Camera.look_at((3.8, 0, 4), (0, 0, 0), orthographic=0.5)}
    # The length of a ray in one cell of the wall.
    length = np.hypot(3.8, 4) / 3.8 / 80
    wall = cg.Volume(field, range=(0, 1), color="white")
    assert worst(draw(cg.Volume(wall, density=30), **view), encoded(-np.expm1(-30 * length))) < 1.5
    cut = cg.Volume(wall, density=100, opacity_curve=[(0.7, 0), (0.8, 1)])
    assert worst(draw(cut, **view), encoded(-np.expm1(-100 * 0.5 * length))) < 1.5
    assert worst(draw(cg.Volume(field, mode="maximum", **GREY), **view), 255) <= 3


def test_a_dense_surface_has_no_rings(draw):
    field = blobs((170, 170, 170))
    curve = [(0.3, 0), (0.4, 1)]
    light, _ = march(grey(field, 300, curve=curve), SIZE, EYE, steps=2000)
    errors = abs(draw(cg.Volume(field, density=300, opacity_curve=curve, **GREY)).numpy() - encoded(light))
    assert np.quantile(errors, 0.998) < 1.5


def test_of_two_maxima_the_nearer_is_in_front(draw):
    first, second = np.zeros((2, 4, 4, 9))
    first[..., 2], second[..., 6] = 1, 1
    look = {"bounds": CUBE, "mode": "maximum"}
    things = [cg.Volume(first, color="red", **look), cg.Volume(second, color="blue", **look)]
    for z, colour, number in [(4, (0, 0, 255), 1), (-4, (255, 0, 0), 0)]:
        picture = draw(things, (0, 0, z), outputs=["depth", "ids"])
        assert tuple(picture.numpy()[32, 48]) == colour and picture.ids.numpy()[32, 48] == number
        assert picture.depth.numpy()[32, 48] == pytest.approx(3.5, abs=0.02)


@pytest.mark.parametrize("mode", ["emission", "maximum"])
@pytest.mark.parametrize("smooth", [False, True])
def test_rays_that_run_along_a_face_come_to_an_end(no_gpu, mode, smooth):
    """The middle row of rays is within rounding of the volume's floor."""
    field = np.random.default_rng(0).random((32, 32, 32))
    volume = cg.Volume(field, bounds=((-1, 0, -1), (1, 1, 1)), mode=mode, smooth=smooth)
    view = {"size": (65, 49), "backend": "cpu", "raster": "cuda"}
    level = cg.render(volume, camera=(0.5, 0, 4), **view).numpy()
    for height in (5e-16, 1e-13, 1e-11, 1e-8, -5e-16):
        assert abs(cg.render(volume, camera=(0.5, height, 4), **view).numpy() - level.astype(int))[:24].max() <= 1


def test_types_and_strides_change_nothing(draw):
    field = np.round(100 * blobs((9, 14, 11)))
    expected = draw(cg.Volume(field)).numpy()
    padded = np.zeros((18, 14, 12), np.float32)
    padded[::2, ::-1, 1:] = field
    others = [field.astype(kind) for kind in ("uint8", "int16", "int64", "float16", "float64")]
    for other in [*others, np.asfortranarray(field), padded[::2, ::-1, 1:], field[..., None], 1e12 + others[-1]]:
        assert worst(draw(cg.Volume(other)), expected) <= 1, (other.dtype, other.strides)
    assert expected.max() > 100


def test_a_pose_moves_it_and_density_stays_in_the_worlds_units(draw):
    field = blobs((12, 10, 8))
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_rotvec((0.4, 0.9, -0.3)).as_matrix() @ np.diag([0.5, 1.0, -0.8])
    pose[:3, 3] = 0.2, -0.1, 0.3

    def medium(points):
        own = (points - pose[:3, 3]) @ np.linalg.inv(pose[:3, :3]).T
        extinction, colour = grey(field, 7)(own)
        return extinction * (abs(own).max(-1) <= 1), colour

    light, _ = march(medium, SIZE, EYE, bounds=np.multiply(CUBE, 1.7), steps=900)
    picture = draw(cg.Volume(field, bounds=CUBE, density=7, poses=pose.astype(np.float32), **GREY))
    assert worst(picture, encoded(light)) < 2.5


def test_far_bounds_and_another_up_keep_the_picture(draw):
    field = blobs((12, 10, 8))
    expected = draw(cg.Volume(field, bounds=CUBE, density=5)).numpy()
    far = np.array([5e6, -7e6, 100])
    moved = cg.Volume(field, bounds=far + np.multiply(CUBE, 10), density=0.5)
    assert worst(draw(moved, tuple(far + np.multiply(EYE, 10)), target=tuple(far)), expected) <= 1
    turned = cg.Volume(field.transpose(0, 2, 1)[:, ::-1], bounds=CUBE, density=5)
    assert worst(draw(turned, (EYE[0], -EYE[2], EYE[1]), up="z"), expected) <= 1


@pytest.mark.parametrize("side", [6, 180])
def test_nan_is_empty_and_takes_nothing_from_its_neighbours(draw, side):
    field = np.full((side, 6, 6), np.nan, np.float32)
    field[: side // 3] = field[-2] = 1
    medium = grey(np.nan_to_num(field), 2)
    _, through = march(medium, SIZE, EYE, steps=3000)
    picture = draw(cg.Volume(field, bounds=CUBE, density=2, opacity_curve=[1, 1], **GREY))
    assert np.quantile(abs(picture.numpy()[..., 0] - encoded(1 - through)), 0.97) < 1.5
    assert not draw(cg.Volume(np.nan * ONES)).numpy().any()


def test_an_automatic_range_is_of_the_finite_values_and_zeros_are_empty(draw):
    field = 3 + 4 * blobs((9, 9, 9))
    field[0, 0, 0] = np.nan
    assert worst(draw(cg.Volume(field)), draw(cg.Volume(field, range=(3, 7))).numpy()) <= 1
    assert not draw(cg.Volume(0 * ONES)).numpy().any()
    full = draw(cg.Volume(7 * ONES, bounds=CUBE, density=2, color="white"))
    assert worst(full, encoded(-np.expm1(-lengths(EYE)))[..., None]) < 1


def test_a_transparent_background_gets_straight_alpha(draw):
    picture = draw(cg.Volume(FOG, density=0.7, color=(1, 0.5, 0)), background="transparent").numpy()
    alpha = -np.expm1(-0.7 * lengths(EYE))
    assert abs(picture[..., 3] - 255 * alpha).max() < 1
    assert abs(picture[alpha > 0.05][:, :3] - [255, 127.5, 0]).max() < 2


def test_opaque_and_transparent_sheets_inside_take_their_places(draw):
    field = blobs((12, 12, 12), seed=3)
    eye = (0, 0, 4)
    sheets = [(0.4, (255, 0, 0), 0.5), (0, (0, 255, 0), 0.3), (-0.5, (0, 0, 255), 1)]
    things = [cg.Mesh(9 * SQUARE + [0, 0, z], HALVES, color=rgb, opacity=a, lit=False) for z, rgb, a in sheets]
    expected, open_share, since = 0, 1, 0
    for z, colour, opacity in sheets:
        light, through = march(grey(field, 4), SIZE, eye, since=since, until=4 - z, steps=150)
        expected += open_share * (light + through[..., None] * opacity * linear(colour))
        open_share, since = open_share * through[..., None] * (1 - opacity), 4 - z
    picture = draw([cg.Volume(field, density=4, **GREY), *things], eye, outputs=["depth", "ids"])
    assert worst(picture, encoded(expected)) < 1.5
    assert np.allclose(picture.depth.numpy(), 3.6) and (picture.ids.numpy() == 1).all()


def test_volumes_that_overlap_mix(draw):
    first, second = blobs((10, 10, 10), 1), blobs((20, 8, 12), 2)
    shift = np.array([0.5, 0, -0.4], np.float32)

    def medium(points):
        parts = [(first, points, 5), (second, points - shift, 8), (second, points + shift, 8)]
        red, *blues = (density * blend(field, at) * (abs(at).max(-1) <= 1) for field, at, density in parts)
        total = red + sum(blues)
        return total, np.stack([red, 0 * red, sum(blues)], -1) / np.maximum(total, 1e-30)[..., None]

    light, _ = march(medium, SIZE, EYE, bounds=np.multiply(CUBE, 1.5), steps=900)
    volumes = [
        cg.Volume(first, bounds=CUBE, range=(0, 1), density=5, color="red"),
        cg.Volume(second, bounds=CUBE, range=(0, 1), density=8, color="blue", poses=np.stack([shift, -shift])),
    ]
    assert worst(draw(volumes), encoded(light)) < 3


def test_the_work_of_mixing_counts_towards_the_limit(no_gpu):
    """Four volumes of this length, in a picture of this size, are just within the limit if they are apart."""
    volume = cg.Volume(np.ones((32768, 2, 2), np.float32), bounds=CUBE, density=0.1)
    view = {"camera": (80, 0, 0), "fov": 40, "size": (256, 254), "backend": "cpu", "raster": "cuda"}
    poses = np.float32([[0, y, 0] for y in (-6, -2, 2, 6)])
    assert cg.render(cg.Volume(volume, poses=poses), background="black", **view).numpy().any()
    with pytest.raises(cg.Error, match="too much work to draw the volume"):
        cg.render(cg.Volume(volume, poses=0 * poses), **view).numpy()


def test_a_clip_plane_cuts_it(draw):
    picture = draw(cg.Volume(FOG, density=1, color="white"), clip=((0.3, 0, 0), (1, 0, 0)))
    assert worst(picture, encoded(-np.expm1(-lengths(EYE, bounds=((-1, -1, -1), (0.3, 1, 1)))))[..., None]) < 1


@pytest.mark.parametrize("order", ["C", "F"])
def test_colours_come_beside_the_field_or_with_it(draw, order):
    field = np.asarray(blobs((8, 9, 10)), order=order)
    colours = np.stack([blobs((8, 9, 10), seed) for seed in (1, 2, 3)], -1)

    def beside(points):
        return 5 * blend(field, points), linear(255 * np.stack([blend(colours[..., i], points) for i in range(3)], -1))

    def with_alpha(points):
        alpha = blend(field, points)
        weighted = np.stack([blend(colours[..., i] * field, points) for i in range(3)], -1)
        return 5 * alpha, linear(255 * weighted / np.maximum(alpha, 1e-30)[..., None])

    rgba = np.asarray(np.concatenate([colours, field[..., None]], -1), order=order)
    for medium, volume in [(beside, cg.Volume(field, colors=colours)), (with_alpha, cg.Volume(rgba))]:
        light, _ = march(medium, SIZE, EYE, steps=200)
        assert worst(draw(cg.Volume(volume, bounds=CUBE, density=5)), encoded(light)) < 1.5
    orange = np.broadcast_to(np.uint8([204, 102, 0]), (3, 3, 3, 3))
    expected = encoded(-np.expm1(-0.8 * lengths(EYE))[..., None] * linear([204, 102, 0]))
    assert worst(draw(cg.Volume(orange, density=1)), expected) < 1


def test_the_maximum_along_each_ray_and_its_depth(draw):
    field = np.random.default_rng(0).uniform(0, 0.8, (12, 8, 200)).astype(np.float32)
    field[..., 50] += np.float32(0.2) * (field[..., 50] > 0.7)
    field = field.repeat(8, 0).repeat(8, 1)
    bounds = ((-47.5, -31.5, -10), (47.5, 31.5, 10))
    camera = cg.Camera.look_at((0, 0, 50), (0, 0, 0), orthographic=64)
    volume = cg.Volume(field, bounds=bounds, mode="maximum", **GREY)
    picture = draw(volume, camera, antialias=False, outputs=["depth", "ids"])
    inner = np.s_[1:-1, 1:-1]
    assert abs(picture.numpy()[..., 0] - np.floor(256 * field.max(2)).T[::-1])[inner].max() <= 1
    expected = 60 - 20 / 199 * field.argmax(2).T[::-1]
    assert np.isclose(picture.depth.numpy(), expected, atol=0.02)[inner].mean() > 0.97
    assert (picture.ids.numpy()[inner] == 0).all()


def test_slices_and_cut_faces_show_the_values_there(draw):
    field = blobs((9, 11, 13), seed=3)
    ways = rays(SIZE, EYE)
    first, last = span(EYE, ways)
    cases = [
        ({"slice_x": 0.25, "slice_z": 0.6}, {}, [((1, 0, 0), -0.5), ((0, 0, 1), 0.2)]),
        ({"mode": "slices"}, {}, [((1, 0, 0), 0), ((0, 1, 0), 0), ((0, 0, 1), 0)]),
        ({"mode": "slices"}, {"clip": ((0, 0, 0), (1, 1, 1))}, [((1, 1, 1), 0)]),
    ]
    for own, view, planes in cases:
        crossings = np.array([(offset - np.dot(normal, EYE)) / (ways @ normal) for normal, offset in planes])
        depth = np.where((crossings > first) & (crossings < last), crossings, np.inf).min(0)
        picture = draw(cg.Volume(field, bounds=CUBE, **own, **GREY), antialias=False, depth=True, **view)
        is_seen = np.isfinite(depth)
        values = blend(field, EYE + np.where(is_seen, depth, 0)[..., None] * ways) * is_seen
        assert np.isclose(picture.depth.numpy(), depth, rtol=1e-4).mean() > 0.999
        assert np.quantile(abs(picture.numpy()[..., 0] - np.floor(256 * values)), 0.999) <= 1


def test_a_reversed_range_keeps_the_maximum(draw):
    field = blobs((9, 9, 9))
    plain, reversed_ = (draw(cg.Volume(field, mode="maximum", cmap="gray", range=ends)) for ends in ((0, 1), (1, 0)))
    is_inside = lengths(EYE) > 0.5
    assert abs(255 - plain.numpy().astype(int) - reversed_.numpy())[is_inside].max() <= 1


def test_a_mask_shows_over_a_scan_in_the_same_plane(draw):
    scan = cg.Volume(np.full((7, 9, 11), 0.5), bounds=CUBE, slice_z=0.3, **GREY)
    mask = np.zeros((40, 4, 4))
    mask[20:] = 1
    over = cg.Volume(mask, bounds=CUBE, slice_z=0.3, color="red", opacity_curve=[0, 0.5])
    picture = draw([scan, over], (0.3, 0.2, 3)).numpy()
    assert abs(picture[20:44, 30:44] - 128.0).max() <= 1
    assert abs(picture[20:44, 53:66] - encoded(0.5 * linear(128) + [0.5, 0, 0])).max() <= 1
    blank = cg.Volume(0 * mask, bounds=CUBE, slice_z=0.3, cmap="gray")
    assert abs(draw(blank, (0.3, 0.2, 3)).numpy()[32, 48] - 128.0).max() <= 1


def test_slices_and_cut_faces_have_their_planes_normals(draw):
    turn = Rotation.from_rotvec((0.2, -0.3, 0.1))
    pose = np.float32([[0, 0, 0, *turn.as_quat()]])
    cases = [
        ({"slice_x": 0.5}, {}, (1, 0, 0)),
        ({"slice_z": 0.5, "poses": pose}, {}, turn.apply((0, 0, 1))),
        ({"mode": "slices"}, {"clip": ((0, 0, 0), (0, 3, 4))}, (0, 0.6, 0.8)),
        ({"mode": "slices"}, {"clip": ((0, 0, 0), (0, -3, -4))}, (0, 0.6, 0.8)),
    ]
    for own, view, normal in cases:
        picture = draw(cg.Volume(FOG, **own), outputs=["normals"], **view)
        assert np.allclose(picture.normals.numpy()[32, 48], normal, atol=1e-4)


def test_light_fades_through_a_lit_volume_as_the_manual_says(draw):
    """The main light is up, left and behind the camera."""
    to_light = np.array([-0.47, 0.62, 0.63]) / np.linalg.norm([-0.47, 0.62, 0.63])

    def medium(points):
        depth = 1.5 * ((np.sign(to_light) - points) / to_light).min(-1)
        return 1.5, (0.6 * np.exp(-depth) + 0.28 * np.exp(-depth / 4) + 0.12)[..., None]

    light, _ = march(medium, SIZE, (0, 0, 4), steps=100)
    picture = draw(cg.Volume(FOG, density=1.5, color="white", lit=True), (0, 0, 4))
    assert worst(picture, encoded(light)) < 2


def test_a_lit_volume_casts_a_shadow_and_takes_one(draw):
    smoke = cg.Volume(ONES, bounds=((-0.5, 0, -0.5), (0.5, 1, 0.5)), density=4, color="white")
    view = {"camera": (0, 2, 4), "background": "white", "ground": True}
    unlit, lit = (draw(cg.Volume(smoke, lit=is_lit), **view).numpy() for is_lit in (False, True))
    is_ground = lengths((0, 2, 4), bounds=smoke.bounds) == 0
    assert unlit[is_ground].min() == 255 and lit[is_ground].min() < 220
    roof = cg.Mesh(SQUARE[:, [0, 2, 1]] + [-1.2, 2.5, 0.6], HALVES)
    shaded = draw([cg.Volume(smoke, lit=True), roof], **view).numpy()
    assert shaded[24, 48, 0] < lit[24, 48, 0] - 30


def test_additive_points_are_dimmed_by_what_is_before_them(draw):
    places = np.repeat([[-1.6, 0, 1.5], [0, 0, 0], [1.6, 0, -1.5]], 400, 0)
    points = cg.Points(places * [0.5, 1, 1], color="white", additive=True, point_size=60)
    camera = cg.Camera.look_at((0, 0, 4), (0, 0, 0), orthographic=2)
    fog = cg.Volume(FOG, density=1, color="black")
    clear, dimmed = (linear(draw(things, camera).numpy()[..., 0]) for things in (points, [points, fog]))
    clear, dimmed = (picture.reshape(64, 3, 32).sum((0, 2)) for picture in (clear, dimmed))
    assert np.allclose(dimmed / clear, np.exp([0, -1, -2]), atol=0.03)


def test_a_batch_of_cameras_sees_what_each_does_alone(draw):
    eyes = np.array([EYE, (-3, 1, 2), (0, 0.2, 0.6)])
    poses = np.array([[[0, 0, 0]], [[0.5, 0, 0]], [[0, -0.3, 0]]], np.float32)
    for is_lit in (False, True):
        volume = cg.Volume(blobs((9, 9, 9)), lit=is_lit)
        batch = draw(cg.Volume(volume, poses=poses), cg.Camera.look_at(eyes, (0, 0, 0)), background="black").numpy()
        for eye, pose, picture in zip(eyes, poses, batch, strict=True):
            assert worst(draw(cg.Volume(volume, poses=pose), tuple(eye)), picture) <= 1
        assert batch.max((1, 2, 3)).min() > 50


def test_the_fitted_view_holds_it_beside_many_points(draw):
    points = cg.Points(np.random.default_rng(0).normal(0, 0.001, (20_000, 3)))
    picture = draw([cg.Volume(ONES, color="white"), points], None, background="black").numpy()[..., 0] > 0
    assert 0.2 < picture.mean() < 0.6 and not picture[[0, -1]].any()


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_viewer_follows_a_lent_field_and_updates(each_raster, draw, order):
    field = blobs((6, 7, 8))
    colours = np.stack([field, 1 - field, field[::-1]], -1)
    view = {"camera": EYE, "fov": 40, "background": "black", **each_raster}
    with cg.Viewer({"v": cg.Volume(np.zeros((6, 7, 8), np.float32, order), density=3)}, **view) as viewer:
        assert not viewer.capture().numpy().any()
        viewer["v"].update(field[::-1])
        assert worst(viewer.capture(), draw(cg.Volume(field[::-1], density=3)).numpy()) <= 1
        viewer["v"].update(smooth=False)
        assert worst(viewer.capture(), draw(cg.Volume(field[::-1], density=3, smooth=False)).numpy()) <= 1
        viewer["v"].update(smooth=True)
        viewer.params["v.density"] = 5
        viewer["v"].update(field, colors=colours)
        assert worst(viewer.capture(), draw(cg.Volume(field, density=5, colors=colours)).numpy()) <= 1
        assert np.array_equal(viewer["v"].field.numpy(), field) and np.allclose(viewer["v"].colors.numpy(), colours)
        if viewer.device == "cpu":
            np.from_dlpack(viewer["v"].field)[:3] = 0
            field[:3] = 0
            assert worst(viewer.capture(), draw(cg.Volume(field, density=5, colors=colours)).numpy()) <= 1


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_isosurface_is_coloured_by_a_second_field(draw, order):
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32) for side in (40, 36, 44)], indexing="ij")
    ball = np.asarray(x * x + y * y + z * z, order=order)
    surface = cg.Isosurface(ball, level=0.7, bounds=CUBE, scalars=x + 2 * y - z, range=(-3, 3), cmap="gray", lit=False)
    picture = draw(surface, antialias=False, depth=True)
    is_seen = np.isfinite(picture.depth.numpy())
    points = EYE + picture.depth.numpy()[is_seen][:, None] * rays(SIZE, EYE)[is_seen]
    assert is_seen.mean() > 0.1
    assert abs(picture.numpy()[is_seen][:, 0] - 256 * (points @ [1, 2, -1] + 3) / 6).max() < 1.5


@pytest.mark.parametrize(
    ("volume", "message"),
    [
        (cg.Volume(np.ones((4, 4))), r"\(X, Y, Z\)"),
        (cg.Volume(np.ones((4, 1, 4))), "two samples or more"),
        (cg.Volume(np.ones((4, 4, 4, 2))), r"\(X, Y, Z, 3\)"),
        (cg.Volume(np.broadcast_to(np.uint8(1), (2000,) * 3)), "too large"),
        (cg.Volume(ONES, density=-1), "density"),
        (cg.Volume(ONES, slice_x=30), "slice_x"),
        (cg.Volume(ONES, slice_x=0.5, density=2), "does not go with slices"),
        (cg.Isosurface(ONES, density=2), "make it a volume"),
        (cg.Volume(ONES, mode="mip"), "maximum"),
        (cg.Volume(ONES, opacity_curve=[(300, 0), (900, 1)]), "a share of the range"),
        (cg.Volume(ONES, colors=np.ones((4, 5, 7, 3))), r"\(4, 5, 6, 3\)"),
        (cg.Volume(ONES, color="red", cmap="gray"), "not both"),
        (cg.Volume(np.ones((3, 3, 3, 4)), range=(0, 2)), "a volume of colours"),
        (cg.Volume(ONES, poses=np.zeros((65, 3))), "65 volumes"),
        (cg.Points(SQUARE, density=1), "does not go with points"),
    ],
)
def test_mistakes_are_named(volume, message):
    with pytest.raises((ValueError, TypeError, cg.Error), match=message):
        cg.render(volume, size=(16, 16), backend="cpu")
