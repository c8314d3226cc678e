"""PNG files and videos, read back by Pillow and ffmpeg."""

import io
import subprocess

import numpy as np
import pytest
from conftest import imported
from support import cloud

import cugraft


def test_a_png_has_the_pictures_pixels(on, tmp_path):
    opened = imported("PIL.Image").open
    picture = cugraft.render(cloud(), colors=cloud() / 100, **on | {"size": (101, 57)})
    picture.save(tmp_path / "new folder" / "é.png")
    for file in (tmp_path / "new folder" / "é.png", io.BytesIO(picture._repr_png_())):
        np.testing.assert_array_equal(np.asarray(opened(file)), picture.numpy())
    with pytest.raises(ValueError, match="`path` must end in .png"):
        picture.save(tmp_path / "x.tif")
    with pytest.raises(cugraft.Error, match="cannot write"):
        picture.save(tmp_path / "new folder" / "é.png" / "x.png")


def flat(colour, on):
    return cugraft.render(image=np.full((64, 96, 3), colour, np.uint8), **on)


def colours_in(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, 64, 96, 3)[:, 32, 48]


@pytest.mark.parametrize("name", ["-a b.mp4", "x.GIF"])
def test_a_video_has_its_pictures_in_order(on, ffmpeg, tmp_path, name):
    colours = [(200, 30, 30), (30, 200, 30), (30, 30, 200)]
    with cugraft.Video(tmp_path / name, fps=10) as video:
        for colour in colours:
            video.add(flat(colour, on))
        with pytest.raises(cugraft.Error, match="96×64, and this picture is 10×10"):
            video.add(flat(0, on | {"size": (10, 10)}))
    np.testing.assert_allclose(colours_in(tmp_path / name), colours, atol=5)


def test_a_video_takes_arrays_of_any_type_and_layout(ffmpeg, tmp_path):
    frame = np.zeros((64, 96, 3), np.uint8)
    frame[24:, 40:] = (200, 120, 30)
    frames = [
        frame,
        frame / 255,
        frame.astype(np.float16) / 255,
        frame.astype(np.uint16) * 257,
        frame.tolist(),
        np.dstack([frame, frame[..., :1]]),
        np.ascontiguousarray(frame[::-1, :, ::-1].transpose(2, 0, 1)).transpose(1, 2, 0)[::-1, :, ::-1],
    ]
    with cugraft.Video(tmp_path / "x.mp4") as video:
        with pytest.raises(ValueError, match=r"\(H, W, 3\).*not \(3, 64, 96\)"):
            video.add(frame.transpose(2, 0, 1))
        for each in frames:
            video.add(each)
        video.add(np.full((64, 96, 3), (7.0, np.nan, -1)))
    wanted = [(200, 120, 30)] * len(frames) + [(255, 0, 0)]
    np.testing.assert_allclose(colours_in(tmp_path / "x.mp4"), wanted, atol=5)


def test_a_video_of_floats_to_255_fades_to_black(ffmpeg, tmp_path):
    colours = np.outer([1, 0.3, 0.05, 0.004, 0, 0.01, 1], (200.5, 120, 30))
    with cugraft.Video(tmp_path / "x.mp4") as video:
        for colour in colours:
            video.add(np.full((64, 96, 3), colour))
    np.testing.assert_allclose(colours_in(tmp_path / "x.mp4"), colours, atol=5)


def test_a_video_takes_tensors_where_they_are(torch, backend, ffmpeg, tmp_path):
    channels_first = torch.zeros(3, 64, 96, device=backend)
    channels_first[:, 24:, 40:] = torch.tensor([0.8, 0.4, 0.2], device=backend)[:, None, None]
    frame = channels_first.requires_grad_().permute(1, 2, 0)
    with cugraft.Video(tmp_path / "x.mp4") as video:
        for each in (frame, frame.bfloat16(), (frame * 255).byte()):
            video.add(each)
    np.testing.assert_allclose(colours_in(tmp_path / "x.mp4"), [(204, 102, 51)] * 3, atol=5)


def test_a_video_that_fails_keeps_its_frames_and_the_old_file(on, ffmpeg, tmp_path):
    (tmp_path / "x.mp4").write_text("old")
    with pytest.raises(ZeroDivisionError), cugraft.Video(tmp_path / "x.mp4") as video:
        video.add(flat(100, on))
        raise ZeroDivisionError
    assert (tmp_path / "x.mp4").read_text() == "old" and len(colours_in(tmp_path / "x.partial.mp4")) == 1
    assert len(list(tmp_path.iterdir())) == 2


def test_a_tilde_is_the_home_folder(on, ffmpeg, tmp_path, monkeypatch):
    picture = flat(100, on)
    monkeypatch.setenv("HOME", str(tmp_path))
    picture.save("~/x.png")
    with cugraft.Video("~/x.mp4") as video:
        video.add(picture)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.mp4", "x.png"]


def test_a_picture_spares_the_input_of_its_scene(on, tmp_path):
    mesh = tmp_path / "scan.obj"
    mesh.write_text("v 1 2 3\n")
    (tmp_path / "link.png").symlink_to(mesh)
    picture = cugraft.Scene(mesh, **on).capture()
    with pytest.raises(cugraft.Error, match="is an input"):
        picture.save(tmp_path / "link.png")
    assert mesh.read_text() == "v 1 2 3\n"
