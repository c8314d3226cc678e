"""A test that lacks something is skipped, unless CUGRAFT_TESTS_REQUIRE names that thing."""

import contextlib
import functools
import importlib
import os
import shutil
import subprocess

import pytest

import cugraft


def lacking(what):
    if what in os.environ.get("CUGRAFT_TESTS_REQUIRE", "").split(","):
        pytest.fail(f"{what} is required, and it is missing")
    pytest.skip(f"needs {what}")


@functools.cache
def has_gpu():
    with cugraft.Viewer(1, size=(8, 8)) as viewer:
        return viewer.device != "cpu"


def imported(name):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        return importlib.import_module(name)
    except ImportError:
        lacking(name)


@pytest.fixture
def gpu():
    if not has_gpu():
        lacking("gpu")


@pytest.fixture
def no_gpu():
    """For work that could leave a GPU unable to draw."""
    if has_gpu():
        pytest.skip("only for a driver that draws on the CPU")


@pytest.fixture(params=["compute", "hardware"])
def wild_raster(request):
    """Each rasteriser that may be given wild numbers."""
    if request.param == "hardware":
        request.getfixturevalue("no_gpu")
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def on(backend, request):
    """The keywords for a small, validated picture on each back end."""
    # A test that chooses its own rasteriser keeps it.
    if (raster := os.environ.get("CUGRAFT_TESTS_RASTER")) and "raster" not in request.fixturenames:
        return {"backend": backend, "raster": raster, "size": (96, 64)}
    return {"backend": backend, "validate": True, "size": (96, 64)}


@pytest.fixture
def fresh(on):
    """As `on`, in a session of its own. A session's pipelines serve all that it has drawn, and so take long to make."""
    cugraft._render._cached = None
    yield on
    cugraft._render._cached = None


@pytest.fixture(params=["compute", "cuda"])
def each_raster(backend, request):
    """As `on`, for Vulkan's compute shaders and for kernels."""
    return {"backend": backend, "raster": request.param, "validate": request.param != "cuda", "size": (96, 64)}


@pytest.fixture
def draw(each_raster):
    """`render` with those keywords, on black, and by default from above a corner."""

    def draw(things, camera=(2.2, 1.5, 3.1), **keywords):
        plain = {"background": "black", "occlusion": False} | ({"fov": 40} if isinstance(camera, tuple) else {})
        return cugraft.render(things, camera=camera, **{**each_raster, **plain, **keywords})

    return draw


@pytest.fixture
def torch():
    return imported("torch")


@pytest.fixture
def cupy(gpu):
    return imported("cupy")


@pytest.fixture
def laspy():
    return imported("laspy")


@pytest.fixture
def jupyter():
    for name in ["jupyterlab", "anywidget"]:
        imported(name)


@pytest.fixture
def ffmpeg():
    if not shutil.which("ffmpeg"):
        lacking("ffmpeg")


@pytest.fixture
def display():
    """The environment of a program on a new virtual display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        lacking("xvfb")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1000x700x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            yield {key: value for key, value in os.environ.items() if "WAYLAND" not in key} | {"DISPLAY": f":{number}"}
        finally:
            server.terminate()


@pytest.fixture
def watch():
    """Opens pages that have no browser, and closes them at the end."""
    imported("websockets")
    from pages import WatchingPage

    with contextlib.ExitStack() as stack:
        yield lambda url, size=(160, 120): stack.enter_context(contextlib.closing(WatchingPage(url, size)))


@pytest.fixture
def program():
    """The path of the `cugraft` command."""
    return os.environ.get("CUGRAFT") or lacking("command")


@pytest.fixture
def serve(program, tmp_path):
    """Starts the command on a small scene in `tmp_path`, and returns its process, which has its `url`."""
    imported("websockets")
    from pages import KERNEL, SCENE

    (tmp_path / "s.toml").write_text(SCENE)
    (tmp_path / "s.cu").write_text(KERNEL)
    with contextlib.ExitStack() as stack:

        def start(*flags):
            command = [program, "s.toml", "--serve", *flags, *([] if "--port" in flags else ["--port", "0"])]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            # What a page shows must not depend on how busy the machine is.
            environment = os.environ | {"CUGRAFT_FULL_QUALITY": "1"}
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes))
            stack.callback(process.terminate)
            process.url = process.stdout.readline().strip()
            return process

        yield start


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or lacking("chromium")
    imported("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Opens tabs. An error in a page's script fails the test."""
    errors = []
    with contextlib.ExitStack() as stack:

        def open_tab(url, width=640, height=400, **options):
            context = chromium.new_context(viewport={"width": width, "height": height}, **options)
            stack.callback(context.close)
            context.set_default_timeout(120_000)
            tab = context.new_page()
            tab.on("pageerror", lambda error: errors.append(error))
            tab.goto(url)
            return tab

        yield open_tab
    assert not errors
