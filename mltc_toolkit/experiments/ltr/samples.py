"""The paper's plot of precision by the number of training documents for each label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.experiments.folder import plugin_code
from mltc_toolkit.experiments.ltr.bench import Bench
from mltc_toolkit.experiments.ltr.protocol import others, with_labels
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.reports.plots import Lines
from mltc_toolkit.runs.reports.tables import Cell, Table

#: The systems that the paper plots.
PLOTTED = "svm", "jex", "bm25-titles", "ltr"
_SAMPLE_SIZES = 2, 5, 10, 20, 50, 100
#: A label takes part if it has this many training documents.
_FREQUENT = 20
#: P@5 says nothing about fewer labels than this.
_FEWEST_LABELS = 6
_SCORED_FOLDS = (0,)


def samples_plot(bench: Bench, names: Sequence[str], styles: Mapping[str, int]) -> Lines | str:
    """The plot, or why there is none."""
    split = bench.split
    protocol = bench.protocol
    pool = [*split.profiles, *split.documents(others(_SCORED_FOLDS))]
    uses = Counter(label for document in pool for label in document.labels)
    labels = frozenset(label for label, count in uses.items() if count >= _FREQUENT)
    pool = with_labels(pool, labels)
    scored = with_labels(split.documents(_SCORED_FOLDS), labels)
    if not names:
        return f"This plot is made for {', '.join(PLOTTED)}, and none of them was run."
    if len(labels) < _FEWEST_LABELS or not scored:
        return (
            f"This plot takes {_FEWEST_LABELS} labels that have {_FREQUENT} training documents "
            f"and occur in the first fold. This corpus has too few."
        )

    ltr_options = {"ranker": protocol.ranker, "candidates": protocol.candidates, "iterations": 0}

    def precision(name: str, sample: Corpus) -> State:
        options = ltr_options if name == "ltr" else {}
        method = registry.create("method", name, bench.settings, **options)
        try:
            run = bench.fit_and_rank(method, sample, scored)
        except MltcError:  # a sample may be too small for a method that the whole corpus suits
            return {"P@5": None}
        return dict(evaluate(run, Run.from_documents(scored), ["P@5"]))

    samples = draw(pool, split.thesaurus, _SAMPLE_SIZES, bench.settings.seed)
    ranker_key = protocol.ranker, protocol.candidates, plugin_code([protocol.ranker])
    rows: list[Sequence[Cell]] = []
    with progress("Training on samples", len(samples)) as advance:
        for size, sample in samples.items():
            row: list[Cell] = [size, len(sample)]
            for name in names:
                key = "samples", size, name, ranker_key
                step = bench.folder.step(key, partial(precision, name, sample))
                row.append(step["P@5"])
            rows.append(row)
            advance(1)
    note = (
        f"On the {len(labels):,} labels with at least {_FREQUENT} training documents, scored on "
        f"{len(scored):,} documents of the first fold. A label gets fewer documents if it has no "
        "more, and more if they are drawn for other labels. Here ltr is the method of fit, "
        "unpropagated, so all systems learn from the same documents."
    )
    columns = ["Documents drawn for each label", "Documents", *names]
    table = Table("samples", "P@5 by training documents for each label", columns, rows, note)
    return Lines(table, "P@5", names, styles, logarithmic=True)


def draw(pool: Corpus, thesaurus: Thesaurus, sizes: Sequence[int], seed: int) -> dict[int, Corpus]:
    """Growing samples, in which every label has `size` documents or all that it has.

    A document keeps all its labels, so the rarest labels draw first and the others only fill up.
    """
    order = np.random.default_rng(seed).permutation(len(pool))
    by_label = label_matrix(pool, thesaurus)[order].tocsc()
    rows_by_label = np.split(order[by_label.indices], by_label.indptr[1:-1])
    rarest_first = sorted(rows_by_label, key=len)
    taken = np.zeros(len(pool), bool)
    samples: dict[int, Corpus] = {}
    for size in sizes:
        for rows in rarest_first:
            missing = max(0, size - taken[rows].sum())
            untaken = rows[~taken[rows]]
            taken[untaken[:missing]] = True
        samples[size] = [pool[row] for row in np.flatnonzero(taken).tolist()]
        if taken.all():
            break
    return samples
