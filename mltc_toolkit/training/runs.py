"""Other systems' runs, made ready to be read for one batch of documents after another."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import members_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import respell_run
from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.run import Run, id_key, positions
from mltc_toolkit.core.thesaurus import Thesaurus


class RunRows:
    """A run's scores by document id. Its labels must be spelled as the thesaurus's."""

    def __init__(self, run: Run, thesaurus: Thesaurus) -> None:
        concepts = positions(run.label_ids, thesaurus.ids)
        known = run.where(concepts[run.labels] >= 0)
        self._rows = {id_key(document): row for row, document in enumerate(run.document_ids)}
        # One more row, which is empty, stands for any document that the run lacks.
        self._offsets = np.append(known.offsets, known.offsets[-1])
        self._floors = np.append(floors_of(run), 0)
        self._labels = concepts[known.labels]
        self._scores = known.scores - self._floors[known.rows]
        self._width = len(thesaurus)

    def of(self, documents: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
        """Documents by labels, best first: each score above its row's floor; and the floors."""
        missing = len(self._floors) - 1
        rows = np.array([self._rows.get(id_key(d.id), missing) for d in documents], np.int64)
        entries, offsets = members_of(self._offsets, rows)
        above_floor = csr(offsets, self._labels[entries], self._scores[entries], self._width)
        return above_floor, self._floors[rows]


def checked_against(
    runs: Mapping[str, Run], documents: Iterable[Document], strict: bool
) -> Iterator[Document]:
    """Stream the documents, and count those that a run lacks."""
    problems = Problems(strict)
    ids = {name: set(map(id_key, run.document_ids)) for name, run in runs.items()}
    for document in documents:
        for name in ids:
            if id_key(document.id) not in ids[name]:
                problems.add(f"documents that the run of '{name}' lacks", document.id)
        yield document
    problems.report()


def floors_of(run: Run) -> np.ndarray:
    """What each document's missing labels score: 0, or a step below the lowest if need be."""
    lowest = reduce_groups(np.minimum, run.scores, run.offsets)
    spread = reduce_groups(np.maximum, run.scores, run.offsets) - lowest
    step = np.where(spread > 0, spread / np.maximum(run.sizes, 1), 1)
    return np.where((lowest > 0) | (run.sizes == 0), 0, lowest - step)


def in_labels_of(thesaurus: Thesaurus, run: Run, name: str) -> Run:
    """The run in the thesaurus's spelling, as long as they share a label."""
    spelled = respell_run(run, thesaurus)
    if len(run.scores) and positions(spelled.label_ids, thesaurus.ids).max() < 0:
        raise MltcError(
            f"The run of '{name}' has none of these labels: it says '{run.label_ids[0]}' "
            f"where they say '{thesaurus.ids[0]}'."
        )
    return spelled


def spelled_runs(runs: Mapping[str, Run], thesaurus: Thesaurus) -> dict[str, Run]:
    """`in_labels_of` for each, with a note on the labels that the thesaurus lacks."""
    spelled = {name: in_labels_of(thesaurus, run, name) for name, run in runs.items()}
    for name, run in spelled.items():
        if len(unknown := np.flatnonzero(positions(run.label_ids, thesaurus.ids) < 0)):
            count = f"{len(unknown):,}, such as '{run.label_ids[unknown[0]]}'"
            log.info(f"Unknown labels in the run of '{name}': {count}.")
    return spelled
