"""PyTorch, CuPy, JAX and Warp, on the host and on a GPU, against the same numbers from NumPy."""

import numpy as np
import pytest
from conftest import imported
from support import HALVES, SQUARE, cloud

import cugraft


@pytest.fixture(params=["torch", "cupy", "jax", "warp"])
def library(request, backend):
    """Its name, a way to make an array of it where the kernels run, and one to bring a DLPack array back through it."""
    name = request.param
    if name == "cupy" and backend == "cpu":
        pytest.skip("CuPy has no host arrays")
    module = imported(name)
    return name, *{
        "torch": (lambda it: module.tensor(it, device=backend), lambda it: module.from_dlpack(it).cpu().numpy()),
        "cupy": (lambda it: module.asarray(it), lambda it: module.from_dlpack(it).get()),
        "jax": (
            lambda it: module.device_put(it, module.devices(backend)[0]),
            lambda it: np.asarray(module.dlpack.from_dlpack(it)),
        ),
        "warp": (lambda it: module.array(it, device=backend), lambda it: module.from_dlpack(it).numpy()),
    }[name]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64"])
def test_its_arrays_go_in_and_the_picture_comes_back(library, on, dtype):
    _, make, bring_back = library
    points, colors, faces = cloud().astype(dtype), cloud(seed=2).astype(np.uint8), np.arange(300).reshape(-1, 3)
    picture = cugraft.render(make(points), make(faces), colors=make(colors), depth=True, **on)
    wanted = cugraft.render(cloud(), faces, colors=colors, depth=True, **on)
    assert picture.device.startswith(on["backend"])
    np.testing.assert_array_equal(bring_back(picture), wanted.numpy())
    np.testing.assert_array_equal(bring_back(picture.depth), wanted.depth.numpy())


def test_arrays_that_are_dropped_at_once_are_still_drawn(library, on):
    _, make, _ = library
    with cugraft.Viewer(image=(256, 256, 3), **on | {"size": (8, 8)}) as viewer:
        pictures = [viewer.capture(image=make(np.full((256, 256, 3), stamp, np.uint8))) for stamp in range(60)]
        assert [np.unique(picture).tolist() for picture in pictures] == [[stamp] for stamp in range(60)]


def test_awkward_tensors_just_work(torch, on):
    points = torch.tensor(cloud(), device=on["backend"])
    wanted = cugraft.render(cloud(), **on).numpy()
    for tensor in [
        torch.nn.Parameter(points.clone()),
        points.clone().requires_grad_() * 1,
        points.T.contiguous().T,
        torch.cat([points, points], 1).double()[:, 3:],
        points.repeat_interleave(2, 0).half()[1::2],
        points.bfloat16(),
        torch.complex(points, -points).conj().imag,
    ]:
        np.testing.assert_array_equal(cugraft.render(tensor, **on).numpy(), wanted)
    for tensor in (points.to_sparse(), torch.complex(points, points), points.to("meta")):
        with pytest.raises((TypeError, ValueError), match="`vertices`"):
            cugraft.render(tensor, **on)


def test_a_tensor_is_the_viewers_buffer_and_outlives_it(torch, on):
    with cugraft.Viewer(4, 2, **on) as viewer:
        vertices, faces, count = map(torch.from_dlpack, (viewer.vertices, viewer.faces, viewer.count))
        vertices.copy_(torch.tensor(SQUARE))
        faces.copy_(torch.tensor(HALVES))
        count -= 1
        np.testing.assert_array_equal(viewer.capture().numpy(), cugraft.render(SQUARE, HALVES[:1], **on).numpy())
    del viewer
    vertices += 1
    np.testing.assert_array_equal(vertices.cpu(), SQUARE + 1)


def test_a_jax_array_may_be_donated_after_a_wait(on):
    jax = imported("jax")
    points = jax.device_put(cloud(), jax.devices(on["backend"])[0]) + 0
    with cugraft.Viewer(points, **on) as viewer:
        for _ in range(3):
            viewer.draw(points)
            viewer.wait()
            points = jax.jit(lambda it: it + 1, donate_argnums=0)(points)
        np.testing.assert_array_equal(viewer.vertices.numpy(), cloud() + 2)
