"""Carries a model's labels over to a changed thesaurus, without moving any of them."""

from dataclasses import replace

from mltc_toolkit.core.labels import spelled_like
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError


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
    concepts, ids = [replace(concept, deprecated=True) for concept in old], list(old.ids)
    renamed = 0
    for position, concept in enumerate(new):
        if position in places:
            renamed += concept.label != old.names[places[position]]
            concepts[places[position]] = concept
        else:
            concepts.append(concept)
            ids.append(concept.id if spelled.ids[position] in old.index else spelled.ids[position])
    merged = replace(Thesaurus.from_concepts(concepts), ids=ids)
    retired = int((merged.deprecated[: len(old)] & ~old.deprecated).sum())
    log.info(
        "Concepts: %d added, %d removed, %d renamed.", len(merged) - len(old), retired, renamed
    )
    return merged
