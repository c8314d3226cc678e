"""The command's server: what it prints, whom it lets in, and its limits."""

import contextlib
import http.client
import json
import os
import pty
import random
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

pytest.importorskip("websockets")
from pages import KERNEL, SCENE, SLIDER_END, decoded, wait_until
from websockets.exceptions import ConnectionClosed, InvalidStatus

import cugraft

HEADLESS = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "WAYLAND" not in key}
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="


def status(url, target, headers=None, method="GET"):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", urlsplit(url).port)) as connection:
        connection.request(method, target, headers=headers or {})
        return connection.getresponse().status


def test_it_prints_its_url_and_how_to_forward_it_and_listens_on_loopback_alone(serve):
    process = serve()
    port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=[0-9a-f]{32}", process.url)[1]
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in process.stdout.readline()
    listening = [row.split()[1] for row in Path("/proc/net/tcp").read_text().splitlines() if row.split()[3] == "0A"]
    assert [it for it in listening if it.endswith(f":{int(port):04X}")] == [f"0100007F:{int(port):04X}"]
    process.terminate()
    assert "encrypted" not in process.stderr.read()


def test_another_host_gets_a_warning(serve):
    assert "not encrypted" in serve("--host", "0.0.0.0", "--frames", "2").stderr.read()
    with pytest.warns(RuntimeWarning, match="not encrypted"):
        cugraft.Viewer(serve=True, port=0, host="0.0.0.0").close()


def test_only_the_token_from_the_right_origin_opens_the_stream(serve):
    url = serve("--allow-origin", "https://hub.example").url
    stream = f"/stream?{urlsplit(url).query}"
    own = f"http://{urlsplit(url).netloc}"
    for target, headers, wanted in [
        ("/", {}, 200),
        ("/cugraft.js", {}, 200),
        ("/", {"Host": "rebound.example"}, 403),
        ("/s.toml", {}, 404),
        (f"/../s.toml?{urlsplit(url).query}", {}, 404),
        (stream, UPGRADE, 101),
        (stream, UPGRADE | {"Origin": own}, 101),
        (stream, UPGRADE | {"Origin": "https://hub.example", "Host": "hub.example"}, 101),
        (stream, UPGRADE | {"Origin": "https://other.example"}, 403),
        (stream, UPGRADE | {"Origin": "http://rebound.example", "Host": "rebound.example"}, 403),
        ("/stream", UPGRADE, 403),
        ("/stream?token=", UPGRADE, 403),
        (stream[:-1], UPGRADE, 403),
        (stream, {}, 426),
    ]:
        assert status(url, target, headers) == wanted, (target, headers)
    assert status(url, "/", method="POST") == 405


def test_a_page_past_a_limit_is_refused_with_the_reason_and_the_rest_go_on(serve, watch):
    url = serve().url
    good = watch(url)
    for messages, reason in [
        ([json.dumps({"type": "text", "text": "a" * 5000})], "4096 bytes"),
        ([json.dumps({"type": "size", "width": 8000, "height": 8000, "ratio": 1})], "8192 pixels"),
        ([json.dumps({"type": "open", "path": "s.toml"})], "not a message"),
        ([json.dumps({"type": "ack", "serial": 99})], "in order"),
        ([b"{}"], "must be text"),
        ([json.dumps({"type": "leave"})] * 2400, "1000 messages a second"),
    ]:
        page = watch(url)
        with pytest.raises(ConnectionClosed, match=reason):
            for _ in range(20):
                for message in messages:
                    page.socket.send(message)
                with contextlib.suppress(TimeoutError):
                    page.receive(0.2, acknowledges=False)
        good.take(0)
    with pytest.raises(InvalidStatus, match="503"):
        for count in range(1, 20):  # noqa: B007
            watch(url)
    assert count == 16
    assert good.at_rest().shape == (120, 160, 3)


def test_connections_with_no_token_are_bounded_and_keep_nobody_out(serve, watch):
    url = serve().url
    first = watch(url)
    assert status(url, "/", {"Cookie": "a" * 16_340}) == 431
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port), 60)) for _ in range(80)]
        second = watch(url)
        # Two pages leave room for the newest 62, until those run out of time.
        assert [it.recv(12) for it in idle[:18]] == [b""] * 18
        assert [it.recv(12) for it in idle[18:]] == [b"HTTP/1.1 408"] * 62
    assert first.at_rest().shape == second.at_rest().shape


def test_any_input_at_all_leaves_it_running_and_writes_nothing(serve, watch, tmp_path):
    process = serve()
    page = watch(process.url, (420, 300))
    page.at_rest()
    chance = random.Random(7)
    keys = [*" .rgtwhpe?s12", "Enter", "Escape", "Backspace", "F1", "F11", "é"]
    for _ in range(300):
        x, y = (chance.choice([chance.uniform(0.1, 1), chance.uniform(-100, 100)]) for _ in range(2))
        kind, fields = chance.choice(
            [
                ("move", {"x": x, "y": y}),
                ("button", {"x": x, "y": y, "button": chance.randrange(3), "is_down": chance.random() < 0.5}),
                ("wheel", {"notches": x}),
                ("pinch", {"x": x, "y": y, "ratio": chance.uniform(0.02, 50)}),
                ("key", {"key": chance.choice(keys), "is_down": True, "modifiers": {"ctrl": chance.random() < 0.2}}),
                ("text", {"text": "1e9\0\n"}),
                (
                    "size",
                    {
                        "width": chance.choice([0, 1, 90]),
                        "height": chance.choice([1, 70]),
                        "ratio": 8 ** min(abs(x), 1),
                    },
                ),
                ("blur", {}),
            ]
        )
        page.send(kind, **fields)
        page.take(0.01)
    page.send("size", width=90, height=70, ratio=1)
    page.until(lambda: page.press("Escape") or page.press("p") or page.files)
    page.send("size", width=33, height=22, ratio=1)
    page.until(lambda: page.jpeg.header["picture"]["size"] == [33, 22])
    assert process.poll() is None
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {"s.toml": SCENE, "s.cu": KERNEL}


def test_a_thousand_connections_leave_memory_and_descriptors_flat(serve, watch):
    process = serve()
    address = urlsplit(process.url)
    head = "".join(f"{key}: {value}\r\n" for key, value in (UPGRADE | {"Host": address.netloc}).items())
    request = f"GET /stream?{address.query} HTTP/1.1\r\n{head}\r\n".encode()
    kept = watch(process.url)
    kept.press(" ")
    kept.at_rest()

    def churn(count):
        for number in range(count):
            if number % 4 == 0:
                with contextlib.closing(type(kept)(process.url, (160, 120))) as page:
                    while not page.receive().is_jpeg:
                        pass
            else:
                with socket.create_connection((address.hostname, address.port)) as raw:
                    raw.sendall([b"", request[:30], request][number % 4 - 1])
                    if number % 4 == 3:
                        assert raw.recv(12) == b"HTTP/1.1 101"
            kept.take(0)
        kept.idle(1)
        folder = Path(f"/proc/{process.pid}")
        resident = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return len(os.listdir(folder / "fd")), len(os.listdir(folder / "task")), resident

    *before, memory_before = churn(200)
    *after, memory_after = churn(1000)
    assert after == before and memory_after - memory_before < 4e6


def test_files_go_to_the_browser_and_none_to_the_server(serve, watch, tmp_path):
    page = watch(serve().url, (640, 400))
    first = page.at_rest()
    page.click(*SLIDER_END)
    page.at_rest(unlike=first)
    page.press(" ")
    for key, ctrl in [("p", False), ("e", False), ("s", True)]:
        page.press(key, ctrl)
    page.until(lambda: len(page.files) == 3)
    files = {Path(name).suffix: data for name, data in page.files.items()}
    assert files[".toml"].decode() == SCENE.replace("default = 1.0", "default = 2.0")
    assert decoded(files[".png"]).shape == (400, 640, 3)
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {"s.toml": SCENE, "s.cu": KERNEL}
    (tmp_path / "got.ply").write_bytes(files[".ply"])
    (exported,) = cugraft.load(tmp_path / "got.ply").values()
    assert exported.vertices[:, 0].tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize(("name", "wrong"), [("s.toml", SCENE + "dra w = ["), ("s.cu", KERNEL + "<b>oops")])
def test_a_scene_that_is_wrong_at_the_start_shows_its_error_and_waits_for_a_save(serve, watch, tmp_path, name, wrong):
    right = (tmp_path / name).read_text()
    (tmp_path / name).write_text(wrong)
    assert serve("--frames", "1").wait(60) == 1
    page = watch(serve("--set", "spread=2", "--up", "z").url)
    page.press("h")
    page.hears(rf"(?s)Mend the scene and save it.*{name}")
    (tmp_path / name).write_text(right)
    page.until(lambda: not page.messages)
    with cugraft.Scene(tmp_path / "s.toml", {"spread": 2}, size=(160, 120)) as scene:
        page.shows(scene.capture(up="z").numpy())
    (tmp_path / name).write_text(wrong)
    page.hears("last good version")


@pytest.mark.parametrize("way", ["command", "show"])
def test_with_no_display_a_terminal_is_served_and_a_script_is_not(serve, program, watch, tmp_path, way):
    show = [sys.executable, "-c", "import cugraft; cugraft.show([[0, 0, 0], [1, 1, 1]])"]
    run = {"args": [program, "s.toml"] if way == "command" else show, "cwd": tmp_path, "env": HEADLESS}
    script = subprocess.run(**run, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False)
    assert script.returncode == 1 and "no display" in script.stderr
    screen, terminal = pty.openpty()
    with open(screen) as lines, subprocess.Popen(**run, stdin=terminal, stdout=terminal) as process:
        os.close(terminal)
        try:
            page = watch(lines.readline().strip())
            page.at_rest()
            page.press("q")
            page.until(lambda: page.end)
            page.close()
            assert wait_until(lambda: process.poll() is not None) and process.returncode == 0
        finally:
            process.kill()
