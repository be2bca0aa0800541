"""The `rerank` stage."""

import reprlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import pairwise
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run, id_key
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.trec import run_lines
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import DocumentsLike, RunLike, RunReader, stream_documents

ConceptScorer = Callable[[Document, list[Concept]], ArrayLike]

#: The relative step that separates tied scores. It survives trec_eval's single precision.
_TIE_STEP = 1e-6


@protecting_inputs()
def rerank(
    run: RunLike,
    documents: DocumentsLike,
    scorer: ConceptScorer,
    *,
    thesaurus: Concepts | None = None,
    depth: int = 10,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Run:
    """Reorder each document's best labels by your own scorer, such as a cross-encoder.

    Args:
        run: Any system's ranking.
        documents: The run's documents, matched by id. Others are ignored.
        scorer: Called once a document as `scorer(document, concepts)`, with the concepts in the
            run's order. It returns a number for each; higher is better. It is not shown the
            document's own labels.
        thesaurus: Gives the concepts their names and definitions. Without it, a label's id is
            its name.
        depth: How many of a document's best labels are scored.
        output: Also write the result to this TREC run file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The same labels, with the scorer's scores. Ties keep the run's order, and so do the labels
        beyond `depth`, which come last.

    Examples:
        >>> def mentions(document, concepts):
        ...     return [document.text.count(concept.label) for concept in concepts]
        >>> run = {"d1": {"buses": 0.9, "ferries": 0.2}}
        >>> rerank(run, [Document(id="d1", text="Two new ferries")], mentions).to_dict()
        {'d1': {'ferries': 1.0, 'buses': 0.0}}
    """
    if depth < 1:
        raise MltcError(f"The depth must be at least 1, not {depth}.")
    reader = RunReader([run, documents], thesaurus, settings_for(shared))
    ranked = reader.run(run)
    ordered = _documents_of(ranked, documents, reader)
    concepts = [_concept(label, reader.thesaurus) for label in ranked.label_ids]

    # A scorer may take hours or cost money, so the output is opened before its first call.
    with nullcontext() if output is None else open_output(output) as stream:
        reranked = _reranked(ranked, ordered, concepts, scorer, depth)
        if stream is not None:
            stream.write(run_lines(reranked, reranked.tag))
    return reranked


def _documents_of(run: Run, documents: DocumentsLike, reader: RunReader) -> list[Document]:
    """The run's documents in its order, without the labels that would give the answer away."""
    wanted = set(map(id_key, run.document_ids))
    found = {
        id_key(document.id): replace(document, labels=(), rejected=(), none_applies=False)
        for document in stream_documents(documents, reader.settings, reader.thesaurus)
        if id_key(document.id) in wanted
    }
    if missing := [name for name in run.document_ids if id_key(name) not in found]:
        raise MltcError(
            f"The documents lack {len(missing)} of the run's {len(run)}, such as '{missing[0]}'. "
            "Give the documents that the run was made from."
        )
    return [found[id_key(name)] for name in run.document_ids]


def _concept(label: str, thesaurus: Thesaurus | None) -> Concept:
    if thesaurus is not None and (position := thesaurus.find(label)) is not None:
        return thesaurus.concept(position)
    return Concept(id=label, label=label)


def _reranked(
    run: Run, documents: list[Document], concepts: list[Concept], scorer: ConceptScorer, depth: int
) -> Run:
    scores = np.empty(len(run.scores))
    with progress("Reranking", len(run)) as advance:
        for document, (start, end) in zip(documents, pairwise(run.offsets), strict=True):
            if best := [concepts[label] for label in run.labels[start:end][:depth]]:
                head = _checked(scorer(document, best), len(best), document)
                tail = head.min() - np.arange(1, end - start - len(head) + 1)
                scores[start:end] = _without_ties(np.concatenate((head, tail)))
            advance(1)
    return run.rescored(scores).tagged("rerank")


def _checked(answer: ArrayLike, expected: int, document: Document) -> np.ndarray:
    with suppress(TypeError, ValueError):
        scores = np.asarray(answer, np.float64).ravel()
        if len(scores) == expected and np.isfinite(scores).all():
            return scores
    raise MltcError(
        f"The scorer must return a finite number for each of the {expected} concepts of the "
        f"document '{document.id}', but returned {reprlib.repr(answer)}."
    )


def _without_ties(scores: np.ndarray) -> np.ndarray:
    """Lowers the later of equal scores slightly, since a run would order them by id."""
    separated = scores.copy()
    for above, below in pairwise(np.argsort(-scores, kind="stable")):
        if separated[below] >= separated[above]:
            separated[below] = separated[above] - _TIE_STEP * max(1, abs(separated[above]))
    return separated
