"""Times NVIDIA Warp on the `isosurface` scene's gyroid: the field and its mesh, with no picture.

Usage: warp_isosurface.py N...  The last line printed is JSON, with the median microseconds for each N.
"""

import json
import math
import sys

import warp as wp
from timing import median_microseconds
from warp.geometry import IsoSurfaceMarchingCubes


@wp.kernel
def sample(field: wp.array3d[float], spacing: float, shift: float) -> None:
    i, j, k = wp.tid()
    p = wp.vec3(float(i), float(j), float(k)) * spacing + wp.vec3(shift, 0.0, 0.0)
    field[i, j, k] = wp.dot(
        wp.vec3(wp.sin(p[0]), wp.sin(p[1]), wp.sin(p[2])),
        wp.vec3(wp.cos(p[1]), wp.cos(p[2]), wp.cos(p[0])),
    )


def measure(n: int) -> dict[str, float]:
    field = wp.empty((n, n, n), dtype=float)
    mesher = IsoSurfaceMarchingCubes(n, n, n)

    def frame(time: float) -> None:
        wp.launch(sample, dim=field.shape, inputs=[field, 6 * math.pi / (n - 1), time])
        mesher.surface(field, 0.0)
        wp.synchronize()

    median = median_microseconds(frame)
    frame(0.4)
    return {"frame_us": median, "vertices": len(mesher.verts)}


if __name__ == "__main__":
    print(json.dumps({"version": wp.__version__} | {n: measure(int(n)) for n in sys.argv[1:]}))
