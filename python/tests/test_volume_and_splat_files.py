"""Volumes and splats from files that nibabel and NumPy write, against plain renderers."""

import gc

import numpy as np
import pytest
from conftest import imported
from media import blend, blobs, grey, march, pinhole, random_splats, splat, worst
from scipy.spatial.transform import Rotation
from support import covered, encoded, rays

import cugraft as cg

SIZE = (96, 64)
EYE = (2.2, 1.5, 3.1)
GREY = {"range": (0, 1), "cmap": "gray"}
FIELD = blobs((24, 20, 16))
SPACING = np.diag([0.75, 1, 1.25])
TURN = Rotation.from_rotvec((0.4, 0.9, -0.3)).as_matrix()
MIDDLE = np.array([40, -70, 25])


@pytest.fixture
def nibabel():
    return imported("nibabel")


def save_nifti(nibabel, path, axes, form):
    """Saves FIELD with its middle at MIDDLE, if the form can say so. Returns the matrix that places it."""
    matrix = nibabel.affines.from_matvec(axes, MIDDLE - axes @ (np.array(FIELD.shape) - 1) / 2)
    image = (nibabel.Nifti2Image if form == "qform" else nibabel.Nifti1Image)(FIELD, None)
    if form == "spacing":
        matrix[:3, 3] = 0
        image.header.set_zooms(np.diag(axes))
    else:
        getattr(image, f"set_{form}")(matrix, code=1)
    image.to_filename(path)
    return matrix


def indices_at(points, matrix):
    return (points - matrix[:3, 3]) @ np.linalg.inv(matrix[:3, :3]).T


@pytest.mark.parametrize(
    ("axes", "form", "has_pose"),
    [
        (SPACING, "spacing", False),
        (SPACING, "sform", False),
        (SPACING * [-1, 1, 1], "sform", True),
        (SPACING[[2, 0, 1]], "sform", True),
        (TURN @ SPACING * [1, 1, -1], "qform", True),
        (TURN @ (SPACING + np.eye(3, k=1) / 2), "sform", True),
    ],
)
def test_a_nifti_file_and_its_surface_are_where_its_matrix_says(draw, nibabel, tmp_path, axes, form, has_pose):
    matrix = save_nifti(nibabel, tmp_path / "head.nii.gz", axes, form)
    loaded = cg.load(tmp_path / "head.nii.gz")
    assert list(loaded) == ["head"] and hasattr(loaded["head"], "poses") == has_pose
    last = np.array(FIELD.shape) - 1
    target = nibabel.affines.apply_affine(matrix, last / 2)
    eye = target + 10 * np.array(EYE)

    def medium(points):
        indices = indices_at(points, matrix)
        extinction, colour = grey(FIELD, 0.7, (0 * last, last))(indices)
        return extinction * ((indices >= 0) & (indices <= last)).all(-1), colour

    light, through = march(medium, SIZE, eye, target, (target - 20, target + 20), steps=500)
    view = {"camera": tuple(eye), "target": tuple(target)}
    errors = abs(draw(cg.Volume(loaded, density=0.7, **GREY), **view).numpy() - encoded(light))
    assert through.min() < 0.3 and np.quantile(errors, 0.999) < 2.5

    surface = draw(cg.Isosurface(loaded, level=0.4), depth=True, antialias=False, **view)
    seen = covered(surface)
    points = eye + surface.depth.numpy()[seen, None] * rays(SIZE, eye, target)[seen]
    values = blend(FIELD, indices_at(points, matrix), (0 * last, last))
    assert seen.sum() > 200 and np.quantile(abs(values - 0.4), 0.95) < 0.02


def test_a_nifti_files_values_are_nibabels_in_the_files_order(nibabel, tmp_path):
    image = nibabel.Nifti1Image(np.stack([1000 * FIELD - 300, FIELD], -1), np.eye(4))
    image.set_data_dtype(np.int16)
    image.to_filename(tmp_path / "series.nii")
    with pytest.warns(match="only the first of 2 volumes"):
        field = cg.load(tmp_path / "series.nii")["series"].field
    gc.collect()
    assert np.allclose(field, nibabel.load(tmp_path / "series.nii").get_fdata()[..., 0], atol=1e-3)
    assert field.flags.f_contiguous and not field.flags.owndata


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("dtype", "channels"), [(">f8", ()), ("f2", ()), ("?", ()), ("u1", (3,)), ("f4", (4,))])
def test_a_npy_file_is_drawn_as_its_array_is(draw, tmp_path, order, dtype, channels):
    field = np.stack([blobs(FIELD.shape, seed) for seed in range(*channels)], -1) if channels else FIELD
    field = np.asarray(255 * field if dtype == "u1" else field, dtype, order)
    np.save(tmp_path / "field.npy", field)
    loaded = cg.load(tmp_path / "field.npy")["field"]
    assert np.array_equal(loaded.field, field) and loaded.field.dtype.name == field.dtype.name
    expected = draw(cg.Volume(field.astype(field.dtype.name))).numpy()
    assert worst(draw(loaded), expected) <= 1 and expected.max() > 100


def test_what_is_no_volume_is_refused(nibabel, tmp_path):
    nibabel.Nifti1Pair(FIELD, np.eye(4)).to_filename(tmp_path / "pair.hdr")
    nibabel.Nifti1Image(FIELD.astype(np.complex64), np.eye(4)).to_filename(tmp_path / "waves.nii")
    np.save(tmp_path / "points.npy", np.zeros((9, 3)))
    for name, words in [("pair.hdr", "into one .nii"), ("waves.nii", "complex"), ("points.npy", "three sides")]:
        with pytest.raises(cg.Error, match=words):
            cg.load(tmp_path / name)


def save_splat_ply(path, means, quaternions, scales, opacities, harmonics):
    """As 3DGS writes it: logarithms, logits, and each channel's further harmonics together."""
    groups = {
        "f_dc": harmonics[:, 0],
        "f_rest": harmonics[:, 1:].transpose(0, 2, 1).reshape(len(means), -1),
        "scale": np.log(scales),
        "rot": quaternions,
    }
    names = ["x", "y", "z", "opacity", *(f"{key}_{i}" for key, it in groups.items() for i in range(it.shape[1]))]
    rows = np.column_stack([means, np.log(opacities / (1 - opacities)), *groups.values()])
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(rows)}\n"
    header += "".join(f"property float {name}\n" for name in names) + "end_header\n"
    path.write_bytes(header.encode() + rows.astype("<f4").tobytes())


@pytest.mark.parametrize("harmonics", [1, 16])
def test_a_ply_file_gives_splats_or_their_coloured_centres(draw, tmp_path, harmonics):
    arrays = random_splats(300, harmonics=harmonics)
    save_splat_ply(tmp_path / "scan.ply", *arrays)
    loaded = cg.load(tmp_path / "scan.ply")
    assert np.array_equal(loaded["scan"].colors, arrays[4])
    colour, alpha, depth = splat(arrays, SIZE, *pinhole(SIZE, EYE))
    picture = draw(loaded, depth=True)
    assert worst(picture, 255 * colour) < 1.5
    assert np.allclose(picture.depth.numpy()[alpha > 0.51], depth[alpha > 0.51], rtol=2e-3)

    centres = cg.Points(arrays[0], colors=np.clip(0.5 + 0.2820948 * arrays[4][:, 0], 0, 1), radius=0.05)
    assert worst(draw(cg.Points(loaded, radius=0.05)), draw(centres).numpy()) <= 1


def test_a_splat_file_gives_splats(draw, tmp_path):
    means, _, scales, _, _ = random_splats(200)
    packed = np.random.default_rng(1).integers(0, 256, (200, 8), np.uint8)
    np.hstack([means.view(np.uint8), scales.view(np.uint8), packed]).tofile(tmp_path / "scan.splat")
    arrays = [means, packed[:, 4:] - 128.0, scales, packed[:, 3] / 255, packed[:, :3] / 255]
    colour, _, _ = splat(arrays, SIZE, *pinhole(SIZE, EYE))
    assert worst(draw(cg.load(tmp_path / "scan.splat")), 255 * colour) < 1.5
