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
def tabulate(waves: wp.array[wp.vec4], spacing: float, shift: float) -> None:
    """As in the scene, the sines and cosines are worked out once for each plane of samples."""
    i = wp.tid()
    angle = float(i) * spacing
    waves[i] = wp.vec4(wp.sin(angle + shift), wp.cos(angle + shift), wp.sin(angle), wp.cos(angle))


@wp.kernel
def sample(field: wp.array3d[float], waves: wp.array[wp.vec4]) -> None:
    i, j, k = wp.tid()
    x, y, z = waves[i], waves[j], waves[k]
    field[i, j, k] = x[0] * y[3] + y[2] * z[3] + z[2] * x[1]


def measure(n: int) -> dict[str, float]:
    field, waves = wp.empty((n, n, n), dtype=float), wp.empty(n, dtype=wp.vec4)
    mesher = IsoSurfaceMarchingCubes(n, n, n)

    def frame(time: float) -> None:
        wp.launch(tabulate, dim=n, inputs=[waves, 6 * math.pi / (n - 1), time])
        wp.launch(sample, dim=field.shape, inputs=[field, waves])
        mesher.surface(field, 0.0)
        wp.synchronize()

    median = median_microseconds(frame)
    frame(0.4)
    return {"frame_us": median, "vertices": len(mesher.verts)}


if __name__ == "__main__":
    print(json.dumps({"version": wp.__version__} | {n: measure(int(n)) for n in sys.argv[1:]}))
