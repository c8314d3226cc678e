"""A live viewer's objects, against `render` of the same world."""

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, assert_alike, cloud, covered

import cugraft as cg

FLOOR = cg.Mesh(SQUARE - [0, 0, 1], HALVES, color="gray")
BALLS = cg.Points(SQUARE / 2, radius=0.3, color="orange")


def grains(count, seed=1):
    return cloud(count, seed) / 50 - 1


def shifts(*xs):
    return np.array([[x, 0, 0, 0, 0, 0, 1] for x in xs], float).reshape(-1, 7)


@pytest.fixture
def viewer(on):
    with cg.Viewer(**FACING, **on) as viewer:
        yield viewer


@pytest.fixture
def check(viewer, on):
    """Asserts that the viewer shows these objects."""
    return lambda *things: assert_alike(viewer.capture(depth=True), cg.render(things, depth=True, **FACING, **on))


def test_objects_come_and_go(viewer, check):
    assert viewer and len(viewer) == 0 and not covered(viewer.capture(depth=True)).any()
    viewer["floor"] = FLOOR
    check(FLOOR)
    viewer["balls"] = BALLS
    check(FLOOR, BALLS)
    assert (list(viewer), len(viewer), "balls" in viewer, "wind" in viewer) == (["floor", "balls"], 2, True, False)
    viewer["floor"] = wire = cg.Lines(SQUARE, [[0, 2]], line_width=40)
    check(wire, BALLS)
    assert list(viewer) == ["floor", "balls"]
    del viewer["balls"]
    check(wire)
    assert list(viewer) == ["floor"]
    with pytest.raises(KeyError, match="did you mean `floor`"):
        viewer["flor"]
    with pytest.raises(KeyError, match="`balls`"):
        del viewer["balls"]


def test_a_hidden_object_is_not_drawn_but_takes_updates(viewer, check):
    viewer["floor"], viewer["balls"] = FLOOR, BALLS
    viewer["balls"].visible = False
    viewer["balls"].update(SQUARE[:3])
    check(FLOOR)
    assert [viewer[name].visible for name in viewer] == [True, False]
    viewer["balls"].visible = True
    check(FLOOR, cg.Points(SQUARE[:3], radius=0.3, color="orange"))


def test_what_replaces_a_hidden_object_is_visible(viewer, check):
    viewer["it"] = FLOOR
    viewer["it"].visible = False
    viewer["it"] = BALLS
    check(BALLS)


@pytest.mark.parametrize("identity", [np.eye(4), np.eye(7)[6], np.zeros(3)])
def test_poses_that_are_given_as_a_shape_start_as_the_identity(viewer, check, identity):
    for rows in [(), (5,)]:
        viewer["it"] = cg.Mesh(SQUARE, HALVES, poses=(*rows, *identity.shape), color="gray")
        np.testing.assert_array_equal(viewer["it"].poses.numpy(), [identity] * max(rows, default=1))
        check(cg.Mesh(SQUARE, HALVES, color="gray"))


def test_a_new_sky_ends_an_earlier_background(viewer, on):
    viewer.draw(background="red")
    np.testing.assert_array_equal(
        viewer.capture(sky="sunset").numpy(), cg.render({}, sky="sunset", **FACING, **on).numpy()
    )
    assert viewer.capture(sky="space", background="blue").numpy()[0, 0].tolist() == [0, 0, 255]


def test_a_lists_objects_go_by_their_index(on):
    with cg.Viewer([FLOOR, BALLS], **on) as viewer:
        assert list(viewer) == [0, 1] and 1 in viewer
        del viewer[0]
        np.testing.assert_array_equal(viewer[1].vertices.numpy(), SQUARE / 2)
        np.testing.assert_array_equal(viewer.vertices.numpy(), SQUARE / 2)


def test_an_update_may_have_any_count(viewer, check):
    viewer["floor"] = FLOOR
    viewer["grains"] = cg.Points(grains(5), scalars=np.zeros(5), radius=0.1)
    for seed, count in enumerate([3, 200, 0, 40, 3000, 1]):
        points = grains(count, seed)
        viewer["grains"].update(points, scalars=points[:, 0] + count)
        check(FLOOR, cg.Points(points, scalars=points[:, 0] + count, radius=0.1))


def test_a_mesh_grows_and_shrinks(viewer, check):
    viewer["mesh"] = cg.Mesh(SQUARE, HALVES, face_scalars=[0, 1])
    for count in (60, 9, 300):
        arrays = {"vertices": grains(count), "faces": np.arange(count).reshape(-1, 3)}
        viewer["mesh"].update(**arrays, face_scalars=np.arange(count // 3))
        check(cg.Mesh(**arrays, face_scalars=np.arange(count // 3)))


def test_an_update_changes_the_look_and_keeps_the_rest(viewer, check):
    look = {"scalars": [0, 1, 2, 3], "radius": 0.2}
    viewer["balls"] = cg.Points(SQUARE, **look)
    for change in [{"radius": 0.4}, {"cmap": "turbo", "range": (-3, 3)}, {"glow": 1}]:
        look |= change
        viewer["balls"].update(**change)
        check(cg.Points(SQUARE, **look))


def test_poses_are_updated_with_any_count(viewer, check):
    viewer["tiles"] = cg.Mesh(SQUARE / 5, HALVES, poses=shifts(0), color="gold")
    for places in [(-1, 0, 1), (0.5,), np.linspace(-1.5, 1.5, 6)]:
        viewer["tiles"].update(poses=shifts(*places))
        check(*(cg.Mesh(SQUARE / 5 + [x, 0, 0], HALVES, color="gold") for x in places))


def test_poses_are_written_in_place_while_other_objects_grow(viewer, check, torch):
    viewer["tiles"] = cg.Mesh(SQUARE / 5, HALVES, poses=(2, 7), color="gold")
    poses = torch.from_dlpack(viewer["tiles"].poses)
    for step in range(3):
        viewer["grains"] = points = cg.Points(grains(10 * 20**step) - [0, 0, 3], color="teal")
        poses.copy_(torch.tensor(shifts(-1, step / 2)))
        check(*(cg.Mesh(SQUARE / 5 + [x, 0, 0], HALVES, color="gold") for x in (-1, step / 2)), points)


def test_numpy_writes_each_buffer_in_place():
    on = {"size": (96, 64), "backend": "cpu", "validate": True, **FACING}
    arrays = {"vertices": SQUARE / 3, "faces": HALVES, "poses": shifts(-1, 0, 1), "instance_scalars": np.arange(3)}
    empty = cg.Mesh(**{name: array.shape for name, array in arrays.items()})
    with cg.Viewer({"floor": FLOOR, "tiles": empty}, **on) as viewer:
        for name, array in arrays.items():
            np.asarray(getattr(viewer["tiles"], name))[:] = array
        assert_alike(viewer.capture(depth=True), cg.render([FLOOR, cg.Mesh(**arrays)], depth=True, **on))


def test_a_lent_buffer_grows_only_within_its_capacity(viewer, check):
    viewer["grains"] = cg.Points(grains(4), radius=0.1, capacity=50)
    lent = viewer["grains"].vertices
    assert lent.shape == (50, 3) and viewer["grains"].count.numpy().tolist() == [4]
    viewer["grains"].update(grains(50))
    with pytest.raises(ValueError, match="`grains`(.|\n)*capacity="):
        viewer["grains"].update(grains(51, seed=2))
    np.testing.assert_array_equal(lent.numpy(), grains(50).astype(np.float32))
    check(cg.Points(grains(50), radius=0.1))


def test_a_stale_handle_says_so_and_its_arrays_stay_valid(viewer):
    for is_replaced in (False, True):
        viewer["balls"] = BALLS
        handle = viewer["balls"]
        lent = handle.vertices
        if is_replaced:
            viewer["balls"] = cg.Points(SQUARE * 9)
        else:
            del viewer["balls"]
        viewer["other"] = cg.Points(SQUARE * 7)
        viewer.draw()
        viewer.wait()
        with pytest.raises(ValueError, match="`balls` has been removed or replaced"):
            handle.update(SQUARE)
        with pytest.raises(ValueError, match="`balls` has been removed or replaced"):
            handle.visible = False
        np.testing.assert_array_equal(lent.numpy(), SQUARE / 2)


def test_a_handle_keeps_its_viewer_open(on):
    handle = cg.Viewer({"balls": BALLS}, **on)["balls"]
    np.testing.assert_array_equal(handle.vertices.numpy(), SQUARE / 2)


def test_a_mistake_changes_nothing(viewer, check):
    viewer["floor"], viewer["balls"] = FLOOR, BALLS
    for mistake, kind, words in [
        (lambda: viewer["balls"].update(grains(9), color="no such colour"), ValueError, "`color`"),
        (lambda: viewer["balls"].update(grains(9), scalars=[1, 2]), ValueError, "`scalars`"),
        (lambda: viewer["balls"].update(radius=0.1, line_width=3), ValueError, "`line_width`"),
        (lambda: viewer["balls"].update(camera=(1, 2, 3)), TypeError, "`camera`.*`draw`"),
        (lambda: viewer["balls"].update(cg.Points(SQUARE)), TypeError, r"viewer\['balls'\] ="),
        (lambda: viewer["balls"].poses, AttributeError, "`balls`.*`poses`"),
        (lambda: setattr(viewer["balls"], "vertices", SQUARE), AttributeError, r"update\(vertices="),
        (lambda: setattr(viewer["balls"], "radius", 1), AttributeError, r"update\(radius="),
        (lambda: setattr(viewer["balls"], "visble", False), AttributeError, "did you mean `visible`"),
        (lambda: viewer.__setitem__("balls", cg.Points(np.zeros((3, 9)))), ValueError, "`vertices`"),
        (lambda: viewer.__setitem__("new", SQUARE), TypeError, "cugraft.Points"),
        (lambda: viewer.draw(SQUARE), ValueError, r"2 objects.*\.update"),
        (lambda: viewer.draw({"balls": BALLS}), TypeError, r"viewer\[name\] ="),
        (lambda: viewer.vertices, AttributeError, r"2 objects.*viewer\['floor'\]\.vertices"),
    ]:
        with pytest.raises(kind, match=words):
            mistake()
    assert list(viewer) == ["floor", "balls"]
    check(FLOOR, BALLS)


def test_one_slider_is_found_without_listing_them_all(viewer, monkeypatch):
    for name in ["a", "a.x", "a.radius", "gone"]:
        viewer[name] = BALLS
    del viewer["gone"]
    names = list(viewer.params)
    monkeypatch.setattr(cg.Params, "_grouped", None)
    assert all(name in viewer.params for name in names)
    viewer.params["a.x.radius"] = 0.5
    viewer.params["a.radius.color"] = (0, 0, 1)
    assert [viewer.params[f"{name}.radius"] for name in ["a", "a.x", "a.radius"]] == [0.3, 0.5, 0.3]
    assert viewer.params.get("a.radius.color") == pytest.approx((0, 0, 1))
    for missing in ["a", "a.x", "a.color.x", "gone.radius", "radius", "", 3]:
        assert missing not in viewer.params
        assert viewer.params.get(missing, "none") == "none"
    assert len(viewer) == 3


def test_a_thousand_objects_are_their_union(viewer, check):
    centres = grains(1000)
    for index, centre in enumerate(centres):
        viewer[f"grain {index}"] = cg.Points([centre], radius=0.04, color="white")
    for index in range(0, 1000, 2):
        del viewer[f"grain {index}"]
    check(cg.Points(centres[1::2], radius=0.04, color="white"))
