from mltc_toolkit.cli.common import Common, Documents, ModelFolder, Scheduler
from mltc_toolkit.cli.policy import Confidence
from mltc_toolkit.cli.runs import RunFeature
from mltc_toolkit.cli.terminal import print_table
from mltc_toolkit.cli.update import NewModel, changing
from mltc_toolkit.core.progress import log


def calibrate(
    model: ModelFolder,
    documents: Documents,
    confidence: Confidence = 0.99,
    run_feature: RunFeature = None,
    scheduler: Scheduler = None,
    output: NewModel = None,
    *,
    common: Common,
) -> None:
    """Refit a model's probabilities on recent labelled documents, and enable `--precision`.

    It shows how much of the documents' own labels each precision would cover.
    """
    with changing(model, output, common, scheduler) as classifier:
        coverage = classifier.calibrate(documents, run_feature=run_feature).coverage(confidence)
    if not coverage:
        log.warning("These documents do not show any precision, not even 0.5. Give more of them.")
        return
    print_table(
        ["--precision", "Lowest probability", "Right", "Gold covered", "Documents labelled"],
        [
            (f"{row.asked:g}", row.cutoff, row.precision, row.gold, row.documents)
            for row in coverage
        ],
        title=f"What each precision gives on these documents, at {100 * confidence:g}% confidence",
    )
    log.info("The table starts at the highest usual precision that these documents can show.")
