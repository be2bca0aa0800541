"""The `--config` file, which serves every command. Each takes what applies to it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from mltc_toolkit.core.component import KINDS
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.options import WhereItApplies, flattened


def flag_defaults(context: typer.Context, path: Path | None) -> Path | None:
    """The file's top-level keys, and those in the command's own table, stand for missing flags."""
    if path is None:
        return None
    config = _read(path)
    flags = _flags(context.command)
    common = {key: value for key, value in config.items() if not isinstance(value, dict)}
    for key in common.keys() - flags.keys():
        if not any(key in _flags(command) for command in _commands()):
            raise InputError(path, None, f"unknown key '{key}'", f"Known: {', '.join(flags)}")
    for_command = _command_tables(config).get(context.command.name or "", {})
    for key in for_command.keys() - flags.keys():
        cause = f"unknown key '{key}' in [{context.command.name}]"
        raise InputError(path, None, cause, f"Known: {', '.join(flags)}")
    context.default_map = {
        flags[key].name: _as_default(value, flags[key].multiple)
        for key, value in (common | for_command).items()
        if key in flags
    }
    return path


def component_options(path: Path) -> dict[str, Any]:
    """The options in the file's other tables. Each must belong to a component of some command."""
    from mltc_toolkit.core.registry import registry

    config = _read(path)
    names = config.keys() - _command_tables(config).keys()
    tables = {key: value for key, value in config.items() if key in names}
    options = flattened({key: table for key, table in tables.items() if isinstance(table, dict)})
    if options:
        try:
            registry.options(options, [*KINDS, *shared_components()])
        except MltcError as error:
            raise InputError(path, None, str(error).removesuffix(".")) from None
    return {WhereItApplies(name): value for name, value in options.items()}


def shared_components() -> list[Any]:
    """The components that only hold options for others."""
    from mltc_toolkit.core.registry import registry
    from mltc_toolkit.experiments.ltr.protocol import Protocol
    from mltc_toolkit.formats import READING
    from mltc_toolkit.formats.features.letor import Letor
    from mltc_toolkit.model.fitted import option_scope
    from mltc_toolkit.runs.evaluation.labels import Propensity

    methods = map(option_scope, registry.components("method"))
    scopes = [READING, *methods, [Letor, Propensity, Protocol]]
    entries = dict.fromkeys(entry for scope in scopes for entry in scope)
    return [entry for entry in entries if not isinstance(entry, str)]


def _read(path: Path) -> dict[str, Any]:
    from mltc_toolkit.formats.files.opening import InputFile

    with InputFile(path).text() as stream:
        try:
            return tomllib.loads(stream.read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(path, None, f"not valid TOML: {error}") from error


def _command_tables(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    from mltc_toolkit.cli.app import COMMANDS

    names = {name for panel in COMMANDS.values() for name in panel}
    return {key: table for key, table in config.items() if key in names and isinstance(table, dict)}


def _commands() -> list[Any]:
    from mltc_toolkit.cli.app import build_app

    root: Any = typer.main.get_command(build_app())
    return [*root.commands.values(), *root.commands["experiment"].commands.values()]


def _flags(command: Any) -> dict[str, Any]:
    return {
        flag.removeprefix("--"): parameter
        for parameter in command.params
        for flag in parameter.opts
        if flag.startswith("--")
    }


def _as_default(value: Any, is_repeatable: bool) -> Any:
    if is_repeatable:
        return value if isinstance(value, list) else [value]
    return ",".join(map(str, value)) if isinstance(value, list) else value
