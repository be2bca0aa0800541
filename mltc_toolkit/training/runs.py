"""Other systems' scores travel with their documents, so that no model or worker holds a run."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.corpus import Corpus, Document, RunRow
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import respell_run
from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.run import Run, id_key, positions
from mltc_toolkit.core.thesaurus import Thesaurus

_NO_ROW = RunRow(np.empty(0, np.int64), np.empty(0), 0.0)


def with_runs(
    documents: Iterable[Document], runs: Mapping[str, Run], thesaurus: Thesaurus, strict: bool
) -> Iterator[Document]:
    """Stream the documents with their `run_scores`, and count those that a run lacks."""
    if not runs:
        yield from documents
        return
    problems = Problems(strict)
    rows = {name: _rows(run, name, thesaurus) for name, run in runs.items()}
    for document in documents:
        key = id_key(document.id)
        for name in rows:
            if key not in rows[name]:
                problems.add(f"documents that the run of '{name}' lacks", document.id)
        own = {name: rows[name].get(key, _NO_ROW) for name in rows}
        yield replace(document, run_scores=own)
    problems.report()


def run_matrix(documents: Corpus, name: str, width: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Documents by labels, best first: each score above its document's floor. And the floors."""
    rows = [document.run_scores.get(name, _NO_ROW) for document in documents]
    labels = np.concatenate([row.labels for row in (_NO_ROW, *rows)])
    scores = np.concatenate([row.scores - row.floor for row in (_NO_ROW, *rows)])
    offsets = offsets_of([len(row.labels) for row in rows])
    return csr(offsets, labels, scores, width), np.array([row.floor for row in rows])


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


def _rows(run: Run, name: str, thesaurus: Thesaurus) -> dict[str, RunRow]:
    run = in_labels_of(thesaurus, run, name)
    floors, concepts = floors_of(run).tolist(), positions(run.label_ids, thesaurus.ids)
    if len(unknown := np.flatnonzero(concepts < 0)):
        example = run.label_ids[unknown[0]]
        log.info(f"Unknown labels in the run of '{name}': {len(unknown):,}, such as '{example}'.")
    known = run.where(concepts[run.labels] >= 0)
    cuts = known.offsets[1:-1]
    parts = np.split(concepts[known.labels], cuts), np.split(known.scores, cuts), floors
    return dict(zip(map(id_key, run.document_ids), map(RunRow, *parts), strict=True))
