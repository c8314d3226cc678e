"""A page without a browser, and a slow link to put in front of one. The benchmark and the tests use both."""

from __future__ import annotations

import contextlib
import json
import queue
import socket
import threading
import time
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from websockets.sync.client import connect


class Message(NamedTuple):
    header: dict[str, Any]
    picture: bytes
    file: bytes
    length: int
    arrived: float

    @property
    def is_jpeg(self) -> bool:
        return bool(self.picture) and self.header["picture"]["type"] == "image/jpeg"


def stream_url(url: str) -> str:
    return url.replace("http", "ws", 1).replace("/?", "/stream?")


class Page:
    def __init__(self, url: str, size: tuple[int, int]) -> None:
        self._stack = contextlib.ExitStack()
        opened = connect(stream_url(url), max_size=None, compression=None, proxy=None, ping_interval=None)
        self.socket = self._stack.enter_context(opened)
        self.size = size
        # When each message was sent, but for the acknowledgements.
        self.input_times: list[float] = []
        self.send("size", width=size[0], height=size[1], ratio=1)

    def send(self, kind: str, **fields: Any) -> None:
        if kind != "ack":
            self.input_times.append(time.perf_counter())
        self.socket.send(json.dumps({"type": kind, **fields}))

    def receive(self, timeout: float = 120, acknowledges: bool = True) -> Message:
        data = self.socket.recv(timeout, decode=False)
        arrived = time.perf_counter()
        start = 4 + int.from_bytes(data[:4], "little")
        header = json.loads(data[4:start])
        if acknowledges and "end" not in header:
            self.send("ack", serial=header["serial"])
        picture, file = (header.get(part, {}).get("bytes", 0) for part in ["picture", "file"])
        return Message(header, data[start : start + picture], data[len(data) - file :], len(data), arrived)

    def move(self, x: float, y: float) -> None:
        """Here and below, places are in pixels."""
        self.send("move", x=x / self.size[0], y=y / self.size[1])

    def button(self, x: float, y: float, is_down: bool) -> None:
        self.send("button", x=x / self.size[0], y=y / self.size[1], button=0, is_down=is_down)

    def press(self, key: str, ctrl: bool = False) -> None:
        for is_down in [True, False]:
            self.send("key", key=key, is_down=is_down, modifiers={"ctrl": ctrl})

    def close(self) -> None:
        self.socket.close_timeout = 0.2
        self._stack.close()


class SlowLink:
    """A TCP proxy on loopback, with a rate in bytes a second and a round trip in seconds. Its queue has no limit."""

    def __init__(self, url: str, rate: float, round_trip: float) -> None:
        self._port = urlsplit(url).port
        self._rate = rate
        self._delay = round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets: list[socket.socket] = []
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                ends = [self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))]
                self._sockets += ends
                for source, sink in [ends, ends[::-1]]:
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    packets: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                    threading.Thread(target=self._take, args=(source, packets), daemon=True).start()
                    threading.Thread(target=self._deliver, args=(packets, sink), daemon=True).start()

    def _take(self, source: socket.socket, packets: queue.SimpleQueue[tuple[float, bytes]]) -> None:
        free = 0.0
        with contextlib.suppress(OSError):
            while packet := source.recv(4096):
                free = max(free, time.perf_counter()) + len(packet) / self._rate
                packets.put((free + self._delay, packet))
        packets.put((free + self._delay, b""))

    def _deliver(self, packets: queue.SimpleQueue[tuple[float, bytes]], sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                due, packet = packets.get()
                if (early := due - time.perf_counter()) > 0:
                    time.sleep(early)
                if not packet:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(packet)

    def cut(self) -> None:
        """Drops the connections that it has now."""
        while self._sockets:
            with contextlib.suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
