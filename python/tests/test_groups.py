"""Four ranks with gloo draw the picture of one."""

import subprocess
import sys

import numpy as np
import pytest

RANK = """
import sys
import numpy as np, torch, torch.distributed as dist
import cugraft

rank, backend, folder = int(sys.argv[1]), sys.argv[2], sys.argv[3]
dist.init_process_group("gloo", store=dist.FileStore(folder + "/store", 4), rank=rank, world_size=4)
random = np.random.default_rng(5)
points = random.normal(size=(3000, 3)).astype(np.float32)
points = points[points[:, 0].argsort()]
corners = (random.normal(size=(60, 1, 3)) + 0.6 * random.normal(size=(60, 3, 3))).astype(np.float32)

def things(parts):
    # The last rank has nothing.
    dots = np.concatenate([points[1000 * it : 1000 * it + 1000] for it in parts])
    triangles = np.concatenate([corners[20 * it : 20 * it + 20] for it in parts]).reshape(-1, 3)
    return {
        "dots": cugraft.Points(dots, scalars=dots[:, 0], legend="x"),
        "shards": cugraft.Mesh(triangles, np.arange(len(triangles)).reshape(-1, 3)),
        "alike": cugraft.Points(dots[::8] * 1.1, scalars=np.full(len(dots[::8]), 3.0), legend="three"),
        "glow": cugraft.Points(dots[::10] * 0.9, additive=True, color="red", point_size=20),
    }

def save(name, picture):
    arrays = {it: getattr(picture, it).numpy() for it in ["depth", "normals", "ids"]}
    np.savez(f"{folder}/{name}.npz", rgb=picture.numpy(), **arrays)

options = {"size": (320, 200), "backend": backend, "raster": "cuda", "outputs": ["depth", "normals", "ids"]}
batch = cugraft.Camera.look_at([[5, 2, 6], [-4, 1, 5]])
for name, view in {"fitted": {}, "batch": {"camera": batch, "antialias": False}}.items():
    save(f"{name}-{rank}", cugraft.render(things([rank]), group=dist.group.WORLD, **view, **options))
    if rank == 0:
        save(name, cugraft.render(things(range(4)), **view, **options))

for mistake in [{"size": (64, 64)}, {"camera": (1, 2, 9)}, {"sky": "nonsense"}, {"outputs": []}]:
    try:
        cugraft.render(things([rank]), group=dist.group.WORLD, **options | (mistake if rank == 2 else {}))
    except (ValueError, cugraft.Error) as error:
        print(str(error).splitlines()[0])
for keywords in [
    {"scalars": points[:, 0], "range": (0, rank + 1)},
    {"camera": cugraft.Camera.look_at([[5, 2, 6], [-4, 1, 5 + rank]])},
    {"colors": np.full((3000, 3), [0.0, 0.5, 0.7, 200.0][rank])},
    {"colors": np.full((3000, 3), [0.0, 90.0, 70.0, 200.0][rank])},
]:
    try:
        cugraft.render(points, group=dist.group.WORLD, **keywords, **options)
    except (ValueError, cugraft.Error) as error:
        print(str(error).splitlines()[0])
dist.destroy_process_group()
"""


@pytest.mark.usefixtures("torch")
def test_four_ranks_draw_the_picture_of_one_and_fail_together(backend, tmp_path):
    command = [sys.executable, "-c", RANK]
    ranks = [
        subprocess.Popen([*command, str(it), backend, tmp_path], stdout=subprocess.PIPE, text=True) for it in range(4)
    ]
    try:
        said = [rank.communicate(timeout=240)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0] * 4
    for name in ["fitted", "batch"]:
        whole = np.load(tmp_path / f"{name}.npz")
        assert set(whole["ids"].flat) == {-1, 0, 1, 2}
        for rank in range(4):
            joined = np.load(tmp_path / f"{name}-{rank}.npz")
            assert abs(joined["rgb"].astype(int) - whole["rgb"]).max() <= 1
            assert (joined["ids"] == whole["ids"]).all()
            assert np.allclose(joined["depth"], whole["depth"], rtol=1e-5)
            assert np.allclose(joined["normals"], whole["normals"], atol=1e-4)
    for lines in said:
        errors = [line for line in lines.splitlines() if not line.startswith("[Gloo]")]
        parts = ["same `size`", "same camera", "`sky` must be", "same `outputs`", "same `range`"]
        parts += ["same cameras", "run to 1 in rank 1, and to 255 in rank 3"]
        for error, part in zip(errors, parts, strict=True):
            assert part in error
