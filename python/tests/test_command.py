"""The `cugraft` command that the wheel brings."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import imported

import cugraft
from cugraft import _command

COMMAND = Path(sys.executable).with_name("cugraft")


def test_it_draws_a_scene_under_a_name_that_is_not_utf_8(tmp_path):
    out = tmp_path / os.fsdecode(b"caf\xe9.png")
    subprocess.run([COMMAND, "capture", "wave", "--resolution=64x48", "--out", out], check=True, timeout=300)
    assert len(imported("PIL.Image").open(out).getcolors(64 * 48)) > 100


@pytest.mark.parametrize(
    ("argument", "status", "words"),
    [("--version", 0, f"cugraft {cugraft.__version__}"), ("--wrong", 2, "Usage: cugraft"), ("no.toml", 1, "no.toml")],
)
def test_it_gives_the_commands_words_and_status(argument, status, words):
    done = subprocess.run([COMMAND, argument], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == status
    assert words in done.stdout + done.stderr


def test_ctrl_c_ends_it_with_no_traceback():
    # A script's background job ignores SIGINT, and its children would too.
    with subprocess.Popen(
        ["env", "--default-signal=INT", COMMAND, "wave", "--serve", "--port=0", "--resolution=64x48"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        assert command.stdout.readline().startswith("http://")
        command.send_signal(signal.SIGINT)
        said = command.communicate(timeout=120)[1]
    assert command.returncode == -signal.SIGINT
    assert "Traceback" not in said


def test_it_can_run_itself_again_outside_its_environment(monkeypatch, tmp_path):
    """The search for a stuck step does that, by the interpreter's own file."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(_command._native, "run_command", lambda relaunch, _: relaunch)
    (tmp_path / "signal.py").write_text("raise SystemExit('a file in the working folder has run')")
    again = [os.path.realpath(sys.executable), *_command.main(), "--version"]
    assert subprocess.check_output(again, cwd=tmp_path, text=True, timeout=60) == f"cugraft {cugraft.__version__}\n"
