"""Times Taichi's GGUI from a PyTorch tensor of points to a 1920×1080 picture on the host.

Usage: taichi_points.py COUNT  The last line printed is JSON, with the median microseconds.
"""

import sys
from typing import Any

import taichi as ti
import torch
from ggui import report


def main() -> None:
    count = int(sys.argv[1])
    ti.init(arch=ti.gpu)
    points, field = torch.rand(count, 3, device="cuda") * 2 - 1, ti.Vector.field(3, ti.f32, count)
    window = ti.ui.Window("points", (1920, 1080), vsync=False, show_window=False)
    scene, camera = window.get_scene(), ti.ui.Camera()
    camera.position(2.4, 2.0, 3.2)
    camera.lookat(0, 0, 0)
    camera.fov(40)

    def frame(time: float) -> Any:
        field.from_torch(points)
        scene.set_camera(camera)
        scene.point_light(pos=(2, 4, 2), color=(1, 1, 1))
        # About two pixels wide, as cugraft's are.
        scene.particles(field, radius=0.003)
        window.get_canvas().scene(scene)
        return window.get_image_buffer_as_numpy()

    report(frame)


if __name__ == "__main__":
    main()
