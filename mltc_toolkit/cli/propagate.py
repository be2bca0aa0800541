from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile, count_or_all
from mltc_toolkit.cli.runs import DevGold, DevRun, RunFile, RunReader, dev_files
from mltc_toolkit.core.progress import log, progress

if TYPE_CHECKING:
    from mltc_toolkit.core.run import Run
    from mltc_toolkit.postprocess.tuning import Tuned


def propagate(
    run: RunFile,
    cooccurrence: Annotated[
        Path | None,
        typer.Option(
            metavar="GOLD",
            help="Count which labels go together in these labelled documents or qrels.",
            show_default="the run's own top five",
        ),
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(metavar="X", help="The weight of a label's own score.", show_default="0.7"),
    ] = None,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="How often to pass scores on.", show_default="2")
    ] = None,
    depth: Annotated[
        str | None,
        typer.Option(
            metavar="N|all",
            help="How many of each document's best labels pass their score on.",
            show_default="10",
        ),
    ] = None,
    form: Annotated[
        Literal["normalized", "transposed", "row"] | None,
        typer.Option(help="How co-occurrence counts are divided.", show_default="normalized"),
    ] = None,
    dev_run: DevRun = None,
    dev_gold: DevGold = None,
    measure: Annotated[
        str, typer.Option("--measure", "-m", metavar="NAME", help="What tuning improves.")
    ] = "P@5",
    thesaurus: ThesaurusFile = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Rerank a run by passing scores between labels that are assigned together.

    With a dev run, the settings that you do not give are tuned on it. If none helps, the run
    stays as it is.
    """
    from mltc_toolkit.core.cooccurrence import Cooccurrence
    from mltc_toolkit.evaluation import Measure
    from mltc_toolkit.evaluation.matching import only_current
    from mltc_toolkit.files.output import open_output
    from mltc_toolkit.formats.runs.trec import run_lines
    from mltc_toolkit.postprocess.propagation import Propagation, own_cooccurrence
    from mltc_toolkit.postprocess.tuning import tune_propagation

    flags = {"alpha": alpha, "iterations": iterations, "form": form}
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    if depth is not None:
        given["depth"] = None if depth == "all" else count_or_all("--depth", depth)
    propagation, measure = Propagation(**given), str(Measure.parse(measure))
    dev = dev_files(dev_run, dev_gold)
    reader = RunReader([run, cooccurrence, dev_run, dev_gold], thesaurus, common.settings())
    ranked = reader.run(run)

    assigned = None
    if cooccurrence is None:
        log.info(
            "Counting co-occurrence in the run's own top five. "
            "Labelled documents work better: give them with --cooccurrence."
        )
    else:
        assigned = reader.gold(cooccurrence).relevant()

    def current(labels: "Run") -> "Run":
        return labels if reader.thesaurus is None else only_current(labels, reader.thesaurus)

    given_counts = None if assigned is None else Cooccurrence.from_run(current(assigned))

    if dev is not None:
        dev_ranked, dev_labels = reader.dev(*dev)
        if assigned is not None:
            _warn_of_leak(dev_labels, assigned)
        counts = given_counts or own_cooccurrence(current(dev_ranked))
        tuned = tune_propagation(dev_ranked, dev_labels, counts, measure, given)
        _report(tuned, measure)
        propagation = tuned.propagation

    counts = given_counts or own_cooccurrence(current(ranked))
    with open_output(output) as stream, progress("Propagating", len(ranked)) as advance:
        for batch in propagation.batches(ranked, counts):
            stream.write(run_lines(batch))
            advance(len(batch))


def _warn_of_leak(dev_gold: "Run", assigned: "Run") -> None:
    # Ids alone prove nothing: files without ids all number their documents from 1.
    if dev_gold.scores_in(assigned).astype(bool).sum() > 0.9 * len(dev_gold.labels):
        log.warning(
            "--cooccurrence seems to hold the dev run's own documents, "
            "so tuning will overrate propagation. Count it in other documents."
        )


def _report(tuned: "Tuned", measure: str) -> None:
    best = tuned.propagation
    if not best.iterations:
        log.info(
            "No setting improves the dev run's %s of %.4f, so the run stays as it is.",
            measure,
            tuned.before,
        )
        return
    log.info(
        f"Tuned: --alpha {best.alpha} --iterations {best.iterations} --depth {best.depth or 'all'} "
        f"--form {best.form}. The dev run's {measure} goes from {tuned.before:.4f} to "
        f"{tuned.after:.4f}, a gain of {abs(tuned.after - tuned.before):.4f}."
    )
