"""How models of format 1 choose their candidates: by the sum of their features' proposals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products
from mltc_toolkit.evidence.extraction.candidates import same_for_all
from mltc_toolkit.evidence.lexical.mix import LexicalMix
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.neighbours.index import TextNeighbours, TitleNeighbours
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.profiles import Profiles

_RESOURCES: dict[str, type[Resource]] = {
    resource.name: resource
    for resource in (TextNeighbours, TitleNeighbours, NameMatcher, LexicalMix)
}


@dataclass
class SummedProposals(Retriever):
    """The candidates of a model of format 1."""

    name = "summed-proposals"

    #: The model's features, in the order in which their proposals were added up.
    features: str = ""

    def resource_classes(self) -> dict[str, type[Resource]]:
        return {name: _RESOURCES[name] for name in self.features.split(",") if name in _RESOURCES}

    def fit(self, profiles: Profiles) -> None:
        popularity = profiles.popularity
        self._most_used = np.argsort(-popularity, kind="stable")[: np.count_nonzero(popularity)]

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        fillers = self._most_used[:depth]
        total = same_for_all(batch, fillers, 1e-9 / np.arange(1, len(fillers) + 1))
        for name in self.features.split(","):
            if (proposed := self._proposals(name, batch)) is not None:
                total = total + sparse.csr_array(proposed)
        return total

    def _proposals(self, name: str, batch: Batch) -> Any:
        match getattr(self, name) if name in _RESOURCES else batch.features.get(name):
            case TextNeighbours() | TitleNeighbours() as index:
                return largest_products(index.vote_weights(batch, 3), batch.training.assigned, 100)
            case NameMatcher() as matcher:
                return _by_name(matcher, batch)
            case LexicalMix() as mix:
                return mix.scores(batch)
            case feature:
                return feature and feature.propose(batch)


def _by_name(matcher: NameMatcher, batch: Batch) -> sparse.csr_array:
    width = len(batch.training.thesaurus)
    proposals = sparse.csr_array((len(batch.documents), width), dtype=np.float32)
    for side, weight in (("heading", 1.0), ("text", 0.5)):
        found = matcher.matches(batch, side)[0]
        trust = weight * matcher.precision[side][found.indices] * np.sqrt(found.data)
        proposals = proposals + with_values(found, trust.astype(np.float32))
        terms = largest_in_rows(matcher.vectors(batch, side), 30)
        forms = largest_products(terms, matcher.postings, 20)
        owners = np.searchsorted(matcher.offsets, forms.indices, "right") - 1
        proposals = proposals + csr(forms.indptr, owners, 0.03 * forms.data, width)
    proposals.sum_duplicates()
    unused = batch.training.popularity[proposals.indices] == 0
    known, new = (with_values(proposals, proposals.data * own) for own in (~unused, unused))
    return known + largest_in_rows(new, 8)
