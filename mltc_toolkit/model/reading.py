"""A model remembers its readers' options, so that later records are read as the first ones were."""

from collections.abc import Mapping
from typing import Any

from mltc_toolkit.core.component import key_of
from mltc_toolkit.core.registry import registry
from mltc_toolkit.formats import READING

#: Option values by `KIND/NAME`, as `Settings.options` has them.
Options = Mapping[str, Mapping[str, Any]]

_INPUT = "shared/input"
_COLUMNS = "shared/columns"
#: The options of `input` that hold for a collection's records. The others describe one file.
_LASTING_INPUT = ("encoding", "label_separator", "date_order")


def readers_options(options: Options) -> dict[str, dict[str, Any]]:
    if not options:
        return {}
    readers = set(map(key_of, registry.expand(READING)))
    return {key: dict(values) for key, values in options.items() if key in readers}


def for_later_files(remembered: Options, given: Options) -> dict[str, dict[str, Any]]:
    """The remembered options that suit any file, under those that are given now."""
    options = {key: dict(values) for key, values in remembered.items()}
    if _INPUT in options:
        lasting = options[_INPUT].keys() & _LASTING_INPUT
        options[_INPUT] = {name: options[_INPUT][name] for name in sorted(lasting)}
    if _COLUMNS in given:
        options.pop(_COLUMNS, None)
    elif _COLUMNS in options:
        options[_COLUMNS]["optional"] = True  # a later file may have the usual names
    for key, values in readers_options(given).items():
        options[key] = options.get(key, {}) | values
    return options
