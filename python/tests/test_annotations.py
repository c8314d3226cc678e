"""The numbers on legends and axes, read back from the pixels; and titles and labels."""

from fractions import Fraction

import numpy as np
import pytest
from reading import EM, SIDE, words
from scipy import ndimage
from support import FACING, HALVES, SQUARE, covered, pixel_of

import cugraft as cg

PLAIN = {"background": "white", "occlusion": False}


@pytest.fixture
def page(on):
    return on | PLAIN | {"size": (SIDE, SIDE), "antialias": False}


def exactly(text):
    return Fraction(text.replace("−", "-").replace("^", ""))


def ink(picture):
    """The rows and columns of black text."""
    return np.nonzero(picture.numpy()[..., :3].max(-1) < 110)


RANGES = [
    (0, 1),
    (np.float32(0.3), np.float32(0.7)),
    (-1234.5, 1000),
    (8, -3),
    (np.float32(1000.001), np.float32(1000.002)),
    (1700000010.25, 1700000030.25),
    (-5e6 - 2e-5, -5e6),
    (1e60, 4e60),
    (-7e-200, -2e-200),
    (-1e300, 1e300),
    (-88888, 888888),
]


def test_each_label_of_a_legend_reads_as_the_value_at_its_tick(page):
    for first, last in RANGES:
        scalars = np.array([first, last, first, last])
        given = {"range": (first, last)} if first > last else {}
        square = cg.Mesh(SQUARE, HALVES, scalars=scalars, cmap=["red", "blue"], legend=True, lit=False, **given)
        picture = cg.render(square, camera=(0, 0, 40), **page).numpy()[:, -120:]
        rows, columns = np.nonzero(picture.max(-1) != picture.min(-1))
        top, bottom = rows.min(), rows.max() + 1
        ticks = np.nonzero(picture[:, columns.max() + 3].max(-1) == 0)[0] + 0.5
        ticks = ticks[ticks >= top - 1]
        found = words(picture)
        labels = sorted((it for it in found if it.bottom > top - 4), key=lambda it: it.top)
        above = "".join(it.text for it in sorted(found, key=lambda it: (it.bottom // 9, it.left)) if it not in labels)
        factor, offset = factor_and_offset(above)
        assert len(labels) == len(ticks) >= 2, (first, last, found)
        first, last = Fraction(float(first)), Fraction(float(last))
        for label, row in zip(labels, ticks, strict=True):
            fraction = (exactly(label.text) * factor + offset - first) / (last - first)
            assert abs(bottom - float(fraction) * (bottom - top) - row) <= 1.1, (first, last, found)
            assert abs(label.centre[1] - row) < 3


def factor_and_offset(text):
    """Of such as `×10^−^5−5000000`, where all may be small."""
    plain = text.replace("^", "")
    if not plain.startswith("×10"):
        return 1, exactly(plain or "0")
    end = next((place for place in range(4, len(plain)) if plain[place] in "+−"), len(plain))
    return Fraction(10) ** int(exactly(plain[3:end])), exactly(plain[end:] or "0")


@pytest.mark.parametrize("up", ["y", "z", "-z"])
def test_each_label_of_an_axis_is_beside_an_edge_of_the_box_at_its_value(page, up):
    low, high = np.array([100.0, 1, -60]), np.array([180.0, 70, -10])
    eye, target = np.array([330.0, 190, 170]), (low + high) / 2
    way_up = {"y": (0, 1, 0), "z": (0, 0, 1), "-z": (0, 0, -1)}[up]
    forward = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(forward, way_up) / np.linalg.norm(np.cross(forward, way_up))

    def seen(point):
        x, y, z = (point - eye) @ np.transpose([right, np.cross(forward, right), forward])
        return SIDE / 2 * (1 + np.array([x, y]) / z / np.tan(np.radians(15)))

    corners = cg.Points([low, high], color="red", lit=False)
    picture = cg.render(corners, axes=["", "", ""], camera=eye, target=target, fov=30, up=up, **page).numpy()
    counts = [0, 0, 0]
    for word in words(picture):
        (axis,) = np.nonzero((low <= word.value) & (word.value <= high))[0]
        counts[axis] += 1
        others = np.array(np.meshgrid(*np.transpose([low, high]))).reshape(3, -1).T
        places = np.array([seen(it) for it in np.where(np.arange(3) == axis, word.value, others)])
        outside = np.maximum([word.left, word.top] - places, places - [word.right, word.bottom]).clip(0)
        assert np.linalg.norm(outside, axis=1).min() < 1.1 * EM, word
    assert min(counts) >= 2


@pytest.mark.parametrize("eye", [(3, 2, 4), (-1, 1, 4), (4, 3, -2)])
def test_the_labels_of_two_axes_at_one_corner_can_both_be_read(page, eye):
    low, high = np.array([1000.0, 3000, 5000]), np.array([1100.0, 3100, 5100])
    view = {"camera": low + 50 + 90 * np.array(eye), "target": low + 50, "fov": 30}
    picture = cg.render(cg.Points([low, high], color="red", lit=False), axes=["", "", ""], **view, **page)
    values = [word.value for word in words(picture.numpy())]
    assert set(values) >= {*low, *high}
    assert all(((low <= value) & (value <= high)).any() for value in values)


@pytest.mark.parametrize("up, row", [("y", 7), ("-y", 2)])
def test_an_image_with_the_greater_y_first_has_its_row_for_y(on, up, row):
    cells = np.zeros((10, 20, 3), np.uint8)
    cells[2, 15] = 255
    image = cg.Image(cells, bounds=[(0, 10), (20, 0)])
    look = on | {"size": (200, 100), "up": up}
    rows, columns = np.nonzero(cg.render(image, **look).numpy()[..., 0] > 128)
    assert (rows.mean() // 10, columns.mean() // 10) == (row, 15)
    marker = cg.Points([[15.5, 2.5, 0]], radius=0.3, color="red", lit=False)
    picture = cg.render([image, marker], **look).numpy()
    red, white = (np.argwhere((picture == colour).all(-1)) for colour in ([255, 0, 0], [255, 255, 255]))
    assert abs(red.mean(0) - white.mean(0)).max() < 1.5


def test_a_title_has_the_signs_of_units_and_shows_that_it_is_cut_short(on):
    def titled(text):
        return cg.render(SQUARE, title=text, **on | PLAIN | {"size": (200, 200)}).numpy()

    assert len({titled(sign).tobytes() for sign in "⁻∇字"}) == 3
    assert np.array_equal(titled("1\n2\n3\n4\n5"), titled("1\n2\n3\n4…"))


def test_the_ticks_of_a_far_image_are_at_their_places(page):
    image = cg.Image(np.full((2, 2, 3), [255, 0, 0], np.uint8), bounds=[(5e6 - 3, -2), (5e6 + 14, 9)])
    picture = cg.render(image, axes=["", ""], **page).numpy()
    rows, columns = np.nonzero((picture == [255, 0, 0]).all(-1))
    found = words(picture)
    beside = [it for it in found if it.right < columns.min() and it.top < rows.max() + 3]
    offset, *below = sorted(set(found) - set(beside), key=lambda it: -it.top)
    assert offset.text == "+5000000" and min(len(beside), len(below)) >= 3
    for word in beside:
        assert abs(np.interp(word.value, [-2, 9], [rows.max() + 1, rows.min()]) - word.centre[1]) < 3
    for word in below:
        assert abs(np.interp(word.value, [-3, 14], [columns.min(), columns.max() + 1]) - word.centre[0]) < 3


def test_grid_lines_are_behind_the_geometry_and_the_text_is_beside_it(on):
    on = on | PLAIN | {"size": (320, 240)}
    box = np.array([[x, y, z] for x in (0, 3) for y in (0, 2) for z in (0, 1)])
    balls = cg.Points(box, radius=0.9, color="red", lit=False)
    picture = cg.render(balls, axes=True, title="Eight balls", depth=True, **on)
    colours = picture.numpy()
    assert (colours[ndimage.binary_erosion(covered(picture), np.ones((5, 5)))] == [255, 0, 0]).all()
    is_grey = colours.min(-1) == colours.max(-1)
    assert (is_grey & (abs(colours[..., 0].astype(int) - 210) < 15)).sum() > 200
    rows, columns = ink(picture)
    assert 0 < rows.min() < 12 and rows.max() < 239 and columns.min() > 0 and columns.max() < 319


def test_a_label_follows_its_point_in_each_view_and_instance(on):
    size = (200, 150)
    poses = np.array([[-1, 0, 0], [0.6, 0.5, 1]])
    points = cg.Points([[0, 0, 0], [0, -0.8, 0], [0, 0, 9]], labels=["", "8", "behind"], poses=poses, color="red")
    shifts = np.array([[0, 0, 0], [0.3, -0.2, 0]])
    cameras = cg.Camera.look_at(shifts + [0, 0, 4], shifts, fov=40)
    pictures = cg.render(points, camera=cameras, **on | PLAIN | {"size": size}).numpy()
    for picture, shift in zip(pictures, shifts, strict=True):
        is_ink = (picture.min(-1) == picture.max(-1)) & (picture[..., 0] < 200)
        for pose in poses:
            row, column = pixel_of(pose + [0, -0.8, 0] - shift, size)
            own = is_ink[row - 12 : row, column : column + 10]
            assert own.sum() > 10
            own[:] = False
        assert not is_ink.any()


def test_a_label_stays_in_the_picture_and_goes_with_its_point(on):
    on = on | PLAIN | FACING | {"size": (200, 150)}
    place = [[1.9, 1.42, 0]]
    whole = len(ink(cg.render(cg.Points([[0, 0, 0]], labels=["a long label"], color="red"), **on))[0])
    assert len(ink(cg.render(cg.Points(place, labels=["a long label"], color="red"), **on))[0]) == whole > 30
    both = cg.Points([*place, [0, 0, 0]], labels=["cut", ""], color="red")
    assert len(ink(cg.render(both, clip=[(1, 0, 0), (1, 0, 0)], **on))[0]) == 0


def test_a_viewer_changes_its_texts_from_frame_to_frame(on):
    on = on | PLAIN | {"size": (200, 150)}

    def points(labels):
        return cg.Points(SQUARE, labels=labels, color="red")

    with cg.Viewer(points(list("abcd")), title="t = 0", axes=True, **FACING, **on) as viewer:
        first = viewer.capture().numpy()
        second = viewer.capture(labels=np.arange(4), title="t = 1\n<b>é</b>", axes=False).numpy()
        with pytest.raises(ValueError, match="`labels` has a length of 4, and `vertices` of 3"):
            viewer.capture(SQUARE[:3])
    np.testing.assert_array_equal(
        first, cg.render(points(list("abcd")), title="t = 0", axes=True, **FACING, **on).numpy()
    )
    np.testing.assert_array_equal(
        second, cg.render(points(list("0123")), title="t = 1\n<b>é</b>", **FACING, **on).numpy()
    )


def test_text_on_a_transparent_background_is_as_on_white(on):
    look = on | {"size": (200, 150), "title": "Title", "axes": True, "occlusion": False}
    square = cg.Mesh(SQUARE, HALVES, scalars=[0, 1, 2, 3], legend="m")
    clear = cg.render(square, background="transparent", depth=True, **look)
    alpha = clear.numpy()[..., 3:] / 255
    error = abs(
        alpha * clear.numpy()[..., :3] + 255 * (1 - alpha) - cg.render(square, background="white", **look).numpy()
    )
    assert (error.max(-1) > 3).mean() < 0.01 and (alpha == 0).mean() > 0.4


def test_a_scene_has_the_same_annotations(on, tmp_path):
    np.save(tmp_path / "square.npy", SQUARE)
    (tmp_path / "noted.toml").write_text("""
        title = "Four"
        axes = ["east", "north"]
        sky = { kind = "studio", background = "#ffffff" }
        buffers.at = { type = "float3", file = "square.npy" }
        draw = { primitive = "spheres", positions = "at", radius = 0.1, colour = "#ff0000", labels = ["a", "b"] }
    """)
    size = (200, 150)
    with cg.Scene(tmp_path / "noted.toml", backend=on["backend"], size=size) as scene:
        picture = scene.capture().numpy()
    balls = cg.Points(SQUARE, radius=0.1, color="red", labels=["a", "b", "", ""])
    wanted = cg.render(balls, title="Four", axes=["east", "north"], **on | PLAIN | {"size": size}).numpy()
    assert abs(picture.astype(int) - wanted).max() <= 1


@pytest.mark.parametrize(
    "keywords, error, message",
    [
        ({"labels": "abcd"}, TypeError, "a list with a text for each point"),
        ({"labels": ["a"]}, ValueError, "`labels` has a length of 1, and `vertices` of 4"),
        ({"labels": list("abcd"), "faces": HALVES}, ValueError, "`labels` does not go with triangles"),
        ({"labels": list("abcd"), "poses": np.zeros((9000, 3))}, ValueError, "over 32768 characters"),
        ({"axes": "xyz"}, TypeError, "two or three axes"),
        ({"title": 3}, TypeError, "must be a text"),
    ],
)
def test_mistakes_are_named(on, keywords, error, message):
    with pytest.raises((error, cg.Error), match=message):
        cg.render(SQUARE, **keywords, **on)


@pytest.mark.parametrize("size", [(1, 1), (9, 200), (200, 9)])
def test_a_tiny_picture_takes_long_texts(on, size):
    points = cg.Points(SQUARE, labels=["W" * 3000] * 4, scalars=[0, 1, 2, 3], legend="W" * 500)
    picture = cg.render(points, title="W\n" * 50, axes=["W" * 500] * 3, **on | {"size": size})
    assert picture.numpy().shape == (size[1], size[0], 3)
