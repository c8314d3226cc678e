"""Transparent objects against the over operator, and pictures with an alpha."""

import itertools

import numpy as np
import PIL.Image
import pytest
from support import FACING, HALVES, SQUARE, encoded, linear, pixel_of

import cugraft
from cugraft import Mesh

WHITE = FACING | {"background": "white"}


def over(layers, behind=(255, 255, 255)):
    """`layers` are sRGB bytes and opacities, from the nearest."""
    light = linear(behind)
    for colour, opacity in reversed(layers):
        light = opacity * linear(colour) + (1 - opacity) * light
    return encoded(light)


def pane(z, colour, opacity, corners=SQUARE):
    return Mesh(corners + np.float32([0, 0, z]), HALVES, color=np.divide(colour, 255), opacity=opacity, lit=False)


def middle(picture):
    """Pixels on both sides of the squares' diagonal, and on it."""
    return picture.numpy()[24:40, 40:56].astype(float)


def test_four_layers_are_exact_in_any_order(fresh):
    layers = [((255, 0, 0), 0.3), ((0, 200, 0), 0.5), ((10, 20, 255), 0.7), ((250, 250, 0), 0.2)]
    panes = [pane(-0.2 * index, *layer) for index, layer in enumerate(layers)]
    hidden = [pane(-1, (40, 40, 40), 1), pane(-1.2, (255, 0, 255), 0.9)]
    for order in list(itertools.permutations(panes))[::5]:
        picture = cugraft.render([hidden[1], *order, hidden[0]], **fresh | WHITE)
        assert abs(middle(picture) - over(layers, (40, 40, 40))).max() <= 1


def test_panes_that_cross_change_their_order_there(fresh):
    red, blue = ((255, 0, 0), 0.6), ((0, 0, 255), 0.6)
    slanted = SQUARE + SQUARE[:, :1] * np.float32([0, 0, 0.5])
    picture = cugraft.render([pane(0, *red), pane(0, *blue, slanted)], **fresh | WHITE).numpy()
    assert abs(picture[32, 40] - over([red, blue])).max() <= 1
    assert abs(picture[32, 56] - over([blue, red])).max() <= 1


def test_further_layers_hide_exactly_and_have_nearly_their_colour(fresh):
    colours = [(255, 40, 0)] * 12 + [(0, 40, 255)] * 12
    layers = [(colour, 0.15) for colour in colours]
    panes = [pane(-0.04 * index, *layer) for index, layer in enumerate(layers)]
    picture = cugraft.render(panes[::-1], **fresh | WHITE)
    assert abs(middle(picture) - over(layers)).max() <= 8
    # The layers are left empty for the next picture.
    assert abs(middle(cugraft.render(panes[:1], **fresh | WHITE)) - over(layers[:1])).max() <= 1


def test_an_opaque_edge_in_front_of_a_layer_has_no_fringe(fresh):
    turned = 0.5 * SQUARE @ np.float32([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    front = pane(0.5, (0, 255, 0), 1, turned)
    picture = cugraft.render([front, pane(0, (0, 0, 0), 0.75, 3 * SQUARE)], **fresh | WHITE)
    opaque = cugraft.render([front, pane(0, over([((0, 0, 0), 0.75)]), 1, 3 * SQUARE)], **fresh | WHITE)
    assert abs(picture.numpy().astype(int) - opaque.numpy()).max() <= 1


def test_alpha_counts_only_where_it_is_asked_for(fresh):
    colours = np.uint8([[255, 0, 0, 0], [255, 0, 0, 255], [255, 0, 0, 255], [255, 0, 0, 0]])
    mesh = Mesh(SQUARE, HALVES, colors=colours, lit=False)
    assert (middle(cugraft.render(mesh, **fresh | WHITE)) == [255, 0, 0]).all()
    picture = cugraft.render(mesh, alpha=True, opacity=0.5, **fresh | WHITE).numpy()
    for x in [-0.5, 0.1, 0.7]:
        assert abs(picture[pixel_of([x, 0, 0], fresh["size"])] - over([((255, 0, 0), (x + 1) / 4)])).max() <= 2


def test_depth_and_ids_are_the_nearest_surfaces(fresh):
    things = [pane(-1, (0, 0, 0), 1), pane(0.5, (255, 0, 0), 0.5)]
    picture = cugraft.render(things, outputs=["depth", "ids"], antialias=False, **fresh | WHITE)
    assert (picture.ids.numpy()[32, 48], picture.depth.numpy()[32, 48]) == (1, pytest.approx(3.5))
    assert abs(middle(picture) - over([((255, 0, 0), 0.5)], (0, 0, 0))).max() <= 1


def test_a_picture_of_several_bands_has_no_seam(fresh):
    layers = [((255, 0, 0), 0.3), ((0, 0, 255), 0.5)]
    panes = [pane(-0.2 * index, *layer, 9 * SQUARE) for index, layer in enumerate(layers)]
    picture = cugraft.render(panes, **fresh | WHITE | {"size": (1500, 1500)}).numpy()
    assert (picture == picture[0, 0]).all()
    assert abs(picture[0, 0] - over(layers)).max() <= 1


def test_a_transparent_background_has_straight_alpha_and_clean_edges(fresh, tmp_path):
    turned = SQUARE @ np.float32([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    picture = cugraft.render(pane(0, (200, 100, 50), 0.8, turned), background="transparent", **fresh | FACING)
    rgba = picture.numpy()
    assert rgba.shape == (64, 96, 4)
    # An edge has the object's own colour, and a quarter of its alpha for each sample.
    assert set(np.unique(rgba[..., 3])) == {0, 51, 102, 153, 204}
    assert abs(rgba[rgba[..., 3] > 0][:, :3].astype(int) - [200, 100, 50]).max() <= 1

    picture.save(tmp_path / "a.png")
    assert (np.asarray(PIL.Image.open(tmp_path / "a.png")) == rgba).all()
    picture.save(tmp_path / "a.JPG")
    jpeg = np.asarray(PIL.Image.open(tmp_path / "a.JPG")).astype(int)
    assert abs(jpeg[32, 48] - (0.8 * np.array([200, 100, 50]) + 0.2 * 255)).max() <= 3
    assert jpeg[0, 0].min() >= 253

    exr = pytest.importorskip("OpenEXR")
    picture.save(tmp_path / "a.exr")
    light = exr.File(str(tmp_path / "a.exr")).channels()["RGBA"].pixels
    alpha = rgba[..., 3:] / 255
    assert np.allclose(light, np.concatenate([alpha * linear(rgba[..., :3]), alpha], -1), atol=1e-3)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"opacity": 1.5}, ValueError, "`opacity` must be from 0 to 1"),
        ({"opacity": np.ones(4)}, TypeError, "`opacity` is one for all"),
        ({"alpha": 0.5}, TypeError, "try `opacity`"),
        ({"alpha": True, "colors": np.ones((4, 3))}, ValueError, "four numbers each"),
    ],
)
def test_mistakes_are_named(on, keywords, error, words):
    with pytest.raises(error, match=words):
        cugraft.render(SQUARE, HALVES, **keywords, **on)


def test_an_additive_point_is_dimmed_by_the_layers_in_front_of_it_alone(on):
    def light(z, panes):
        point = cugraft.Points([[0, 0, z]], additive=True, point_size=40, color="white")
        return linear(cugraft.render([point, *panes], **FACING, background="black", **on).numpy()[32, 48, 0])

    panes = [pane(0.5, (0, 0, 0), 0.25), pane(-0.5, (0, 0, 0), 0.6)]
    found = [light(z, panes) / light(z, []) for z in (1, 0, -1)]
    np.testing.assert_allclose(found, [1, 0.75, 0.75 * 0.4], atol=0.1)
