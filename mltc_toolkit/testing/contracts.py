"""Finds a component's kind, checks what all kinds share, and runs that kind's checks."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from mltc_toolkit.core.component import KINDS, Component, kind_of
from mltc_toolkit.core.options import option_fields, resolve_options
from mltc_toolkit.core.registry import base_class, registry, validate
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.plan import EXTRACTION
from mltc_toolkit.model.fitted import option_scope
from mltc_toolkit.testing.features import check_feature, check_resource, check_retriever
from mltc_toolkit.testing.methods import check_method
from mltc_toolkit.testing.rankers import check_ranker, check_threshold
from mltc_toolkit.testing.rules import ContractError, expect, rule
from mltc_toolkit.testing.sources import check_source
from mltc_toolkit.testing.text import check_analyzer, check_representation, check_scorer

_CHECKS: dict[str, Callable[[str, Settings], None]] = {
    "analyzer": check_analyzer,
    "representation": check_representation,
    "scorer": check_scorer,
    "resource": check_resource,
    "retriever": check_retriever,
    "feature": check_feature,
    "ranker": check_ranker,
    "threshold": check_threshold,
    "method": check_method,
}


def check(
    component: type[Component],
    *,
    options: Mapping[str, Any] | None = None,
    samples: Iterable[str | PathLike[str]] = (),
) -> None:
    """Raise `ContractError` at the first rule that a class breaks. It need not be registered.

    `options` takes what `--option` takes. A source needs `samples`: small files in its format.
    """
    kind = kind_of(component) if isinstance(component, type) else None
    if kind not in KINDS:
        raise ContractError(f"{component!r} is not a subclass of a base in mltc_toolkit.plugin.")
    try:
        with ExitStack() as registered:
            _check_class(component, kind)
            with rule("Its name must be free among the components of its kind."):
                registered.enter_context(registry.including(kind, component))
            name = component.name
            scope = option_scope(name) if kind == "method" else [f"{kind}/{name}", *EXTRACTION]
            settings = Settings(jobs=1, options=registry.options(options or {}, scope))
            with rule("It must be available, with its defaults or the `options` given to `check`."):
                instance = registry.create(kind, name, settings)
            _check_options(instance)
            if kind == "source":
                check_source(name, settings, list(map(Path, samples)))
            else:
                _CHECKS[kind](name, settings)
    except ContractError as error:
        raise ContractError(
            f"The {kind} {component.__name__} breaks a rule. {error}"
        ) from error.__cause__


def _check_class(component: type[Component], kind: str) -> None:
    with rule("It must have a `name`, and each option a default."):
        validate(component, base_class(kind))
    with rule("Its name must be one that `--option` and `--features` can spell."):
        # A colon separates the scorer and the representations in a feature's name.
        allowed = r"[\w-]+" if kind in ("scorer", "representation", "feature") else r"[\w:-]+"
        expect(re.fullmatch(allowed, component.name), repr(component.name))
    with rule("It must have a docstring, whose first line `mltc-toolkit plugins` shows."):
        # A dataclass without one gets its signature.
        text = component.__doc__ or ""
        is_signature = text.startswith(f"{component.__name__}(")
        expect(text.strip() and not is_signature, "none")


def _check_options(instance: Component) -> None:
    with rule("An option must be an int, float, bool, str or Literal, or a union of those."):
        for name in option_fields(type(instance)):
            if (value := getattr(instance, name)) is not None:
                resolve_options({name: value}, [type(instance)])
