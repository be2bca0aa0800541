"""A fitted method with its labels, and what is stored of it."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from mltc_toolkit.core.component import SHARED, Component, State, key_of, kind_of
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.options import by_name, flattened, option_fields
from mltc_toolkit.core.registry import CLASS_PREFIX, Choice, registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.calibration import Calibration
from mltc_toolkit.model.familiarity import Familiarity
from mltc_toolkit.model.folder import Saved, existing_manifest, read_version, reserved, write_model
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.model.migrations.components import migrate
from mltc_toolkit.model.phrasing import Phrasing
from mltc_toolkit.model.provenance import Provenance, removals
from mltc_toolkit.model.reading import Options, for_later_files
from mltc_toolkit.model.run_features import check_given
from mltc_toolkit.model.sharing import check_shareable_destination
from mltc_toolkit.model.soundness import check_state
from mltc_toolkit.model.stems import stem_as_fitted
from mltc_toolkit.model.targets import Targets, load_targets
from mltc_toolkit.text.analyzers import Analysis

#: The shared options that shape every model, whatever its method.
_ALWAYS = (Analysis, LabelMatching)
#: Options that keep a model's terms as they were. The next fit starts afresh.
_OF_ONE_FIT = ("analysis.word_rules", "analysis.unstemmed")
_UPGRADE = "Upgrade to a newer mltc-toolkit"


def option_scope(method: Choice) -> list[str | type[Component]]:
    """The components whose options apply when a method is fitted."""
    name = registry.name_of(method, "method")
    return [f"method/{name}", *registry.get("method", name).uses, *_ALWAYS]


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    thesaurus: Thesaurus
    #: False if the labels are only those that the documents had, so that updates may add more.
    has_thesaurus: bool
    #: The highest id that was a number. Later documents without ids are numbered on from it.
    last_number: int
    scores: Mapping[str, float]
    provenance: Provenance = field(default_factory=Provenance)
    #: The form of the labels that Python gave to `fit`, unless they were lists.
    targets: Targets | None = None
    #: Models of format 1 have none, and label every text.
    familiarity: Familiarity | None = None
    calibration: Calibration | None = None
    #: The readers' options that `fit` was given.
    reading: Options = field(default_factory=dict)
    #: Some words with their stems, which show whether the stemmer is still the same.
    stems: State | None = None
    #: The identity and the version of the folder that it was last loaded from or saved to.
    saved: Saved | None = None
    #: Other systems' runs on the documents that it is about to label. They are never stored.
    runs: Mapping[str, Run] = field(default_factory=dict)

    @property
    def probabilities(self) -> bool:
        """Whether its scores are probabilities."""
        return self.method.probabilities or self.calibration is not None

    @cached_property
    def blank_score(self) -> float:
        """The best score of an empty document, which is what the method gives without evidence."""
        return float(max(self.method.predict([Document()], 1).ranking.scores, default=0.0))

    def with_runs(self, runs: Mapping[str, Run]) -> Self:
        """Ready to label the documents of these runs, whose labels are spelled as its own."""
        check_given(self.method, runs)
        return replace(self, method=self.method.with_runs(runs), runs=runs) if runs else self

    def reading_settings(self, given: Settings | None = None) -> Settings:
        """How to read and write its records: as `fit` did, unless `given` says otherwise."""
        given = given or Settings()
        settings = self.method.settings
        options = {**settings.options, **for_later_files(self.reading, given.options)}
        return replace(settings, jobs=given.jobs, strict=given.strict, options=options)

    def components(self) -> dict[str, Component]:
        """Everything that shapes the model, made anew with its options, by `KIND/NAME`."""
        settings = self.method.settings
        analyzer = Analysis.create(settings).analyzer
        found = {}
        for entry in (
            f"method/{self.method.name}",
            f"analyzer/{analyzer}",
            *self.method.requires(),
        ):
            kind, _, name = entry.partition("/")
            component = registry.get(kind, name)
            alias = name.partition("@")[2]
            found[key_of(component, alias)] = component.create(settings, alias)
        for shared in (*self.method.uses, *_ALWAYS):
            if not isinstance(shared, str):
                found[key_of(shared)] = shared.create(settings)
        return found

    def chosen_options(self) -> dict[str, Any]:
        """The options that it takes to fit such a model again, as `COMPONENT.NAME`."""
        components = self.components()
        chosen = {}
        usual = {}
        for key, component in components.items():
            # An alias starts from the options of the plain name.
            plain = components.get(key.partition("@")[0]) if "@" in key else None
            chosen[key] = _options(component)
            usual[key] = _options(plain) if plain else _defaults(component)
        defaults = flattened(by_name(usual))
        return {
            option: value
            for option, value in flattened(by_name(chosen)).items()
            if value != defaults[option] and option not in _OF_ONE_FIT
        }

    def state(self) -> State:
        """Format 3. A change here needs a new format in `manifest`, and a step in `migrations`."""
        phrasing = self.familiarity and self.familiarity.phrasing
        return {
            "method": self.method.name,
            "language": self.method.settings.language,
            "seed": self.method.settings.seed,
            "provenance": self.provenance.save(),
            "scores": dict(self.scores),
            "components": {key: _record(each) for key, each in self.components().items()},
            "reading": {key: dict(values) for key, values in self.reading.items()},
            "shareable": self.method.shareable,
            "stems": self.stems,
            "last_number": self.last_number,
            "has_thesaurus": self.has_thesaurus,
            "targets": self.targets and self.targets.save(),
            "known_terms": self.familiarity and self.familiarity.terms,
            "phrasing": phrasing and phrasing.save(),
            "calibration": self.calibration and self.calibration.save(),
            "thesaurus": self.thesaurus.save(),
            "learned": self.method.save(),
        }

    @classmethod
    def from_state(
        cls, state: State, jobs: int, source: Path | str, classes: Sequence[type[Component]] = ()
    ) -> Self:
        """`source` names the model in messages. `classes` are components of no plugin."""
        _fit_to_components(state, source, classes)
        options = {key: record["options"] for key, record in state["components"].items()}
        settings = Settings(
            language=state["language"], seed=state["seed"], jobs=jobs, options=options
        )
        thesaurus = Thesaurus.load(state["thesaurus"])
        method = registry.create("method", state["method"], settings)
        method.load(state["learned"], thesaurus)
        phrasing = Phrasing.load(state["phrasing"]) if state["phrasing"] else None
        terms = state["known_terms"]
        calibration = state["calibration"]
        return cls(
            method=method,
            thesaurus=thesaurus,
            has_thesaurus=state["has_thesaurus"],
            last_number=state["last_number"],
            scores=state["scores"],
            provenance=Provenance.load(state["provenance"]),
            targets=state["targets"] and load_targets(state["targets"]),
            familiarity=None if terms is None else Familiarity(terms, phrasing, settings),
            calibration=Calibration.load(calibration) if calibration else None,
            reading=state["reading"],
            stems=state["stems"],
        )

    def copy(self, jobs: int) -> Self:
        """It shares the arrays, which an update replaces and never changes."""
        return replace(self.from_state(self.state(), jobs, "the model"), saved=self.saved)

    def __reduce__(self) -> tuple[Any, ...]:
        """A model travels as what it saves, so no plugin need pickle. A worker has one core."""
        used = map(type, self.components().values())
        classes = [component for component in used if component in registry.passed.values()]
        return _arrived, (self.state(), classes, self.runs)

    def save(self, folder: Path) -> Saved:
        """After a removal the folder keeps no earlier version, since those hold the document."""
        state = self.state()
        with reserved(folder):
            if self.method.shareable:
                check_shareable_destination(folder)
            before = existing_manifest(folder)
            known = removals(before.current.state.get("provenance") if before else None)
            keep_versions = removals(state["provenance"]) <= known
            return write_model(folder, state, self.saved, keep_versions)

    @classmethod
    def load(
        cls,
        folder: Path,
        jobs: int,
        classes: Sequence[type[Component]] = (),
        version: int | None = None,
        *,
        checks_stems: bool = True,
        stored: tuple[State, Saved] | None = None,
    ) -> Self:
        """`stored` is what `read_version` gave, if the folder has been read already."""
        state, saved = stored or read_version(folder, version)
        try:
            _fit_to_components(state, folder, classes)
            check_state(state)
            if checks_stems:
                stem_as_fitted(state, folder)
            return replace(cls.from_state(state, jobs, folder, classes), saved=saved)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            cause = f"the model is damaged ({type(error).__name__}: {error})"
            raise InputError(folder, None, cause, "Copy it again, or run fit") from error


def _arrived(state: State, classes: Sequence[type[Component]], runs: Mapping[str, Run]) -> Model:
    model = Model.from_state(state, 1, "the model", classes)
    return model.with_runs(runs) if runs else model


def _options(component: Component) -> dict[str, Any]:
    return {name: getattr(component, name) for name in option_fields(type(component))}


def _defaults(component: Component) -> dict[str, Any]:
    """Read from its fields, since a component may refuse to be made without some option."""
    return {
        name: field.default if field.default_factory is MISSING else field.default_factory()
        for name, field in option_fields(type(component)).items()
    }


def _record(component: Component) -> State:
    """Defaults are stored too, so that a later release with others gives the same results."""
    kind = kind_of(type(component))
    return {
        "provider": "built-in" if kind == SHARED else registry.provider(kind, component.name),
        "version": component.state_version,
        "options": _options(component),
    }


def _fit_to_components(
    state: State, source: Path | str, classes: Sequence[type[Component]]
) -> None:
    """Bring the state up to the installed components' versions, or say which one is lacking."""
    for component in classes:
        registry.name_of(component)
    migrate(state)
    for key, record in state["components"].items():
        _check_available(key, record, source)


def _check_available(key: str, record: State, source: Path | str) -> None:
    kind, _, name = key.partition("@")[0].partition("/")
    if kind == SHARED:
        return
    provider = record["provider"]
    if not registry.has(kind, name):
        origin, remedy = _how_to_get(provider)
        raise InputError(source, None, f"the model needs the {kind} '{name}', {origin}", remedy)
    found = registry.provider(kind, name)
    if provider == "built-in" and found != provider:
        cause = f"the model needs the built-in {kind} '{name}', which '{found}' replaces"
        raise InputError(source, None, cause, "Leave that plugin out")
    stored = record["version"]
    current = registry.get(kind, name).state_version
    if stored != current:
        cause = f"the model holds version {stored} of the {kind} '{name}', which reads {current}"
        upgrade = _UPGRADE if provider == "built-in" else f"Upgrade {provider}"
        raise InputError(source, None, cause, upgrade if stored > current else "Run fit again")


def _how_to_get(provider: str) -> tuple[str, str]:
    """Where a missing component came from, and the remedy."""
    if provider == "built-in":
        return "which this release lacks", _UPGRADE
    if provider.startswith(CLASS_PREFIX):
        components = f"components=[{provider.removeprefix(CLASS_PREFIX)}]"
        return (
            f"from the {provider}",
            f"Pass {components} to Classifier.load, or use --plugin",
        )
    remedy = f"Pass --plugin {provider}" if provider.endswith(".py") else "Install it"
    return f"from the plugin '{provider}'", remedy
