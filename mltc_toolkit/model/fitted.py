"""A fitted method with its labels, and how it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mltc_toolkit import __version__
from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.options import option_fields
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import InputError
from mltc_toolkit.methods.base import Method
from mltc_toolkit.model.folder import read_model, write_model
from mltc_toolkit.registry import registry
from mltc_toolkit.text.tokenizer import Analysis


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    thesaurus: Thesaurus
    #: False if the labels are only those that the documents had, so that updates may add more.
    has_thesaurus: bool
    #: The highest id that was a number. Later documents without ids are numbered on from it.
    last_number: int
    scores: Mapping[str, float]

    def components(self) -> list[type[Component]]:
        """Everything whose options shape the model."""
        own = [part for part in self.method.uses if not isinstance(part, str)]
        return [*(registry.get(*entry) for entry in self._needed()), *own]

    def chosen_options(self) -> dict[str, Any]:
        """The options that differ from their defaults, as `COMPONENT.NAME`."""
        given = self.method.settings.options
        return {
            f"{component.name}.{name}": value
            for component in self.components()
            for name, option in option_fields(component).items()
            if (value := given.get(component.name, {}).get(name, option.default)) != option.default
        }

    def state(self) -> State:
        settings = self.method.settings
        return {
            "made_by": f"mltc-toolkit {__version__}",
            "method": self.method.name,
            "language": settings.language,
            "seed": settings.seed,
            "requires": {"/".join(entry): registry.provider(*entry) for entry in self._needed()},
            "options": _every_option(self.components(), settings),
            "scores": dict(self.scores),
            "last_number": self.last_number,
            "has_thesaurus": self.has_thesaurus,
            "thesaurus": self.thesaurus.save(),
            "learned": self.method.save(),
        }

    @classmethod
    def from_state(cls, state: State, jobs: int, source: Path | str) -> Self:
        """`source` names the model in messages."""
        for entry, plugin in state["requires"].items():
            kind, name = entry.split("/", 1)
            if name not in registry.components(kind):
                remedy = f"Pass --plugin {plugin}" if plugin.endswith(".py") else "Install it"
                raise InputError(
                    source,
                    None,
                    f"the model needs the {kind} '{name}', from the plugin '{plugin}'",
                    "Upgrade to a newer mltc-toolkit" if plugin == "built-in" else remedy,
                )
        settings = Settings(
            language=state["language"], seed=state["seed"], jobs=jobs, options=state["options"]
        )
        thesaurus = Thesaurus.load(state["thesaurus"])
        method = registry.create("method", state["method"], settings)
        method.load(state["learned"], thesaurus)
        return cls(method, thesaurus, state["has_thesaurus"], state["last_number"], state["scores"])

    def copy(self, jobs: int) -> Self:
        """It shares the arrays, which an update replaces and never changes."""
        return self.from_state(self.state(), jobs, "the model")

    def __reduce__(self) -> tuple[Any, ...]:
        """A model travels as what it saves, so no plugin need pickle. A worker has one core."""
        return self.from_state, (self.state(), 1, "the model")

    def save(self, folder: Path) -> None:
        write_model(folder, self.state())

    @classmethod
    def load(cls, folder: Path, jobs: int) -> Self:
        state = read_model(folder)
        try:
            return cls.from_state(state, jobs, folder)
        except (KeyError, TypeError, ValueError) as error:
            cause = f"the model is damaged ({type(error).__name__}: {error})"
            raise InputError(folder, None, cause, "Copy it again, or run fit") from error

    def _needed(self) -> list[list[str]]:
        """Each as its kind and its name."""
        analyzer = Analysis.create(self.method.settings).analyzer
        entries = f"method/{self.method.name}", f"analyzer/{analyzer}", *self.method.requires()
        return [entry.split("/", 1) for entry in entries]


def _every_option(classes: list[type[Component]], settings: Settings) -> dict[str, dict[str, Any]]:
    """Defaults too, so that a later release with other defaults gives the same results."""
    options: dict[str, dict[str, Any]] = {}
    for component in classes:
        made = component.create(settings)
        for name in option_fields(component):
            options.setdefault(component.name, {})[name] = getattr(made, name)
    return options
