from pathlib import Path
from typing import Annotated

import typer

from mltc_toolkit.cli.common import Common, Scheduler, ThesaurusFile
from mltc_toolkit.cli.runs import RunFeature
from mltc_toolkit.cli.terminal import print_table
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log


def fit(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to write.")
    ],
    documents: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DOCS...]",
            help="Files or folders of documents; - is standard input. Optional with --thesaurus.",
        ),
    ] = None,
    thesaurus: ThesaurusFile = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="The `plugins` command lists them.")
    ] = "stack",
    metadata: Annotated[
        str | None,
        typer.Option(
            metavar="KEY,...", help="Learn from this metadata too, such as type,author,journal."
        ),
    ] = None,
    run_feature: RunFeature = None,
    scheduler: Scheduler = None,
    *,
    common: Common,
) -> None:
    """Learn to assign labels from labelled documents, or from a thesaurus alone."""
    from mltc_toolkit.core.registry import registry
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.folder import check_destination

    check_destination(output)
    if metadata:
        if "resource" not in registry.get("method", method).uses:
            raise MltcError(f"The method '{method}' cannot learn from --metadata. `stack` can.")
        common = common.with_option("metadata.keys", metadata)
    classifier = Classifier(method, thesaurus=thesaurus, scheduler=scheduler, **common.shared())
    classifier.fit(documents or [], run_feature=run_feature).save(output)
    if scores := classifier.scores_:
        print_table(list(scores), [list(scores.values())], title="On held-out training documents")
    log.info("Wrote the model to %s.", output)
