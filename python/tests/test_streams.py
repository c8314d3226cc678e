"""Order with a GPU's streams, and other libraries' graphs."""

import ctypes
import gc

import numpy as np
import pytest
from support import cloud

import cugraft

pytestmark = pytest.mark.usefixtures("gpu")

SIDE, FRAMES = 512, 250
# About 5 ms, and half a second.
PAUSE, LONG_PAUSE = 10**7, 10**9


def stamped():
    """Its picture is its buffer."""
    return cugraft.Viewer(image=(SIDE, SIDE, 3), size=(SIDE, SIDE), backend="cuda", validate=True)


def wrong_frames(pictures):
    return sum(np.unique(picture).tolist() != [stamp] for stamp, picture in enumerate(pictures))


@pytest.mark.parametrize("is_told", [True, False])
def test_frame_stamps_on_a_torch_stream(torch, is_told):
    """Each frame is written in two halves, and then spoilt. A viewer that follows another stream must go wrong."""
    own, other = torch.cuda.Stream(), torch.cuda.Stream()
    with stamped() as viewer, torch.cuda.stream(own):
        image, pictures = torch.from_dlpack(viewer.image), []
        for stamp in range(FRAMES):
            image[: SIDE // 2] = stamp / 255
            torch.cuda._sleep(PAUSE if stamp % 16 == 0 else 0)
            image[SIDE // 2 :] = stamp / 255
            pictures.append(viewer.capture(stream=None if is_told else other))
            image.fill_(1)
        assert (wrong_frames(pictures) == 0) == is_told


def test_frame_stamps_on_a_cupy_stream(cupy):
    with stamped() as viewer, cupy.cuda.Stream(non_blocking=True):
        image, ballast, sums = cupy.from_dlpack(viewer.image), cupy.ones(1 << 28), []
        for stamp in range(FRAMES):
            image[: SIDE // 2] = stamp / 255
            ballast += 1
            image[SIDE // 2 :] = stamp / 255
            sums.append(cupy.from_dlpack(viewer.capture()).sum())
            image.fill(1)
        assert [int(it) for it in sums] == [stamp * 3 * SIDE**2 for stamp in range(FRAMES)]


def test_a_tensor_may_be_changed_as_soon_as_it_has_been_given(torch):
    with stamped() as viewer, torch.cuda.stream(torch.cuda.Stream()):
        given, pictures = torch.zeros(SIDE, SIDE, 3, dtype=torch.int64, device="cuda"), []
        for stamp in range(FRAMES):
            torch.cuda._sleep(PAUSE if stamp % 16 == 0 else 0)
            pictures.append(viewer.capture(image=given))
            given += 1
        assert wrong_frames(pictures) == 0


def test_a_cupy_array_may_be_changed_at_once_whichever_stream_is_named(cupy):
    busy = cupy.cuda.Stream(non_blocking=True)
    with stamped() as viewer, cupy.cuda.Stream(non_blocking=True):
        given, ballast, pictures = cupy.zeros((SIDE, SIDE, 3), "u1"), cupy.empty(1 << 28), []
        for _ in range(FRAMES):
            with busy:
                ballast.fill(1)
            pictures.append(viewer.capture(image=given, stream=busy))
            given += 1
        assert wrong_frames(pictures) == 0


def test_the_host_does_not_wait_and_the_count_stays_on_the_gpu(torch):
    points, stream = torch.tensor(cloud(), device="cuda"), torch.cuda.Stream()
    look = {"size": (96, 64), "point_size": 40, "camera": (150, 150, 250), "target": (50, 50, 50), "color": "teal"}
    with cugraft.Viewer(points, **look) as viewer, torch.cuda.stream(stream):
        # The first round loads kernels, which does wait.
        for pause in (0, LONG_PAUSE):
            torch.cuda._sleep(pause)
            paused = stream.record_event()
            viewer.draw(points, count=7)
            picture = viewer.capture(count=(points[:, 0] < 30).sum())
        assert not paused.query()
        wanted = cugraft.render(cloud()[: (cloud()[:, 0] < 30).sum()], **look)
        np.testing.assert_array_equal(picture.numpy(), wanted.numpy())


def test_a_copy_to_the_host_follows_the_current_stream(torch):
    with stamped() as viewer, torch.cuda.stream(torch.cuda.Stream()):
        image = torch.from_dlpack(viewer.image).zero_().fill_(2)
        torch.cuda._sleep(LONG_PAUSE)
        image.fill_(1)
        assert (viewer.image.numpy() == 1).all()


def test_asarray_makes_no_copy(cupy):
    with cugraft.Viewer(field=(2, 3, 4), backend="cuda") as viewer:
        cupy.asarray(viewer.field)[1, 2, 0] = 7
        assert np.argwhere(viewer.field.numpy()).tolist() == [[1, 2, 0]]


def captured(torch, step, **options):
    step()
    graph = torch.cuda.CUDAGraph(**{"keep_graph": True} | options)
    with torch.cuda.graph(graph):
        step()
    return graph


def test_a_torch_graph_runs_in_every_frame_of_one_launch(torch):
    with stamped() as viewer:
        image, stamp = torch.from_dlpack(viewer.image), torch.zeros((), device="cuda")
        viewer.attach(captured(torch, lambda: (image.copy_(stamp / 255), stamp.add_(1))))
        gc.collect()
        stamp.zero_()
        assert wrong_frames([viewer.capture() for _ in range(FRAMES)]) == 0
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            assert all(viewer.draw() for _ in range(10))
            viewer.wait()
        names = [event.name for event in profile.events()]
        assert not [name for name in names if "DtoH" in name or "LaunchKernel" in name]
        assert sum("cugraft_mark" in name for name in names) == 20
        viewer.attach(None)
        assert viewer.draw() and stamp.item() == FRAMES + 10


def test_a_cupy_graph_runs_in_every_frame(cupy):
    with stamped() as viewer, cupy.cuda.Stream(non_blocking=True) as stream:
        image = cupy.from_dlpack(viewer.image)
        image -= 2 / 255
        image += 1 / 255
        stream.begin_capture()
        image += 1 / 255
        viewer.attach(stream.end_capture())
        assert wrong_frames([viewer.capture() for _ in range(FRAMES)]) == 0


def test_torch_graphs_that_cannot_be_attached_say_why(torch):
    values = torch.ones(1, 2, 64, 64, dtype=torch.half, device="cuda")
    attend = torch.nn.functional.scaled_dot_product_attention
    with stamped() as viewer:
        for step in (
            values.normal_,
            lambda: torch.dropout(values, 0.5, True),
            lambda: attend(*[values] * 3, None, 0.5),
        ):
            with pytest.raises(ValueError, match="random numbers"):
                viewer.attach(captured(torch, step))
        with pytest.raises(ValueError, match="keep_graph=True"):
            viewer.attach(captured(torch, values.zero_, keep_graph=False))
        with pytest.raises(TypeError, match="`graph`"):
            viewer.attach(values)


def curand(cupy, stream, values):
    """CuPy itself refuses to call cuRAND in a capture, but another library might."""
    cupy.random.rand(1)
    library, generator = ctypes.CDLL("libcurand.so.10"), ctypes.c_void_p()
    assert library.curandCreateGenerator(ctypes.byref(generator), 100) == 0
    assert library.curandSetStream(generator, ctypes.c_void_p(stream.ptr)) == 0

    def draw():
        address, count = ctypes.c_void_p(values.data.ptr), ctypes.c_size_t(values.size)
        assert library.curandGenerateUniformDouble(generator, address, count) == 0
        return values

    return draw


@pytest.mark.parametrize("way", ["cuRAND", "own kernel", "generator"])
def test_cupys_random_numbers_differ_in_each_frame_or_are_refused(cupy, way):
    with stamped() as viewer, cupy.cuda.Stream(non_blocking=True) as stream:
        values, generator, shape = cupy.zeros(1000), cupy.random.default_rng(1), cupy.ones(1000)
        draw = {
            "cuRAND": curand(cupy, stream, cupy.zeros(1000)),
            "own kernel": lambda: cupy.random.standard_gamma(shape),
            "generator": lambda: generator.random(1000),
        }[way]
        values[:] = draw()
        stream.begin_capture()
        values[:] = draw()
        graph = stream.end_capture()
        try:
            viewer.attach(graph)
        except ValueError as refusal:
            assert "random numbers" in str(refusal)
        else:
            assert len({viewer.draw() and float(values[0]) for _ in range(5)}) == 5


def test_letting_go_during_a_capture_does_not_spoil_it(torch):
    with stamped() as closed:
        held = [torch.from_dlpack(closed.image), closed.capture(), stamped()]
    values, graph = torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with stamped() as viewer:
        with torch.cuda.graph(graph):
            held.clear()
            values += 1
            with pytest.raises(cugraft.Error, match="capturing"):
                viewer.draw()
        graph.replay()
    assert values.tolist() == [1] * 4


def test_memory_on_a_gpu_is_not_taken_for_the_hosts(torch):
    with pytest.raises(ValueError, match="`vertices` is on CUDA device 0, but the drawing is on the CPU"):
        cugraft.render(torch.zeros(3, 3, device="cuda"), backend="cpu")
    with stamped() as viewer, pytest.raises(TypeError, match=r"\.numpy\(\)"):
        np.asarray(viewer.image)
