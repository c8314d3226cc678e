"""The page in Chromium, with real input, and the widget in JupyterLab."""

import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cugraft

pytest.importorskip("websockets")
from pages import SLIDER_NUMBER, decoded, difference, wait_until
from stream_client import SlowLink

BALLS = cugraft.Points(np.eye(3), radius=0.3, color="orange")
PLAIN = {"background": "black", "raster": "cuda"}


@pytest.fixture
def viewer():
    with cugraft.Viewer({"<img src=x onerror=alert(1)>": BALLS}, serve=True, port=0, **PLAIN) as viewer:
        yield viewer


def screenshot(tab):
    return decoded(tab.screenshot())


def shows(tab, viewer, size):
    """Waits until the tab has the picture of the viewer's camera, below the overlay's button."""

    def is_alike():
        wanted = cugraft.render(BALLS, camera=viewer.camera, size=size, **PLAIN).numpy()
        return difference(screenshot(tab)[100:], wanted[100:]) < 0.02

    tab.wait_for_selector("[data-quality=lossless]")
    wait_until(is_alike)


def says(tab, role, text):
    tab.get_by_role(role).filter(has_text=text).wait_for(state="attached")


def distance(camera):
    return np.linalg.norm(camera.position - camera.target)


def test_the_mouse_turns_the_view_and_the_picture_follows_the_pages_size_and_ratio(viewer, browse):
    tab = browse(viewer.url, 300, 200, device_scale_factor=2)
    shows(tab, viewer, (600, 400))
    home = viewer.camera
    tab.mouse.move(150, 100)
    tab.mouse.down()
    tab.mouse.move(200, 100, steps=5)
    tab.mouse.up()
    tab.mouse.wheel(0, -600)
    wait_until(lambda: distance(viewer.camera) < 0.8 * distance(home))
    before, after = (np.arctan2(*(it.position - it.target)[[0, 2]]) for it in [home, viewer.camera])
    # A drag of the picture's height turns it by 3.5 radians.
    assert before - after == pytest.approx(3.5 * 50 / 200, abs=0.01)
    tab.set_viewport_size({"width": 240, "height": 180})
    shows(tab, viewer, (480, 360))


def test_a_phone_turns_pinches_and_opens_the_overlay(viewer, browse):
    tab = browse(viewer.url, 390, 700, has_touch=True, is_mobile=True)
    shows(tab, viewer, (390, 700))
    devtools = tab.context.new_cdp_session(tab)

    def swipe(*paths):
        for kind, step in [("touchStart", 0), ("touchMove", 1), ("touchMove", 2)]:
            points = [{"x": path[step], "y": 400, "id": number} for number, path in enumerate(paths)]
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    home = viewer.camera
    swipe([150, 125, 100], [250, 275, 300])
    wait_until(lambda: distance(viewer.camera) == pytest.approx(distance(home) / 2, rel=0.02))
    near = viewer.camera
    swipe([100, 150, 200])
    wait_until(lambda: not np.allclose(viewer.camera.position, near.position, atol=0.1))
    tab.touchscreen.tap(28, 28)
    wait_until(lambda: tuple(screenshot(tab)[18, 360]) == (14, 17, 24))
    # A finger scrolls the panel, which brings what is below into sight.
    title = screenshot(tab)[68:86, 20:150]
    for kind, row in [("touchStart", 300), ("touchMove", 250), ("touchMove", 200)]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 340, "y": row}]})
        tab.wait_for_timeout(500)
    wait_until(lambda: not np.array_equal(screenshot(tab)[68:86, 20:150], title))


def test_a_typed_value_is_taken_whole_or_refused(viewer, browse):
    def gain():
        return viewer.slider("gain", 1.0, 0, 20)

    gain()
    tab = browse(viewer.url)
    tab.wait_for_selector("[data-quality=lossless]")

    def enter(text):
        tab.mouse.click(*SLIDER_NUMBER)
        tab.wait_for_selector("input:focus")
        tab.keyboard.type(text)
        tab.keyboard.press("Enter")
        tab.wait_for_selector(".cugraft:focus")

    enter("2,75")
    wait_until(lambda: gain() == 2.75)
    for text, reason in [("50", "runs from 0 to 20"), ("1,000", "may be 1000 or 1.000"), ("q", "not a number")]:
        enter(text)
        says(tab, "log", reason)
    assert gain() == 2.75 and viewer.draw()


def test_a_name_is_text_and_a_screenshot_downloads(viewer, browse):
    tab = browse(viewer.url, 300, 200)
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.reload()
    shows(tab, viewer, (300, 200))
    wanted = cugraft.render(BALLS, size=(300, 200), **PLAIN).numpy()
    row, column = np.unravel_index(wanted.sum(2).argmax(), wanted.shape[:2])
    tab.mouse.click(int(column), int(row))
    says(tab, "log", "<img src=x onerror=alert(1)>: point")
    assert tab.locator("img").count() == 0
    with tab.expect_download() as download:
        tab.keyboard.press("p")
    assert difference(decoded(Path(download.value.path()).read_bytes()), wanted) < 0.1
    assert {url.split("/", 3)[2] for url in requested} == {viewer.url.split("/")[2]}


def test_the_overlay_is_sharp_over_a_poor_picture(serve, browse):
    url = serve().url
    with contextlib.closing(SlowLink(url, 30e3, 0.02)) as link:
        tabs = [browse(url), browse(link.url)]
        tabs[0].wait_for_selector("[data-quality]")
        # The buttons and the slider, whose text is bright.
        panels = lambda: [screenshot(tab)[48:140, 20:300] for tab in tabs]  # noqa: E731
        wait_until(lambda: np.array_equal(*(both := panels())) and (both[0].min(2) > 200).sum() > 100)
    assert tabs[0].title() == "cugraft: s"


def test_the_page_reconnects_and_says_why_it_cannot(viewer, browse):
    says(browse(viewer.url[:-3]), "status", "token is missing or out of date")
    with contextlib.closing(SlowLink(viewer.url, 1e9, 0)) as link:
        tab = browse(link.url, 300, 200)
        shows(tab, viewer, (300, 200))
        link.cut()
        says(tab, "status", "connection is lost")
        tab.get_by_role("status").wait_for(state="hidden")
        shows(tab, viewer, (300, 200))
        viewer.close()
        says(tab, "status", re.compile("^The program has ended.$"))


def test_a_download_that_is_cut_off_is_reported(browse):
    points = np.random.default_rng(2).random((100_000, 3))
    with (
        cugraft.Viewer(points, serve=True, port=0, **PLAIN) as viewer,
        contextlib.closing(SlowLink(viewer.url, 50e3, 0)) as link,
    ):
        tab = browse(link.url, 120, 100)
        tab.wait_for_selector("[data-quality=lossless]")
        tab.keyboard.press("e")
        says(tab, "log", "sending")
        link.cut()
        says(tab, "status", re.compile("^The download of cugraft-00000.ply was cut off.$"))
        tab.mouse.click(100, 90)
        tab.get_by_role("status").wait_for(state="hidden")


CELLS = [
    """import time, numpy as np, cugraft
viewer = cugraft.Viewer(np.eye(3), radius=0.3, background="black", size=(320, 200))
home = viewer.camera.position
display(viewer)
while viewer.draw() and np.allclose(viewer.camera.position, home, atol=0.01):
    time.sleep(0.05)
print("turned", "meanwhile")""",
    'cugraft.show(np.eye(3), radius=0.3, background="blue", size=(160, 100))',
]


@pytest.fixture
def jupyter_lab(tmp_path, jupyter):
    cells = [
        {
            "cell_type": "code",
            "id": str(number),
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for number, source in enumerate(CELLS)
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
    )
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ["CONFIG", "DATA", "RUNTIME"]}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stderr=subprocess.DEVNULL) as server:
        try:
            found = wait_until(
                lambda: [it.read_text() for it in tmp_path.glob("RUNTIME/jpserver-*.json") if it.stat().st_size]
            )
            info = json.loads(found[0])
            yield f"{info['url']}lab/tree/a.ipynb?token={info['token']}"
        finally:
            server.terminate()


def test_a_notebooks_widget_turns_while_a_cell_runs(jupyter_lab, chromium):
    with contextlib.closing(chromium.new_context(viewport={"width": 1100, "height": 1000})) as context:
        context.set_default_timeout(120_000)
        tab = context.new_page()
        tab.goto(jupyter_lab)
        tab.get_by_text("| Idle").wait_for()

        def run(cell):
            tab.locator(".jp-Cell .cm-content").nth(cell).click()
            tab.keyboard.press("Control+Enter")

        run(0)
        widget = tab.wait_for_selector(".cugraft[data-quality=lossless]")
        first = decoded(widget.screenshot())
        box = widget.bounding_box()
        tab.mouse.move(box["x"] + 150, box["y"] + 100)
        tab.mouse.down()
        tab.mouse.move(box["x"] + 200, box["y"] + 120, steps=4)
        tab.mouse.up()
        tab.get_by_text("turned meanwhile").wait_for()
        wait_until(lambda: difference(decoded(widget.screenshot()), first) > 2)
        # In JupyterLab, A adds a cell.
        tab.keyboard.press("a")
        run(1)
        shown = tab.locator(".cugraft[data-quality=lossless]").nth(1)
        assert tuple(decoded(shown.screenshot())[-5, -5]) == (0, 0, 255)
        assert tab.locator(".jp-Cell").count() == 2
