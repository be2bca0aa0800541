"""The options that every command takes."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from mltc_toolkit.cli.config import component_options, flag_defaults
from mltc_toolkit.cli.terminal import reporting
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats.files.protection import check_not_input, protecting_inputs
from mltc_toolkit.stages import Shared

if TYPE_CHECKING:
    from mltc_toolkit.core.thesaurus import Thesaurus
    from mltc_toolkit.model.classifier import Classifier

Documents = Annotated[
    list[Path],
    typer.Argument(metavar="DOCS...", help="Files or folders of documents; - is standard input."),
]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `fit` wrote.")]
ThesaurusFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A thesaurus, or a flat list of labels.")
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Where batches run: `threads` (the default), `processes`, or a Dask scheduler.",
    ),
]


def _option(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Common options", **more)


@dataclass(kw_only=True)
class Common:
    language: Annotated[str, _option("The documents' languages, as ISO 639 codes.")] = "auto"
    option: Annotated[
        list[str] | None,
        _option("Set a component's option. Repeatable.", metavar="COMPONENT.NAME=VALUE"),
    ] = None
    config: Annotated[
        Path | None,
        _option(
            "Flags as keys, and components' options as tables. It may serve all commands.",
            metavar="FILE.toml",
            is_eager=True,
            callback=flag_defaults,
        ),
    ] = None
    plugin: Annotated[
        list[Path] | None, _option("Load a single-file plugin. Repeatable.", metavar="FILE.py")
    ] = None
    jobs: Annotated[int, _option("Cores to use; 0 is all.", min=0)] = 0
    seed: Annotated[int, _option("The seed of every random choice.", min=0, max=2**31 - 1)] = 0
    strict: Annotated[bool, _option("Stop at problems in the input.", "--strict")] = False
    quiet: Annotated[bool, _option("Show no progress and no notes.", "--quiet", "-q")] = False

    def with_option(self, key: str, value: object) -> Self:
        """For a flag that stands for an option. It wins over the config file."""
        return replace(self, option=[*(self.option or []), f"{key}={value}"])

    def given_options(self) -> dict[str, Any]:
        """The config file's options and then the command line's, unchecked."""
        given = component_options(self.config) if self.config else {}
        for option in self.option or []:
            key, equals, value = option.partition("=")
            if not equals:
                raise MltcError(f"--option takes COMPONENT.NAME=VALUE, not '{option}'.")
            given[key.strip()] = value
        return given

    def shared(self) -> Shared:
        """These flags as a stage's keywords."""
        return Shared(
            language=self.language,
            options=self.given_options(),
            seed=self.seed,
            jobs=self.jobs,
            strict=self.strict,
        )

    def settings(
        self, scope: Sequence[str | type[Component]] = (), scheduler: str | None = None
    ) -> Settings:
        """Settings whose options belong to `scope` (see `Registry.options`) or to the readers."""
        from mltc_toolkit.core.registry import registry
        from mltc_toolkit.formats import READING

        return Settings(
            language=self.language,
            seed=self.seed,
            jobs=self.jobs,
            strict=self.strict,
            scheduler=scheduler,
            options=registry.options(self.given_options(), [*scope, *READING]),
        )


def reading_settings(model: "Classifier", settings: Settings) -> Settings:
    """The settings to read and write a model's records with: its own, under the command's."""
    if settings.language not in (Common.language, model.language):
        log.warning("--language has no effect: the model was fitted for '%s'.", model.language)
    return replace(model._fitted().reading_settings(settings), scheduler=settings.scheduler)


def optional_thesaurus(path: Path | None, settings: Settings) -> "Thesaurus | None":
    from mltc_toolkit.formats import read_thesaurus

    return None if path is None else read_thesaurus(path, settings)


def count_or_all(flag: str, value: str) -> int | Literal["all"]:
    if value == "all":
        return "all"
    if not value.isdecimal() or not 1 <= int(value) < 2**31:
        raise MltcError(f"{flag} takes a whole number from 1, or all, not '{value}'.")
    return int(value)


def _paths(argument: object) -> list[Path]:
    if isinstance(argument, list):
        return [path for part in argument for path in _paths(part)]
    return [argument] if isinstance(argument, Path) else []


def with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Common` in place of the command's `common` parameter."""
    particular = dict(inspect.signature(command).parameters)
    del particular["common"]
    shared = inspect.signature(Common).parameters

    @functools.wraps(command)
    def invoke(**arguments: Any) -> None:
        from mltc_toolkit.core.registry import registry

        common = Common(**{name: arguments.pop(name) for name in shared})
        if output := arguments.get("output"):
            others = [value for name, value in arguments.items() if name != "output"]
            check_not_input(output, _paths([*others, common.config, common.plugin]))
        with reporting(common.quiet), protecting_inputs():
            for path in common.plugin or []:
                registry.add_file(path)
            command(**arguments, common=common)

    parameters = [*particular.values(), *shared.values()]
    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return invoke
