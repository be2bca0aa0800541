"""The `threshold` stage."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Unpack

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.trec import write_run
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.back_off import backed_off, check_back_off
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.decision import Decision, Task
from mltc_toolkit.runs.postprocess.expected_f1 import ExpectedF1
from mltc_toolkit.runs.postprocess.fixed import Cutoff
from mltc_toolkit.runs.postprocess.policy import Policy, Rules
from mltc_toolkit.runs.postprocess.precision import Precision
from mltc_toolkit.runs.postprocess.probabilities import ScoreModel, label_offsets_help
from mltc_toolkit.stages import Shared, settings_for, with_options
from mltc_toolkit.stages.dev_checks import warn_of_another_scale, warn_of_shared_documents
from mltc_toolkit.stages.inputs import GoldLike, RunLike, RunReader, has_dev, name_of

#: For each flag, the threshold that it belongs to and the option that it sets.
_OPTIONS = {
    "cutoff": ("cutoff", "value"),
    "k": ("top", "k"),
    "precision": ("precision", "value"),
    "confidence": ("precision", "confidence"),
}


@protecting_inputs()
def threshold(
    run: RunLike,
    *,
    method: str | type[Threshold] | None = None,
    measure: str | None = None,
    k: int | None = None,
    cutoff: float | None = None,
    precision: float | None = None,
    confidence: float | None = None,
    back_off: float | None = None,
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
            class. The default is the one whose value is given, else what suits the dev run's
            labels, else `top`.
        measure: What a dev run chooses the sets for: `F1`, `microF1` or `accuracy`.
        k: For `top`: the labels to keep. The default is 5.
        cutoff: For `cutoff`: the lowest score to keep. The default is learned from the dev run.
        precision: For `precision`: the share of the labels that must be right. The default is 0.9.
        confidence: For `precision`: how sure that must be. The default is 0.99.
        back_off: In place of a set, give the most specific class that is right with this
            probability. Without a dev run, the run's scores must be probabilities.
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
        The chosen labels. They keep their scores, unless they were reranked or backed off.

    Examples:
        >>> threshold({"d1": {"buses": 0.9, "ferries": 0.2}}, cutoff=0.5).to_dict()
        {'d1': {'buses': 0.9}}
    """
    with_dev = has_dev(dev_run, dev_gold)
    if thesaurus is None and (exclude or only or most_specific or back_off is not None):
        raise MltcError("--exclude, --only, --most-specific and --back-off need --thesaurus.")
    if back_off is not None and (method, measure, k, cutoff, precision) != (None,) * 5:
        raise MltcError("--back-off gives one class, so it takes no method, measure or cutoff.")
    policy = Policy(exclude=exclude, only=only, most_specific=most_specific, max=max)
    values = {"cutoff": cutoff, "k": k, "precision": precision, "confidence": confidence}
    name, settings = _method_and_settings(method, values, with_dev, shared)
    _check_method(name, measure, with_dev, settings)

    reader = RunReader([run, dev_run, dev_gold], thesaurus, settings)
    ranking = reader.run(run)
    concepts = reader.thesaurus or Thesaurus.from_concepts([])
    rules = policy.rules(concepts)
    dev = None
    if dev_run is not None and dev_gold is not None and _learns(name, settings):
        dev = Judged.of(*reader.dev(dev_run, dev_gold))
        warn_of_shared_documents(ranking, name_of(run, "the run"), dev.gold, "the dev run")
        warn_of_another_scale(ranking, dev.run)
    elif with_dev:
        log.warning("The dev run is not used: --method %s has nothing to learn here.", name)

    if back_off is not None:
        check_back_off(back_off, concepts)
        chosen = backed_off(_as_probabilities(ranking, dev), back_off, concepts, rules)
    elif dev is None:
        chosen = policy.apply(ranking, concepts, registry.create("threshold", name, settings).apply)
    else:
        decide = _learned(name, measure or "auto", dev, rules, concepts, settings)
        chosen = policy.apply(ranking, concepts, decide)
    if output is not None:
        write_run(chosen, output)
    log.info("Kept %.2f labels a document.", len(chosen.labels) / (len(ranking) or 1))
    if unlabelled := int((chosen.sizes == 0).sum()):
        log.info("Documents left without a label, and so without a line: %d.", unlabelled)
    return chosen


def _method_and_settings(
    method: str | type[Threshold] | None,
    values: dict[str, float | None],
    with_dev: bool,
    shared: Shared,
) -> tuple[str, Settings]:
    """The threshold's name or `auto`, and settings in which the flags' values are its options."""
    given = {flag: value for flag, value in values.items() if value is not None}
    owners = (_OPTIONS[flag][0] for flag in given)
    usual = next(owners, "auto" if with_dev else "top")
    name = registry.name_of(method, "threshold") if method else usual
    for flag, value in given.items():
        owner, option = _OPTIONS[flag]
        if name != owner:
            raise MltcError(f"--{flag} belongs to --method {owner}, not to {name}.")
        shared = with_options(shared, {f"{owner}.{option}": value})
    candidates = ["f1", "cutoff"] if name == "auto" else [name]
    return name, settings_for(shared, [f"threshold/{candidate}" for candidate in candidates])


def _learns(name: str, settings: Settings) -> bool:
    return name == "auto" or registry.create("threshold", name, settings).learns


def _check_method(name: str, measure: str | None, with_dev: bool, settings: Settings) -> None:
    if _learns(name, settings) and not with_dev:
        raise MltcError(
            f"--method {name} learns from a run with known labels. Give --dev-run and --dev-gold"
            + (", or a value with --cutoff." if name == "cutoff" else ".")
        )
    if measure is not None and not (name in ("auto", "cutoff") and _learns(name, settings)):
        raise MltcError("--measure takes --dev-run and --dev-gold, and no --method but cutoff.")


def _learned(
    name: str, measure: str, dev: Judged, rules: Rules, concepts: Thesaurus, settings: Settings
) -> Callable[[Run], Run]:
    """What decides among the allowed labels, as the allowed part of the dev run teaches."""
    dev_run = rules.restrict(dev.run, concepts)
    gold = rules.restrict(dev.gold, concepts)
    task = Task.of(gold.sizes, measure)
    rerank = _reranking(dev_run, gold, settings) if name in ("auto", "f1") else None
    chooser = task.threshold(name, settings, probabilities=rerank is not None)
    if isinstance(chooser, Precision):
        chooser.trim = partial(rules.trim, thesaurus=concepts)
    if name == "auto":
        log.info("%s", task)
    if rerank is not None:
        decision = Decision.fit(chooser, task, rerank(dev_run), gold, probabilities=True)
        return lambda ranking: decision.apply(rerank(ranking))
    decision = Decision.fit(chooser, task, dev_run, gold, probabilities=False)
    if name == "cutoff" and isinstance(decision.threshold, Cutoff):
        log.info("The best cutoff on the dev run is %r.", decision.threshold.value)
    return decision.apply


def _reranking(dev_run: Run, gold: Run, settings: Settings) -> Callable[[Run], Run] | None:
    """Corrects the labels that a system overrates or underrates, if the dev run shows any."""
    options = ExpectedF1.create(settings)
    dev = options.candidates(dev_run, gold)
    if not (options.by_label and label_offsets_help(dev)):
        return None
    log.info("The system overrates some labels, so the scores become corrected probabilities.")
    model = ScoreModel.fit(dev, by_label=True)
    depth = int(dev.run.sizes.max())
    return lambda ranking: model.reranked(ranking.top(depth))


def _as_probabilities(ranking: Run, dev: Judged | None) -> Run:
    if dev is not None:
        dev = ExpectedF1().candidates(dev.run, dev.gold)
        depth = int(dev.run.sizes.max())
        return ScoreModel.fit(dev, by_label=False).reranked(ranking.top(depth))
    if ((ranking.scores < 0) | (ranking.scores > 1)).any():
        raise MltcError(
            "--back-off needs probabilities, and the run has other scores. "
            "Give --dev-run and --dev-gold to learn them."
        )
    return ranking
