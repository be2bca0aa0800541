import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mltc_toolkit.cli.common import Common, ThesaurusFile
from mltc_toolkit.cli.runs import RunReader, naming
from mltc_toolkit.cli.terminal import print_table, printable
from mltc_toolkit.core.progress import log
from mltc_toolkit.errors import MltcError

if TYPE_CHECKING:
    from mltc_toolkit.core.thesaurus import Thesaurus

DEFAULT_MEASURES = ("P@5", "R@5", "F1@5", "RP@5", "nDCG@5", "MAP", "F1", "microF1", "macroF1")

#: One run's results, as --json prints them.
Report = dict[str, Any]


def evaluate(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="TREC runs; - is standard input.")
    ],
    gold: Annotated[
        Path, typer.Option("--gold", metavar="GOLD", help="Labelled documents or qrels.")
    ],
    measure: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            "-m",
            metavar="NAME",
            help="P, R, F1, RP, nDCG, MAP, MRR, exact, microP, microR, microF1, macroF1, countMAE, "
            "countRMSE or countExact, each alone or with a cut-off, as in P@5. Repeatable.",
            show_default=", ".join(DEFAULT_MEASURES),
        ),
    ] = None,
    per_document: Annotated[
        bool, typer.Option("--per-document", help="Also show each document's scores.")
    ] = False,
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Also show each label's precision, recall and F1.")
    ] = False,
    one_tailed: Annotated[
        bool,
        typer.Option("--one-tailed", help="Test whether a run is better, not whether it differs."),
    ] = False,
    thesaurus: ThesaurusFile = None,
    ignore_unknown: Annotated[
        bool,
        typer.Option(
            "--ignore-unknown", help="Leave out gold labels that the thesaurus lacks or deprecates."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    *,
    common: Common,
) -> None:
    """Score runs against gold labels, with paired t-tests against the first run."""
    from mltc_toolkit import evaluation
    from mltc_toolkit.evaluation.judged import Judged
    from mltc_toolkit.evaluation.matching import only_current, report_mismatches
    from mltc_toolkit.evaluation.significance import compare

    names = [name for given in measure or DEFAULT_MEASURES for name in given.split(",")]
    measures = list(dict.fromkeys(map(evaluation.Measure.parse, names)))
    paired = [measure for measure in measures if measure.by_document]
    if ignore_unknown and thesaurus is None:
        raise MltcError("--ignore-unknown needs --thesaurus to say which labels are known.")
    reader = RunReader([*runs, gold], thesaurus, common.settings())
    first = reader.run(runs[0])
    truth = reader.gold(gold)
    if ignore_unknown and reader.thesaurus is not None:
        truth = only_current(truth, reader.thesaurus)
    if unlabelled := int((truth.relevant().sizes == 0).sum()):
        log.info("Gold documents without labels score 0 in the ranking measures: %d.", unlabelled)

    reports: list[Report] = []
    baseline = None
    for path in runs:
        run = first if baseline is None else reader.run(path)
        with naming(path, gold):
            judged = Judged.of(run, truth)
        report_mismatches(run, truth, str(path), common.strict)
        if not measure and len(judged.run.labels) > 3 * len(judged.gold.labels):
            log.info(
                "%s looks like a ranking. F1, microF1 and macroF1 count all of its labels as "
                "assigned: `threshold` chooses a set.",
                path,
            )
        report: Report = {"run": str(path)} | {str(m): m.score(judged) for m in measures}
        if baseline is None:
            baseline = judged
        else:
            tails = 1 if one_tailed else 2
            report["p_values"] = {str(m): compare(judged, baseline, m, tails) for m in paired}
        if per_document:
            columns = {str(m): m.values(judged).tolist() for m in paired}
            report["per_document"] = {
                document: {name: values[row] for name, values in columns.items()}
                for row, document in enumerate(truth.document_ids)
            }
        if per_label:
            report["per_label"] = _named(evaluation.per_label(run, truth), reader.thesaurus)
        reports.append(report)

    if as_json:
        print(json.dumps(reports))
    else:
        _print_details(reports, "per_document", "document")
        _print_details(reports, "per_label", "label")
        _print_summary(reports, list(map(str, measures)), one_tailed)


def _named(labels: dict[str, Report], thesaurus: "Thesaurus | None") -> dict[str, Report]:
    from mltc_toolkit.core.run import positions

    if thesaurus is None:
        return labels
    concepts = positions(list(labels), thesaurus.ids).tolist()
    return {
        label: {"name": thesaurus.names[concept] if concept >= 0 else "", **figures}
        for (label, figures), concept in zip(labels.items(), concepts, strict=True)
    }


def _print_details(reports: Sequence[Report], key: str, heading: str) -> None:
    """Thousands of rows are for `sort` and `cut`, so they are tab-separated."""
    if key not in reports[0]:
        return
    _print_row(["run", heading, *next(iter(reports[0][key].values()), ())])
    for report in reports:
        for identifier, figures in report[key].items():
            _print_row([report["run"], identifier, *figures.values()])
    print()


def _print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("\t".join(printable(text).replace("\n", " ") for text in texts))


def _print_summary(reports: Sequence[Report], names: Sequence[str], one_tailed: bool) -> None:
    first, *others = reports
    print_table(
        ["Measure", *(report["run"] for report in reports)],
        ([name, *(report[name] for report in reports)] for name in names),
    )
    if others and others[0]["p_values"]:
        print()
        print_table(
            ["Measure", *(report["run"] for report in others)],
            (
                [name, *(f"p = {report['p_values'][name]:.2g}" for report in others)]
                for name in others[0]["p_values"]
            ),
            title=f"Paired t-tests against {first['run']}, {'one' if one_tailed else 'two'}-tailed",
        )
