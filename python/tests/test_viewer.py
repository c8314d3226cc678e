"""The live viewer, with NumPy."""

import threading

import numpy as np
import pytest
from support import FACING, HALVES, SQUARE, cloud, covered, pixel_of

import cugraft


def test_writes_in_place_show_in_the_next_frame_and_no_other():
    with cugraft.Viewer(image=(4, 4, 3), size=(4, 4), backend="cpu", validate=True) as viewer:
        image, pictures = np.asarray(viewer.image), []
        for stamp in range(200):
            image[:] = stamp / 255
            pictures.append(viewer.capture())
        assert [np.unique(picture).tolist() for picture in pictures] == [[stamp] for stamp in range(200)]
        assert viewer.frame == 200


def test_the_count_follows_the_rows_a_number_or_an_array(on):
    with cugraft.Viewer(4, point_size=100, **FACING, **on) as viewer:

        def drawn(*arrays, **keywords):
            seen = covered(viewer.capture(*arrays, depth=True, **keywords))
            return sum(seen[pixel_of(corner, on["size"])] for corner in SQUARE)

        assert viewer.count.numpy().tolist() == [4]
        assert [drawn(SQUARE), drawn(SQUARE[:3]), drawn(), drawn(count=1), drawn(count=0)] == [4, 3, 3, 1, 0]
        assert [drawn(count=np.array(2)), drawn(count=np.array([2**40])), drawn(SQUARE, count=np.int8(1))] == [2, 4, 1]


def test_points_keep_their_size_when_fewer_are_given(on):
    # In a smaller picture, every default size is under a pixel.
    on |= {"size": (240, 240)}
    with cugraft.Viewer(50_000, **FACING, **on) as viewer:
        viewer.draw(np.tile(SQUARE, (12_500, 1)), count=4)
        np.testing.assert_array_equal(viewer.capture().numpy(), viewer.capture(SQUARE).numpy())
        alone = cugraft.render(SQUARE, **FACING, **on)
        assert (viewer.capture().numpy() != alone.numpy()).any()


def test_a_mesh_may_change_from_frame_to_frame(on):
    with cugraft.Viewer(100, 50, colors=True, **FACING, **on) as viewer:
        for faces, colour in [(HALVES, (1, 0, 0)), (HALVES[:1], (0, 0, 1))]:
            colors = np.tile(np.array(colour, float), (4, 1))
            assert viewer.draw(SQUARE, faces, colors=colors)
            wanted = cugraft.render(SQUARE, faces, colors=colors, **FACING, **on)
            np.testing.assert_array_equal(viewer.capture().numpy(), wanted.numpy())


def test_rows_that_are_not_drawn_do_not_widen_the_range(on):
    points, look = cloud(), {"point_size": 40, **on}
    with cugraft.Viewer(1000, scalars=True, **look) as viewer:
        picture = viewer.capture(points, scalars=points[:, 0] + 500)
    np.testing.assert_array_equal(picture.numpy(), cugraft.render(points, scalars=points[:, 0] + 500, **look).numpy())


def test_a_meshs_spare_rows_are_neither_drawn_nor_measured(on):
    with cugraft.Viewer(100, 100, scalars=True, **FACING, **on) as viewer:
        for rows in (4, 3):
            arrays = {"vertices": SQUARE[:rows], "faces": HALVES, "scalars": 300 + np.arange(rows)}
            wanted = cugraft.render(**arrays, **FACING, **on)
            np.testing.assert_array_equal(viewer.capture(**arrays).numpy(), wanted.numpy())


def test_a_device_may_be_given_as_it_is_reported(on):
    device = cugraft.Viewer(1, **on).device
    assert cugraft.render(SQUARE, device=device, size=(8, 8)).device == device


def test_the_look_is_in_its_params(on):
    with cugraft.Viewer(SQUARE, radius=0.1, color="#ffffff", **FACING, **on) as viewer:
        changes = {"radius": 0.4, "color": (1, 0.5, 0), "camera": (1, 2, 5)}
        for name, value in changes.items():
            viewer.params[name] = value
            assert viewer.params[name] == pytest.approx(value)
        np.testing.assert_array_equal(viewer.capture().numpy(), cugraft.render(SQUARE, **changes, **on).numpy())


def test_a_shared_field_stays_shared_when_its_surface_grows():
    with cugraft.Viewer(field=(50, 50, 40), size=(96, 64), backend="cpu", validate=True, **FACING) as viewer:
        field = np.asarray(viewer.field)
        for sheets in (np.arange(40) % 2 - 0.5, np.arange(40) - 19.5):
            field[:] = sheets
            depth = viewer.capture(depth=True).depth.numpy()[32, 48]
        assert depth == pytest.approx(4, abs=1e-3)


def test_threads_take_turns(on):
    clouds, found = [cloud(50 + index, index) for index in range(4)], {}
    wanted = [cugraft.render(points, **on).numpy() for points in clouds]
    with cugraft.Viewer(60, point_size=40, **on) as viewer:

        def work(index):
            assert all(viewer.draw(clouds[index]) for _ in range(5))
            found[index] = cugraft.render(clouds[index], **on).numpy()

        threads = [threading.Thread(target=work, args=[index]) for index in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert viewer.frame == 20
    np.testing.assert_array_equal([found[index] for index in range(4)], wanted)


def test_a_mistake_names_its_argument_and_changes_nothing(on):
    with cugraft.Viewer(SQUARE, colors=True, **on) as viewer:
        for given, kind, words in [
            ({"vertices": cloud(5)}, ValueError, "`colors` has 4 rows, and `vertices` has 5"),
            ({"vertices": cloud(4)[:, :2]}, ValueError, "`vertices`"),
            ({"vertices": cloud(3), "colors": cloud(2)}, ValueError, "`colors` has 2 rows"),
            ({"vertices": cloud(3), "faces": HALVES}, ValueError, "without `faces`"),
            ({"vertices": cloud(3), "count": 5}, ValueError, "`count` must be from 0 to 4"),
            ({"count": 1.5}, TypeError, "`count`"),
            ({"count": np.array([1, 2])}, ValueError, "`count` must be one integer"),
            ({"radius": -1, "camera": (1, 2, 3)}, ValueError, "`radius`"),
            ({"vertices": cloud(3), "fov": 30}, ValueError, "`fov` needs `camera`"),
            ({"size": (8, 8)}, TypeError, "`size`.*a new `Viewer`"),
            ({"depth": True}, TypeError, "`depth`.*`capture`"),
            ({"colours": cloud(4)}, TypeError, "did you mean `colors`"),
            ({"colors": "#ff0000"}, TypeError, "`color` takes one"),
        ]:
            with pytest.raises(kind, match=words):
                viewer.draw(**given)
        with pytest.raises(AttributeError, match="`camera` cannot be set"):
            viewer.camera = (1, 2, 3)
        with pytest.raises(KeyError, match=r"draw\(camera="):
            viewer.params["camera"] = (1, 2, 3)
        with pytest.raises(TypeError, match="from_dlpack"):
            viewer.vertices[:] = 0
        np.testing.assert_array_equal(viewer.vertices.numpy(), SQUARE)
        assert viewer.frame == 0 and not hasattr(viewer, "normals")
    with pytest.raises(ValueError, match="closed"):
        viewer.draw()
    viewer.close()


def test_what_cannot_be_done_is_refused():
    with pytest.raises(ValueError, match="`vertices` must be from 1"):
        cugraft.Viewer(0)
    with pytest.raises(ValueError, match="`field`"):
        cugraft.Viewer(field=(6000, 6000, 6000))
    with pytest.raises(cugraft.Error, match="CPU back end"):
        cugraft.Viewer(1, backend="cpu").attach(object())
