"""Arrays of every type and layout going in, against NumPy's own conversions, and arrays coming out."""

import ctypes
import gc
import math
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


def fits(value, name):
    """By Python's own numbers, which are exact."""
    if "float" in name:
        with np.errstate(over="ignore"):
            return np.isfinite(np.array(value, float).astype(name)) == math.isfinite(value)
    least, most = (0, 1) if name == "bool" else (np.iinfo(name).min, np.iinfo(name).max)
    return math.isfinite(value) and value == int(value) and least <= int(value) <= most


def test_a_number_goes_in_if_it_fits_and_is_an_error_if_not(scene):
    ends = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0)]
    for given in [*TYPES, "float16"]:
        with np.errstate(over="ignore"):
            if "float" in given:
                values = np.array([*ends, -0.5, 1.5, 1e39, np.inf, np.nan], float).astype(given)
            else:
                values = np.array([value for value in ends if fits(value, given)], given)
        for name in TYPES:
            is_fit = np.array([fits(value, name) for value in values.tolist()])
            wanted = values[is_fit].astype(name)
            np.testing.assert_array_equal(through(scene, name, values[is_fit]), wanted, f"{given} to {name}")
            for value in values[~is_fit]:
                with pytest.raises(cugraft.Error, match=f"number 1 is .*, which does not fit in {name}"):
                    scene.write(name, np.array([value, value, 1], given)[::-1])
            np.testing.assert_array_equal(scene.read(name)[: wanted.size], wanted, "a refused write wrote")


def test_a_tensor_that_does_not_fit_is_an_error_where_it_is(scene, torch):
    values = torch.arange(1000, device=scene.device).reshape(10, 100).T
    with pytest.raises(cugraft.Error, match="number 3 is 300"):
        scene.write("uint8", values)
    scene.write("int16", values)
    np.testing.assert_array_equal(scene.read("int16")[:1000], values.cpu().numpy().ravel())


def test_masked_values_become_nan_or_are_refused(scene):
    row = np.ma.masked_greater([1, 2**40 + 1, 2**50], 2**41)
    np.testing.assert_array_equal(through(scene, "float64", row), [1, 2**40 + 1, np.nan])
    scene.write("p", [row])
    np.testing.assert_array_equal(scene.read("p"), [[1, 2**40, np.nan]])
    scene.write("p", [[row[::-1]]])
    np.testing.assert_array_equal(scene.read("p"), [[np.nan, 2**40, 1]])
    with pytest.raises(ValueError, match="masked values"):
        scene.write("int64", row)
    np.testing.assert_array_equal(through(scene, "int64", row[:2]), [1, 2**40 + 1])


def flags_of(capsule):
    """They follow a versioned tensor's version, owner and deleter."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


def test_dlpack_says_when_it_has_copied(scene):
    array, is_copied = scene.buffer("int32"), 2
    assert flags_of(array.__dlpack__(max_version=(1, 0))) == 0
    assert flags_of(array.__dlpack__(max_version=(1, 0), copy=True)) == is_copied
    on_host = flags_of(array.__dlpack__(max_version=(1, 0), dl_device=(1, 0)))
    assert on_host == (0 if scene.device == "cpu" else is_copied)


def test_a_dlpack_copy_stays_on_its_device_and_keeps_its_values(scene, torch):
    scene.write("int32", [1, 2, 3])
    copy = torch.utils.dlpack.from_dlpack(scene.buffer("int32").__dlpack__(copy=True))
    scene.write("int32", [4, 5, 6])
    assert (str(copy.device), copy[:3].tolist()) == (scene.device, [1, 2, 3])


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
