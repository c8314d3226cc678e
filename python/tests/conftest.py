"""A test that lacks something is skipped, unless CUGRAFT_TESTS_REQUIRE names that thing."""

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
def torch():
    return imported("torch")


@pytest.fixture
def cupy(gpu):
    return imported("cupy")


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
