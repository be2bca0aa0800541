"""Writes options.md from the components' dataclass fields. Run it with `make docs`."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import Field
from pathlib import Path
from typing import Any

from mltc_toolkit.core.component import KINDS, SHARED, Component, kind_of
from mltc_toolkit.core.display import summary_of
from mltc_toolkit.core.options import option_fields
from mltc_toolkit.core.registry import registry
from mltc_toolkit.experiments.ltr.protocol import Protocol
from mltc_toolkit.formats import READING
from mltc_toolkit.formats.features.letor import Letor
from mltc_toolkit.model.fitted import option_scope
from mltc_toolkit.runs.evaluation.labels import Propensity

PAGE = Path(__file__).with_name("options.md")
INTRODUCTION = """\
# Components and options

`make docs` writes this page from the code. Each option is shown with its default.
`mltc-toolkit plugins` also lists your plugins' components.

| `--option` | Sets |
| --- | --- |
| `bm25.b=0.5` | The option `b` of the component `bm25` |
| `b=0.5` | The same, if the chosen method or ranker has it, or else only one component |
| `scorer/bm25.b=0.5` | The same, where two kinds of component share the name |
| `linear@loose.c=0.1` | The option of `linear@loose` alone |

`NAME@ALIAS` is a second use of a component, as in `features=auto,linear@loose`. It starts from
the options of `NAME`.

In Python, `options` takes `{"bm25.b": 0.5}` or `{"bm25": {"b": 0.5}}`. A `--config` file has a
table for each component. `-` and `_` are the same in an option's name.
"""


def built_in(kind: str) -> list[type[Component]]:
    if kind != SHARED:
        known = registry.components(kind).items()
        return [each for name, each in known if registry.provider(kind, name) == "built-in"]
    scopes = [READING, *map(option_scope, built_in("method")), [Letor, Propensity, Protocol]]
    entries = dict.fromkeys(entry for scope in scopes for entry in scope)
    return [each for each in entries if not isinstance(each, str) and kind_of(each) == SHARED]


def meaning(component: type[Component], option: str) -> str:
    """The `#:` comment above the field, in the nearest class that has one."""
    for owner in component.__mro__:
        if option in vars(owner).get("__annotations__", ()):
            found = re.search(rf"((?:^ +#: .*\n)+) +{option}:", inspect.getsource(owner), re.M)
            if found:
                return " ".join(found[1].replace("#:", "").split())
    return ""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def default_of(field: Field[Any]) -> str:
    if isinstance(field.default, bool):
        return str(field.default).lower()
    return "" if field.default is None else str(field.default)


def describe(component: type[Component], explained: dict[tuple[str, str], str]) -> Iterator[str]:
    """`explained` has the component under which each (option, meaning) stands. It is added to."""
    rows = []
    repeated = defaultdict(list)
    for name, field in option_fields(component).items():
        option = name.replace("_", "-")
        default = default_of(field)
        setting = f"`{option}={default}`" if default else f"`{option}`"
        text = meaning(component, name)
        first = explained.setdefault((option, text), component.name)
        if first == component.name:
            rows.append(row(setting, text))
        else:
            repeated[first].append(setting)

    yield f"### {component.name}\n"
    yield f"{summary_of(component)}\n"
    for first, settings in repeated.items():
        yield f"{', '.join(settings)} (see `{first}`).\n"
    if rows:
        yield table(("Option", "Meaning"), rows)


def table(heading: tuple[str, str], rows: Iterable[str]) -> str:
    return "\n".join([row(*heading), row("---", "---"), *rows]) + "\n"


def section(kind: str) -> Iterator[str]:
    yield "## Shared options\n" if kind == SHARED else f"## {kind.capitalize()}s\n"
    components = built_in(kind)
    if plain := [each for each in components if not option_fields(each)]:
        rows = (row(f"`{each.name}`", summary_of(each)) for each in plain)
        yield table(("Without options", "What it is"), rows)
    explained: dict[tuple[str, str], str] = {}
    for component in filter(option_fields, components):
        yield from describe(component, explained)


def page() -> str:
    kinds = [*reversed(KINDS), SHARED]
    return "\n".join([INTRODUCTION, *(part for kind in kinds for part in section(kind))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
