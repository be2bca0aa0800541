"""Brings each component's stored state up to its `state_version`, by its own `migrate`."""

from collections.abc import Iterator

from mltc_toolkit.core.component import SHARED, State
from mltc_toolkit.core.registry import registry


def migrate(state: State) -> None:
    """In place. A component that is missing, or cannot migrate, keeps the version that it had."""
    # A method's step may move the states of its components, so it comes first.
    keys = sorted(state["components"], key=lambda key: not key.startswith("method/"))
    for key in keys:
        kind, _, name = key.partition("/")
        if kind == SHARED or not registry.has(kind, name.partition("@")[0]):
            continue
        component = registry.get(kind, name)
        record = state["components"][key]
        while record["version"] < component.state_version:
            places = [(state, "learned")] if kind == "method" else _places(state, kind, name)
            migrated = [
                (holder, slot, component.migrate(holder[slot], record["version"]))
                for holder, slot in places
            ]
            if any(new is None for _, _, new in migrated):
                break
            for holder, slot, new in migrated:
                holder[slot] = new
            record["version"] += 1


def _places(tree: object, kind: str, name: str) -> Iterator[tuple[State, str]]:
    """Each dict that holds a state of the component, with its key there."""
    if isinstance(tree, list) and tree and isinstance(tree[0], dict):
        for branch in tree:
            yield from _places(branch, kind, name)
    if not isinstance(tree, dict):
        return
    for key, value in tree.items():
        if key == f"{kind}s" and isinstance(value, dict) and name in value:
            yield value, name
        elif key == kind == "threshold" and isinstance(value, dict) and value.get("name") == name:
            yield value, "state"
        elif key == kind == "ranker" and isinstance(value, str):
            yield tree, key
        elif key != "components":
            yield from _places(value, kind, name)
