"""What a picture leaves out is a warning, and what is left out on purpose is not."""

import contextlib
import inspect
import warnings

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, cloud, started

import cugraft

AWAY = {"camera": (0, 0, 4), "target": (0, 0, 9)}
RAMP = 1 + np.arange(27.0).reshape(3, 3, 3)


@contextlib.contextmanager
def heard():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def notes_of(*arrays, **keywords):
    with heard() as caught:
        cugraft.render(*arrays, **keywords).numpy()
    return [str(it.message) for it in caught]


def spoilt(count):
    points = cloud()
    points[:count, 1] = np.nan
    return points


def test_each_render_says_how_much_it_drops(on):
    for count in (7, 7, 0, 12):
        notes = notes_of({"whole": cugraft.Points(cloud()), "dust": cugraft.Points(spoilt(count))}, **on)
        assert [note.split(",")[0] for note in notes] == [f"object `dust`: {count} points are not drawn"][:count]
    (note,) = notes_of(SQUARE, [[0, 1, 2], [0, 2, 4]], **on)
    assert note.startswith("1 triangle is not drawn, because an index")
    poses = np.tile(np.eye(4), (5, 1, 1))
    poses[[1, 3], 0, 3] = np.inf
    (note,) = notes_of(SQUARE, HALVES, poses=poses, **on)
    assert note.startswith("2 instances are not drawn")
    (note,) = notes_of(np.vstack([cloud(5000), [[1e6, 0, 0]] * 2]), **on)
    assert note.startswith("2 points are out of view")


def test_many_bad_objects_make_few_warnings(on):
    notes = notes_of([cugraft.Points(spoilt(1))] * 40, **on)
    assert notes[4:] == ["36 more objects have positions that are not finite"]


def test_nan_that_is_meant_gets_no_warning(on):
    assert notes_of(np.ma.masked_invalid(spoilt(9)), **on) == []
    assert notes_of(np.vstack([SQUARE, [[np.nan] * 3]]), HALVES, **on) == []
    assert notes_of(cloud(), scalars=spoilt(9)[:, 1], **on) == []
    assert len(notes_of(spoilt(9), **on)) == 1


def test_a_field_with_no_surface_gives_its_range(on):
    (note,) = notes_of({"smoke": cugraft.Isosurface(np.where(RAMP == 5, np.nan, RAMP - 30))}, **on)
    assert note.startswith("object `smoke`: `field` has no surface")
    assert "between -29 and -3" in note
    assert "all of its samples are 0" in notes_of(field=0 * RAMP, **on)[0]
    assert "none of its samples is finite" in notes_of(field=np.nan * RAMP, **on)[0]
    assert notes_of(field=RAMP, level=9.5, **on) == []


def test_a_camera_that_sees_nothing(on):
    things = {"tile": cugraft.Mesh(SQUARE, HALVES), "glow": cugraft.Points(SQUARE, additive=True)}
    for names in (["tile"], ["glow"], ["tile", "glow"]):
        chosen = {name: things[name] for name in names}
        (note,) = notes_of(chosen, **AWAY, **on)
        assert note.startswith("the camera sees nothing of " + ", ".join(f"`{name}`" for name in names))
        assert notes_of(chosen, **FACING, **on) == []
    # It fills the picture, though no corner is in it.
    assert notes_of(100 * SQUARE, HALVES, **FACING, **on) == []
    assert notes_of(SQUARE[:0], **AWAY, **on) == []


@pytest.mark.parametrize("view", [{}, FACING])
def test_clip_planes_that_leave_nothing(on, view):
    slices = cugraft.Volume(RAMP, mode="slices")
    splats = cugraft.Splats(SQUARE, np.ones((4, 4)), np.ones((4, 3)), np.ones(4))
    others = [cugraft.Mesh(SQUARE, HALVES), cugraft.Points(SQUARE, additive=True), cugraft.Volume(RAMP), splats]
    for thing, x in [(slices, 9), (slices, -9), *((it, -9) for it in others)]:
        (note,) = notes_of(thing, clip=((x, 0, 0), (1, 0, 0)), **view, **on)
        assert "cut away" in note and "`clip`" in note and "`camera`" in note
        assert notes_of(thing, clip=((0, 0, 0), (1, 0, 1)), **view, **on) == []


def test_colours_too_dark_to_be_meant(on):
    rng = np.random.default_rng(2)
    colours = rng.random((300, 3))
    for dark in (colours / 255, colours.round().astype(int), colours.round().astype(np.uint8)):
        (note,) = notes_of(cloud(), colors=dark, **on)
        assert "too dark" in note
    assert "too dark" in notes_of(image=rng.random((200, 300, 3)) / 255, **on)[0]
    assert "too dark" in notes_of(SQUARE, HALVES, face_colors=[(1, 0, 0), (0, 1, 0)], **on)[0]
    one_bright = colours / 255
    one_bright[299] = 1
    for meant in (0 * colours, colours / 20, one_bright):
        assert notes_of(cloud(), colors=meant, **on) == []
    assert notes_of(cloud(), colors=colours / 255, additive=True, **on) == []
    assert notes_of(cloud(), scalars=np.zeros(300), range=(0, 1), cmap="magma", **on) == []


def test_a_warning_points_at_the_line_that_drew(on, tmp_path):
    with heard() as caught:
        picture, line = cugraft.render(SQUARE, HALVES, **AWAY, **on), inspect.currentframe().f_lineno
        picture.save(tmp_path / "blank.png")
        assert [(it.filename, it.lineno) for it in caught] == [(__file__, line)]


def test_a_picture_that_is_never_read_warns_by_the_exit(backend):
    code = f"cugraft.render(np.ones((1, 3)), camera=(0, 0, -4), target=(0, 0, -9), size=(8, 8), backend='{backend}')"
    with started(code) as child:
        _, err = child.communicate(timeout=120)
    assert err.count("<string>:2: Note: the camera sees nothing") == 1, err


def test_a_viewer_warns_once_with_no_wait(on):
    with heard() as caught, cugraft.Viewer(cloud(), **on | {"size": (16, 16)}) as viewer:
        viewer.draw(spoilt(9)[::-1], count=200)
        for _ in range(20):
            viewer.draw(spoilt(3), count=300)
        assert [str(it.message).split(",")[0] for it in caught] == ["3 points are not drawn in frame 1"]
    assert [it.filename for it in caught] == [__file__]


def test_a_viewer_may_start_blank(on):
    things = {"tile": cugraft.Mesh(SQUARE + 50, HALVES, colors=np.full((4, 3), 1e-3)), "ball": cugraft.Isosurface(RAMP)}
    with heard() as caught, cugraft.Viewer(things, camera=(0, 0, -9), target=(0, 0, -20), **on) as viewer:
        viewer.capture().numpy()
        viewer["tile"].update(SQUARE - [0, 0, 15], colors=np.ones((4, 3)))
        viewer["ball"].update(RAMP - 9.5)
        viewer.draw()
    for blank in ({"vertices": 100, "colors": True}, {"field": (4, 4, 4)}):
        with heard() as more, cugraft.Viewer(**blank, **AWAY, **on) as viewer:
            viewer.draw()
            viewer.wait()
        caught += more
    assert [str(it.message) for it in caught] == []


def test_a_viewer_that_stays_blank_is_told(on):
    things = {"tile": cugraft.Mesh(SQUARE, HALVES, colors=np.ones((4, 3))), "ball": cugraft.Isosurface(RAMP)}
    with heard() as caught, cugraft.Viewer(things, **FACING, **on | {"size": (16, 16)}) as viewer:
        viewer.capture().numpy()
        viewer["tile"].update(colors=np.ones((4, 3), int))
        for _ in range(80):
            viewer.draw(**AWAY)
        starts = sorted(str(it.message)[:22] for it in caught)
        assert starts == ["object `ball`: `field`", "object `tile`: the col", "the camera sees nothin"]
    assert len(caught) == 3


def test_a_mask_silences_only_what_it_covers(on):
    points = np.ma.array(spoilt(9))
    points[99] = np.ma.masked
    assert notes_of(points, **on)[0].startswith("10 points are not drawn")
    with heard() as caught, cugraft.Viewer({"dust": cugraft.Points(np.ma.masked_invalid(spoilt(9)))}, **on) as viewer:
        viewer.capture().numpy()
        viewer["dust"].update(vertices=spoilt(5))
        viewer.capture().numpy()
        viewer.capture().numpy()
        viewer["dust"] = cugraft.Points(spoilt(7))
        viewer.capture().numpy()
    assert [str(it.message).split()[2] for it in caught] == ["5", "7"]


def test_counts_are_of_what_the_user_gave(on):
    vertices = np.vstack([SQUARE, [[np.nan] * 3]])
    for count in 63, 64:
        (note,) = notes_of(vertices, [[0, 1, 2], [0, 2, 4]], poses=cloud(count), **on)
        assert note.startswith(f"{count} triangles are not drawn")
    (note,) = notes_of(SQUARE, radii=[1, 0, -1, np.nan], **on)
    assert note.startswith("2 spheres are not drawn")
    dust = cugraft.Points(100 + cloud(9000)[:, :2] / 100)
    assert notes_of([cugraft.Image(np.ones((400, 400))), dust], **on) == []
    (note,) = notes_of([cugraft.Image(np.ones((2, 3))), dust], **on)
    assert "6 cells are out of view" in note


def test_a_field_of_doubles_is_described_in_its_own_values(on):
    (note,) = notes_of(field=1e9 + RAMP / 4, level=1e9 + 50, **on)
    assert "which is 1000000050; give one between 1000000000.25 and 1000000006.75" in note
    assert notes_of(field=np.exp(-10 * RAMP), level=np.exp(-205), **on) == []
