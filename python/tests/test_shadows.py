"""Shadows, the ground and ambient occlusion, against geometry."""

import numpy as np
import pytest
from support import HALVES, SQUARE, covered, linear, rays

import cugraft
from cugraft import Mesh, Points

SIZE = (192, 144)
EYE = np.array([0, 4, 5.0])
VIEW = {"camera": EYE, "fov": 40, "background": "white", "size": SIZE}
FLOOR = SQUARE[:, [0, 2, 1]]
# docs/light.md gives the key lamp's place beside the camera.
BACK = EYE / np.linalg.norm(EYE)
LIGHT = np.array([-0.47, 0.62, 0.63]) @ [[1, 0, 0], np.cross(BACK, [1, 0, 0]), BACK]
LIGHT /= np.linalg.norm(LIGHT)


def on_floor():
    """What each pixel sees of the plane y = 0."""
    ways = rays(SIZE, EYE)
    return EYE - ways * EYE[1] / ways[..., 1:2]


def apart_from_light_through(centre):
    return np.linalg.norm(np.cross(on_floor() - centre, LIGHT), axis=-1)


def light_of(picture):
    return linear(picture.numpy())


def test_a_spheres_shadow_falls_where_the_light_says_at_any_scale(fresh):
    centre, radius = np.array([-0.6, 1.5, 0.5]), 0.5
    apart = apart_from_light_through(centre)
    # The last floor is far larger than the view, and needs the second shadow map.
    for scale, reach in [(1, 3), (1e-9, 3), (1e9, 3), (1, 400)]:
        things = [
            Mesh(scale * reach * FLOOR.astype(float), HALVES, color="#b08040"),
            Points([scale * centre], radius=scale * radius, color="red"),
        ]
        view = fresh | VIEW | {"camera": scale * EYE, "occlusion": False, "outputs": ["ids"]}
        plain, shadowed = (cugraft.render(things, shadows=shadows, **view) for shadows in (False, True))
        ratio = light_of(shadowed) / light_of(plain).clip(1e-4)
        is_floor = plain.ids.numpy() == 0
        is_floor &= np.all([np.roll(is_floor, step, (0, 1)) for step in [(0, 1), (0, -1), (1, 0), (-1, 0)]], 0)
        umbra = ratio[is_floor & (apart < radius - 0.25)]
        assert len(umbra) > 40
        # One factor for red, green and blue, so the hue stays.
        assert abs(umbra - 0.45).max() < 0.05
        # No acne: the rest of the floor is as it was, to the byte.
        assert (ratio[is_floor & (apart > radius + 0.3)] == 1).all()
        # The edge is soft, and is half dark where a point of light would put it.
        edge = ratio[is_floor & (abs(apart - radius) < 0.03), 0]
        assert abs(edge.mean() - 0.725) < 0.07
        assert edge.std() < 0.12


def test_the_ground_shows_only_a_shadow_which_meets_its_caster(fresh):
    centre = np.array([0, 0.8, 0])
    ball = Points([centre], radius=0.8, color="red")
    view = fresh | VIEW | {"ground": True, "occlusion": False}
    picture = cugraft.render(ball, **view)
    apart = apart_from_light_through(centre)
    to_centre = centre - EYE
    ways = rays(SIZE, EYE)
    is_open = np.linalg.norm(np.cross(ways, to_centre), axis=-1) / np.linalg.norm(ways, axis=-1) > 0.85
    assert (picture.numpy()[is_open & (apart > 1.1)] == 255).all()
    umbra = light_of(picture)[is_open & (apart < 0.62)]
    assert len(umbra) > 30
    assert abs(umbra - 0.45).max() < 0.05

    # With no background, the shadow is black with an alpha, and looks the same on a white page.
    clear = cugraft.render(ball, **view | {"background": "transparent"}).numpy()
    assert (clear[is_open & (apart > 1.1), 3] == 0).all()
    alpha = clear[..., 3:] / 255
    on_white = clear[..., :3] * alpha + 255 * (1 - alpha)
    assert abs(on_white - picture.numpy())[is_open].max() <= 2


def test_a_transparent_caster_stops_its_share_of_the_light(fresh):
    pane = 0.8 * FLOOR + [-0.8, 1.6, 0.6]
    things = [Mesh(3 * FLOOR, HALVES, color="#b08040"), Mesh(pane, HALVES, color="blue", opacity=0.4)]
    view = fresh | VIEW | {"occlusion": False, "shadows": True}
    light = light_of(cugraft.render(things, **view))
    is_under = apart_from_light_through(pane.mean(0)) < 0.3
    assert is_under.sum() > 40
    assert abs(light[is_under] / light[120, 96] - (1 - 0.55 * 0.4)).max() < 0.03

    # One that is behind the floor takes no more.
    behind = Mesh(pane - 3 * LIGHT, HALVES, color="blue", opacity=0.9)
    light = light_of(cugraft.render([*things, behind], **view))
    assert abs(light[is_under] / light[120, 96] - (1 - 0.55 * 0.4)).max() < 0.03


def test_a_corner_is_occluded_and_an_open_floor_is_not(fresh):
    wall = 3 * SQUARE + [0, 3, -1]
    things = [Mesh(3 * FLOOR, HALVES, color="#b08040"), Mesh(wall, HALVES, color="#4080b0")]
    view = fresh | VIEW | {"depth": True}
    plain = cugraft.render(things, occlusion=False, **view)
    occluded = cugraft.render(things, **view)
    ratio = light_of(occluded) / light_of(plain)
    x, _, z = on_floor().transpose(2, 0, 1)
    is_middle = abs(x) < 1.5
    corner, near, far = (
        ratio[is_middle & (z > low) & (z < high)] for low, high in [(-0.95, -0.85), (-0.7, -0.6), (0.3, 2)]
    )
    assert corner.mean() < 0.7 < near.mean() < 0.99
    assert np.ptp(corner, axis=-1).max() < 0.04
    assert (far == 1).all()
    assert (cugraft.render(things, **view).numpy() == occluded.numpy()).all()

    # What is far in front of a surface leaves no halo on it.
    things = [Mesh(9 * SQUARE + [0, 0, -3], HALVES, color="#4080b0"), Mesh(0.4 * SQUARE + EYE / 2, HALVES, color="red")]
    plain = cugraft.render(things, occlusion=False, **view)
    assert (cugraft.render(things, **view).numpy() == plain.numpy()).all()

    # Unlit colours stay exact.
    things = [Mesh(3 * FLOOR, HALVES, color="#b08040", lit=False), Mesh(wall, HALVES, color="#4080b0")]
    assert (cugraft.render(things, **view).numpy()[is_middle & (z > -0.9) & (z < 2)] == [0xB0, 0x80, 0x40]).all()


def test_a_bare_cloud_is_darker_in_its_hollows(fresh):
    x, z = np.random.default_rng(0).uniform(-2, 2, (2, 60_000))
    points = np.stack([x, 0.5 * np.cos(3 * x), z], 1)
    view = fresh | VIEW | {"color": "#b08040", "point_size": 14, "depth": True}
    plain = cugraft.render(points, occlusion=False, **view)
    ratio = (light_of(cugraft.render(points, **view)) / light_of(plain))[..., 0]
    heights = (EYE + rays(SIZE, EYE) * np.where(covered(plain), plain.depth.numpy(), np.nan)[..., None])[..., 1]
    assert ratio[heights < -0.45].mean() < 0.9 * ratio[heights > 0.45].mean()


def test_a_viewers_switches_last_until_they_are_given_again(fresh):
    with cugraft.Viewer(Points([[0, 0.8, 0]], radius=0.8, color="red"), occlusion=False, **fresh | VIEW) as viewer:
        plain = viewer.capture().numpy()
        grounded = viewer.capture(ground=True).numpy()
        assert grounded.sum() < plain.sum()
        assert (viewer.capture().numpy() == grounded).all()
        assert (viewer.capture(ground=False).numpy() == plain).all()


@pytest.mark.parametrize("raster", ["hardware", "cuda"])
def test_each_rasteriser_gives_the_same_picture(fresh, raster):
    things = [Points([[0, 0.8, 0]], radius=0.8, color="red"), Mesh(SQUARE + np.array([1, 1, 0.3]), HALVES, opacity=0.5)]
    view = fresh | VIEW | {"ground": True}
    expected = cugraft.render(things, **view | {"raster": "compute"}).numpy().astype(int)
    picture = cugraft.render(
        things, **view | {"raster": raster, "validate": raster != "cuda" and "validate" in fresh}
    ).numpy()
    assert (abs(picture - expected).max(-1) > 3).mean() < 0.003
