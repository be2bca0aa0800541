"""Finds components by kind and name. Built-ins and outsiders register through the same hooks."""

import importlib
import importlib.metadata
import importlib.util
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import pluggy

from mltc_toolkit.core.component import KINDS, Component, kind_of
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.options import flattened, option_fields, resolve_options
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings

PROJECT = "mltc_toolkit"
#: The provider of a class that was passed in place of a name is this, then the class's name.
CLASS_PREFIX = "class "
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

Register = Callable[[type[Component]], None]

#: What stands for a component: its name, or a class that no plugin has registered.
Choice = str | type[Component]


class Hooks:
    """A plugin implements any of these, and calls `register` with each of its classes."""

    @hookspec
    def register_sources(self, register: Register) -> None:
        """Readers of documents, thesauri and judgements."""

    @hookspec
    def register_analyzers(self, register: Register) -> None:
        """Ways to turn text into terms."""

    @hookspec
    def register_representations(self, register: Register) -> None:
        """Texts that stand for a document or a label."""

    @hookspec
    def register_scorers(self, register: Register) -> None:
        """Retrieval models, each crossed with every pair of representations."""

    @hookspec
    def register_resources(self, register: Register) -> None:
        """Indexes and models that retrievers and features share."""

    @hookspec
    def register_retrievers(self, register: Register) -> None:
        """Ways to find a document's candidate labels."""

    @hookspec
    def register_features(self, register: Register) -> None:
        """Evidence about (document, label) pairs."""

    @hookspec
    def register_rankers(self, register: Register) -> None:
        """Learners that score rows of features."""

    @hookspec
    def register_thresholds(self, register: Register) -> None:
        """Ways to turn a ranking into a set."""

    @hookspec
    def register_methods(self, register: Register) -> None:
        """Whole classifiers behind `fit` and `predict`."""


class Registry:
    """Imports a kind's components only when that kind is first asked for."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(Hooks)
        self._components: dict[str, dict[str, type[Any]]] = {}
        self._providers: dict[tuple[str, str], str] = {}
        self._installed_are_loaded = False
        #: The classes that were passed in place of names, by kind and name.
        self.passed: dict[tuple[str, str], type[Component]] = {}
        #: The single-file plugins in use.
        self.files: list[Path] = []

    def add(self, plugin: object, name: str) -> None:
        """Register a module or object that implements hooks."""
        self._refuse_taken(name)
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
            if not self._manager.get_hookcallers(plugin):
                raise TypeError("it has no function marked with @hookimpl")
        except (pluggy.PluginValidationError, TypeError):
            self._manager.unregister(name=name)
            raise
        self._components.clear()

    def name_of(self, component: Choice, kind: str | None = None) -> str:
        """A component's name. A class is known by its name from now on, without any hook.

        It replaces an earlier class that came this way, as when a notebook's cell runs again.
        """
        if isinstance(component, str):
            return component
        try:
            validate(component, base_class(kind) if kind else Component)
        except TypeError as error:
            raise MltcError(f"The class cannot be used: {error}.") from None
        kind, name = kind or kind_of(component), component.name
        if kind not in KINDS:
            raise MltcError(f"{component.__name__} has none of the bases in mltc_toolkit.plugin.")
        known = self.components(kind).get(name)
        if known is not component:
            if known and (kind, name) not in self.passed:
                provider = self.provider(kind, name)
                raise MltcError(f"There is a {kind} named '{name}' ({provider}). Rename the class.")
            self.passed[kind, name] = component
            del self._components[kind]
        return name

    @contextmanager
    def including(self, kind: str, component: Choice) -> Iterator[str]:
        """`name_of`, but the class is forgotten afterwards."""
        before = dict(self.passed)
        try:
            yield self.name_of(component, kind)
        finally:
            if self.passed != before:
                self.passed = before
                self._components.clear()

    def add_file(self, path: Path) -> None:
        """Load a single-file plugin."""
        if path.resolve() in self.files:
            return
        if not path.is_file() or path.suffix != ".py":
            raise InputError(path, None, "no such Python file", "--plugin takes a FILE.py")
        self._load(path.name, lambda: _import_file(path))
        self.files.append(path.resolve())

    def components(self, kind: str) -> Mapping[str, type[Any]]:
        """Every class of a kind, by name."""
        if kind not in self._components:
            self._components[kind] = self._collect(kind)
        return self._components[kind]

    def has(self, kind: str, name: str) -> bool:
        return kind in KINDS and name in self.components(kind)

    def provider(self, kind: str, name: str) -> str:
        """The name of the plugin that registered a component."""
        return self._providers.get((kind, self.get(kind, name).name), "built-in")

    def get(self, kind: str, name: str) -> type[Any]:
        """The class behind `NAME` or `NAME@ALIAS`."""
        known = self.components(kind)
        plain, at, alias = name.partition("@")
        if not self.has(kind, plain):
            raise MltcError(f"Unknown {kind} '{plain}'. Known: {', '.join(known)}.")
        if at and not re.fullmatch(r"[\w-]+", alias):
            raise MltcError(f"The alias in '{name}' must be letters, digits, - and _.")
        return known[plain]

    def create(self, kind: str, name: Choice, settings: Settings, /, **defaults: Any) -> Any:
        """A component with the user's options, or a message that says what it lacks."""
        name = self.name_of(name, kind)
        component = self.get(kind, name)
        if remedy := component.missing():
            raise MltcError(f"The {kind} '{name}' is not available. To get it: {remedy}")
        return component.create(settings, name.partition("@")[2], **defaults)

    def options(
        self, given: Mapping[str, Any], scope: Sequence[str | type[Component]]
    ) -> dict[str, dict[str, Any]]:
        """Check options against the components in play. Classes among the values become names.

        `scope` holds kinds ("scorer"), single components ("ranker/adarank") and classes.
        A bare option name goes to the first entry if that has it.
        """
        if not given:
            return {}
        named = {key: self._with_names(value) for key, value in flattened(given).items()}
        return resolve_options(named, self.expand(scope), self.expand(scope[:1]))

    def expand(self, scope: Iterable[str | type[Component]]) -> list[type[Component]]:
        return [component for entry in scope for component in self._members(entry)]

    def _with_names(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(self._with_names, value))
        return self.name_of(value) if isinstance(value, type) else value

    def _members(self, entry: str | type[Component]) -> list[type[Component]]:
        if not isinstance(entry, str):
            return [entry]
        kind, _, name = entry.partition("/")
        return [self.get(kind, name)] if name else list(self.components(kind).values())

    def _collect(self, kind: str) -> dict[str, type[Any]]:
        base = base_class(kind)
        package = base.__module__.rpartition(".")[0]
        if not self._manager.has_plugin(package):
            self._manager.register(importlib.import_module(package), package)
        self._load_installed()
        hooks = getattr(self._manager.hook, f"register_{kind}s").get_hookimpls()
        found: dict[str, type[Any]] = {}
        for hook in sorted(hooks, key=lambda hook: hook.plugin_name != package):
            for component in _call(hook, base, built_in=hook.plugin_name == package):
                if component.name in found:
                    raise MltcError(
                        f"The plugins '{self._providers[kind, component.name]}' and "
                        f"'{hook.plugin_name}' both have a {kind} named '{component.name}'. "
                        "Rename or remove one."
                    )
                found[component.name] = component
                self._providers[kind, component.name] = (
                    "built-in" if hook.plugin_name == package else hook.plugin_name
                )
        for (own_kind, name), component in self.passed.items():
            if own_kind == kind:
                found[name] = component
                self._providers[kind, name] = f"{CLASS_PREFIX}{component.__name__}"
        return found

    def _load_installed(self) -> None:
        if not self._installed_are_loaded:
            self._installed_are_loaded = True
            for entry in importlib.metadata.entry_points(group=PROJECT):
                self._load(entry.name, entry.load)

    def _load(self, name: str, load: Callable[[], object]) -> None:
        self._refuse_taken(name)
        try:
            self.add(load(), name)
        except (Exception, SystemExit) as error:
            _warn_broken(name, error)

    def _refuse_taken(self, name: str) -> None:
        if self._manager.has_plugin(name):
            raise MltcError(f"Two plugins are named '{name}'. Rename or remove one.")


def base_class(kind: str) -> type[Component]:
    return resolve_name(KINDS[kind])


def validate(component: object, base: type[Component]) -> None:
    """Raise TypeError, with the cause, for a class that cannot be registered."""
    if not (isinstance(component, type) and issubclass(component, base)):
        raise TypeError(f"{component!r} is not a subclass of {base.__name__}")
    if not isinstance(getattr(component, "name", None), str):
        raise TypeError(f"{component.__name__} has no name")
    for option, field in option_fields(component).items():
        if option == "name":
            raise TypeError(f"{component.__name__}.name must have no annotation: it is no option")
        if field.default is MISSING:
            raise TypeError(f"the option {component.__name__}.{option} has no plain default")


def _call(hook: pluggy.HookImpl, base: type[Component], built_in: bool) -> list[type[Any]]:
    """One plugin's classes. Hooks are called singly so that a broken one spares the rest."""
    classes: list[type[Any]] = []
    try:
        hook.function(classes.append)
        for component in classes:
            validate(component, base)
    except (Exception, SystemExit) as error:
        if built_in:
            raise
        _warn_broken(hook.plugin_name, error)
        return []
    return classes


def _warn_broken(name: str, error: BaseException) -> None:
    cause = f"{type(error).__name__}: {error}"
    ours = (str(Path(__file__).parents[1]), *pluggy.__path__, *importlib.__path__, "<")
    for frame in traceback.extract_tb(error.__traceback__):
        if not frame.filename.startswith(ours):  # the first line of the plugin's own
            cause += f" ({Path(frame.filename).name}, line {frame.lineno})"
            break
    log.warning("The plugin '%s' is broken and left out: %s", name, cause)


def _import_file(path: Path) -> ModuleType:
    name = f"mltc_plugin_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


registry = Registry()
