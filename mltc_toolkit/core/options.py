"""Turns `COMPONENT.NAME=VALUE` into typed values for components' dataclass fields."""

import dataclasses
import math
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from mltc_toolkit.core.component import Component
from mltc_toolkit.errors import MltcError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def option_fields(component: type[Component]) -> dict[str, dataclasses.Field[Any]]:
    if not dataclasses.is_dataclass(component):
        return {}
    return {field.name: field for field in dataclasses.fields(component) if field.init}


def resolve_options(
    given: Mapping[str, Any],
    components: Sequence[type[Component]],
    preferred: Sequence[type[Component]] = (),
) -> dict[str, dict[str, Any]]:
    """Assign each given option to its component. A bare name tries `preferred` first."""
    resolved: dict[str, dict[str, Any]] = {}
    for key, value in flattened(given).items():
        owner, _, name = key.rpartition(".")
        name = name.replace("-", "_")
        found = _owners(preferred, owner, name) or _owners(components, owner, name)
        if not found:
            known = [_spell(c.name, option) for c in components for option in option_fields(c)]
            raise MltcError(
                f"Unknown option '{key}'. Known here: {', '.join(dict.fromkeys(known)) or 'none'}."
            )
        if len(found) > 1:
            choices = " or ".join(_spell(component, name) for component in found)
            raise MltcError(f"The option '{key}' is ambiguous. Write {choices}.")
        (component,) = found.values()
        kind = typing.get_type_hints(component)[name]
        try:
            resolved.setdefault(component.name, {})[name] = _convert(value, kind)
        except (ValueError, KeyError):
            raise MltcError(f"The option '{key}' takes {_describe(kind)}, not '{value}'.") from None
    return resolved


def flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    """`{"bm25": {"b": 0.5}}` as `{"bm25.b": 0.5}`."""
    flat: dict[str, Any] = {}
    for key, value in options.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": own for name, own in value.items()}
        else:
            flat[key] = value
    return flat


def _owners(
    components: Sequence[type[Component]], owner: str, name: str
) -> dict[str, type[Component]]:
    return {c.name: c for c in components if owner in ("", c.name) and name in option_fields(c)}


def _spell(component: str, option: str) -> str:
    return f"{component}.{option.replace('_', '-')}"


def _is_union(kind: Any) -> bool:
    return typing.get_origin(kind) in (typing.Union, types.UnionType)


def _convert(value: Any, kind: Any) -> Any:
    if _is_union(kind):
        if value is None and types.NoneType in typing.get_args(kind):
            return None
        for member in typing.get_args(kind):
            try:
                return _convert(value, member)
            except (ValueError, KeyError):
                continue
        raise ValueError(value)
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if typing.get_origin(kind) is Literal:
        return {str(choice): choice for choice in typing.get_args(kind)}[text]
    if kind is bool:
        return _TRUTH[text.lower()]
    if kind not in _KINDS or (kind is float and not math.isfinite(float(text))):
        raise ValueError(value)
    if kind is int and abs(int(text)) >= 2**31:  # more than the compiled code can count
        raise ValueError(value)
    return kind(text)


def _describe(kind: Any) -> str:
    if _is_union(kind):
        members = (member for member in typing.get_args(kind) if member is not types.NoneType)
        return " or ".join(map(_describe, members))
    if typing.get_origin(kind) is Literal:
        return " or ".join(f"'{choice}'" for choice in typing.get_args(kind))
    return _KINDS.get(kind, "a value of a type that options cannot have")
