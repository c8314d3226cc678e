"""The GIL, Ctrl-C, forks and the interpreter's end."""

import signal

import pytest
from support import finished, run, started

# A frame takes about `seconds`. The kernel reads a clock, so a busy machine does not stretch it.
KERNEL = """
#ifdef __linux__
extern "C" long time(long*) noexcept;
#endif
__device__ long long now() {
#ifndef __linux__
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1000000000;
#else
    return time(nullptr);
#endif
}
__global__ void dawdle(float3* point, int seconds) {
    for (long long end = now() + seconds; now() < end;) {}
    point->x += 1;
}
"""
SCENE = """
source = "slow.cu"
params = { seconds = 0 }
buffers = { point = { type = "float3", count = 1 } }
steps = [{ kernel = "dawdle", blocks = 1, block = 1, args = ["point", "seconds"] }]
draw = { primitive = "points", positions = "point" }
"""


@pytest.fixture
def slow(tmp_path, backend):
    """Code that opens the scene. While the main thread waits, another prints a line, so it must have had the GIL."""
    (tmp_path / "slow.cu").write_text(KERNEL)
    (tmp_path / "slow.toml").write_text(SCENE)
    return f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scene = cugraft.Scene({str(tmp_path / "slow.toml")!r}, backend={backend!r}, size=(16, 16))
        scene.capture().numpy()
        threading.Timer(0.5, print, ["waiting"]).start()
    """


@pytest.mark.parametrize("wait", ["scene.wait()", "scene.read('point')", "scene.capture().numpy()"])
def test_ctrl_c_ends_a_wait_and_the_scene_goes_on(slow, wait):
    with started(f"""{slow}
        scene.params["seconds"] = 4
        scene.step()
        scene.params["seconds"] = 0
        try:
            {wait}
        except KeyboardInterrupt as stop:
            print("interrupted")
        scene.capture().numpy()
        print(scene.read("point")[0, 0] == scene.frame)
    """) as child:
        assert child.stdout.readline() == "waiting\n"
        child.send_signal(signal.SIGINT)
        assert finished(child).split() == ["interrupted", "True"]


def test_ctrl_c_ends_a_program_whose_kernel_is_stuck(slow, backend):
    if backend == "cuda":
        pytest.skip("a kernel that is left running can upset the driver for other tests")
    with started(f"""{slow}
        scene.params["seconds"] = 1000
        scene.step()
        scene.wait()
    """) as child:
        assert child.stdout.readline() == "waiting\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        assert child.returncode == -signal.SIGINT


def test_the_interpreter_ends_cleanly_with_everything_open(backend):
    code = f"""
        import threading
        on = dict(backend={backend!r}, size=(64, 64), validate=True)
        viewer = cugraft.Viewer(100, **on)
        viewer._cycle = viewer
        kept = viewer.vertices, viewer.vertices.__dlpack__(), viewer.capture().numpy(), cugraft.render(np.eye(3), **on)
        busy, has_drawn = cugraft.Viewer(100, **on), threading.Event()

        def draw():
            try:
                while busy.draw(np.eye(3)):
                    has_drawn.set()
            except ValueError:
                pass

        threading.Thread(target=draw, daemon=True).start()
        has_drawn.wait()
        print(viewer.draw())
    """
    assert run(code) == "True"


def test_a_forked_child_is_refused_and_ends(backend):
    code = f"""
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        viewer = cugraft.Viewer(10, backend={backend!r}, size=(16, 16))
        viewer.draw()
        if os.fork() == 0:
            try:
                cugraft.render(np.eye(3))
            except cugraft.Error as error:
                print("spawn" in str(error))
            del viewer
            os._exit(0)
        print(os.wait()[1], viewer.draw())
    """
    assert run(code).split() == ["True", "0", "True"]
