"""Where kernels draw, `render` reads arrays where they lie. A viewer copies them, and is the reference."""

import numpy as np
import pytest
from support import covered, run

import cugraft


@pytest.fixture
def library(backend, request):
    """Makes an array of the back end's, with the same strides."""
    if backend == "cpu":
        return lambda array: array
    torch = request.getfixturevalue("torch")
    return lambda array: torch.empty_strided(
        array.shape, [it // 4 for it in array.strides], dtype=getattr(torch, array.dtype.name), device="cuda"
    ).copy_(torch.from_numpy(array))


def assert_as_copied(backend, **keywords):
    options = {"backend": backend, "raster": "cuda", "size": (96, 64), "camera": (2, 2, 3)}
    picture = cugraft.render(**keywords, **options, depth=True)
    with cugraft.Viewer(**keywords, **options) as viewer:
        copied = viewer.capture(depth=True)
    assert covered(picture).mean() > 0.02
    assert np.allclose(picture.depth.numpy(), copied.depth.numpy(), rtol=1e-5)
    assert abs(picture.numpy().astype(int) - copied.numpy()).max() <= 1


@pytest.mark.parametrize("order", ["C", "F"])
def test_columns_of_one_table(backend, library, order):
    random = np.random.default_rng(3)
    table = library(np.asarray(random.uniform(-1, 1, (120, 9)), np.float32, order=order))
    faces = library(np.asarray(random.integers(0, 60, (30, 5)), np.int32, order=order))
    rows = table[::2]
    assert_as_copied(backend, vertices=rows[:, 1:4], faces=faces[:, 1:4], normals=rows[:, 4:7], scalars=rows[:, 8])
    assert_as_copied(backend, vertices=rows[:, 1:4], faces=faces[:, :3], colors=abs(table)[::2, 4:7])
    assert_as_copied(backend, vertices=table[:, :3], radii=abs(table)[:, 5], radius=0.1)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_field_has_the_same_triangles_in_either_order(backend, library, order):
    x, y, z = np.ogrid[0:5:36j, 0:4:9j, 0:7:40j]
    field = np.asarray(np.sin(x) * np.cos(2 * y) + np.sin(z + y) - 0.2 * x, np.float32, order=order)
    assert_as_copied(backend, field=library(field), bounds=[(-1, -0.5, -1.2), (1, 0.8, 0.4)])


def test_it_draws_with_no_vulkan_driver(backend):
    code = f"""
        import os
        os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = os.devnull
        with cugraft.Viewer([[0, 0, 0]], radius=1, backend={backend!r}, size=(32, 32)) as viewer:
            print(viewer.description, np.isfinite(viewer.capture(depth=True).depth.numpy()).mean() > 0.3)
    """
    said = run(code)
    assert "cuda rasteriser" in said
    assert said.endswith("True")
