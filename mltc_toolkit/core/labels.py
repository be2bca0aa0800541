"""Joins the labels that documents carry to the concepts of a thesaurus."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, repeat

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus, fold_name

_UNKNOWN = "labels not in the thesaurus"
_DEPRECATED = "deprecated labels (--option labels.successors=true maps them to their heirs)"


@dataclass
class LabelMatching(Component):
    """Respells documents' labels as a thesaurus's ids, and reports those that it lacks."""

    name = "labels"
    #: Replace a deprecated label by its successor, if it has exactly one.
    successors: bool = False

    def resolve(self, label: str, thesaurus: Thesaurus) -> tuple[str, str | None]:
        """A label's id, and the kind of problem that it has, if any.

        Unknown and deprecated labels stay: they count as gold, but nothing learns them.
        """
        position = thesaurus.find(label)
        if position is None:
            return label, _UNKNOWN
        if not thesaurus.deprecated[position]:
            return thesaurus.ids[position], None
        if self.successors and (heir := thesaurus.heir(position)) is not None:
            return thesaurus.ids[heir], None
        return thesaurus.ids[position], _DEPRECATED

    def respell(self, documents: Iterable[Document], thesaurus: Thesaurus) -> Iterator[Document]:
        """Stream the documents with the thesaurus's ids for their given and rejected labels."""
        problems = Problems(self.settings.strict)
        resolve = cache(partial(self.resolve, thesaurus=thesaurus))

        def ids_of(labels: tuple[str, ...], document: Document) -> tuple[str, ...]:
            ids: dict[str, None] = {}
            for label in labels:
                identifier, problem = resolve(label)
                ids[identifier] = None
                if problem:
                    problems.add(problem, f"'{label}' in document {document.id}")
            return tuple(ids)

        for document in documents:
            labels = ids_of(document.labels, document)
            rejected = document.rejected and ids_of(document.rejected, document)
            same = (labels, rejected) == (document.labels, document.rejected)
            yield document if same else replace(document, labels=labels, rejected=rejected)
        problems.report()


def match_labels(
    corpus: Corpus, thesaurus: Thesaurus | None, settings: Settings
) -> tuple[list[Document], Thesaurus]:
    """The corpus and the thesaurus in one spelling, the documents'."""
    spelled = _thesaurus_for(Counter(chain.from_iterable(d.labels for d in corpus)), thesaurus)
    if thesaurus is None:
        return list(corpus), spelled
    return list(LabelMatching.create(settings).respell(corpus, spelled)), spelled


def resolve_labels(
    used: Mapping[str, int], thesaurus: Thesaurus | None, settings: Settings
) -> tuple[Thesaurus, dict[str, str]]:
    """`match_labels` for documents that are not at hand, from the number of uses of each label.

    Returns:
        The thesaurus in the documents' spelling, and each label's id in it. Two labels may get
        the same id, and a label that the thesaurus lacks is its own.
    """
    thesaurus = _thesaurus_for(used, thesaurus)
    matching = LabelMatching.create(settings)
    problems = Problems(settings.strict)
    ids = {}
    for label, uses in used.items():
        ids[label], problem = matching.resolve(label, thesaurus)
        if problem:
            problems.add(problem, f"'{label}'", uses)
    problems.report()
    return thesaurus, ids


def _thesaurus_for(used: Mapping[str, int], thesaurus: Thesaurus | None) -> Thesaurus:
    """Without a thesaurus, the documents' labels are the concepts."""
    if thesaurus is None:
        return Thesaurus.from_concepts(Concept(id=label) for label in sorted(used))
    check_some_are_known(used, thesaurus)
    return spelled_like(thesaurus, used)


def check_some_are_known(labels: Collection[str], thesaurus: Thesaurus) -> None:
    """Refuse documents that are labelled from another vocabulary."""
    if labels and all(thesaurus.find(label) is None for label in labels):
        raise MltcError(
            f"No label of the documents is in the thesaurus: they have '{next(iter(labels))}' "
            f"where it has '{thesaurus.uris[0]}'. Labels must be its ids, their last segments, "
            "its notations or its names."
        )


def spelled_like(thesaurus: Thesaurus, used: Mapping[str, int]) -> Thesaurus:
    """The thesaurus with ids in the style that most uses have, for unused concepts too."""
    found = {label: at for label in used if (at := thesaurus.find(label)) is not None}
    uris = thesaurus.uris
    notations = thesaurus.by_notation

    def uses(style: Callable[[int], str]) -> int:
        return sum(used[label] for label, at in found.items() if style(at) == label)

    styles: list[Callable[[int], str]] = [
        thesaurus.ids.__getitem__,
        uris.__getitem__,
        thesaurus.segments.__getitem__,
    ]
    votes = list(map(uses, styles))
    if max(votes) < sum(map(used.__getitem__, found)):  # or no other style can win
        names, uses_of_names = _names_in_use(thesaurus, found, used)
        prefixes = Counter(label.removesuffix(uris[at]) for label, at in found.items())
        ((prefix, _),) = prefixes.most_common(1)
        styles += [lambda at: names.get(at, thesaurus.names[at]), lambda at: prefix + uris[at]]
        votes += [uses_of_names, uses(styles[-1])]
    # Notations may look like other concepts' ids, so they are counted apart from `found`.
    if sum(used[label] for label in used if notations.get(label) is not None) > max(votes):
        ids = [
            notation if notations.get(notation) == at else uris[at]
            for at, notation in enumerate(thesaurus.notations)
        ]
        if len(set(ids)) == len(ids):
            return replace(thesaurus, ids=ids)
    style = styles[votes.index(max(votes))]
    if style is styles[0]:
        return thesaurus
    # A spelling that two concepts share names neither of them.
    by_uris = thesaurus if thesaurus.ids is uris else replace(thesaurus, ids=uris)
    spellings = map(style, range(len(uris)))
    ids = [new if by_uris.find(new) == at else uris[at] for at, new in enumerate(spellings)]
    return replace(thesaurus, ids=ids)


def _names_in_use(
    thesaurus: Thesaurus, found: Mapping[str, int], used: Mapping[str, int]
) -> tuple[dict[int, str], int]:
    """The preferred names as the documents mostly write them, and the uses of any name."""
    written = {}
    uses = 0
    for label, at in sorted(found.items(), key=lambda item: used[item[0]]):
        name = fold_name(label)
        preferred = (lines[at].partition("\n")[0] for lines in thesaurus.name_lines.values())
        if name in map(fold_name, (thesaurus.names[at], *preferred)):
            written[at] = label
        known = set(map(fold_name, thesaurus.all_names(at)))
        uses += used[label] if known & {name, name.removesuffix(".")} else 0
    return written, uses


def respell_run(run: Run, thesaurus: Thesaurus) -> Run:
    """The run under the thesaurus's ids. Labels that it lacks stay."""
    matching = LabelMatching()
    return relabelled(run, [matching.resolve(label, thesaurus)[0] for label in run.label_ids])


def relabelled(run: Run, ids: Sequence[str]) -> Run:
    """The run with `ids` in place of its `label_ids`. Labels that become one keep the top score."""
    index: dict[str, int] = {}
    labels = np.array([index.setdefault(new, len(index)) for new in ids], np.int64)[run.labels]
    _, kept = np.unique(run.rows * len(index) + labels, return_index=True)
    return Run.from_pairs(
        run.document_ids, list(index), run.rows[kept], labels[kept], run.scores[kept]
    )


def label_matrix(corpus: Corpus, thesaurus: Thesaurus) -> sparse.csr_array:
    """Documents by concepts, 1 where assigned. Unknown and deprecated labels are left out."""
    index = thesaurus.index
    labels = [document.labels for document in corpus]
    columns = np.fromiter(map(index.get, chain.from_iterable(labels), repeat(-1)), np.int32)
    is_current = np.append(~thesaurus.deprecated, False)[columns]
    offsets = offsets_of(list(map(len, labels)))
    matrix = csr(offsets, columns.clip(min=0), is_current.astype(np.float32), len(thesaurus))
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix.sign()
