"""`Viewer.capture` inside `torch.cuda.graph`."""

import gc

import numpy as np
import pytest
from support import HALVES, SQUARE

import cugraft

LOOK = {"size": (96, 64), "color": "orange"}


@pytest.fixture
def cuda(gpu, torch):
    return torch


def recorded(torch, frame):
    """The graph, and what its call of `frame` returned."""
    frame()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = frame()
    return graph, result


def test_each_replay_draws_the_state_that_it_has_reached(cuda):
    vertices = cuda.tensor(SQUARE, device="cuda")
    eyes = cuda.tensor([[0.0, 0, 4], [2, 1, 4]], device="cuda")
    camera = cugraft.Camera.look_at(eyes, fov=45)
    viewer = cugraft.Viewer(vertices, HALVES, smooth=True, **LOOK)

    def frame():
        vertices[0, 2] += 0.2
        eyes[:, 0] += 0.1
        picture = viewer.capture(vertices, camera=camera, depth=True)
        return picture, cuda.from_dlpack(picture).float().mean()

    graph, (picture, mean) = recorded(cuda, frame)
    for replay in range(4):
        if replay == 2:
            # The graph keeps all that it uses.
            viewer.close()
            gc.collect()
        graph.replay()
        actual = picture.numpy()
        expected = cugraft.render(vertices, HALVES, smooth=True, camera=camera, depth=True, **LOOK)
        assert (actual == expected.numpy()).all()
        assert (picture.depth.numpy() == expected.depth.numpy()).all()
        assert float(mean) == pytest.approx(actual.mean(), rel=1e-4)
    assert float(vertices[0, 2]) == pytest.approx(1.0)


def test_an_isosurface_follows_its_field_until_it_overflows(cuda):
    steps = cuda.linspace(-1, 1, 96, device="cuda")
    distances = (steps[:, None, None] ** 2 + steps[:, None] ** 2 + steps**2).sqrt()
    with cugraft.Viewer(field=distances - 0.3, camera=(0, 0, 4), **LOOK) as viewer:
        field = cuda.from_dlpack(viewer.field)
        graph, picture = recorded(cuda, lambda: viewer.capture(depth=True))
        for radius in (0.5, 0.2):
            field.copy_(distances - radius)
            graph.replay()
            assert picture.depth.numpy().min() == pytest.approx(4 - radius, abs=0.01)
        field.copy_((40 * distances).sin())
        graph.replay()
        assert cuda.from_dlpack(picture.depth).isnan().all()
        with pytest.raises(cugraft.Error, match="overflows its buffers"):
            picture.numpy()
        field.copy_(distances - 0.4)
        graph.replay()
        assert picture.depth.numpy().min() == pytest.approx(3.6, abs=0.01)
        field.copy_(distances - 0.6)
        assert viewer.capture(depth=True).depth.numpy().min() == pytest.approx(3.4, abs=0.01)


def test_ordinary_frames_and_replays_leave_each_other_right(cuda):
    steps = cuda.linspace(-1, 1, 48, device="cuda")
    field = (steps[:, None, None] ** 2 + steps[:, None] ** 2 + steps**2).sqrt() - 0.3
    far, near = (cugraft.Camera.look_at([[0, 0, z], [z, 0, 0]]) for z in (5.0, 3.0))
    with cugraft.Viewer(field=field, camera=far, **LOOK) as viewer:
        graph, picture = recorded(cuda, lambda: viewer.capture(field=field, depth=True))
        for radius in (0.4, 0.5, 0.6):
            field -= 0.1
            graph.replay()
            assert picture.depth.numpy().min() == pytest.approx(5 - radius, abs=0.02)
            assert viewer.capture(camera=near, depth=True).depth.numpy().min() == pytest.approx(3 - radius, abs=0.02)


def test_a_replay_has_the_legend_and_the_axes_of_its_own_data(cuda):
    look = {"size": (320, 200), "axes": True, "title": "replayed", "legend": "t", "labels": list("abcd")}
    with cugraft.Viewer(SQUARE, scalars=SQUARE[:, 0], **look) as viewer:
        places, values = cuda.from_dlpack(viewer.vertices), cuda.from_dlpack(viewer.scalars)
        first = viewer.capture().numpy()
        graph = cuda.cuda.CUDAGraph()
        with cuda.cuda.graph(graph):
            places *= 30
            values += 500
            picture = viewer.capture()
        graph.replay()
        wanted = cugraft.render(30 * SQUARE, scalars=SQUARE[:, 0] + 500, **look).numpy()
        assert (picture.numpy() == wanted).all() and (wanted != first).any()


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda viewer, many: viewer.capture(many), "before the capture"),
        (lambda viewer, _: viewer.capture(np.ones((4, 3))), "before the capture"),
        (lambda viewer, many: viewer.capture(camera=cugraft.Camera.look_at(many[:2])), "before the capture"),
        (lambda viewer, _: viewer.draw(), "capturing a graph"),
    ],
)
def test_what_cannot_be_recorded_is_refused_and_the_capture_goes_on(cuda, call, problem):
    many = cuda.rand(50_000, 3, device="cuda")
    total = cuda.zeros(1, device="cuda")
    with cugraft.Viewer(SQUARE, size=(96, 64)) as viewer:
        before = viewer.capture().numpy()
        graph = cuda.cuda.CUDAGraph()
        with cuda.cuda.graph(graph):
            with pytest.raises((cugraft.Error, ValueError), match=problem):
                call(viewer, many)
            total += 1
        graph.replay()
        assert float(total) == 1
        assert (viewer.capture().numpy() == before).all()
