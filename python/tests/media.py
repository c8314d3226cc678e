"""Plain NumPy renderers of volumes and splats, in doubles, which share nothing with cugraft's."""

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y
from support import linear, rays

CUBE = ((-1, -1, -1), (1, 1, 1))


def span(eye, ways, bounds=CUBE):
    """Where each ray enters a box and leaves it. They are equal if it misses."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = (np.reshape(bounds, (2, 1, 1, 3)) - np.asarray(eye)[..., :]) / ways
    first = np.maximum(ends.min(0).max(-1), 0)
    return first, np.maximum(ends.max(0).min(-1), first)


def blend(field, points, bounds=CUBE):
    low, high = np.array(bounds, float)
    places = (points - low) / (high - low) * (np.array(field.shape[:3]) - 1)
    return map_coordinates(np.asarray(field, float), np.moveaxis(places, -1, 0), order=1, mode="nearest")


def march(medium, size, eye, target=(0, 0, 0), bounds=CUBE, steps=500, until=np.inf, since=0):
    """The light and the transmittance of each pixel. `medium` gives the extinction and the linear colour at points."""
    ways = rays(size, eye, target)
    first, last = (np.clip(end, since, until) for end in span(eye, ways, bounds))
    length = (last - first) / steps * np.linalg.norm(ways, axis=-1)
    light = np.zeros(ways.shape)
    through = np.ones(first.shape)
    for step in range(steps):
        extinction, colour = medium(eye + (first + (step + 0.5) / steps * (last - first))[..., None] * ways)
        share = through * -np.expm1(-extinction * length)
        light += share[..., None] * colour
        through -= share
    return light, through


def grey(field, density, bounds=CUBE, curve=((0, 0), (1, 1))):
    """A field from 0 to 1 in the colour map `gray`, as a medium."""

    def medium(points):
        values = blend(field, points, bounds)
        level = np.clip(np.floor(256 * values), 0, 255)
        return density * np.interp(values, *np.transpose(curve)), linear(level)[..., None]

    return medium


def blobs(shape, seed=0):
    """A smooth field from 0 to 1 with no symmetry, and with empty parts."""
    axes = np.stack(np.meshgrid(*[np.linspace(-1, 1, side) for side in shape], indexing="ij"), -1)
    centres = np.random.default_rng(seed).uniform(-0.7, 0.7, (5, 3))
    field = sum(np.exp(-8 * ((axes - centre) ** 2).sum(-1)) for centre in centres)
    return np.maximum(1.1 * field / field.max() - 0.1, 0).astype(np.float32)


def random_splats(count, seed=0, size=-2.8, harmonics=0):
    random = np.random.default_rng(seed)
    colours = random.normal(0, 0.4, (count, harmonics, 3)) if harmonics else random.uniform(0, 1, (count, 3))
    arrays = (
        random.uniform(-1, 1, (count, 3)),
        random.normal(size=(count, 4)),
        np.exp(random.normal(size, 0.7, (count, 3))),
        random.uniform(0, 1, count),
        colours,
    )
    return [array.astype(np.float32) for array in arrays]


def harmonic_colours(coefficients, ways):
    x, y, z = (ways / np.linalg.norm(ways, axis=-1, keepdims=True)).T
    polar, azimuth = np.arccos(z), np.arctan2(y, x)
    basis = []
    for degree in range(round(coefficients.shape[1] ** 0.5)):
        for order in range(-degree, degree + 1):
            value = sph_harm_y(degree, abs(order), polar, azimuth)
            basis.append(value.real if order == 0 else 2**0.5 * (value.imag if order < 0 else value.real))
    return np.maximum(np.einsum("kn,nkc->nc", basis, coefficients) + 0.5, 0)


def pinhole(size, eye, target=(0, 0, 0), fov=40):
    """Intrinsics and a pose, with OpenCV's axes."""
    focal = size[1] / 2 / np.tan(np.radians(fov / 2))
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, [0, 1, 0])
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(forward, right), forward
    pose[:3, 3] = -pose[:3, :3] @ eye
    return np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]), pose


def splat(arrays, size, intrinsics, pose, until=np.inf):
    """The stored colour, the alpha and the mean depth of each pixel, by the projected Gaussian's formula."""
    means, quaternions, scales, opacities, colours = (np.asarray(array, float) for array in arrays)
    seen = means @ pose[:3, :3].T + pose[:3, 3]
    if colours.ndim == 3:
        colours = harmonic_colours(colours, seen @ pose[:3, :3])
    axes = pose[:3, :3] @ Rotation.from_quat(np.roll(quaternions, -1, 1)).as_matrix() * scales[:, None]
    focal, principal = intrinsics[[0, 1], [0, 1]], intrinsics[:2, 2]
    centres = np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), -1) + 0.5
    picture = np.zeros((size[1], size[0], 4))
    through = np.ones((size[1], size[0]))
    for i in np.argsort(seen[:, 2], kind="stable"):
        depth = seen[i, 2]
        if depth < 0.01:
            continue
        place = focal * seen[i, :2] / depth + principal
        slopes = (np.clip(place, -0.15 * np.array(size), 1.15 * np.array(size)) - principal) / focal
        spread = np.column_stack([np.diag(focal), -focal * slopes]) / depth @ axes[i]
        offsets = centres - place
        inverse = np.linalg.inv(spread @ spread.T + 0.3 * np.eye(2))
        alpha = np.minimum(opacities[i] * np.exp(-0.5 * (offsets @ inverse * offsets).sum(-1)), 0.999)
        share = through * alpha * (alpha >= 1 / 255) * (depth < until)
        picture += share[..., None] * [*colours[i], depth]
        through -= share
    return picture[..., :3], 1 - through, picture[..., 3] / np.maximum(1 - through, 1e-9)


def worst(picture, expected):
    """The greatest difference from expected bytes."""
    return abs(picture.numpy().astype(float) - np.clip(expected, 0, 255)).max()
