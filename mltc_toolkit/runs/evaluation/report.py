"""The page for error analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.runs.evaluation.families import pairs_at_or_above
from mltc_toolkit.runs.evaluation.groups import FREQUENCY, by_frequency
from mltc_toolkit.runs.evaluation.labels import frequencies_in
from mltc_toolkit.runs.evaluation.measures import Measure
from mltc_toolkit.runs.evaluation.mistakes import assigned_cutoff, confusions, missed_and_wrong
from mltc_toolkit.runs.evaluation.results import Evaluation
from mltc_toolkit.runs.reports.page import Item, Report, Section
from mltc_toolkit.runs.reports.plots import Curves
from mltc_toolkit.runs.reports.tables import Cell, Table

#: The rows of a list of mistakes, and the points of a curve.
_ROWS = 15
_POINTS = 25
_BINS = 10
_LABELS_SHOWN = 10
_TITLE_LENGTH = 160


def error_report(
    evaluation: Evaluation[object],
    documents: Sequence[Document],
    frequencies: np.ndarray | None,
    bands: Sequence[int],
    source: str,
) -> Report:
    """`documents` are the gold's, in its order, and `source` names them.

    `frequencies` are the labels' numbers of training documents, if those are known.
    """
    gold = evaluation.judged[0].gold
    scores, *breakdowns = evaluation.tables()
    fields = [table for table in breakdowns if table.name != f"by-{FREQUENCY}"]
    return Report(
        "Error analysis",
        f"{', '.join(evaluation.runs)}, against {source}.",
        {
            "documents": len(gold),
            "gold assignments": len(gold.labels),
            "distinct gold labels": len(np.unique(gold.labels)),
        },
        [
            Section("Scores", [scores, *fields]),
            Section("Precision against recall", [_precision_recall(evaluation)]),
            Section("Calibration", list(_calibration(evaluation))),
            Section("Label frequency", _frequency(evaluation, frequencies, bands)),
            Section("Confused labels", list(_confused_labels(evaluation))),
            Section("Worst documents", list(_worst_documents(evaluation, documents))),
        ],
    )


def _precision_recall(evaluation: Evaluation[object]) -> Curves:
    rows: list[Sequence[Cell]] = []
    for name, judged in zip(evaluation.runs, evaluation.judged, strict=True):
        scores = judged.run.scores[judged.correct]
        # Each of these cutoffs adds an equal part of the recall.
        parts = np.array_split(np.argsort(-scores), _POINTS)
        points = [part[-1] for part in parts if len(part)]
        correct = pairs_at_or_above(scores)
        predicted = pairs_at_or_above(judged.run.scores)[judged.correct]
        curve = {
            scores[at].item(): (correct[at] / len(judged.gold.labels), correct[at] / predicted[at])
            for at in points
        }
        rows += [[name, cutoff, *curve[cutoff]] for cutoff in sorted(curve, reverse=True)]
    title = "Precision and recall of all labels that reach a score"
    note = "A curve ends where its run does: the other gold labels are not in it at any score."
    table = Table("precision", title, ["Run", "Score", "Recall", "Precision"], rows, note)
    return Curves(table, styles=_styles(evaluation))


def _styles(evaluation: Evaluation[object]) -> dict[str, int]:
    return {name: place for place, name in enumerate(evaluation.runs)}


def _calibration(evaluation: Evaluation[object]) -> Iterator[Item]:
    rows: list[Sequence[Cell]] = []
    errors = []
    for name, judged in zip(evaluation.runs, evaluation.judged, strict=True):
        scores = judged.run.scores
        if not len(scores) or scores.min() < 0 or scores.max() > 1:
            yield f"{name} is left out: its scores are not probabilities between 0 and 1."
            continue
        bins = (scores * _BINS).astype(int).clip(max=_BINS - 1)
        error = 0.0
        for number in np.unique(bins):
            in_bin = bins == number
            mean_score = scores[in_bin].mean()
            share_correct = judged.correct[in_bin].mean()
            rows.append([name, int(in_bin.sum()), mean_score, share_correct])
            error += in_bin.mean() * abs(mean_score - share_correct)
        errors.append(f"{error:.3f} for {name}")
    if rows:
        note = (
            "Probabilities lie on the dashed line, and scores that promise too much lie below it. "
            f"The expected calibration error is {', '.join(errors)}."
        )
        columns = ["Run", "Labels", "Mean score", "Share correct"]
        title = "How often labels with a score are correct"
        table = Table("calibration", title, columns, rows, note)
        yield Curves(table, diagonal=True, styles=_styles(evaluation))


def _frequency(
    evaluation: Evaluation[object], frequencies: np.ndarray | None, bands: Sequence[int]
) -> list[Item]:
    counted_in = "Training documents"
    notes = []
    if frequencies is None:
        gold = evaluation.judged[0].gold
        frequencies = frequencies_in(gold, gold.label_ids)
        counted_in = "Gold documents"
        notes = ["Labels are counted in the gold. With --train, they are counted in training."]
    groups = evaluation.by.get(FREQUENCY) or evaluation.grouped(
        by_frequency(evaluation.judged, frequencies, bands)
    )
    recalls: list[Sequence[Cell]] = []
    for run, name in enumerate(evaluation.runs):
        recall = Measure("microR", assigned_cutoff(evaluation.judged[run], evaluation.measures))
        recalls += [[name, band, recall.score(part.judged[run])] for band, part in groups.items()]
    columns = ["Run", f"{counted_in} of a label", "Recall"]
    title = "The share of each band's gold labels that are assigned"
    plot = Curves(Table("recall", title, columns, recalls, _assigned_note(evaluation)))
    table = replace(evaluation, by={FREQUENCY: groups}).tables()[-1]
    note = "Means over documents rank each band's labels alone, for the documents that have one."
    columns = [counted_in, *table.columns[1:]]
    return [*notes, plot, replace(table, columns=columns, note=f"{note} {table.note}")]


def _confused_labels(evaluation: Evaluation[object]) -> Iterator[Item]:
    labels = evaluation.shown_labels()
    yield (
        "A document confuses two labels if it misses the one and wrongly gets the other. "
        + _assigned_note(evaluation)
    )
    for run, name in enumerate(evaluation.runs):
        judged = evaluation.assigned(run)
        pairs = confusions(judged)
        worst = np.lexsort((pairs.col, pairs.row, -pairs.data))[:_ROWS]
        rows = [[labels[pairs.row[at]], labels[pairs.col[at]], int(pairs.data[at])] for at in worst]
        columns = ["Missed", "Wrongly assigned", "Documents"]
        yield _listed(f"{name}: the most confused labels", columns, rows)
        true, predicted, correct = judged.label_counts()
        missed = true - correct
        wrong = predicted - correct
        worst = np.argsort(-(missed + wrong), kind="stable")[:_ROWS]
        rows = [
            [labels[at], int(true[at]), int(missed[at]), int(wrong[at])]
            for at in worst
            if missed[at] + wrong[at]
        ]
        columns = ["Label", "Gold", "Missed", "Wrong"]
        yield _listed(f"{name}: the labels with the most mistakes", columns, rows)


def _worst_documents(
    evaluation: Evaluation[object], documents: Sequence[Document]
) -> Iterator[Item]:
    labels = evaluation.shown_labels()
    yield "The lowest F1 comes first, and then the most mistakes. " + _assigned_note(evaluation)
    for run, name in enumerate(evaluation.runs):
        judged = evaluation.assigned(run)
        f1 = Measure("F1").values(judged)
        missed, wrong = (replace(pairs, label_ids=labels) for pairs in missed_and_wrong(judged))
        rows = [
            [
                _heading(documents[row]),
                f1[row],
                _some(list(missed.ranking(row))),
                _some(list(wrong.ranking(row))),
            ]
            for row in np.lexsort((-(missed.sizes + wrong.sizes), f1))[:_ROWS].tolist()
            if f1[row] < 1
        ]
        yield _listed(f"{name}: the worst documents", ["Document", "F1", "Missed", "Wrong"], rows)


def _assigned_note(evaluation: Evaluation[object]) -> str:
    cutoffs = {
        name: cutoff
        for name, judged in zip(evaluation.runs, evaluation.judged, strict=True)
        if (cutoff := assigned_cutoff(judged, evaluation.measures))
    }
    if not cutoffs:
        return "All of a run's labels count as assigned."
    # All runs are cut by the same measure.
    note = f"A document's first {max(cutoffs.values())} labels count as assigned"
    return (
        f"{note}." if len(cutoffs) == len(evaluation.runs) else f"{note} in {', '.join(cutoffs)}."
    )


def _listed(title: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Item:
    return Table(title, title, columns, rows, digits=2) if rows else f"{title}: none."


def _heading(document: Document) -> str:
    title = document.title
    shown = title if len(title) <= _TITLE_LENGTH else f"{title[:_TITLE_LENGTH]}…"
    return f"{document.id}: {shown}" if shown else document.id


def _some(labels: Sequence[str]) -> str:
    more = [f"and {len(labels) - _LABELS_SHOWN} more"] if len(labels) > _LABELS_SHOWN else []
    return "; ".join([*labels[:_LABELS_SHOWN], *more])
