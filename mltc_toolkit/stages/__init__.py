"""The stages as functions, each in the module of its name, which its command calls.

A stage takes its inputs first and its command's flags as keywords, then `**shared`. It takes a
path wherever it takes an object, and a component's class wherever it takes a component's name.
It returns its result, and also writes it if it is given an `output` (`-` is standard output).
`extract` and `propagate`, whose results can outgrow the memory, then stream and return None.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.settings import Settings


class Shared(TypedDict, total=False):
    """The keywords that every stage takes.

    Attributes:
        language: The documents' languages, as ISO 639 codes. The default is `"auto"`.
        options: Components' options, as `{"bm25.b": 0.5}` or `{"bm25": {"b": 0.5}}`.
        seed: The seed of every random choice. The default is 0.
        jobs: Cores to use. The default, 0, is all of them.
        strict: Stop at problems in the input that are otherwise counted in a warning.
    """

    language: str
    options: Mapping[str, Any] | None
    seed: int
    jobs: int
    strict: bool


def settings_for(
    shared: Shared, scope: Sequence[str | type[Component]] = (), scheduler: str | None = None
) -> Settings:
    """Settings whose options belong to `scope` (see `Registry.options`) or to the readers."""
    from mltc_toolkit.core.registry import registry
    from mltc_toolkit.formats import READING

    if unknown := shared.keys() - Shared.__annotations__:
        raise TypeError(f"got an unexpected keyword argument '{min(unknown)}'")
    keywords: dict[str, Any] = {"language": "auto", **shared}
    options = registry.options(keywords.pop("options", None) or {}, [*scope, *READING])
    return Settings(**keywords, options=options, scheduler=scheduler)


def with_options(shared: Shared, options: Mapping[str, Any]) -> Shared:
    """Adds the options that a stage's keywords stand for, which win. None counts as not given."""
    given = {key: value for key, value in options.items() if value is not None}
    earlier = shared.get("options") or {}
    return {**shared, "options": {**earlier, **given}}
