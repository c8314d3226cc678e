"""Times Taichi's GGUI on the `wave` scene at 1920×1080: a kernel, a lit draw, and the picture on the host.

Usage: taichi_wave.py N  The last line printed is JSON, with the median microseconds.
"""

import sys
from typing import Any

import numpy as np
import taichi as ti
from ggui import report

N = int(sys.argv[1])
ti.init(arch=ti.gpu)
positions, normals = (ti.Vector.field(3, ti.f32, N * N) for _ in range(2))


@ti.kernel
def lift(time: float):  # type: ignore[no-untyped-def]  # Taichi refuses `-> None`.
    for row, column in ti.ndrange(N, N):
        place = ti.Vector([column, row]) * (2 / (N - 1)) - 1
        sine, cosine = ti.sin(4 * place + time), ti.cos(4 * place + time)
        normal = ti.Vector([-2 * cosine.x * cosine.y, 1, 2 * sine.x * sine.y])
        positions[row * N + column] = ti.Vector([place.x, 0.5 * sine.x * cosine.y, place.y])
        normals[row * N + column] = normal.normalized()


def main() -> None:
    cells = np.arange(N * N, dtype=np.int32).reshape(N, N)[:-1, :-1].reshape(-1, 1)
    corners = (cells + np.array([0, N, 1, N, N + 1, 1], dtype=np.int32)).ravel()
    indices = ti.field(ti.i32, len(corners))
    indices.from_numpy(corners)
    window = ti.ui.Window("wave", (1920, 1080), vsync=False, show_window=False)
    scene, camera = window.get_scene(), ti.ui.Camera()
    camera.position(1.8, 1.8, 2.6)
    camera.lookat(0, 0, 0)

    def frame(time: float) -> Any:
        lift(time)
        scene.set_camera(camera)
        scene.point_light(pos=(2, 4, 2), color=(1, 1, 1))
        scene.mesh(positions, indices=indices, normals=normals)
        window.get_canvas().scene(scene)
        return window.get_image_buffer_as_numpy()

    report(frame)


if __name__ == "__main__":
    main()
