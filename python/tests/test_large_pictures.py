"""A picture that is drawn in strips, against one with a few rows less that is drawn at once."""

import numpy as np
from support import HALVES, SQUARE

import cugraft as cg

WIDTH = 16384
"""At this width, a strip has 256 rows, and a picture of over 512 has strips."""


def test_strips_join_without_a_trace(fresh):
    random = np.random.default_rng(1)
    things = [
        cg.Points(random.uniform(-1, 1, (40, 3)) * [1, 1, 0.3], radius=0.17, color="orange"),
        cg.Mesh(SQUARE * [1.2, 1.2, 0] - [0, 0, 0.2], HALVES, color="white"),
        cg.Mesh(SQUARE * [0.4, 1.4, 0] + [0, 0, 0.6], HALVES, color="blue", opacity=0.4),
        cg.Points(random.uniform(-1, 1, (200, 3)), additive=True, point_size=12, color="red"),
    ]

    def picture(height):
        lens = np.array([[900, 0, WIDTH / 2], [0, 900, 300], [0, 0, 1.0]])
        pose = np.diag([1.0, -1, -1, 1])
        pose[2, 3] = 4
        camera = cg.Camera(K=lens, world_to_camera=pose)
        found = cg.render(
            things, camera=camera, background="black", outputs=["ids"], **fresh | {"size": (WIDTH, height)}
        )
        middle = np.s_[:505, WIDTH // 2 - 400 : WIDTH // 2 + 400]
        return found.numpy()[middle].astype(int), found.ids.numpy()[middle], found.ids.numpy()[-1]

    (whole, whole_ids, _), (strips, strip_ids, last_ids) = picture(512), picture(514)
    assert (whole_ids != strip_ids).mean() < 1e-4 and set(whole_ids[256]) == set(last_ids) | {0} == {-1, 0, 1, 2}
    # Occlusion reaches by a share of the height, and looks no lower than the last row.
    errors = abs(whole - strips).max(-1)[:450]
    assert errors.mean() < 0.5 and errors.mean(1).max() < 1.5
