"""Each example runs, and its picture shows something that has changed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import imported


def picture_and_output(example, size, frames, folder):
    script, out = Path(__file__).parent.parent / "examples" / f"{example}.py", folder / f"{frames}.png"
    command = [sys.executable, script, "--size", str(size), "--frames", str(frames), "--out", out]
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout
    return np.asarray(imported("PIL.Image").open(out), int), said


@pytest.mark.parametrize(
    ("example", "library", "size"),
    [("torch_particles", "torch", 20000), ("torch_rings", "torch", 2000), ("cupy_wave", "cupy", 128)],
)
def test_a_simulation_moves(request, tmp_path, example, library, size):
    request.getfixturevalue(library)
    first, later = (picture_and_output(example, size, frames, tmp_path)[0] for frames in (1, 40))
    assert (abs(first - later).max(-1) > 30).mean() > 0.02


def test_the_network_learns_its_field(torch, tmp_path):
    first, later = (picture_and_output("torch_sdf", 24, frames, tmp_path) for frames in (1, 100))
    errors = [float(said.split()[-1]) for _, said in (first, later)]
    assert errors[1] < min(0.03, errors[0] / 3)
    assert (later[0][..., 0] - later[0][..., 2] > 40).mean() > 0.02


def test_a_network_learns_from_pictures_in_its_own_graph(gpu, torch, tmp_path):
    first, later = (picture_and_output("torch_one_launch", 128, frames, tmp_path) for frames in (1, 600))
    errors = [float(said.split()[-1]) for _, said in (first, later)]
    assert errors[1] < errors[0] / 3
    assert (later[0][..., 0] - later[0][..., 2] > 40).mean() > 0.005


def test_the_grid_learns_its_knot(torch, tmp_path):
    first, later = (picture_and_output("torch_density_grid", 24, frames, tmp_path) for frames in (1, 100))
    errors = [float(said.split()[-1]) for _, said in (first, later)]
    assert errors[1] < errors[0] / 5
    assert (np.ptp(later[0], axis=-1) > 60).mean() > 0.05 > (np.ptp(first[0], axis=-1) > 60).mean()
