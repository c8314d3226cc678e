"""Float colours from 0 to 255 look as the same colours from 0 to 1 do."""

import warnings

import numpy as np
from support import FACING, HALVES, SQUARE, assert_alike, cloud

import cugraft

RANDOM = np.random.default_rng(3)


def things(convert):
    """Every kind of array of colours. The image's spans several of the kernel's tiles."""
    random = np.random.default_rng(4)

    def colours(*shape):
        return convert(random.integers(0, 256, (*shape, 3)).astype(np.uint8))

    return [
        cugraft.Mesh(SQUARE / 3 + [-0.9, 0.6, 0.1], HALVES, colors=colours(4)),
        cugraft.Mesh(SQUARE / 3 + [0, 0.6, 0.1], HALVES, face_colors=colours(2)),
        cugraft.Mesh(SQUARE / 6, HALVES, poses=[[0.6, 0.6, 0.1], [1.1, 0.6, 0.1]], instance_colors=colours(2)),
        cugraft.Image(colours(50, 70), bounds=[(-1, -1), (1, 0)]),
    ]


def with_alpha(colours, alpha):
    return np.concatenate([colours, np.full_like(colours[..., :1], alpha)], -1)


def test_floats_to_255_look_as_bytes_do(on):
    wanted = cugraft.render(things(lambda it: it), **FACING, **on, depth=True)
    for convert in [
        lambda it: it.astype(np.float32),
        lambda it: with_alpha(it / 255, 255),
        lambda it: np.asfortranarray(it * 0.9999),
        lambda it: with_alpha(it.astype(np.float16), 1),
        lambda it: it / 255,
    ]:
        assert_alike(cugraft.render(things(convert), **FACING, **on, depth=True), wanted)


def stored(viewer):
    return viewer.colors.numpy().copy()


def samples():
    """Colours, and the value that stands for full brightness among them."""
    uniform = RANDOM.uniform(size=(1500, 3))
    spot = np.exp(-80 * uniform)
    usual = [(uniform, 1), (1.4 * uniform, 1), (uniform.round(), 1), (spot, 1), (65535 * uniform, 65535)]
    usual += [(255 * uniform, 255), (290 * uniform, 255), ((9 * uniform).round(), 255), (255 * spot, 255)]
    for colours, full in usual:
        for stray in [None, 0.5, 255, 1e9, np.nan]:
            changed = colours.astype(np.float32)
            if stray is not None:
                changed[RANDOM.integers(len(changed))] = stray
            yield changed, full


def test_arrays_and_files_have_one_rule_that_no_stray_decides(on, tmp_path):
    points = cloud(1500)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property float {name}\n" for name in ["x", "y", "z", "red", "green", "blue"])
    with cugraft.Viewer({}, **on) as viewer:
        for colours, full in samples():
            viewer["it"] = cugraft.Points(points, colors=colours)
            np.testing.assert_allclose(stored(viewer["it"]), colours / full, rtol=1e-6, atol=1e-30)
            (tmp_path / "m.ply").write_bytes(f"{header}end_header\n".encode() + np.hstack([points, colours]).tobytes())
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                loaded = cugraft.load(tmp_path / "m.ply")["m"].colors
            np.testing.assert_allclose(loaded, 255 * np.nan_to_num(colours / full, nan=1).clip(0, 1), atol=0.51)


def test_a_fade_to_black_never_flashes(on):
    colours = RANDOM.uniform(0, 255, (900, 3)).astype(np.float32)
    factors = [1, 0.3, 0.05, 0.01, 0.003, 1e-3, 1e-6, 0]
    with cugraft.Viewer({"it": cugraft.Points(cloud(900), colors=colours)}, **on) as viewer:
        for factor in factors + factors[::-1]:
            viewer["it"].update(colors=factor * colours)
            np.testing.assert_allclose(stored(viewer["it"]), factor * colours / 255, rtol=1e-5)


def test_colours_to_1_recover_from_others(on):
    unit = RANDOM.uniform(size=(900, 3)).astype(np.float32)
    for earlier, frames in [([255, 255], 1), ([1, 1, 40], 1), ([1e6], 1), ([40], 40)]:
        with cugraft.Viewer({"it": cugraft.Points(cloud(900), colors=earlier[0] * unit)}, **on) as viewer:
            for factor in earlier[1:] + [1] * frames:
                viewer["it"].update(colors=factor * unit)
            np.testing.assert_allclose(stored(viewer["it"]), unit, rtol=1e-5)


def test_an_overshoot_of_whole_numbers_keeps_the_usual_scale(on):
    pure = np.eye(3, dtype=np.float32)
    with cugraft.Viewer({"it": cugraft.Points(pure, colors=pure)}, **on) as viewer:
        for factor in [1, 3]:
            viewer["it"].update(colors=factor * pure)
        np.testing.assert_allclose(stored(viewer["it"]), 3 * pure)


def test_a_lent_buffer_runs_to_1_whatever_it_was_given(on):
    with cugraft.Viewer(SQUARE, HALVES, colors=np.full((4, 3), [204.0, 51, 0]), **FACING, **on) as viewer:
        given = viewer.capture(depth=True)
        np.testing.assert_allclose(stored(viewer), [[0.8, 0.2, 0]] * 4, rtol=1e-6)
        assert_alike(viewer.capture(colors=viewer.colors, depth=True), given)


def test_one_colour_and_a_list_may_run_to_255(on):
    def picture(full):
        def scaled(*bytes_):
            return tuple(full * it / 255 for it in bytes_)

        things = [
            cugraft.Mesh(SQUARE / 2 - [1, 0, 0], HALVES, color=scaled(255, 1, 1.5)),
            cugraft.Mesh(SQUARE / 2, HALVES, scalars=[0, 1, 2, 3], cmap=[scaled(1, 0, 1), "lime", scaled(200, 90, 0)]),
            cugraft.Mesh(SQUARE / 2 + [1, 0, 0], HALVES, face_colors=["red", scaled(0, 100, 200)]),
        ]
        return cugraft.render(things, background=scaled(20.5, 40, 60), **FACING, **on, depth=True)

    wanted = picture(1)
    assert_alike(picture(255), wanted)
    assert_alike(picture(1.001), wanted)


def test_dark_floats_to_255_are_not_white(on):
    night = np.random.default_rng(7).exponential(3, (30, 30, 3))
    night[9, 9] = 200, 100, 30
    for image in night, np.full((2, 2, 3), [10.2, 12.2, 3.1]):
        floats, whole = (cugraft.render(image=it, **on).numpy() for it in (image, image.round().astype("u1")))
        assert abs(floats.astype(int) - whole).max() <= 1
