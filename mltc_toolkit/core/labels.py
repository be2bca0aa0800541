"""Joins the labels that documents carry to the concepts of a thesaurus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import offsets_of
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus, fold_name, last_segment
from mltc_toolkit.errors import MltcError


@dataclass
class LabelMatching(Component):
    """Respells documents' labels as a thesaurus's ids, and reports those that it lacks."""

    name = "labels"
    #: Replace a deprecated label by its successor, if it has exactly one.
    successors: bool = False

    def respell(self, documents: Iterable[Document], thesaurus: Thesaurus) -> Iterator[Document]:
        """Unknown and deprecated labels stay: they count as gold, but nothing learns them."""
        problems = Problems(self.settings.strict)

        def spell(label: str, document: Document) -> str:
            position = thesaurus.find(label)
            if position is None:
                problems.add("labels not in the thesaurus", f"'{label}' in document {document.id}")
                return label
            if thesaurus.deprecated[position]:
                if self.successors and (heir := _sole_heir(thesaurus, position)) is not None:
                    return thesaurus.ids[heir]
                problems.add(
                    "deprecated labels (--option labels.successors=true maps them to their heirs)",
                    f"'{label}' in document {document.id}",
                )
            return thesaurus.ids[position]

        for document in documents:
            labels = tuple(dict.fromkeys(spell(label, document) for label in document.labels))
            rejected = tuple(dict.fromkeys(spell(label, document) for label in document.rejected))
            same = (labels, rejected) == (document.labels, document.rejected)
            yield document if same else replace(document, labels=labels, rejected=rejected)
        problems.report()


def _sole_heir(thesaurus: Thesaurus, label: int) -> int | None:
    """A successor may be deprecated in its turn."""
    passed = set()
    while thesaurus.deprecated[label]:
        successors = thesaurus.successors[[label]].indices
        if len(successors) != 1 or label in passed:
            return None
        passed.add(label)
        label = int(successors[0])
    return label


def match_labels(
    corpus: Corpus, thesaurus: Thesaurus | None, settings: Settings
) -> tuple[list[Document], Thesaurus]:
    """The corpus and the thesaurus in one spelling, the documents'.

    Without a thesaurus, the documents' labels are the concepts.
    """
    used = Counter(label for document in corpus for label in document.labels)
    if thesaurus is None:
        return list(corpus), Thesaurus.from_concepts(Concept(id=label) for label in sorted(used))
    if used and all(thesaurus.find(label) is None for label in used):
        raise MltcError(
            f"No label of the documents is in the thesaurus: they have '{next(iter(used))}' where "
            f"it has '{thesaurus.uris[0]}'. Labels must be its ids, their last segments or its "
            "preferred names in the language of --language."
        )
    thesaurus = spelled_like(thesaurus, used)
    return list(LabelMatching.create(settings).respell(corpus, thesaurus)), thesaurus


def spelled_like(thesaurus: Thesaurus, used: Mapping[str, int]) -> Thesaurus:
    """The thesaurus with ids in the style that most uses have, for unused concepts too."""
    found = {label: at for label in used if (at := thesaurus.find(label)) is not None}
    uris = thesaurus.uris
    prefixes = Counter(label.removesuffix(uris[at]) for label, at in found.items())
    prefix = max(prefixes, key=prefixes.__getitem__, default="")
    # A name is written with the capitals and spacing that the documents mostly give it.
    names = {
        at: label
        for label, at in sorted(found.items(), key=lambda item: used[item[0]])
        if fold_name(label) == fold_name(thesaurus.names[at])
    }
    styles: list[Callable[[int], str]] = [
        thesaurus.ids.__getitem__,
        uris.__getitem__,
        lambda at: last_segment(uris[at]),
        lambda at: names.get(at, thesaurus.names[at]),
        lambda at: prefix + uris[at],
    ]
    style = max(
        styles,
        key=lambda style: sum(used[label] for label, at in found.items() if style(at) == label),
    )
    if style is styles[0]:
        return thesaurus
    # A spelling that two concepts share names neither of them.
    own = replace(thesaurus, ids=uris)
    ids = [new if own.find(new := style(at)) == at else uri for at, uri in enumerate(uris)]
    return replace(thesaurus, ids=ids)


def label_matrix(corpus: Corpus, thesaurus: Thesaurus) -> sparse.csr_array:
    """Documents by concepts, 1 where assigned. Unknown and deprecated labels are left out."""
    index, deprecated = thesaurus.index, thesaurus.deprecated
    rows = [
        sorted({index[label] for label in document.labels if label in index}) for document in corpus
    ]
    columns = np.array([label for row in rows for label in row], np.int32)
    matrix = sparse.csr_array(
        (
            (~deprecated[columns]).astype(np.float32),
            columns,
            offsets_of([len(row) for row in rows]),
        ),
        (len(rows), len(thesaurus)),
    )
    matrix.eliminate_zeros()
    return matrix
