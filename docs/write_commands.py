"""Writes commands.md from the command line's own help. Run it with `make docs`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from typer.main import get_command

from mltc_toolkit.cli.app import build_app

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
# Commands

`make docs` writes this page from `--help`.

- `-` is standard input, and without `-o` results go to standard output. Notes and progress bars
  go to standard error.
- A mistake in the input ends with status 2 and one message that names the file, line and cause.
- An output appears whole or not at all, and a failure never harms an existing one. An output that
  would replace one of the command's input files is refused.
- The same input and seed give the same bytes, whatever `--jobs` is. The exceptions are RankLib's
  unseeded rankers and [the time in a model](models.md#history).
- `--option` sets [a component's option](options.md).
- `predict`, `update` and `serve` take the language and the seed from the model.

A `--config` file holds the command's flags as keys, and components' options as tables. The command
line wins over it.

```toml
language = "fi"
method = "stack"

[linear]
c = 0.5
```
"""


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def is_common(parameter: Any) -> bool:
    return parameter.rich_help_panel == "Common options"


def choices(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for member in get_args(kind) for choice in choices(member)]


def default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    unset = parameter.default is False or parameter.default in (None, "")
    return "" if unset else f"`{parameter.default}`"


def table(command: Any, parameters: list[Any]) -> str:
    lines = ["| Argument | Meaning | Default |", "| --- | --- | --- |"]
    for parameter in parameters:
        kind = get_type_hints(command.callback)[parameter.name]
        value = parameter.metavar or "|".join(choices(kind)) or parameter.name.upper()
        if parameter.param_type_name == "option":
            value = ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {value}")
        cells = (f"`{value}`", parameter.help or "", default(parameter))
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def page() -> str:
    found = dict(commands(get_command(build_app())))
    common = table(found["fit"], list(filter(is_common, found["fit"].params)))
    sections = [INTRODUCTION, "## Options of every command\n", common]
    for name, command in found.items():
        own = [parameter for parameter in command.params if not is_common(parameter)]
        sections += [f"## {name}\n", f"{command.help}\n", *([table(command, own)] if own else [])]
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
