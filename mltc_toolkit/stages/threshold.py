"""The `threshold` stage."""

from collections.abc import Iterable
from functools import partial
from typing import Unpack

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.trec import write_run
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.fixed import Cutoff
from mltc_toolkit.runs.postprocess.policy import Policy
from mltc_toolkit.runs.postprocess.precision import Precision
from mltc_toolkit.stages import Shared, settings_for, with_options
from mltc_toolkit.stages.dev_checks import warn_of_another_scale, warn_of_shared_documents
from mltc_toolkit.stages.inputs import GoldLike, RunLike, RunReader, has_dev, name_of


@protecting_inputs()
def threshold(
    run: RunLike,
    *,
    method: str | type[Threshold] | None = None,
    k: int | None = None,
    cutoff: float | None = None,
    precision: float | None = None,
    confidence: float | None = None,
    dev_run: RunLike | None = None,
    dev_gold: GoldLike | None = None,
    thesaurus: Concepts | None = None,
    exclude: str | Iterable[str] | None = None,
    only: str | Iterable[str] | None = None,
    most_specific: bool = False,
    max: int | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Run:
    """Turn each document's ranking into a set of labels.

    Args:
        run: Any system's ranking.
        method: `top`, `cutoff`, `dynamic`, `f1`, `precision`, a plugin's name or a `Threshold`
            class. The default is the one whose value is given, `f1` with a dev run, else `top`.
        k: For `top`: the labels to keep. The default is 5.
        cutoff: For `cutoff`: the lowest score to keep. The default is learned from the dev run.
        precision: For `precision`: the share of the labels that must be right. The default is 0.9.
        confidence: For `precision`: how sure that must be. The default is 0.99.
        dev_run: The same system's run on labelled documents that it was not trained on.
        dev_gold: The dev run's labels.
        thesaurus: Matches the inputs' different spellings of a label, and gives the hierarchy.
        exclude: Never assign these. `Policy` describes this and the next three.
        only: Assign nothing but these.
        most_specific: Drop a label if a narrower one is assigned too.
        max: Assign at most this many labels.
        output: Also write the result to this TREC run file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The chosen labels, with the scores that they had.

    Examples:
        >>> threshold({"d1": {"buses": 0.9, "ferries": 0.2}}, cutoff=0.5).to_dict()
        {'d1': {'buses': 0.9}}
    """
    with_dev = has_dev(dev_run, dev_gold)
    if thesaurus is None and (exclude or only or most_specific):
        raise MltcError("--exclude, --only and --most-specific need --thesaurus.")
    policy = Policy(exclude=exclude, only=only, most_specific=most_specific, max=max)
    flags = {
        "cutoff": ("cutoff", "value", cutoff),
        "k": ("top", "k", k),
        "precision": ("precision", "value", precision),
        "confidence": ("precision", "confidence", confidence),
    }
    given = {flag: option for flag, option in flags.items() if option[2] is not None}
    usual = next((owner for owner, _, _ in given.values()), "f1" if with_dev else "top")
    name = registry.name_of(method or usual, "threshold")
    for flag, (owner, option, value) in given.items():
        if name != owner:
            raise MltcError(f"--{flag} belongs to --method {owner}, not to {name}.")
        shared = with_options(shared, {f"{owner}.{option}": value})
    settings = settings_for(shared, [f"threshold/{name}"])
    chooser = registry.create("threshold", name, settings)
    if chooser.learns and not with_dev:
        raise MltcError(
            f"--method {name} learns from a run with known labels. Give --dev-run and --dev-gold"
            + (", or a value with --cutoff." if name == "cutoff" else ".")
        )

    reader = RunReader([run, dev_run, dev_gold], thesaurus, settings)
    ranked = reader.run(run)
    concepts = reader.thesaurus or Thesaurus.from_concepts([])
    rules = policy.rules(concepts)
    if chooser.learns and dev_run is not None and dev_gold is not None:
        dev_ranked, dev_labels = reader.dev(dev_run, dev_gold)
        warn_of_shared_documents(ranked, name_of(run, "the run"), dev_labels, "the dev run")
        warn_of_another_scale(ranked, dev_ranked)
        if isinstance(chooser, Precision):
            chooser.trim = partial(rules.trim, thesaurus=concepts)
        chooser.fit(rules.restrict(dev_ranked, concepts), rules.restrict(dev_labels, concepts))
        if isinstance(chooser, Cutoff):
            log.info("The best cutoff on the dev run is %r.", chooser.value)
    elif with_dev:
        log.warning("The dev run is not used: --method %s has nothing to learn here.", name)
    chosen = policy.apply(ranked, concepts, chooser.apply)
    if output is not None:
        write_run(chosen, output)
    log.info("Kept %.2f labels a document.", len(chosen.labels) / (len(ranked) or 1))
    if unlabelled := len(ranked) - int((chosen.sizes > 0).sum()):
        log.info("Documents left without a label, and so without a line: %d.", unlabelled)
    return chosen
