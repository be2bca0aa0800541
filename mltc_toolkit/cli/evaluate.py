from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile
from mltc_toolkit.cli.terminal import print_table
from mltc_toolkit.core.errors import MltcError

if TYPE_CHECKING:
    from mltc_toolkit.runs.evaluation.results import Evaluation
    from mltc_toolkit.runs.reports.tables import Estimate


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
            help="P, R, F1, RP, nDCG, MAP, MRR, accuracy, microP, microR, microF1, macroP, macroR, "
            "macroF1, hP, hR, hF1, PSP, PSnDCG, AUPRC, countMAE, countRMSE or countExact, each "
            "alone or with a cut-off, as in P@5. Repeatable.",
            show_default="P@5, R@5, F1@5, RP@5, nDCG@5, MAP; for sets also F1, microF1, macroF1",
        ),
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="GOLD", help="The training labels, for PSP, PSnDCG and frequencies."),
    ] = None,
    thesaurus: ThesaurusFile = None,
    ignore_unknown: Annotated[
        bool,
        typer.Option(
            "--ignore-unknown", help="Leave out gold labels that the thesaurus lacks or deprecates."
        ),
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="frequency|FIELD",
            help="Also score groups: by the labels' number of training documents, or by the "
            "documents' language, date or other field. Repeatable.",
        ),
    ] = None,
    bands: Annotated[
        str, typer.Option(metavar="N,...", help="Where the bands of --by frequency end.")
    ] = "0,5,50",
    documents: Annotated[
        Path | None,
        typer.Option(metavar="DOCS", help="Has the fields and titles, if the gold is qrels."),
    ] = None,
    intervals: Annotated[
        bool, typer.Option("--intervals", help="Give each score a 95% bootstrap interval.")
    ] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="The run to test against.", show_default="the first"),
    ] = None,
    test: Annotated[
        Literal["t", "randomisation", "randomization"],
        typer.Option(
            metavar="t|randomisation",
            help="The paired test. Fisher's randomisation test also takes pooled measures.",
        ),
    ] = "t",
    one_tailed: Annotated[
        bool,
        typer.Option("--one-tailed", help="Test whether a run is better, not whether it differs."),
    ] = False,
    holm: Annotated[
        bool, typer.Option("--holm", help="Correct each table's p-values for their number.")
    ] = False,
    resamples: Annotated[
        int, typer.Option(metavar="N", help="For the intervals and the randomisation test.")
    ] = 1000,
    mark_best: Annotated[
        bool,
        typer.Option("--mark-best", help="Show the best scores in bold, in Markdown and LaTeX."),
    ] = False,
    per_document: Annotated[
        bool,
        typer.Option(
            "--per-document", help="Also show each document's scores, and missed and wrong labels."
        ),
    ] = False,
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Also show each label's precision, recall and F1.")
    ] = False,
    format: Annotated[
        Literal["table", "csv", "markdown", "latex", "json"] | None,
        typer.Option(help="The tables' format.", show_default="by the output's name, or table"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    output: Output = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also write a page for error analysis."),
    ] = None,
    *,
    common: Common,
) -> None:
    """Score runs against gold labels, with paired tests against a baseline."""
    from mltc_toolkit.stages.evaluate import evaluate

    if as_json and format not in (None, "json"):
        raise MltcError(f"--json and --format {format} ask for different outputs. Give one.")
    format = "json" if as_json else format
    for_terminal = output is None and format in (None, "table")
    result = evaluate(
        runs,
        gold,
        measures=measure,
        train=train,
        thesaurus=thesaurus,
        ignore_unknown=ignore_unknown,
        by=by or (),
        bands=_numbers(bands),
        documents=documents,
        intervals=intervals,
        baseline=baseline,
        test=test,
        one_tailed=one_tailed,
        holm=holm,
        resamples=resamples,
        mark_best=mark_best,
        per_document=per_document,
        per_label=per_label,
        format=format,
        output=None if for_terminal else output or "-",
        report=report,
        **common.shared(),
    )
    if for_terminal:
        _print(result)


def _numbers(bands: str) -> list[int]:
    try:
        return [int(end) for end in bands.split(",")]
    except ValueError:
        raise MltcError(f"--bands takes whole numbers, such as 0,5,50, not '{bands}'.") from None


def _print(result: "Evaluation[object]") -> None:
    """A terminal is narrow, so the measures run down and the runs across."""
    for kind in result.details:
        print(result.detail_table(kind).tab_separated())
    _print_part(result, [("", result)], None)
    for field, groups in result.by.items():
        print()
        _print_part(result, list(groups.items()), field)


def _print_part(
    result: "Evaluation[object]", groups: list[tuple[str, "Evaluation[object]"]], field: str | None
) -> None:
    headings = [field, "Documents", "Measure"] if field else ["Measure"]
    scores: list[list[object]] = []
    tests: list[list[object]] = []
    for name, group in groups:
        for measure, row in zip(group, zip(*group.estimates, strict=True), strict=True):
            start = [name, group.documents, measure] if field else [measure]
            scores.append([*start, *map(_shown, row)])
            if p_values := [cell.p_value for cell in row if cell.p_value is not None]:
                tests.append([*start, *map(_significance, p_values)])
    print_table([*headings, *result.runs], scores)
    if tests:
        print()
        inference = result.inference
        others = [run for place, run in enumerate(result.runs) if place != inference.baseline]
        title = f"Paired {inference.name} against {result.baseline}, {inference.manner}"
        print_table([*headings, *others], tests, title=title)


def _significance(p_value: float) -> str:
    """A t-test's p can be too small for a float."""
    return f"p = {p_value:.2g}" if p_value else "p < 1e-300"


def _shown(estimate: "Estimate") -> float | str:
    if estimate.interval is None:
        return estimate.value
    low, high = estimate.interval
    return f"{estimate.value:.4f} [{low:.4f}, {high:.4f}]"
