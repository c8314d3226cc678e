"""A running scene's or viewer's sliders, as a dictionary."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _checks, _native


class Params(Mapping[str, Any]):
    """Values by name. One that is set counts from the next frame on, and nothing is rebuilt.

    A vector is a tuple and a choice is its text. A colour is a tuple in sRGB, and also takes `"orange"` or `"#ff8800"`.
    Only cugraft makes these.
    """

    def __init__(self, session: _native.Session, remedy: Callable[[str], str | None]) -> None:
        self._session = session
        # As a method, this also keeps the owner alive, whose end would close the session.
        self._remedy = remedy

    def _grouped(self) -> dict[str, list[_native.Param]]:
        """A vector or a colour has a slider for each component."""
        groups: dict[str, list[_native.Param]] = {}
        for param in self._session.params():
            groups.setdefault(param.whole, []).append(param)
        return groups

    def _find(self, name: object) -> list[_native.Param]:
        return self._session.params_of(name) if isinstance(name, str) else []

    def _components(self, name: str) -> list[_native.Param]:
        if components := self._find(name):
            return components
        groups = self._grouped()
        of_objects = [known for known in groups if known.endswith(f".{name}")]
        remedy = f"did you mean `{of_objects[0]}`?" if of_objects else self._remedy(name)
        raise KeyError(f"there is no parameter `{name}`; {remedy or _checks.suggestion(name, groups)}")

    def __getitem__(self, name: str) -> Any:
        return _value(self._components(name))

    def __contains__(self, name: object) -> bool:
        return bool(self._find(name))

    def get(self, name: str, default: Any = None) -> Any:
        """The value, or `default` if there is no such parameter."""
        components = self._find(name)
        return _value(components) if components else default

    def __setitem__(self, name: str, value: Any) -> None:
        components = self._components(name)
        choices = components[0].choices
        values: list[float]
        if components[0].is_colour:
            values = _checks.linear_colour(name, value)
        elif len(components) > 1:
            values = _checks.numbers(name, value, len(components))
        elif choices and isinstance(value, str):
            values = [choices.index(_checks.one_of(name, value, choices))]
        else:
            values = [_checks.number(name, value)]
        self._session.set_params([(param.name, new) for param, new in zip(components, values, strict=True)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._grouped())

    def __len__(self) -> int:
        return len(self._grouped())

    def __repr__(self) -> str:
        return repr({name: _value(components) for name, components in self._grouped().items()})


def _value(components: list[_native.Param]) -> Any:
    if components[0].is_colour:
        return tuple(_checks.to_srgb(param.value) for param in components)
    values = [param.choices[int(param.value)] if param.choices else param.value for param in components]
    return values[0] if len(values) == 1 else tuple(values)
