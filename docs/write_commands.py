"""Writes commands.md from the command line's own help. Run it with `make docs`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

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

A `--config` file holds the command's flags as keys, and components' options as tables. One file
serves all commands: each takes what applies to it, and a table named after a command holds flags
for that one alone. The command line wins over it.

```toml
language = "fi"
thesaurus = "subjects.ttl"

[predict]
top = 5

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


class Argument(NamedTuple):
    #: Such as `--top N`.
    usage: str
    meaning: str


def choices(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for member in get_args(kind) for choice in choices(member)]


def argument(command: Any, parameter: Any) -> Argument:
    kind = get_type_hints(command.callback)[parameter.name]
    usage = parameter.metavar or "|".join(choices(kind)) or parameter.name.upper()
    if parameter.param_type_name == "option":
        flags = ", ".join(parameter.opts)
        usage = flags if parameter.is_flag else f"{flags} {usage}"
    return Argument(usage, f"{parameter.help or ''} {default(parameter)}".strip())


def default(parameter: Any) -> str:
    if parameter.required:
        return "Required." if parameter.param_type_name == "option" else ""
    if isinstance(parameter.show_default, str):
        return f"Default: {parameter.show_default}."
    is_unset = parameter.default is False or parameter.default in (None, "")
    return "" if is_unset else f"Default: `{parameter.default}`."


def table(arguments: list[Argument]) -> str:
    lines = ["| Argument | Meaning |", "| --- | --- |"]
    for usage, meaning in arguments:
        cells = (cell.replace("|", "\\|") for cell in (f"`{usage}`", meaning))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def shared_arguments(uses: Counter[Argument]) -> list[Argument]:
    """Those that several commands have. Of two with one spelling, only the commoner."""
    by_usage: dict[str, Argument] = {}
    for each, count in uses.most_common():
        if count > 1:
            by_usage.setdefault(each.usage, each)
    return sorted(by_usage.values())


def section(name: str, command: Any, arguments: list[Argument], shared: list[Argument]) -> str:
    positional = [each.usage for each in arguments if not each.usage.startswith("-")]
    parts = [f"## {name}\n", f"`{' '.join([name, *positional])}`: {command.help}\n"]
    if particular := [each for each in arguments if each not in shared]:
        parts.append(table(particular))
    options = [each.usage for each in arguments if each in shared and each.usage not in positional]
    if options:
        parts.append(f"Shared: {', '.join(f'`{usage}`' for usage in options)}.\n")
    return "\n".join(parts)


def page() -> str:
    found = dict(commands(get_command(build_app())))
    arguments = {
        name: [argument(command, parameter) for parameter in command.params]
        for name, command in found.items()
    }
    uses = Counter(each for listed in arguments.values() for each in listed)
    universal = [each for each in uses if uses[each] == len(found)]
    for each in universal:
        del uses[each]
    shared = shared_arguments(uses)

    parts = [INTRODUCTION, "## Options of every command\n", table(universal)]
    parts += ["## Shared arguments\n", table(shared)]
    for name, command in found.items():
        remaining = [each for each in arguments[name] if each not in universal]
        parts.append(section(name, command, remaining, shared))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
