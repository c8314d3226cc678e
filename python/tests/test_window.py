"""Windows under Xvfb, with real keys."""

import os
import signal
import subprocess
import time

import numpy as np
from conftest import imported
from support import finished, run, started

import cugraft


def press(display, key):
    """It is held as long as a finger would, so a window that it closes never sees it come up."""
    found = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "cugraft", "windowfocus", "--sync"]
    strokes = ["keydown", "--window", "0", key, "sleep", "0.1", "keyup", "--window", "0", key]
    subprocess.run(found + strokes, env=display, check=True, timeout=60)


def comes_to_show(display, colour):
    grab, end = imported("PIL.ImageGrab").grab, time.monotonic() + 60
    while time.monotonic() < end:
        if np.allclose(grab(xdisplay=display["DISPLAY"]).getpixel((450, 200)), colour, atol=2):
            return True
        time.sleep(0.1)
    return False


def test_show_returns_when_its_window_is_closed_and_can_open_another(display, backend):
    with started(
        f"""
        for colour in [(200, 40, 10), (10, 40, 200)]:
            cugraft.show(image=np.full((4, 6, 3), colour), size=(600, 400), backend={backend!r}, validate=True)
            print("closed")
        """,
        env=display,
    ) as child:
        for colour in [(200, 40, 10), (10, 40, 200)]:
            assert comes_to_show(display, colour)
            press(display, "q")
        assert finished(child).split() == ["closed"] * 2


def test_a_live_window_draws_one_frame_a_call_and_pauses_its_loop(display, backend):
    with started(
        f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        viewer = cugraft.Viewer(image=np.full((4, 6, 3), 90), window=True, size=(600, 400), backend={backend!r})
        calls = 0
        try:
            while viewer.draw():
                calls += 1
                print(flush=True)
        except KeyboardInterrupt:
            print(viewer.frame == calls)
        while viewer.draw(image=np.full((4, 6, 3), 200)):
            pass
        print(viewer.draw(), np.unique(viewer.capture())[0])
        """,
        env=display,
    ) as child:

        def has_drawn():
            time.sleep(1.5)
            return bool(child.stdout.buffer.read())

        os.set_blocking(child.stdout.fileno(), False)
        # These would clear the buffers, or open another scene.
        for key in ("BackSpace", "Next"):
            press(display, key)
        assert any(has_drawn() for _ in range(20)) and has_drawn() and comes_to_show(display, (90, 90, 90))
        press(display, "space")
        assert not all(has_drawn() for _ in range(20))
        os.set_blocking(child.stdout.fileno(), True)
        child.send_signal(signal.SIGINT)
        assert next(line for line in child.stdout if line.strip()) == "True\n"
        press(display, "space")
        assert comes_to_show(display, (200, 200, 200))
        press(display, "q")
        assert finished(child).split() == ["False", "200"]


def test_a_volumes_editor_has_its_histogram_and_a_drag_changes_its_picture(display, backend):
    """The program's line of input replaces the volume by a namesake."""
    imported("websockets")
    from pages import difference, on_chart, wait_until

    fields = "(np.random.default_rng(1).beta(a, 9 - a, (20, 20, 20)) for a in [2, 7])"
    keywords = {"size": (520, 260), "backend": backend, "background": "black", "camera": (0, 0, 9)}
    with started(
        f"""
        import select, sys
        first, second = (cugraft.Volume(field, range=(0, 1), opacity_curve=[0, 0]) for field in {fields})
        viewer = cugraft.Viewer({{"fog": first}}, window=True, validate=True, **{keywords})
        while viewer.draw():
            if select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline():
                viewer["fog"] = second
        """,
        env=display,
    ) as child:

        def screen():
            return np.asarray(imported("PIL.ImageGrab").grab((0, 0, 520, 260), xdisplay=display["DISPLAY"]))

        def has_histogram(field):
            heights = np.log1p(np.histogram(field, 128, (0, 1))[0])
            middles = (28 + 280 * (np.arange(128) + 0.5) / 128).astype(int)
            bars = (abs(screen()[118:202, middles].astype(int) - (62, 72, 92)) < 2).all(2).sum(0)
            # The curve and its two points cover the bars' feet.
            return abs(bars - 84 * heights / heights.max())[3:-3].max() < 2.5

        first, second = eval(fields)
        press(display, "h")
        wait_until(lambda: has_histogram(first))
        print(file=child.stdin, flush=True)
        wait_until(lambda: has_histogram(second))
        press(display, "space")
        drag = "mousemove {} {} sleep 0.2 mousedown 1 mousemove 400 20 mouseup 1".format(*on_chart(1, 0))
        subprocess.run(["xdotool", *drag.split()], env=display, check=True, timeout=60)
        wait_until(lambda: screen()[100:160, 380:430].max() > 100)
        press(display, "h")
        wanted = cugraft.render(cugraft.Volume(second, range=(0, 1), opacity_curve=[0, 1]), **keywords).numpy()
        wait_until(lambda: difference(screen()[:200], wanted[:200]) < 0.05)
        press(display, "q")
        finished(child)


def test_windows_belong_to_one_thread(display):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        viewers = [cugraft.Viewer(1, window=True, fps=None, size=(64, 64)) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            for call in (viewers[0].draw, lambda: cugraft.show(np.eye(3))):
                print("thread" in str(pool.submit(call).exception()))
        print(all(viewer.draw() for viewer in viewers * 3))
    """
    assert run(code, env=display).split() == ["True"] * 3


def test_with_no_display_a_window_is_an_error():
    code = """
        try:
            cugraft.show(np.eye(3))
        except cugraft.Error as error:
            print(error)
    """
    said = run(code, env={key: value for key, value in os.environ.items() if "DISPLAY" not in key})
    assert "there is no display" in said and "render" in said
