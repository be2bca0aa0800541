"""Turns `COMPONENT.NAME=VALUE` into typed values for components' dataclass fields."""

import dataclasses
import math
import types
import typing
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from mltc_toolkit.core.component import Component, key_of
from mltc_toolkit.core.errors import MltcError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_TYPES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


class WhereItApplies(str):
    """The name of an option that was set for several commands, so that not each need have it."""


def option_fields(component: type[Component]) -> dict[str, dataclasses.Field[Any]]:
    if not dataclasses.is_dataclass(component):
        return {}
    return {field.name: field for field in dataclasses.fields(component) if field.init}


def resolve_options(
    given: Mapping[str, Any],
    components: Sequence[type[Component]],
    preferred: Sequence[type[Component]] = (),
) -> dict[str, dict[str, Any]]:
    """Assign each option, written `[[KIND/]NAME[@ALIAS].]OPTION`, to its component's key.

    A bare option tries the `preferred` ones first. `NAME.OPTION` goes to every component of that
    name that has the option, and `KIND/NAME.OPTION` wins over it.
    """
    resolved: dict[str, dict[str, Any]] = {}
    for written, value in sorted(flattened(given).items(), key=lambda item: "/" in item[0]):
        owner, _, option = written.rpartition(".")
        owner, _, alias = owner.partition("@")
        option = option.replace("-", "_")
        found = [] if owner else _owners(preferred, owner, option)
        found = found or _owners(components, owner, option)
        if not found and not isinstance(written, WhereItApplies):
            raise MltcError(f"Unknown option '{written}'. Known here: {_known(components, owner)}.")
        if len(choices := dict.fromkeys(spell(each.name, option) for each in found)) > 1:
            raise MltcError(f"The option '{written}' is ambiguous. Write {' or '.join(choices)}.")
        for component in found:
            hint = typing.get_type_hints(component)[option]
            try:
                resolved.setdefault(key_of(component, alias), {})[option] = _convert(value, hint)
            except (ValueError, KeyError):
                expected = _describe(hint)
                message = f"The option '{written}' takes {expected}, not '{value}'."
                raise MltcError(message) from None
    return resolved


def by_name(options: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Resolved options as users write them: with the kind only where it takes that."""
    names = {key: key.partition("/")[2] for key in options}
    owners = Counter((names[key], option) for key, values in options.items() for option in values)
    written: dict[str, dict[str, Any]] = {}
    for key, values in options.items():
        for option, value in values.items():
            is_shared = owners[names[key], option] > 1
            written.setdefault(key if is_shared else names[key], {})[option] = value
    return written


def spell(component: str, option: str) -> str:
    return f"{component}.{option.replace('_', '-')}"


def flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    """`{"bm25": {"b": 0.5}}` as `{"bm25.b": 0.5}`."""
    flat: dict[str, Any] = {}
    for key, value in options.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": nested for name, nested in value.items()}
        else:
            flat[key] = value
    return flat


def _owners(
    components: Sequence[type[Component]], owner: str, option: str
) -> list[type[Component]]:
    return [each for each in _named(components, owner) if option in option_fields(each)]


def _named(components: Sequence[type[Component]], owner: str) -> list[type[Component]]:
    return [each for each in components if owner in ("", each.name, key_of(each))]


def _known(components: Sequence[type[Component]], owner: str) -> str:
    """The options of the component that was meant, or else of all."""
    meant = [each for each in _named(components, owner) if option_fields(each)] or components
    known = (spell(each.name, option) for each in meant for option in option_fields(each))
    return ", ".join(dict.fromkeys(known)) or "none"


def _is_union(hint: Any) -> bool:
    return typing.get_origin(hint) in (typing.Union, types.UnionType)


def _convert(value: Any, hint: Any) -> Any:
    if _is_union(hint):
        if value is None and types.NoneType in typing.get_args(hint):
            return None
        for member in typing.get_args(hint):
            try:
                return _convert(value, member)
            except (ValueError, KeyError):
                continue
        raise ValueError(value)
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if typing.get_origin(hint) is Literal:
        return {str(choice): choice for choice in typing.get_args(hint)}[text]
    if hint is bool:
        return _TRUTH[text.lower()]
    if hint not in _TYPES or (hint is float and not math.isfinite(float(text))):
        raise ValueError(value)
    if hint is int and abs(int(text)) >= 2**31:  # more than the compiled code can count
        raise ValueError(value)
    return hint(text)


def _describe(hint: Any) -> str:
    if _is_union(hint):
        members = (member for member in typing.get_args(hint) if member is not types.NoneType)
        return " or ".join(map(_describe, members))
    if typing.get_origin(hint) is Literal:
        return " or ".join(f"'{choice}'" for choice in typing.get_args(hint))
    return _TYPES.get(hint, "a value of a type that options cannot have")
