"""Cameras, and the depths, normals and ids at each pixel's centre: against trimesh's ray casting."""

import numpy as np
import pytest
from conftest import imported

import cugraft

SIZE = (56, 40)
ALL = ["depth", "normals", "ids"]
# The principal point is off centre, and the pixels are not square.
K = np.array([[50.0, 0, 24.3], [0, 44, 23.1], [0, 0, 1]])
TO_OPENGL = np.diag([1.0, -1, -1, 1])


@pytest.fixture(params=["cuda", "compute", "hardware"])
def drawn(request, backend):
    return {"backend": backend, "size": SIZE, "raster": request.param, "validate": request.param != "cuda"}


@pytest.fixture
def kernels(backend):
    return {"backend": backend, "size": SIZE, "raster": "cuda"}


@pytest.fixture
def trimesh():
    imported("rtree")
    return imported("trimesh")


def rigid(seed, place=(0, 0, 0)):
    turn = imported("scipy.spatial.transform").Rotation.random(random_state=seed).as_matrix()
    return np.block([[turn, np.array(place, float)[:, None]], [np.zeros(3), 1]])


def pose(seed):
    """World to camera, with any roll. The origin is ahead."""
    return rigid(seed, (0.1, -0.2, 4))


def shapes(trimesh):
    ball = trimesh.creation.icosphere(1, 0.8).apply_translation((0.6, 0.1, 0))
    return [trimesh.creation.box((1.9, 0.7, 1.2)), ball]


def meshes(trimesh):
    return [cugraft.Mesh(it.vertices.astype(np.float32), it.faces, color="orange") for it in shapes(trimesh)]


def pixel_centres():
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    return np.stack([columns, rows, np.ones_like(rows)], -1).reshape(-1, 3)


def cast(parts, ids, world_to_camera, origins, directions):
    """The rays are in the camera's axes."""
    to_world = np.linalg.inv(world_to_camera)
    origins = np.broadcast_to(origins, directions.shape) @ to_world[:3, :3].T + to_world[:3, 3]
    directions = directions @ to_world[:3, :3].T
    depth, normals, found = np.full(len(origins), np.inf), np.zeros_like(origins), np.full(len(origins), -1)
    for part, own in zip(parts, ids, strict=True):
        for point, ray, face in zip(*part.ray.intersects_location(origins, directions), strict=True):
            z = world_to_camera[2] @ [*point, 1]
            if z < depth[ray]:
                normal = part.face_normals[face]
                depth[ray], normals[ray], found[ray] = z, -np.sign(normal @ directions[ray]) * normal, own
    return depth.reshape(SIZE[::-1]), normals.reshape(*SIZE[::-1], 3), found.reshape(SIZE[::-1])


def cast_pinhole(parts, ids, world_to_camera, intrinsics=K):
    return cast(parts, ids, world_to_camera, np.zeros(3), pixel_centres() @ np.linalg.inv(intrinsics).T)


def outputs(picture):
    return [picture.depth.numpy(), picture.normals.numpy(), picture.ids.numpy()]


def assert_as_cast(actual, expected):
    """A ray within rounding of an edge may fall on either side, and a few do."""
    (depth, normals, ids), (true_depth, true_normals, true_ids) = actual, expected
    assert (true_ids >= 0).mean() > 0.03
    agrees = (ids == true_ids) & np.isclose(depth, true_depth, rtol=2e-5) & (abs(normals - true_normals).max(-1) < 2e-3)
    assert (~agrees).sum() <= 4, f"{(~agrees).sum()} pixels differ"


@pytest.mark.parametrize("antialias", [True, False])
def test_outputs_are_what_rays_through_the_centres_hit(drawn, trimesh, antialias):
    camera = cugraft.Camera(K=K, world_to_camera=pose(1))
    picture = cugraft.render(meshes(trimesh), camera=camera, outputs=ALL, antialias=antialias, **drawn)
    assert [it.dtype for it in outputs(picture)] == [np.float32, np.float32, np.int32]
    assert_as_cast(outputs(picture), cast_pinhole(shapes(trimesh), [0, 1], pose(1)))
    plain = cugraft.render(meshes(trimesh), camera=camera, antialias=antialias, **drawn)
    assert (plain.numpy() == picture.numpy()).all()
    assert (plain.depth, plain.normals, plain.ids) == (None, None, None)


def test_each_camera_of_a_batch_sees_its_own_world(drawn, trimesh):
    box = trimesh.creation.box((1.2, 0.5, 0.8))
    cameras = np.stack([pose(seed) for seed in range(3)])
    lenses = np.stack([K + np.diag([4.0 * index, 0, 0]) for index in range(3)])
    worlds = np.array([[rigid(10 * b + i, (i - 0.5, 0.2 * b, 0)) for i in range(2)] for b in range(3)], np.float32)
    mesh = cugraft.Mesh(box.vertices.astype(np.float32), box.faces, poses=worlds, ids=[70, -9])
    batch = cugraft.render(mesh, camera=cugraft.Camera(lenses, cameras), outputs=ALL, **drawn)
    assert (batch.shape, batch.depth.shape, batch.normals.shape) == ((3, 40, 56, 3), (3, 40, 56), (3, 40, 56, 3))
    for b in range(3):
        parts = [box.copy().apply_transform(it) for it in worlds[b].astype(float)]
        assert_as_cast([it[b] for it in outputs(batch)], cast_pinhole(parts, [70, -9], cameras[b], lenses[b]))


@pytest.mark.parametrize("is_batch", [False, True])
def test_an_orthographic_camera_with_roll(kernels, trimesh, is_batch):
    to_world = np.linalg.inv(pose(4))
    eye, ahead, up = to_world[:3, 3], to_world[:3, 2], -to_world[:3, 1]
    camera = cugraft.Camera.look_at([eye] if is_batch else eye, eye + 4 * ahead, up=up + ahead, orthographic=3)
    actual = outputs(cugraft.render(meshes(trimesh), camera=camera, outputs=ALL, **kernels))
    origins = (pixel_centres() - [SIZE[0] / 2, SIZE[1] / 2, 1]) * 3 / SIZE[1]
    expected = cast(shapes(trimesh), [0, 1], pose(4), origins, np.tile([0.0, 0, 1], (len(origins), 1)))
    assert_as_cast([it[0] if is_batch else it for it in actual], expected)


def test_an_orthographic_camera_sees_nothing_past_its_far_plane(drawn):
    camera = cugraft.Camera.look_at((0, 0, 1), up="y", orthographic=4)
    # The far plane is at z = -63. The ramp crosses it at x = 0, and all else lies behind the ramp.
    ramp = [[x, y, -63 - 10 * x] for x in (-2, 2) for y in (-3, 3)]
    beyond = [[1, 0, -90], [2, 1, -200]]
    things = [
        cugraft.Mesh(ramp, [[0, 1, 2], [2, 1, 3]]),
        cugraft.Points(beyond, point_size=5),
        cugraft.Points(beyond, radius=0.5),
        cugraft.Lines(beyond),
    ]
    picture = cugraft.render(things, camera=camera, outputs=["depth", "ids"], **drawn)
    x = (np.arange(SIZE[0]) + 0.5 - SIZE[0] / 2) * 4 / SIZE[1]
    is_seen = np.tile((x > -2) & (x < 0), (SIZE[1], 1))
    assert (picture.ids.numpy() == np.where(is_seen, 0, -1)).all()
    assert np.allclose(picture.depth.numpy(), np.where(is_seen, 64 + 10 * x, np.inf), atol=0.01)


@pytest.mark.parametrize("is_batch", [False, True])
def test_every_convention_is_the_same_camera(kernels, trimesh, is_batch):
    expected = cast_pinhole(shapes(trimesh), [0, 1], pose(2))
    for convention, world_to_camera in [("opencv", pose(2)), ("opengl", TO_OPENGL @ pose(2))]:
        for name, matrix in [("world_to_camera", world_to_camera), ("camera_to_world", np.linalg.inv(world_to_camera))]:
            for rows in (3, 4):
                given = matrix[None, :rows] if is_batch else matrix[:rows]
                camera = cugraft.Camera(K, convention=convention, **{name: given})
                actual = outputs(cugraft.render(meshes(trimesh), camera=camera, outputs=ALL, **kernels))
                assert_as_cast([it[0] if is_batch else it for it in actual], expected)


def test_spheres_and_smooth_normals_follow_their_formula(kernels):
    camera = cugraft.Camera(K, np.block([[np.eye(3), np.array([[0], [0], [4.0]])], [np.zeros(3), 1]]))
    depth, normals, ids = outputs(cugraft.render([[0, 0, 0]], radius=1.2, camera=camera, outputs=ALL, **kernels))
    points = (pixel_centres() @ np.linalg.inv(K).T).reshape(40, 56, 3)[ids == 0] * depth[ids == 0, None] - [0, 0, 4]
    assert len(points) > 500
    assert np.allclose(points, 1.2 * normals[ids == 0], atol=2e-3)
    assert np.allclose(np.linalg.norm(points, axis=1), 1.2, atol=2e-3)


def test_a_batch_in_several_pieces_has_each_camera_s_own_picture(drawn, trimesh):
    """Seven pictures of this size are more than one piece. Points, lines and a legend are in each."""
    eyes = np.array([[4 * np.sin(a), 1.5, 4 * np.cos(a)] for a in range(7)])
    spiral = np.array([[np.sin(t), t / 9 - 1, np.cos(t)] for t in np.arange(0, 18, 0.3)], np.float32) * 1.3
    things = [*meshes(trimesh), cugraft.Points(spiral, scalars=spiral[:, 1]), cugraft.Lines(0.9 * spiral)]
    options = drawn | {"size": (640, 480), "outputs": ["ids"]}
    batch = cugraft.render(things, camera=cugraft.Camera.look_at(eyes, fov=50), **options)
    for index in (0, 3, 6):
        alone = cugraft.render(things, camera=eyes[index], fov=50, **options)
        assert set(alone.ids.numpy().flat) == {-1, 0, 1, 2, 3}
        assert (batch.ids.numpy()[index] != alone.ids.numpy()).mean() < 1e-4
        assert (abs(batch.numpy()[index].astype(int) - alone.numpy()).max(-1) > 2).mean() < 1e-3


def test_a_viewer_changes_between_a_batch_and_one_camera(kernels, trimesh):
    with cugraft.Viewer(meshes(trimesh), camera=cugraft.Camera(K, [pose(1), pose(2)]), **kernels) as viewer:
        batch = viewer.capture(outputs=ALL)
        with pytest.raises(ValueError, match="camera 1: `world_to_camera`"):
            viewer.capture(camera=cugraft.Camera(K, [pose(1), 2 * pose(2)]))
        assert (viewer.capture(sky="studio").numpy() == batch.numpy()).all()
        assert_as_cast([it[1] for it in outputs(batch)], cast_pinhole(shapes(trimesh), [0, 1], pose(2)))
        assert viewer.capture(camera=cugraft.Camera(K, pose(2))).shape == (40, 56, 3)
        moved = viewer.capture(camera=(0, 0, 5)).numpy()
    assert (moved == cugraft.render(meshes(trimesh), camera=(0, 0, 5), **kernels).numpy()).all()
    with pytest.raises(ValueError, match="batch of 2 pictures"):
        batch.png()


def test_one_sample_leaves_no_blended_edge(drawn):
    look = {"color": "white", "lit": False, "background": "black", "camera": (0.3, 0.2, 4)} | drawn
    triangle = [[-1, -1, 0], [1, -0.7, 0], [0, 1, 0]], [[0, 1, 2]]
    sharp = cugraft.render(*triangle, antialias=False, outputs=["ids"], **look)
    assert (sharp.numpy() == 255 * (sharp.ids.numpy() == 0)[..., None]).all()
    assert len(np.unique(cugraft.render(*triangle, **look).numpy())) == 5


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: cugraft.Camera(K), "exactly one of"),
        (lambda: cugraft.Camera(K, np.eye(4), convention="blender"), "`convention`"),
        (lambda: cugraft.Camera(np.eye(4), np.eye(4)), "`K` must have shape"),
        (lambda: cugraft.Camera(K.T, np.eye(4)), "`K`"),
        (lambda: cugraft.Camera(K, pose(1).T), "`world_to_camera`"),
        (lambda: cugraft.Camera(K, np.diag([1, 1, -1, 1])), "`world_to_camera`"),
        (lambda: cugraft.Camera([K] * 2, [np.eye(4)] * 3), "has 3 cameras, and `K` has 2"),
        (lambda: cugraft.Camera(K, np.zeros((0, 4, 4))), "has 0"),
        (lambda: cugraft.Camera.look_at((0, 0, 0)), "no direction"),
        (lambda: cugraft.Camera.look_at((0, 2, 0), up="y"), "`up`"),
        (lambda: cugraft.Camera.look_at((0, 0, 1), fov=[40, np.nan]), "camera 1: `fov`"),
        (lambda: cugraft.Camera.look_at((0, 0, 1), fov=30, orthographic=2), "not both"),
    ],
)
def test_a_mistake_in_a_camera_is_named(make, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        cugraft.render([[0, 0, 0]], camera=make(), size=SIZE)


def test_worlds_need_as_many_cameras():
    with pytest.raises((ValueError, cugraft.Error), match="have 2 worlds, and there is one camera"):
        cugraft.render([[0, 0, 0]], poses=np.tile(np.eye(4), (2, 3, 1, 1)), size=SIZE)


def test_cameras_stay_on_the_gpu_and_a_wrong_one_is_noted(gpu, torch, trimesh):
    poses = torch.tensor(np.stack([pose(1), 2 * pose(2)]), device="cuda", dtype=torch.float32)
    camera = cugraft.Camera(torch.tensor(K, device="cuda"), poses)
    with pytest.warns(UserWarning, match="not a camera's"):
        actual = outputs(picture := cugraft.render(meshes(trimesh), camera=camera, outputs=ALL, size=SIZE))
    assert_as_cast([it[0] for it in actual], cast_pinhole(shapes(trimesh), [0, 1], pose(1)))
    assert np.isnan(actual[0][1]).all()
    assert (picture.numpy()[1, ..., 1] == 0).all()
