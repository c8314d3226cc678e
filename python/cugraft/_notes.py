"""Gives a session's notes to the program as warnings."""

from __future__ import annotations

import inspect
import warnings
from typing import Any

from . import _checks

Caller = tuple[str, int, dict[str, Any]]
"""A line of the program: its file, its number, and its module's globals."""


class Note(UserWarning, RuntimeWarning):
    """Something that is legal but may not be meant. A filter for either of its bases takes it."""


def caller() -> Caller | None:
    """The line that has called into the package."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return None if frame is None else (frame.f_code.co_filename, frame.f_lineno, frame.f_globals)


def warn(note: str, origin: Caller | None) -> None:
    """`origin` is the call that the note is about, which may have returned long ago. By default it is this one."""
    if origin is None:
        _checks.warn(note, Note)
        return
    file, line, scope = origin
    registry = scope.setdefault("__warningregistry__", {})
    warnings.warn_explicit(note, Note, file, line, scope.get("__name__", "<string>"), registry)
