"""Arrays of every type and layout going in, against NumPy's own conversions, and arrays coming out."""

import gc
import weakref

import numpy as np
import pytest
from support import cloud

import cugraft

TYPES = {
    "bool": "bool",
    "int8": "char",
    "int16": "short",
    "int32": "int",
    "int64": "longlong",
    "uint8": "uchar",
    "uint16": "ushort",
    "uint32": "uint",
    "uint64": "ulonglong",
    "float32": "float",
    "float64": "double",
}


@pytest.fixture
def scene(tmp_path, on):
    """It has a buffer of each type, named as in NumPy."""
    buffers = "".join(f"{name} = {{ type = '{kind}', count = 65536 }}\n" for name, kind in TYPES.items())
    path = tmp_path / "types.toml"
    path.write_text(
        "steps = []\ndraw = { primitive = 'points', positions = 'p' }\n"
        f"[buffers]\np = {{ type = 'float3', count = 1 }}\n{buffers}"
    )
    with cugraft.Scene(path, **on) as scene:
        yield scene


def through(scene, name, array):
    scene.write(name, array)
    return scene.read(name)[: np.size(array)]


def test_every_half_float_is_converted_exactly(scene):
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(through(scene, "float32", halves), halves.astype(np.float32))


def test_numbers_that_do_not_fit_become_the_nearest_that_do(scene):
    for given in [*TYPES, "float16"]:
        if given == "bool":
            values = np.array([False, True])
        elif "float" in given:
            values = np.array([np.finfo(given).min, -200.75, -0.5, 0, 1.5, 300, np.finfo(given).max, np.inf], given)
        else:
            values = np.array([np.iinfo(given).min, 0, 1, 100, np.iinfo(given).max], given)
        for name in TYPES:
            if "int" in name:
                least, most = np.iinfo(name).min, np.iinfo(name).max
                wanted = np.array([int(max(least, min(value, most))) for value in values.tolist()], name)
            else:
                with np.errstate(over="ignore"):
                    wanted = values.astype(name)
            np.testing.assert_array_equal(through(scene, name, values), wanted, f"{given} to {name}")


def test_any_view_is_read_in_row_major_order(scene):
    random = np.random.default_rng(4)
    for _ in range(150):
        shape = random.integers(1, 7, random.integers(1, 5))
        whole = random.integers(0, 100, shape).astype(random.choice(["u1", "f2", "i4", "f8", ">f4"]))
        view = whole[tuple(slice(None, None, random.choice([-2, -1, 1, 1, 2])) for _ in shape)]
        view = view.transpose(random.permutation(view.ndim))
        if view.ndim < 4 and random.random() < 0.3:
            view = np.broadcast_to(view, (3, *view.shape))
        np.testing.assert_array_equal(through(scene, "float32", view), view.ravel())


def test_a_field_of_packed_records_goes_in(scene):
    records = np.zeros(9, [("flag", "u1"), ("value", "f8")])
    records["value"] = np.arange(9)
    np.testing.assert_array_equal(through(scene, "int32", records["value"]), np.arange(9))


class OldLibrary:
    """It has DLPack as it was before version 1, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_the_older_protocol_goes_in_and_its_array_is_let_go(on):
    points = cloud()
    watched = weakref.ref(points)
    picture = cugraft.render(OldLibrary(points), **on)
    np.testing.assert_array_equal(picture.numpy(), cugraft.render(cloud(), **on).numpy())
    del points
    assert watched() is None


def test_both_protocols_hand_out_the_memory_itself():
    with cugraft.Viewer(field=(2, 3, 4), backend="cpu") as viewer:
        np.asarray(viewer.field)[1, 2, 0] = 7
        for array in (np.from_dlpack(viewer.field), np.from_dlpack(OldLibrary(viewer.field))):
            assert array.shape == (2, 3, 4) and np.argwhere(array).tolist() == [[1, 2, 0]]
            assert np.shares_memory(array, np.asarray(viewer.field))
        assert not np.shares_memory(viewer.field.numpy(), np.asarray(viewer.field))


def test_arrays_outlive_their_viewer(on):
    with cugraft.Viewer(cloud(), **on) as viewer:
        vertices, picture = viewer.vertices, viewer.capture(depth=True)
        depth, pixels = picture.depth, picture.numpy()
        depths, kept = depth.numpy(), pixels.copy()
        viewer.vertices.__dlpack__()
    del viewer
    gc.collect()
    cugraft.Viewer(cloud(seed=2), **on).capture(depth=True).numpy()
    np.testing.assert_array_equal(vertices.numpy(), cloud())
    np.testing.assert_array_equal(depth.numpy(), depths)
    np.testing.assert_array_equal(pixels, kept)
    np.testing.assert_array_equal(np.asarray(picture), kept)


def test_a_pictures_memory_is_used_again_only_once_it_is_dropped(on):
    with cugraft.Viewer(cloud(), **on) as viewer:
        held = [viewer.capture().numpy() for _ in range(12)]
        assert len({array.ctypes.data for array in held}) == 12
        assert len({viewer.capture().numpy().ctypes.data for _ in range(12)}) == 1
