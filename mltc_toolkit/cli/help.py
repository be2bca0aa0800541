"""`--help` in the manner of Unix commands. Typer itself shows Python's types, as `<list[Path]>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

#: What stands for a value, by Typer's name for its type.
_METAVARS = {"int": "N", "float": "X", "str": "TEXT", "path": "FILE"}


def _restyle(parameters: list[Any]) -> None:
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
        elif parameter.metavar is None and hasattr(parameter, "display_type"):
            parameter.metavar = _metavar(parameter.display_type(None).strip("<>"))


def _metavar(type_name: str) -> str:
    is_choice = "|" in type_name
    if is_choice:
        return type_name
    first_word = type_name.partition(" ")[0]
    return _METAVARS.get(first_word, "VALUE")


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _restyle(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or str(each.name).upper() for each in arguments)]


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _restyle(self.get_params(ctx))
        super().format_help(ctx, formatter)
