"""Training rows for labels that have no documents.

Few such labels turn up by themselves, and a ranker that has met none takes their lack of
neighbours for evidence against them. So some labels are taken out of the thesaurus and put back
as new concepts, as an update would do it, and documents are described once more.
"""

from dataclasses import replace

import numpy as np

from mltc_toolkit.algebra.groups import group_of, offsets_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.features.extractor import Extractor

_ONE_IN = 4


def rehearse_new_labels(
    extractor: Extractor, documents: Corpus, random: np.random.Generator
) -> FeatureTable:
    """The documents' rows for the renewed labels. The extractor must be fitted again after it."""
    profiles = extractor.profiles
    used = random.permutation(np.flatnonzero(profiles.popularity))
    extractor.update(profiles.updated([], (), _renewed(profiles.thesaurus, used[1::_ONE_IN])))
    table = extractor.tabulate(documents)
    new = table.labels >= len(profiles.thesaurus)
    sizes = np.bincount(group_of(table.offsets)[new], minlength=len(table))
    rows = {name: getattr(table, name)[new] for name in ("labels", "grades", "values")}
    return replace(table, offsets=offsets_of(sizes), **rows)


def _renewed(thesaurus: Thesaurus, labels: np.ndarray) -> Thesaurus:
    concepts, ids = list(thesaurus), list(thesaurus.ids)
    for label in labels.tolist():
        concepts.append(concepts[label])
        ids.append(ids[label])
        ids[label] = f"\0{label}"
        concepts[label] = Concept(id=ids[label], deprecated=True)
    return replace(Thesaurus.from_concepts(concepts), ids=ids)
