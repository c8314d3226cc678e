"""Windows under Xvfb, with real keys."""

import os
import signal
import subprocess
import time

import numpy as np
from conftest import imported
from support import finished, run, started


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
