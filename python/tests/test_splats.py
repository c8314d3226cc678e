"""Gaussian splats, against the projected Gaussian's formula."""

import numpy as np
import pytest
from conftest import imported
from media import CUBE, blobs, grey, march, pinhole, random_splats, splat, worst
from scipy.spatial.transform import Rotation
from support import HALVES, SQUARE, encoded, linear

import cugraft as cg

SIZE = (96, 64)
EYE = (2.2, 1.5, 3.1)
FRONT = (0, 0, 4)


def expected(arrays, eye=EYE, size=SIZE, **keywords):
    return splat(arrays, size, *pinhole(size, eye), **keywords)


def walls(*layers):
    """Splats that each cover the whole picture evenly, from their z, colour and opacity."""
    z, colours, opacities = (np.array(part, np.float32) for part in zip(*layers, strict=True))
    scales = np.tile(np.float32([1e3, 1e3, 1e-3]), (len(z), 1))
    quaternions = np.tile(np.float32([1, 0, 0, 0]), (len(z), 1))
    return [z[:, None] * np.float32([0, 0, 1]), quaternions, scales, opacities, colours]


def test_one_splat_is_its_projected_gaussian(draw):
    arrays = [[[0.3, -0.2, 0.1]], [[0.8, 0.3, -0.5, 0.9]], [[0.5, 0.1, 0.02]], [0.9], [[1, 0.5, 0.25]]]
    intrinsics, pose = pinhole(SIZE, EYE)
    intrinsics[:2] += [[20, 0, -9], [0, 0, 5]]
    colour, alpha, _ = splat(arrays, SIZE, intrinsics, pose)
    camera = cg.Camera(K=intrinsics, world_to_camera=pose)
    assert worst(draw(cg.Splats(*arrays), camera), 255 * colour) < 1
    clear = draw(cg.Splats(*arrays), camera, background="transparent").numpy()
    assert abs(clear[..., 3] - 255 * alpha).max() < 1 and alpha.max() > 0.8
    assert abs(clear[alpha > 0.02][:, :3] - [255, 127.5, 63.75]).max() < 2


@pytest.mark.parametrize("harmonics", [0, 1, 4, 9, 16])
def test_many_blend_in_order_over_the_background_in_their_stored_values(draw, harmonics):
    arrays = random_splats(400, harmonics, harmonics=harmonics)
    colour, alpha, _ = expected(arrays)
    background = np.array([51, 102, 255])
    picture = draw(cg.Splats(*arrays), background=tuple(background / 255))
    assert worst(picture, 255 * colour + (1 - alpha[..., None]) * background) < 1.5


@pytest.mark.parametrize(("count", "size", "eye"), [(9000, -4.5, EYE), (3000, -3.5, (0.1, 0.2, 0.5))])
def test_thousands_are_sorted_from_outside_and_from_among_them(draw, count, size, eye):
    arrays = random_splats(count, size=size)
    colour, _, _ = expected(arrays, eye)
    errors = abs(draw(cg.Splats(*arrays), eye).numpy() - 255 * colour)
    assert np.quantile(errors, 0.999) < 1 and errors.max() < 3


def test_splats_at_one_depth_keep_their_order(draw):
    arrays = random_splats(5000, size=-3.5)
    arrays[0][:, 2] = 0
    assert worst(draw(cg.Splats(*arrays), FRONT), 255 * expected(arrays, FRONT)[0]) < 2


def test_they_give_depth_and_ids_where_they_hide_half(draw):
    arrays = random_splats(150, size=-2.3)
    wall = cg.Mesh(SQUARE * 9, HALVES, color="blue", lit=False)
    colour, alpha, depth = expected(arrays, FRONT, until=4)
    picture = draw([wall, cg.Splats(*arrays)], FRONT, outputs=["depth", "ids", "normals"])
    assert worst(picture, 255 * (colour + (1 - alpha[..., None]) * [0, 0, 1])) < 1.5
    is_sure = abs(alpha - 0.5) > 0.005
    assert np.allclose(picture.depth.numpy()[is_sure], np.where(alpha > 0.5, depth, 4)[is_sure], rtol=2e-3)
    assert (picture.ids.numpy() == (alpha > 0.5))[is_sure].all() and 0.1 < (alpha > 0.5).mean() < 0.9
    assert (picture.normals.numpy()[..., 2] > 0.8).all()
    alone = draw(cg.Splats(*arrays), FRONT, antialias=False, outputs=["depth", "ids"])
    assert np.array_equal(np.isfinite(alone.depth.numpy()), alone.ids.numpy() == 0)
    assert np.isinf(alone.depth.numpy()[expected(arrays, FRONT)[1] < 0.49]).all()


@pytest.mark.parametrize("z", [1, -1])
def test_glass_blends_in_linear_light_before_splats_and_behind_them(draw, z):
    glass = cg.Mesh(9 * SQUARE + [0, 0, z], HALVES, color="red", opacity=0.4, lit=False)
    picture = draw([cg.Splats(*walls((0, (0, 1, 0), 0.6))), glass], FRONT, background="blue")

    def through_glass(srgb):
        return encoded(0.4 * np.array([1, 0, 0]) + 0.6 * linear(srgb))

    def through_splats(srgb):
        return 0.6 * np.array([0, 255, 0]) + 0.4 * np.array(srgb)

    first, second = (through_glass, through_splats) if z > 0 else (through_splats, through_glass)
    assert worst(picture, first(second([0, 0, 255]))) < 1.5


def test_a_volume_hides_what_is_behind_it_and_splats_hide_the_rest(draw):
    field = blobs((10, 10, 10), seed=3)
    light, through = march(grey(field, 5), SIZE, FRONT, until=4.2, steps=150)
    things = [cg.Splats(*walls((-0.2, (0, 0.5, 1), 1))), cg.Volume(field, bounds=CUBE, density=5, cmap="gray")]
    assert worst(draw(things, FRONT), encoded(light + through[..., None] * linear([0, 127.5, 255]))) < 1.5


def test_objects_and_instances_are_sorted_together(draw):
    first, second = random_splats(200, 1, harmonics=4), random_splats(150, 2, harmonics=1)
    turn = Rotation.from_rotvec((0.3, -1.1, 0.6))
    poses = np.float32([[0.2, 0, -0.3, *turn.as_quat()], [0, 0, 0, 0, 0, 0, 1]])
    turned = [part.copy() for part in first]
    turned[0] = turn.apply(first[0]) + poses[0, :3]
    turned[1] = np.roll((turn * Rotation.from_quat(np.roll(first[1], -1, 1))).as_quat(), 1, 1)
    # The harmonics of degree 1 are -y, z and -x.
    vectors = turn.as_matrix() @ (first[4][:, [3, 1, 2]] * np.array([-1, -1, 1])[:, None])
    turned[4][:, 1:] = (vectors * np.array([-1, -1, 1])[:, None])[:, [1, 2, 0]]
    padded = [*second[:4], np.pad(second[4], ((0, 0), (0, 3), (0, 0)))]
    colour, _, _ = expected([np.concatenate(parts) for parts in zip(turned, first, padded, strict=True)])
    assert worst(draw([cg.Splats(*first, poses=poses), cg.Splats(*second)]), 255 * colour) < 1.5


def test_strides_types_doubles_and_up_change_nothing(draw):
    arrays = random_splats(200, harmonics=16)
    reference = draw(cg.Splats(*arrays[:4], arrays[4][:, :9].copy())).numpy()
    table = np.concatenate([array.reshape(200, -1) for array in arrays], 1)
    columns = [table[:, :3], table[:, 3:7], table[:, 7:10], table[:, 10:11], table[:, 11:38].reshape(200, 9, 3)]
    assert worst(draw(cg.Splats(*columns)), reference) == 0
    assert worst(draw(cg.Splats(*[np.asfortranarray(part) for part in columns])), reference) == 0
    far = np.array([4e6, 5e6, -300])
    moved = cg.Splats(far + arrays[0], *[part.astype(float) for part in columns[1:]])
    assert worst(draw(moved, tuple(far + EYE), target=tuple(far)), reference) <= 1
    camera = cg.Camera.look_at(EYE, (0, 0, 0), up=(0, 1, 0), fov=40)
    assert worst(draw(cg.Splats(*columns), camera, up="z"), reference) <= 1


def test_parallel_rays_are_the_limit_of_a_far_camera(draw):
    arrays = random_splats(100, harmonics=4)
    far = 1e4 * np.array(EYE)
    fov = np.degrees(2 * np.arctan(1.5 / np.linalg.norm(far)))
    colour, _, _ = splat(arrays, SIZE, *pinhole(SIZE, far, fov=fov))
    assert worst(draw(cg.Splats(*arrays), cg.Camera.look_at(EYE, (0, 0, 0), orthographic=3)), 255 * colour) < 1.5


def test_scale_opacity_scalars_and_clip_planes(draw):
    means, quaternions, scales, opacities, _ = random_splats(200)
    values = np.arange(200) % 256 + 0.5
    kept = means[:, 0] < 0.2
    arrays = [means, quaternions, 2 * scales, 0.5 * opacities, np.floor(values)[:, None].repeat(3, 1) / 255]
    splats = cg.Splats(means, quaternions, scales, opacities, scale=2, opacity=0.5, scalars=values)
    picture = draw(cg.Splats(splats, range=(0, 256), cmap="gray"), clip=((0.2, 0, 0), (1, 0, 0)))
    assert worst(picture, 255 * expected([part[kept] for part in arrays])[0]) < 1.5


def test_a_batch_of_cameras_sees_what_each_does_alone(draw):
    arrays = random_splats(2500, size=-3.5, harmonics=4)
    eyes = np.array([EYE, (-3, 1, 2), (0, 0.2, 0.6)])
    batch = draw(cg.Splats(*arrays), cg.Camera.look_at(eyes, (0, 0, 0), fov=40), depth=True)
    for eye, picture, depth in zip(eyes, batch.numpy(), batch.depth.numpy(), strict=True):
        alone = draw(cg.Splats(*arrays), tuple(eye), depth=True)
        assert worst(alone, picture) <= 2 and np.isclose(alone.depth.numpy(), depth, rtol=1e-2).mean() > 0.999


@pytest.mark.parametrize("camera", [EYE, None])
def test_splats_with_impossible_numbers_are_left_out_and_counted(draw, camera):
    arrays = random_splats(100)
    spoilt = [part.copy() for part in arrays]
    for row, part in enumerate(spoilt[:4]):
        part[row] = np.nan
    spoilt[1][4] = 0
    spoilt[2][5] = -3
    spoilt[3][6:8] = -2, 2
    cg._render._cached = None
    with pytest.warns(match="8 splats.*sigmoid"):
        picture = draw(cg.Splats(*spoilt), camera).numpy()
    assert picture.max() > 100
    if camera:
        assert abs(picture - 255 * expected([part[8:] for part in arrays])[0]).max() < 1.5


def test_splats_that_each_cover_the_picture_take_no_more_memory(no_gpu, draw):
    """The bins' lists would need 24 entries for each splat, and have room for 3."""
    count = 6000
    random = np.random.default_rng(0)
    arrays = walls(*zip(random.uniform(-1, 1, count), random.uniform(0, 1, (count, 3)), [0.02] * count, strict=True))
    order = np.argsort(-arrays[0][:, 2], kind="stable")
    colour = 0.02 * 0.98 ** np.arange(count) @ arrays[4][order]
    assert worst(draw(cg.Splats(*arrays), FRONT, backend="cpu"), 255 * colour) < 1


def test_splats_that_are_hidden_cost_their_open_neighbours_nothing(no_gpu, draw):
    """Lavapipe would end a loop over all these before it met the last."""
    count = 200_000
    arrays = [np.repeat(part, [count, 1], 0) for part in walls((0.5, (1, 0, 0), 1), (0, (0, 1, 0), 1))]
    arrays[2][:-1] = 1e-4
    arrays[0][:-1, :2] = np.random.default_rng(0).uniform(-0.08, 0.08, (count, 2))
    picture = draw(cg.Splats(*arrays), FRONT, backend="cpu").numpy()
    assert (picture[32, 48] == [255, 0, 0]).all() and (picture[35, 54] == [0, 255, 0]).all()


def test_a_tile_with_endless_work_is_right_or_refused(no_gpu, draw):
    """These are too faint to close the pixels that they nearly reach, and lavapipe ends the loop over them."""
    count = 200_000
    arrays = [np.repeat(part, [count, 1], 0) for part in walls((0.5, (1, 0, 0), 0.0085), (0, (0, 1, 0), 1))]
    arrays[2][:-1] = 1e-4
    try:
        picture = draw(cg.Splats(*arrays), FRONT, backend="cpu").numpy()
    except cg.Error as error:
        assert "too much work to draw the splats" in str(error)
    else:
        assert (picture[35, 54] == [0, 255, 0]).all()


def test_a_viewer_takes_more_and_fewer_and_lends_them(each_raster, draw):
    view = {"camera": EYE, "fov": 40, "background": "black", **each_raster}
    with cg.Viewer({"s": cg.Splats(*random_splats(50, harmonics=1))}, **view) as viewer:
        for count, harmonics in [(50, 1), (3000, 4), (20, 16)]:
            arrays = random_splats(count, count, -3.3, harmonics)
            viewer["s"].update(*arrays)
            assert worst(viewer.capture(), draw(cg.Splats(*arrays)).numpy()) <= 1
        assert viewer["s"].colors.shape[1:] == (16, 3) and np.array_equal(viewer["s"].quats.numpy()[:20], arrays[1])
        with pytest.raises(ValueError, match="rows"):
            viewer["s"].update(means=np.zeros((30, 3)))


def test_their_centres_have_their_colours_as_points(draw):
    arrays = walls((0, (0, 0, 0), 1))
    harmonics = np.float32([[[1, -1, 0], [5, 5, 5], [5, 5, 5], [5, 5, 5]]])
    picture = draw(cg.Points(cg.Splats(*arrays[:4], harmonics), lit=False, point_size=100), FRONT)
    assert abs(picture.numpy()[32, 48] - 255 * (0.5 + harmonics[0, 0] / 2 / np.pi**0.5)).max() < 1


def test_gsplat_draws_the_same(gpu, torch, draw):
    rasterization = imported("gsplat").rasterization
    size = (640, 360)
    arrays = [torch.tensor(part, device="cuda", requires_grad=True) for part in random_splats(200_000, 0, -5, 16)]
    for eye in [EYE, (0.2, 0.1, 0.6)]:
        intrinsics, pose = (torch.tensor(part, dtype=torch.float32, device="cuda") for part in pinhole(size, eye))
        theirs, _, _ = rasterization(*arrays, pose[None], intrinsics[None], *size, sh_degree=3)
        ours = draw(cg.Splats(*arrays), cg.Camera(K=intrinsics, world_to_camera=pose), size=size, backend="cuda")
        errors = ours.numpy() / 255 - theirs[0].detach().clamp(0, 1).cpu().numpy()
        assert -10 * np.log10((errors**2).mean()) > 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({0: np.zeros((5, 2))}, r"`means` must have shape \(N, 3\)"),
        ({1: None}, "splats need `quats`"),
        ({1: np.zeros((5, 3))}, r"`quats` must have shape \(5, 4\)"),
        ({2: np.zeros((4, 3))}, r"`scales` must have shape \(5, 3\)"),
        ({4: np.zeros((5, 15, 3))}, r"\(5, 16, 3\)"),
    ],
)
def test_mistakes_are_named(change, message):
    arrays = dict(enumerate(random_splats(5))) | change
    with pytest.raises(ValueError, match=message):
        cg.render(cg.Splats(*arrays.values()), size=(16, 16), backend="cpu")
