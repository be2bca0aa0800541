"""`mltc-toolkit plugins`."""

from mltc_toolkit.cli.common import Common
from mltc_toolkit.core.component import KINDS, SHARED, Component, kind_of
from mltc_toolkit.core.display import summary_of
from mltc_toolkit.core.options import option_fields
from mltc_toolkit.core.registry import registry


def plugins(*, common: Common) -> None:
    """List every component with its options, and how to get those that are not available."""
    from mltc_toolkit.formats import READING
    from mltc_toolkit.learners.java.installation import lucene_missing
    from mltc_toolkit.model.fitted import option_scope

    for kind in KINDS:
        print(f"{kind.capitalize()}s")
        for name, component in registry.components(kind).items():
            provider = registry.provider(kind, name)
            _show_component(component, "" if provider == "built-in" else f" (from {provider})")
        print()
    print("Engines")
    _show("native", ["Sparse matrix products."])
    _show("lucene", ["Lucene, from Pyserini's jar.", *_advice(lucene_missing())])
    print("\nShared options")
    scopes = [READING, *map(option_scope, registry.components("method"))]
    for shared in dict.fromkeys(entry for scope in scopes for entry in scope):
        if not isinstance(shared, str) and kind_of(shared) == SHARED:
            _show_component(shared)


def _show_component(component: type[Component], origin: str = "") -> None:
    summary = summary_of(component)
    options = [
        f"{name.replace('_', '-')}={'' if field.default is None else field.default}"
        for name, field in option_fields(component).items()
    ]
    listed = [f"options: {' '.join(options)}"] if options else []
    try:
        advice = _advice(component.missing())
    except Exception as error:  # one broken plugin must not hide the others
        advice = [f"not available: {type(error).__name__}: {error}"]
    _show(component.name, [(summary + origin).strip(), *listed, *advice])


def _advice(remedy: str | None) -> list[str]:
    return [f"not available; to get it: {remedy}"] if remedy else []


def _show(name: str, lines: list[str]) -> None:
    """The name, and beside it the lines below one another."""
    first, *rest = lines
    print(f"  {name:26} {first}")
    for line in rest:
        print(f"  {'':26} {line}")
