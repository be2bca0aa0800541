"""`--help` in the manner of Unix commands. Typer itself shows Python's types, as `<list[Path]>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def _restyle(parameter: Any) -> None:
    if parameter.param_type_name == "argument" or parameter.is_flag:
        parameter.display_type_rich = lambda ctx: None
    elif parameter.metavar is None and hasattr(parameter, "display_type"):
        shown = parameter.display_type(None).strip("<>")
        usual = {"int": "N", "float": "X", "str": "TEXT", "path": "FILE"}
        parameter.metavar = shown if "|" in shown else usual.get(shown.partition(" ")[0], "VALUE")


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            _restyle(parameter)
        super().format_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or str(each.name).upper() for each in arguments)]


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            _restyle(parameter)
        super().format_help(ctx, formatter)
