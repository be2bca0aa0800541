"""The `split` stage."""

import random
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, NamedTuple, Unpack

import numpy as np

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.progress import log
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.files.protection import noting_output, protecting_inputs
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import DocumentsLike, optional_thesaurus, stream_documents
from mltc_toolkit.text.detection import resolve_auto
from mltc_toolkit.training.splitting import PROFILES_SHARE, Splitter, by_date

_FEWEST_DOCUMENTS = 4


class Split(NamedTuple):
    """The three parts of a corpus.

    Attributes:
        profiles: The documents that describe the labels.
        train: Those that train the ranker.
        test: Those that are scored.
    """

    profiles: list[Document]
    train: list[Document]
    test: list[Document]

    def __repr__(self) -> str:
        sizes = (f"{len(part):,} in {name}" for name, part in self._asdict().items())
        return f"<Split of documents: {', '.join(sizes)}>"


@protecting_inputs()
def split(
    documents: DocumentsLike,
    *,
    by: Literal["date", "random"] = "date",
    thesaurus: Concepts | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Split:
    """Cut a corpus into `profiles` (the oldest 70%), `train` and `test`.

    Copies and near-copies of a text stay in one part.

    Args:
        documents: The labelled documents.
        by: Their order. Without dates, `date` keeps the given one.
        thesaurus: Report the labels that this thesaurus lacks.
        output: Also write the parts to this folder, as JSON Lines.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        Three lists of documents.

    Examples:
        >>> split("examples/documents.jsonl")
        <Split of documents: 210 in profiles, 45 in train, 45 in test>
    """
    if by not in ("date", "random"):
        raise MltcError(f"--by takes date or random, not '{by}'.")
    settings = settings_for(shared)
    concepts = optional_thesaurus(thesaurus, settings)
    corpus = list(stream_documents(documents, settings, concepts))
    match_labels(corpus, concepts, settings)  # only to report the labels that the thesaurus lacks
    if len(corpus) < _FEWEST_DOCUMENTS:
        raise MltcError(
            f"Three parts take at least {_FEWEST_DOCUMENTS} documents, not {len(corpus)}."
        )
    order = by_date(corpus) if by == "date" else np.arange(len(corpus))
    if by == "random":
        random.Random(settings.seed).shuffle(order)  # type: ignore[arg-type]
    settings, _ = resolve_auto(settings, corpus, None)
    splitter = Splitter.of_documents(corpus, settings)
    if len(splitter.distinct) < _FEWEST_DOCUMENTS:
        log.warning("Nearly all the texts are alike, so the parts will share copies.")
        splitter = Splitter(np.arange(len(corpus)))
    splitter.note_copies()
    older, newer = splitter.cut(order, PROFILES_SHARE)
    is_test = splitter.places(newer) % 2 == 1
    parts = Split(
        profiles=[corpus[row] for row in older],
        train=[corpus[row] for row in newer[~is_test]],
        test=[corpus[row] for row in newer[is_test]],
    )
    if output is not None:
        _write(parts, Path(output))
    return parts


def _write(parts: Split, folder: Path) -> None:
    paths = [folder / f"{name}.jsonl" for name in parts._fields]
    with ExitStack() as outputs:
        for path in paths:  # none is written if any would replace an input
            outputs.enter_context(noting_output(path))
        for path, part in zip(paths, parts, strict=True):
            write_documents(part, path)
            log.info("%s: %d documents", path, len(part))
