"""A program's viewer, as a page sees it."""

import concurrent.futures
import contextlib
import itertools
import json
import multiprocessing
import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from media import blobs, random_splats

import cugraft

pytest.importorskip("websockets")
from pages import (
    COPY,
    RESET,
    SECOND_ROW,
    SLIDER_END,
    SLIDER_NUMBER,
    SLIDER_START,
    decoded,
    difference,
    on_chart,
    wait_until,
)
from stream_client import SlowLink

SIZE = (160, 120)
WIDE = (640, 400)
CORNERS = np.array(list(itertools.product([-1, 1], repeat=3)), np.float32)
# The world's x and y from -4 to 4 and -3 to 3, at 20 pixels to a unit.
FRONT = cugraft.Camera.look_at((0, 0, 10), orthographic=6)


@pytest.fixture
def keywords(backend):
    return {"backend": backend, "raster": "cuda", "background": "black", "size": SIZE}


@pytest.fixture
def served(keywords):
    with contextlib.ExitStack() as stack:
        yield lambda *things, **own: stack.enter_context(cugraft.Viewer(*things, serve=True, port=0, **keywords | own))


def balls(centres=CORNERS, **keywords):
    return cugraft.Points(centres, radius=0.4, color="orange", **keywords)


def test_a_page_follows_splats_in_a_volume(served, keywords, watch):
    def things(seed):
        return {"scan": cugraft.Splats(*random_splats(200, seed, harmonics=4)), "fog": cugraft.Volume(blobs((8, 9, 7)))}

    viewer = served(things(0), camera=FRONT)
    page = watch(viewer.url)
    first = page.at_rest()
    viewer["scan"] = things(1)["scan"]
    viewer.draw()
    assert np.array_equal(first, cugraft.render(things(0), camera=FRONT, **keywords).numpy())
    assert np.array_equal(page.at_rest(unlike=first), cugraft.render(things(1), camera=FRONT, **keywords).numpy())


def test_a_page_gets_a_jpeg_and_then_the_picture_without_loss(served, keywords, watch):
    page = watch(served(balls()).url)
    wanted = cugraft.render(balls(), **keywords).numpy()
    assert np.array_equal(page.at_rest(), wanted)
    assert 0 < difference(decoded(page.jpeg.picture), wanted) < 4
    assert page.jpeg.header["picture"]["encoder"] == {"cpu": "host", "cuda": "nvjpeg"}[keywords["backend"]]


@pytest.mark.parametrize("kind", ["fitted", "far", "aimed", "orthographic", "calibrated"])
def test_the_camera_is_the_view_that_was_turned_to(served, keywords, watch, kind):
    pose = np.eye(4)
    pose[2, 3] = 7
    thing = balls(CORNERS + np.float64(5e6) * np.ones(3) if kind == "far" else CORNERS)
    view = {
        "aimed": {"camera": (2, 3, 6)},
        "orthographic": {"camera": FRONT},
        "calibrated": {"camera": cugraft.Camera([[150, 0, 70], [0, 140, 50], [0, 0, 1]], pose)},
    }.get(kind, {"up": "z"})
    viewer = served(thing, **view)
    page = watch(viewer.url)
    first = page.at_rest()
    same = {"up": view.get("up", "y"), **keywords}
    assert difference(cugraft.render(thing, camera=viewer.camera, **same).numpy(), first) < 0.1
    page.drag((100, 80), (125, 90))
    page.send("wheel", notches=-2)
    turned = page.at_rest(unlike=first)
    assert difference(turned, first) > 2
    page.shows(cugraft.render(thing, camera=viewer.camera, **same).numpy())
    viewer.reset_view()
    page.shows(first)


def test_a_calibrated_picture_is_fitted_in_a_page_of_another_size(served, keywords, watch):
    pose = np.eye(4)
    pose[2, 3] = 7
    K = np.array([[150.0, 0, 70], [0, 140, 50], [0, 0, 1]])
    viewer = served(balls(), camera=cugraft.Camera(K, pose))
    page = watch(viewer.url, (400, 240))
    doubled = cugraft.Camera([[300, 0, 140 + 40], [0, 280, 100], [0, 0, 1]], pose)
    page.shows(cugraft.render(balls(), camera=doubled, **keywords | {"size": (400, 240)}).numpy())
    page.drag((100, 80), (125, 90))
    page.until(lambda: hasattr(viewer.camera, "camera_to_world") and abs(viewer.camera.camera_to_world[0, 3]) > 1)
    assert np.array_equal(viewer.camera.K, K)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_the_users_turn_goes_along_with_the_program_and_stays_out_of_its_pictures(served, keywords, watch, is_fitted):
    def view(offset):
        return {} if is_fitted else {"camera": (offset, offset, offset + 8), "target": (offset,) * 3}

    viewer = served(balls(), **view(0))
    page = watch(viewer.url)
    first = page.at_rest()
    page.drag((100, 80), (125, 90))
    turned = page.at_rest(unlike=first)
    if is_fitted:
        page.close()
        time.sleep(0.5)
    viewer.draw(CORNERS + 100, **view(100))
    camera = eval(repr(viewer.camera))
    assert difference(cugraft.render(balls(CORNERS + 100), camera=camera, **keywords).numpy(), turned) < 0.1
    assert difference(viewer.capture().numpy(), first) < 0.1


def test_a_page_that_comes_between_two_updates_is_told(served, watch):
    viewer = served({"a": balls(), "b": balls()})
    viewer.draw()
    viewer["a"].update(vertices=2 * CORNERS)
    page = watch(viewer.url)
    page.hears("between two frames")
    viewer.draw()
    page.until(lambda: not page.messages)


def test_only_the_drawn_rows_are_copied_and_only_for_a_page(keywords, watch):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    # Its buffer has 96 MB, and all but a few of its points are out of sight.
    points = np.full((8_000_000, 3), 99, np.float32)
    points[:8] = CORNERS
    on_host = keywords | {"backend": "cpu", "camera": FRONT, "point_size": 40}
    with cugraft.Viewer(points, serve=True, port=0, **on_host) as viewer:
        viewer.draw(count=8)
        page = watch(viewer.url)
        page.shows(cugraft.render(CORNERS, **on_host).numpy())
        before = resident()
        viewer.draw(count=5)
        page.shows(cugraft.render(CORNERS[:5], **on_host).numpy())
        assert resident() < before + 40e6
        viewer.draw(count=len(points))
        page.shows(cugraft.render(CORNERS, **on_host).numpy())
        watched = resident()
        assert watched > before + 90e6
        page.close()
        wait_until(lambda: viewer.draw(count=len(points)) and resident() < watched - 90e6)


def test_a_viewer_with_no_page_has_a_camera_too(keywords):
    with cugraft.Viewer(balls(), **keywords) as viewer:
        again = cugraft.render(balls(), camera=viewer.camera, **keywords)
        assert viewer.url is None and difference(again.numpy(), viewer.capture().numpy()) < 0.1


def test_the_view_turns_on_the_last_frame_while_the_loop_writes_the_next(served, keywords, watch, request):
    library = np if keywords["backend"] == "cpu" else request.getfixturevalue("cupy")
    viewer = served(cugraft.Points(8, radius=0.4, color="orange"), camera=FRONT)
    positions = library.from_dlpack(viewer.vertices)
    positions[:] = library.asarray(CORNERS)
    viewer.draw()
    viewer.wait()
    page = watch(viewer.url)
    page.shows(cugraft.render(balls(), camera=FRONT, **keywords).numpy())
    page.hears("as they stood")
    positions *= 2
    viewer.draw()
    positions[:] = 0
    page.until(lambda: "as they stood" not in page.messages)
    before = page.at_rest()
    page.drag((100, 80), (125, 90))
    page.at_rest(unlike=before)
    page.shows(cugraft.render(balls(2 * CORNERS), camera=viewer.camera, **keywords).numpy())


def test_a_page_follows_objects_that_come_change_and_go(served, keywords, watch):
    viewer = served(camera=FRONT)
    page = watch(viewer.url)
    page.at_rest()
    field = np.linalg.norm(np.mgrid[-1:1:12j, -1:1:12j, -1:1:12j], axis=0)
    for things in [{"a": balls()}, {"a": balls(CORNERS[:3] * 2), "b": cugraft.Isosurface(field, level=0.8)}, {}]:
        for name in list(viewer):
            del viewer[name]
        for name, thing in things.items():
            viewer[name] = thing
        viewer.draw()
        page.shows(viewer.capture().numpy())


GRID = np.stack([*np.mgrid[0:3, 0:3][::-1], np.zeros((3, 3))], -1).astype(np.float32)
TRIANGLES = {"vertices": [[-3, -2, 0], [-2, -2, 0], [-3, -1, 0], [0, 0, 1], [2, 0, 1], [0, 2, 1]]}
TRIANGLES["faces"] = [[0, 1, 2], [3, 4, 5]]
POSES = [[9, 9, 0, 0, 0, 0, 1], [0, 0, 2, 0, 0, 0, 1]]
CELLS = np.arange(12.0).reshape(3, 4)


# The pixel (90, 49) has its centre at x = y = 0.525.
@pytest.mark.parametrize(
    ("thing", "parts", "position", "value"),
    [
        (lambda: cugraft.Points([[2, 2, 0], [0.7, 0.5, 3]], scalars=[1, 7.5]), "point 1", (0.7, 0.5, 3), 7.5),
        (lambda: balls([[0.5, 0.5, -1], [0.6, 0.5, 2]]), "point 1", (0.6, 0.5, 2), None),
        (
            lambda: cugraft.Mesh(**TRIANGLES, scalars=[0, 0, 0, 0, 4, 8]),
            "face 1, near vertex 3",
            (0.525, 0.525, 1),
            3.15,
        ),
        (
            lambda: cugraft.Mesh(**TRIANGLES, poses=POSES, face_scalars=[5, 6]),
            "instance 1, face 1, near vertex 3",
            (0.525, 0.525, 3),
            6,
        ),
        (lambda: cugraft.Mesh(GRID, scalars=GRID[..., 0]), "near row 1, column 1", (0.525, 0.525, 0), 0.525),
        (
            lambda: cugraft.Lines([[0, 0.525, 1], [2, 0.525, 1]], [[0, 1]], scalars=[0, 8]),
            "segment 0, near vertex 0",
            (0.525, 0.525, 1),
            2.1,
        ),
        (lambda: cugraft.Image(CELLS, bounds=[[-2, -2], [2, 1]]), r"row \d, column 2", (0.525, 0.525, 0), CELLS),
    ],
    ids=["points", "spheres", "mesh", "instances", "grid", "lines", "image"],
)
def test_a_click_says_what_is_there(served, watch, thing, parts, position, value):
    hidden = cugraft.Points([[0, 0, 0]])
    viewer = served({"hidden": hidden, "<b>it</b>": thing()}, camera=FRONT)
    viewer["hidden"].visible = False
    page = watch(viewer.url)
    picture = page.at_rest()
    page.click(90.5, 49.5)
    found = page.hears(rf"<b>it</b>: ({parts})\nat \((.*)\)(?:\nvalue (.*))?")
    assert np.allclose([float(it) for it in found[2].split(",")], position, atol=1e-4)
    if value is CELLS:
        value = CELLS[int(found[1][4]), 2]
        assert np.array_equal(
            picture[49, 90], cugraft.render(image=[[value]], range=(0, 11), size=(8, 8)).numpy()[4, 4]
        )
    assert found[3] is None if value is None else float(found[3]) == pytest.approx(value, abs=1e-3)
    page.click(150, 5)
    page.until(lambda: "it</b>" not in page.messages)


def test_a_press_that_takes_control_from_a_page_of_another_size_picks_nothing(served, watch):
    viewer = served(balls([[2, 0, 0], [4, 0, 0]]), camera=FRONT)
    watch(viewer.url).at_rest()
    wide = watch(viewer.url, (320, 120))
    wide.at_rest()
    # Three quarters of the way across is point 0 in the picture that it has, and point 1 in its own.
    wide.click(240, 60)
    wide.until(lambda: wide.lossless is not None and wide.lossless.shape[1] == 320)
    assert not wide.messages
    wide.click(200, 60)
    wide.hears("point 0")


def test_a_double_click_turns_about_that_point_of_a_survey(served, watch):
    centres = np.array([[-1, 0, 0], [0.125, 0, 0], [1, 0.5, 0.25]]) + [5e5, 5.4e6, 100]
    viewer = served(cugraft.Points(centres, radius=0.2, colors=np.eye(3)))
    page = watch(viewer.url)
    first = page.at_rest()
    rows, columns = np.nonzero(first[..., 2].astype(int) - first[..., 0] > 60)
    for _ in range(2):
        page.click(columns.mean(), rows.mean())
    page.hears(r"point 2\nat \(500001, 5400000.5, 100.25\)")
    page.drag((100, 80), (125, 90))
    page.until(lambda: np.allclose(viewer.camera.target, centres[2], atol=1e-4, rtol=0))


def test_a_loop_has_its_sliders_buttons_and_plots(served, watch):
    viewer = served(balls())
    assert viewer.slider("turns", 3, 1, 9) == 3 and not viewer.button("again")
    viewer.plot("loss", 0.5)
    page = watch(viewer.url, WIDE)
    page.at_rest()
    page.click(*SLIDER_END)
    page.until(lambda: viewer.slider("turns", 3, 1, 9) == 9)
    assert type(viewer.slider("turns", 3, 1, 9)) is int
    page.click(*SECOND_ROW)
    page.until(lambda: viewer.button("again"))
    assert not viewer.button("again")
    # A click on its title folds the section.
    page.click(70, 80)
    page.click(*SLIDER_START)
    page.idle(1)
    assert viewer.slider("turns", 3, 1, 9) == 9
    with pytest.raises(ValueError, match="cannot start at 0"):
        viewer.slider("rate", 0, 1, 2)
    with pytest.raises(ValueError, match="at most 64 plots"):
        [viewer.plot(f"loss {step}", 0) for step in range(99)]


def test_the_controls_take_input_that_comes_all_at_once(served, watch):
    viewer = served(balls())

    def gain():
        return viewer.slider("gain", 0.5, 0, 1)

    gain(), viewer.button("again")
    page = watch(viewer.url, (640, 250))
    page.at_rest()
    # As shortcuts, these keys would export and change the launch mode.
    page.click(*SLIDER_NUMBER)
    for key in "2e-1":
        page.press(key)
        page.send("text", text=key)
    page.press("Enter")
    page.until(lambda: gain() == 0.2)
    # A jump to the button is no drag of the panel, which would take the button away.
    for _ in range(3):
        page.move(500, 240)
        page.idle(0.2)
        page.click(*SECOND_ROW)
        page.until(lambda: viewer.button("again"), timeout=20)
    page.button(*SLIDER_START, True)
    page.idle(0.2)
    page.move(*SLIDER_END)
    page.until(lambda: gain() > 0.9)
    page.send("blur")
    page.idle(1)
    assert gain() > 0.9 and not page.files


def test_only_a_given_fps_holds_a_served_loop_back(served, monkeypatch):
    sleeps = []
    monkeypatch.setattr(time, "sleep", sleeps.append)
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    for viewer in [served(balls()), served(balls(), fps=4)]:
        for _ in range(3):
            viewer.draw()
    assert sleeps == [0, 0.25, 0.5]


def test_an_objects_slider_moves_between_frames_and_the_scene_is_beside_the_panel(served, watch):
    viewer = served(cugraft.Points(CORNERS, radius=0.2))
    page = watch(viewer.url, WIDE)
    alone = page.at_rest()
    page.press("h")
    beside = page.at_rest(unlike=alone)
    middles = [np.nonzero(it.any(axis=(0, 2)))[0][[0, -1]].mean() for it in [alone, beside]]
    assert middles == pytest.approx([320, (332 + 640) / 2], abs=20)
    page.click(*SLIDER_END)
    page.until(lambda: viewer.params["radius"] == pytest.approx(0.4))
    assert page.at_rest(unlike=beside).any(2).sum() > 2.5 * beside.any(2).sum()


RAMP = np.linspace(0, 1, 8 * 6 * 4, dtype=np.float32).reshape(8, 6, 4)


def test_an_edited_opacity_curve_is_the_programs_until_that_gives_another(served, keywords, watch):
    keywords |= {"size": (344, 300), "camera": FRONT}
    viewer = served({"fog": cugraft.Volume(RAMP)})
    page = watch(viewer.url, keywords["size"])
    page.at_rest()

    def curve():
        page.copied = None
        page.click(*COPY)
        return json.loads(page.until(lambda: page.copied).removeprefix("opacity_curve = "))

    def is_drawn_with(field, points):
        wanted = cugraft.render(cugraft.Volume(field, opacity_curve=points), **keywords).numpy()
        page.press("h")
        page.shows(wanted)
        wait_until(lambda: difference(viewer.capture().numpy(), wanted) < 0.01)
        page.press("h")
        page.idle(0.3)

    page.press("h")
    page.idle(0.5)
    page.drag(on_chart(1, 1), on_chart(0.75, 0))
    page.click(*on_chart(0.25, 0.5))
    page.click(*on_chart(0.5, 1))
    edited = curve()
    assert np.allclose(edited, [[0, 0], [0.25, 0.5], [0.5, 1], [0.75, 0]], atol=0.01)
    is_drawn_with(RAMP, edited)
    viewer.draw(field=RAMP**2)
    is_drawn_with(RAMP**2, edited)
    for _ in range(2):
        page.click(*on_chart(0.25, 0.5))
    assert curve() == [edited[0], *edited[2:]]
    x, y = np.divide(on_chart(0, 0), page.size)
    for is_down in [True, False]:
        page.send("button", x=x, y=y, button=2, is_down=is_down)
    assert curve() == edited[2:]
    is_drawn_with(RAMP**2, edited[2:])

    viewer.draw(opacity_curve=[1, 0])
    is_drawn_with(RAMP**2, [1, 0])
    page.drag(on_chart(0, 1), on_chart(0, 0.5))
    assert np.allclose(curve(), [[0, 0.5], [1, 0]], atol=0.01)
    page.click(*RESET)
    assert curve() == [[0, 1], [1, 0]]


def test_a_page_follows_volumes_and_splats_and_picks_them(served, watch, keywords, request):
    library = np if keywords["backend"] == "cpu" else request.getfixturevalue("cupy")
    lone = [[[-2.475, 0.525, 1]], [[1, 0, 0, 0]], [[0.2] * 3], [1], [[1, 0, 0]]]
    things = {"cut": cugraft.Volume(RAMP, slice_z=0.5), "dots": cugraft.Splats(*random_splats(20))}
    viewer = served(things, camera=FRONT)
    page = watch(viewer.url)
    page.shows(viewer.capture().numpy())
    field = library.from_dlpack(viewer["cut"].field)
    for arrays, samples in [(random_splats(300), RAMP[::-1]), (lone, 1 - RAMP**2)]:
        field[...] = library.asarray(samples)
        viewer["dots"].update(**dict(zip(["means", "quats", "scales", "opacities", "colors"], arrays, strict=True)))
        viewer.draw()
        page.shows(viewer.capture().numpy())
    page.click(30.5, 49.5)
    page.hears(r"dots: splat 0\nat \(-2.475, 0.525, 1\)")
    page.click(90.5, 49.5)
    found = page.hears(r"cut: near x 5, y 4, z [12]\nat \((.*)\)\nvalue (.*)")
    assert np.allclose([float(it) for it in found[1].split(",")], (0.525, 0.525, 0), atol=1e-4)
    assert float(found[2]) == pytest.approx(samples[5:7, 4:6, 1:3].mean(), abs=0.05)
    page.press("e")
    page.hears("cannot export `cut`: volumes are not saved in a mesh")
    viewer["cut"].visible = False
    viewer.draw()
    page.shows(viewer.capture().numpy())
    assert not page.files


def test_a_paused_loop_waits_steps_and_is_freed_when_its_watcher_goes(served, watch):
    viewer = served(balls())
    page = watch(viewer.url)
    page.at_rest()
    given = []

    def loop():
        while viewer.draw():
            given.append(None)
            time.sleep(0.01)

    def is_held():
        count = len(given)
        page.idle(0.7)
        return len(given) == count

    with concurrent.futures.ThreadPoolExecutor() as pool:
        viewer.pause()
        running = pool.submit(loop)
        try:
            assert is_held() and not given
            page.press(".")
            page.until(lambda: given)
            assert is_held() and len(given) == 1
            page.press(" ")
            page.until(lambda: len(given) > 5)
            page.press(" ")
            wait_until(is_held)
            count = len(given)
            page.close()
            wait_until(lambda: len(given) > count + 5)
        finally:
            last = watch(viewer.url)
            last.press("q")
            last.until(lambda: last.end)
        running.result(60)
    assert last.end == "The viewer has been closed."


def test_a_pause_ends_in_a_notebook_that_has_no_page(keywords, jupyter, monkeypatch):
    monkeypatch.setattr("cugraft._notebook.is_in_notebook", lambda: True)
    with cugraft.Viewer(balls(), **keywords) as viewer:
        assert viewer._repr_mimebundle_()
        viewer.pause()
        assert viewer.draw() and viewer.frame == 1


def test_a_page_that_stops_answering_is_sent_no_more_and_holds_nobody_up(served, watch):
    viewer = served(balls(), camera=FRONT)
    good, stalled = watch(viewer.url), watch(viewer.url)
    stalled.at_rest()
    for step in range(1, 31):
        shown = good.until(lambda: good.jpeg)
        viewer.draw(CORNERS + step / 30)
        good.until(lambda shown=shown: good.jpeg is not shown)
    final = viewer.capture().numpy()
    good.shows(final)
    backlog = []
    with pytest.raises(TimeoutError):
        while True:
            backlog.append(stalled.receive(0.5, acknowledges=False))
    assert len(backlog) <= 24
    for message in backlog:
        stalled.send("ack", serial=message.header["serial"])
    stalled.jpeg = None
    stalled.until(lambda: stalled.jpeg)
    assert difference(decoded(stalled.jpeg.picture), final) < 4


def test_pictures_shrink_to_suit_a_slow_link_and_rest_whole(served, watch):
    noise = np.random.default_rng(1).integers(0, 256, (12, 120, 160, 3), np.uint8)
    viewer = served(image=noise[0])
    with contextlib.closing(SlowLink(viewer.url, 40e3, 0.05)) as link:
        fast, slow = watch(viewer.url), watch(link.url)
        slow.until(lambda: slow.jpeg)
        for image in noise[1:]:
            shown = slow.jpeg
            viewer.draw(image=image)
            slow.until(lambda shown=shown: fast.take(0) or slow.jpeg is not shown)
        assert len(slow.jpeg.picture) < 40e3 * 0.15 < len(fast.jpeg.picture)
        slow.shows(viewer.capture().numpy())


def test_closing_tells_the_page_and_frees_the_port(served, watch):
    viewer = served(balls())
    page = watch(viewer.url)
    page.at_rest()
    port = int(viewer.url.split(":")[2].split("/")[0])
    with pytest.raises(cugraft.Error, match="choose another port"):
        cugraft.Viewer(serve=True, port=port)
    # As a data loader's worker does, a forked child has the listening socket too.
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[60], daemon=True)
    child.start()
    viewer.close()
    assert page.until(lambda: page.end) == "The program has ended."
    with cugraft.Viewer(serve=True, port=port) as again:
        assert again.url != viewer.url and f":{port}/" in again.url
    child.kill()


def test_closing_waits_for_a_download(served, watch):
    points = np.random.default_rng(2).random((20_000, 3), np.float32)
    viewer = served(points)
    with contextlib.closing(SlowLink(viewer.url, 100e3, 0.6)) as link, concurrent.futures.ThreadPoolExecutor() as pool:
        page = watch(link.url)
        page.press("e")
        page.until(lambda: page.parts)
        pool.submit(viewer.close)
        page.until(lambda: page.end)
    assert page.files["cugraft-00000.ply"].endswith(points.tobytes())


def test_a_page_that_comes_turns_and_resizes_spoils_no_capture(torch, gpu, watch):
    with cugraft.Viewer(cugraft.Points(8, radius=0.4), serve=True, port=0, size=SIZE, camera=FRONT) as viewer:
        positions = torch.from_dlpack(viewer.vertices).copy_(torch.tensor(CORNERS))
        viewer.capture()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            positions *= 1.5
            # All of the other threads' first work, and their freeing, falls inside the capture.
            page = watch(viewer.url)
            first = page.at_rest()
            page.drag((100, 80), (125, 90))
            page.click(80, 60)
            page.at_rest(unlike=first)
            page.size = WIDE
            page.send("size", width=WIDE[0], height=WIDE[1], ratio=1)
            page.until(lambda: page.lossless is not None and len(page.lossless) == WIDE[1])
            picture = viewer.capture()
            page.press("h")
            page.idle(0.5)
            page.click(*SLIDER_END)
            page.idle(1)
        graph.replay()
        assert np.array_equal(positions.cpu().numpy(), 1.5 * CORNERS) and picture.numpy().any()
        page.until(lambda: viewer.params["radius"] > 0.7)


def test_the_view_turns_while_the_loops_stream_is_busy(torch, gpu, watch):
    with cugraft.Viewer(cugraft.Points(8, radius=0.4), serve=True, port=0, size=SIZE) as viewer:
        torch.from_dlpack(viewer.vertices).copy_(torch.tensor(CORNERS))
        viewer.wait()
        page = watch(viewer.url)
        page.at_rest()
        viewer.draw()
        first = page.at_rest()
        gate = threading.Event()
        cupy = pytest.importorskip("cupy")
        # A host function holds PyTorch's stream up, and leaves the GPU idle.
        cupy.cuda.Stream.null.launch_host_func(lambda _: gate.wait(30), None)
        try:
            viewer.draw()
            page.drag((100, 80), (125, 90))
            page.at_rest(unlike=first)
            assert not torch.cuda.current_stream().query()
        finally:
            gate.set()
