from pathlib import Path
from typing import Annotated, Any

import typer

from mltc_toolkit.cli.common import Common, Scheduler, ThesaurusFile
from mltc_toolkit.cli.policy import SetMeasure
from mltc_toolkit.cli.runs import RunFeature
from mltc_toolkit.cli.scores import print_scores
from mltc_toolkit.cli.update import report_saved
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.options import WhereItApplies, by_name, flattened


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
        str | None,
        typer.Option(metavar="NAME", help="Default: stack. The `plugins` command lists them."),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Take this model's thesaurus, method and options."),
    ] = None,
    shareable: Annotated[
        bool, typer.Option("--shareable", help="Keep nothing of any single document.")
    ] = False,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Also use this sentence encoder: a folder, or a name on the Hugging Face Hub.",
        ),
    ] = None,
    metadata: Annotated[
        str | None,
        typer.Option(
            metavar="KEY,...", help="Learn from this metadata too, such as type,author,journal."
        ),
    ] = None,
    measure: SetMeasure = None,
    run_feature: RunFeature = None,
    scheduler: Scheduler = None,
    *,
    common: Common,
) -> None:
    """Learn to assign labels from labelled documents, or from a thesaurus alone."""
    from mltc_toolkit.core.registry import registry
    from mltc_toolkit.model.classifier import Classifier
    from mltc_toolkit.model.folder import check_destination
    from mltc_toolkit.model.sharing import check_shareable_destination

    check_destination(output)
    parameters: dict[str, Any] = {"method": method or "stack", "thesaurus": thesaurus}
    parameters |= common.shared()
    if like:
        parameters = _like(like, parameters, is_method_given=method is not None)
    method = parameters["method"]
    if metadata and "resource" not in registry.get("method", method).uses:
        raise MltcError(f"The method '{method}' cannot learn from --metadata. `stack` can.")
    if measure and method != "stack":
        raise MltcError("Only the method `stack` takes a --measure.")
    if shareable and (metadata or method != "stack"):
        raise MltcError("--shareable takes the method `stack`, and no --metadata.")
    if shareable:
        check_shareable_destination(output)
    flags = {"metadata.keys": metadata, "stack.measure": measure, "stack.shareable": shareable}
    parameters["options"] |= {option: value for option, value in flags.items() if value}
    classifier = Classifier(encoder=encoder, scheduler=scheduler, **parameters)
    classifier.fit(documents or [], run_feature=run_feature).save(output)
    print_scores(classifier.scores_)
    report_saved(output)


def _like(folder: Path, given: dict[str, Any], is_method_given: bool) -> dict[str, Any]:
    """The parameters of an earlier fit, under those that differ from the defaults now."""
    from mltc_toolkit.model.fitted import Model

    model = Model.load(folder, given["jobs"], checks_stems=False)
    settings = model.method.settings
    parameters = dict(given)
    if not is_method_given:
        parameters["method"] = model.method.name
    if given["thesaurus"] is None and model.has_thesaurus:
        parameters["thesaurus"] = model.thesaurus
    if given["language"] == Common.language:
        parameters["language"] = settings.language
    if given["seed"] == Common.seed:
        parameters["seed"] = settings.seed
    earlier = model.chosen_options() | flattened(by_name(model.reading))
    options = {WhereItApplies(name): value for name, value in earlier.items()}
    for name, value in given["options"].items():
        options.pop(name, None)  # the last of several spellings wins
        options[name] = value
    parameters["options"] = options
    return parameters
