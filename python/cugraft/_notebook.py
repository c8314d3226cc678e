"""A viewer as a notebook's widget. Its messages go over the notebook's own channel, so it needs no port."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
import threading
from typing import Any

from . import _native

INSTALL = "pip install 'cugraft[notebook]'"

# So many of the viewers that were displayed last stay alive, and so does any that a page is showing.
_KEPT = 8

_displayed: list[tuple[object, Channel]] = []


def is_in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def has_widgets() -> bool:
    return importlib.util.find_spec("anywidget") is not None


@functools.cache
def _widget_class() -> Any:
    import anywidget
    import traitlets

    traits = {"size": traitlets.Tuple().tag(sync=True), "comm_id": traitlets.Unicode().tag(sync=True)}
    return type("View", (anywidget.AnyWidget,), {"_esm": _native.WIDGET_SCRIPT, **traits})


class Channel:
    """Joins each view of one widget to a viewer. `page/widget.js` is its other end."""

    def __init__(self, entrance: _native.Entrance, size: tuple[int, int]) -> None:
        self._entrance = entrance
        self.pages: dict[str, _native.Watcher] = {}
        self.widget = _widget_class()(size=size)
        self.widget.comm_id = self.widget.model_id
        # The page sends to a subshell, which answers while a cell runs. ipykernel would reroute that to the main shell.
        self.widget.comm._reply_subshell_for = lambda _data, chosen: chosen
        self.widget.on_msg(self._receive)

    def _receive(self, _widget: Any, content: Any, _buffers: Any) -> None:
        name = str(content.get("page"))
        page = self.pages.get(name)
        if page is None:
            if content.get("kind") == "join":
                self._join(name)
            return
        with contextlib.suppress(ValueError, TypeError):
            if content.get("kind") == "message":
                return page.receive(content.get("text"))
        page.leave()

    def _join(self, name: str) -> None:
        try:
            page = self.pages[name] = self._entrance.join()
        except ValueError as refusal:
            self.widget.send({"page": name, "kind": "refused", "text": str(refusal)})
        else:
            threading.Thread(target=self._send_all, args=(name, page), name="cugraft-page", daemon=True).start()

    def _send_all(self, name: str, page: _native.Watcher) -> None:
        try:
            while (message := page.next_message()) is not None:
                self.widget.send({"page": name, "kind": "message"}, [message])
            self.widget.send({"page": name, "kind": "lost"})
        finally:
            page.leave()
            del self.pages[name]


def keep_alive(viewer: object, channel: Channel) -> None:
    """A cell that is run again leaves its last viewer with no page, so the memory of old ones is given back."""
    earlier = [it for it in _displayed if it[0] is not viewer]
    older, newer = earlier[: 1 - _KEPT], earlier[1 - _KEPT :]
    _displayed[:] = [*(it for it in older if it[1].pages), *newer, (viewer, channel)]
