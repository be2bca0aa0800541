"""Writes options.md from the components' dataclass fields. Run it with `make docs`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from mltc_toolkit.core.component import KINDS, SHARED, Component, kind_of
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

`make docs` writes this page from the code. `mltc-toolkit plugins` lists the same components, and
those of your plugins.

| `--option` | Sets |
| --- | --- |
| `bm25.b=0.5` | The option `b` of the component `bm25` |
| `b=0.5` | The same, if the chosen method or ranker has it, or else only one component |
| `scorer/bm25.b=0.5` | The same, where two kinds of component share the name |
| `linear@loose.c=0.1` | The option of `linear@loose` alone |

`NAME@ALIAS` is a second use of a component, as in `features=strong,linear@loose`. It starts from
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


def summary(component: type[Component]) -> str:
    return inspect.cleandoc(component.__doc__ or "").partition("\n")[0]


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def option_table(component: type[Component]) -> str:
    lines = [row("Option", "Default", "Meaning"), row("---", "---", "---")]
    for name, field in option_fields(component).items():
        value = str(field.default).lower() if isinstance(field.default, bool) else field.default
        default = "" if value in (None, "") else f"`{value}`"
        lines.append(row(f"`{name.replace('_', '-')}`", default, meaning(component, name)))
    return "\n".join(lines) + "\n"


def section(kind: str) -> Iterator[str]:
    yield "## Shared options\n" if kind == SHARED else f"## {kind.capitalize()}s\n"
    components = built_in(kind)
    if plain := [each for each in components if not option_fields(each)]:
        rows = (row(f"`{each.name}`", summary(each)) for each in plain)
        yield "\n".join([row("Without options", "What it is"), row("---", "---"), *rows]) + "\n"
    for component in filter(option_fields, components):
        yield from (f"### {component.name}\n", f"{summary(component)}\n", option_table(component))


def page() -> str:
    kinds = [*reversed(KINDS), SHARED]
    return "\n".join([INTRODUCTION, *(part for kind in kinds for part in section(kind))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
