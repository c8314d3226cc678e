"""A running scene's sliders, as a dictionary."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _checks, _native


class Params(Mapping[str, Any]):
    """Values by name. One that is set counts from the next frame on, and nothing is rebuilt.

    A vector is a tuple and a choice is its text. A colour is a tuple in sRGB, and also takes `"#ff8800"`.
    Only cugraft makes these.
    """

    def __init__(self, session: _native.Session, owner_hint: Callable[[str], str | None]) -> None:
        # As a method, that also holds the owner. The session closes when the owner goes.
        self._session, self._owner_hint = session, owner_hint

    def _parts(self, name: str) -> list[tuple[str, float, list[str], bool]]:
        parts = [part for part in self._session.params() if name == part[0].partition(".")[0]]
        if not parts:
            raise KeyError(
                f"there is no parameter `{name}`; {self._owner_hint(name) or _checks.hint(name, list(self))}"
            )
        return parts

    def __getitem__(self, name: str) -> Any:
        parts = self._parts(name)
        if parts[0][3]:
            return tuple(_checks.to_srgb(part[1]) for part in parts)
        values = [choices[int(value)] if choices else value for _, value, choices, _ in parts]
        return values[0] if len(values) == 1 else tuple(values)

    def __setitem__(self, name: str, value: Any) -> None:
        parts = self._parts(name)
        choices = parts[0][2]
        values: list[float]
        if parts[0][3]:
            values = _checks.linear_colour(name, value)
        elif len(parts) > 1:
            values = _checks.numbers(name, value, len(parts))
        elif choices and isinstance(value, str):
            values = [choices.index(_checks.one_of(name, value, choices))]
        else:
            values = [_checks.number(name, value)]
        self._session.set_params([(part[0], new) for part, new in zip(parts, values, strict=True)])

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name.partition(".")[0] for name, *_ in self._session.params()))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return repr(dict(self))
