"""Carries a model's labels over to a changed thesaurus, and lists what changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import grown
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import spelled_like
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept, Thesaurus, fold_name


@dataclass(frozen=True)
class ConceptChange:
    """One difference between two versions of a thesaurus.

    Attributes:
        change: `added`, `removed`, `replaced` (it has one successor, which takes its documents),
            `split` (it has several), `proposed` (a likely successor), `renamed`, `renumbered`
            or `moved` (it has other broader concepts).
        concept: The concept's id in the thesaurus.
        name: Its preferred name.
        old: Its former name, notation or broader concepts; or its id, if it is gone.
        new: The same now; or its successors' ids.
        new_name: Its successors' names.
    """

    change: str
    concept: str
    name: str
    old: str = ""
    new: str = ""
    new_name: str = ""


def carried_over(old: Thesaurus, new: Thesaurus) -> Thesaurus:
    """`new`, with the old concepts in their places and under their ids, and additions last.

    A concept that `new` lacks stays, marked as deprecated.
    """
    places: dict[int, int] = {}
    for label, uri in enumerate(old.uris):
        if (found := new.find(uri)) is not None and (found not in places or new.uris[found] == uri):
            places[found] = label
    if not places:
        raise MltcError(
            f"The thesaurus has none of the model's labels: it says '{new.uris[0]}' where the "
            f"model says '{old.uris[0]}'."
        )
    spelled = spelled_like(new, {old.ids[label]: 1 for label in places.values()})
    new_uris = {old.uris[label]: new.uris[position] for position, label in places.items()}

    def retired(concept: Concept) -> Concept:
        successors = tuple(new_uris.get(uri, uri) for uri in concept.successors)
        return replace(concept, deprecated=True, successors=successors)

    concepts = list(map(retired, old))
    ids = list(old.ids)
    for position, concept in enumerate(new):
        if (label := places.get(position, -1)) < 0:
            concepts.append(concept)
            ids.append(concept.id if spelled.ids[position] in old.index else spelled.ids[position])
        elif concept.deprecated and not concept.successors:  # an earlier move still holds
            concepts[label] = replace(concept, successors=concepts[label].successors)
        else:
            concepts[label] = concept
    return replace(Thesaurus.from_concepts(concepts), ids=ids)


def with_moves(thesaurus: Thesaurus, moves: Mapping[str, str]) -> Thesaurus:
    """The thesaurus with one successor for each of some concepts that it no longer has."""
    successors = sparse.lil_array(thesaurus.successors)
    for old, new in moves.items():
        label = thesaurus.find(old)
        successor = thesaurus.find(new)
        cannot = f"'{old}' cannot move to '{new}'"
        if label is None:
            raise MltcError(f"{cannot}: the model has no such concept.")
        if [successor] == _row(thesaurus.successors, label):
            continue
        if successor is None or thesaurus.deprecated[successor]:
            raise MltcError(f"{cannot}, which is not a current concept of the thesaurus.")
        if not thesaurus.deprecated[label]:
            raise MltcError(f"{cannot}: it is still current. Give a --thesaurus that retires it.")
        successors[[label], :] = 0
        successors[label, successor] = 1
    return replace(thesaurus, successors=sparse.csr_array(successors))


def changes_between(old: Thesaurus, new: Thesaurus) -> list[ConceptChange]:
    """`new` has the old concepts in their places. The gravest changes come first."""
    was_current = np.pad(~old.deprecated, (0, len(new) - len(old)))
    is_current = ~new.deprecated
    count = len(old)
    added = np.flatnonzero(is_current & ~was_current).tolist()
    redirected = new.deprecated[:count] & _rows_differ(old.successors, new.successors)
    gone = np.flatnonzero((was_current & ~is_current)[:count] | redirected).tolist()
    orphans = [label for label in gone if not _row(new.successors, label)]
    changes = [
        *(_succession("proposed", new, *pair) for pair in _proposals(old, new, orphans, added)),
        *(_succession("removed", new, label, []) for label in orphans),
        *(
            _succession("replaced" if len(heirs) == 1 else "split", new, label, heirs)
            for label in gone
            if (heirs := _row(new.successors, label))
        ),
        *(ConceptChange("added", new.uris[label], new.names[label]) for label in added),
    ]
    kept = (was_current & is_current)[:count]
    for kind, before, after in (
        ("renamed", old.names, new.names),
        ("renumbered", old.notations, new.notations),
    ):
        changes += [
            ConceptChange(kind, new.uris[label], new.names[label], before[label], after[label])
            for label in np.flatnonzero(kept).tolist()
            if before[label] != after[label]
        ]
    for label in np.flatnonzero(kept & _rows_differ(old.parents, new.parents)).tolist():
        parents = (_listing(each.uris, _row(each.parents, label)) for each in (old, new))
        changes.append(ConceptChange("moved", new.uris[label], new.names[label], *parents))
    return changes


def report(changes: Sequence[ConceptChange]) -> None:
    counts = Counter(change.change for change in changes)
    log.info(
        "Concepts: %d added, %d removed, %d renamed.",
        *(counts[kind] for kind in ("added", "removed", "renamed")),
    )
    for kind, meaning in (
        ("moved", "Concepts moved to other broader concepts"),
        ("renumbered", "Concepts with another notation"),
        ("replaced", "Concepts replaced by a successor, which takes their documents"),
        ("split", "Concepts with several successors, none of which takes their documents"),
    ):
        if counts[kind]:
            log.info("%s: %d.", meaning, counts[kind])
    if proposed := [change for change in changes if change.change == "proposed"]:
        lines = (
            f"\n  {move.old} ({move.name}) -> {move.new} ({move.new_name})" for move in proposed
        )
        log.warning(
            "Proposed moves, where a removed and an added concept share a name: %d. "
            "To make them, give update --moves a file of such pairs, or that of --changes.%s",
            len(proposed),
            "".join(lines),
        )


def _proposals(
    old: Thesaurus, new: Thesaurus, removed: list[int], added: list[int]
) -> Iterator[tuple[int, list[int]]]:
    """Each removed concept with an added one that shares the most names with it."""
    bearers = defaultdict(list)
    for label in added if removed else ():
        for name in _names(new, label):
            bearers[name].append(label)
    for label in removed:
        shared = Counter(other for name in _names(old, label) for other in bearers.get(name, ()))
        best = [other for other, count in shared.items() if count == max(shared.values())]
        namesakes = [o for o in best if fold_name(new.names[o]) == fold_name(old.names[label])]
        yield from ((label, [other]) for other in sorted(namesakes or best))


def _names(thesaurus: Thesaurus, label: int) -> set[str]:
    """A classification's index terms may end in the class number, which a move changes."""
    number = f"({thesaurus.notations[label]})"
    return {fold_name(name.removesuffix(number)) for name in thesaurus.all_names(label)}


def _succession(kind: str, thesaurus: Thesaurus, label: int, heirs: list[int]) -> ConceptChange:
    uris = thesaurus.uris
    names = thesaurus.names
    successors = _listing(uris, heirs), _listing(names, heirs)
    return ConceptChange(kind, uris[label], names[label], uris[label], *successors)


def _listing(column: Sequence[str], labels: list[int]) -> str:
    return "; ".join(column[label] for label in labels)


def _row(links: sparse.csr_array, label: int) -> list[int]:
    return links.indices[links.indptr[label] : links.indptr[label + 1]].tolist()


def _rows_differ(old: sparse.csr_array, new: sparse.csr_array) -> np.ndarray:
    """For each old concept, whether its links are other ones now."""
    return (grown(old, *new.shape) != new).sum(axis=1)[: old.shape[0]] > 0
