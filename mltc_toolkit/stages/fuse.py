"""The `fuse` stage."""

import math
from collections.abc import Sequence
from typing import Literal, Unpack, get_args

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.trec import write_run
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.runs.evaluation import Measure
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.fusion import Normalization, comb_sum, reciprocal_rank_fusion
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.dev_checks import warn_of_another_scale, warn_of_shared_documents
from mltc_toolkit.stages.inputs import GoldLike, RunLike, RunReader, has_dev, name_of, naming

Method = Literal["rrf", "sum", "learned"]
#: The constant of Cormack, Clarke and Büttcher, which later work has kept.
_RRF_K = 60


@protecting_inputs()
def fuse(
    runs: Sequence[RunLike],
    *,
    method: Method | None = None,
    weight: Sequence[float] | None = None,
    k: int | None = None,
    normalize: Normalization | None = None,
    dev_run: Sequence[RunLike] | None = None,
    dev_gold: GoldLike | None = None,
    measure: str | None = None,
    thesaurus: Concepts | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Run:
    """Combine several systems' runs into one ranking.

    Args:
        runs: Two or more runs on the same documents.
        method: `rrf` adds reciprocal ranks, `sum` adds scores, and `learned` fits a model on dev
            runs. The default is `learned` with dev runs, and otherwise `rrf`.
        weight: For `rrf` and `sum`: a weight for each run. The default is 1 each.
        k: For `rrf`: the constant that is added to each rank. The default is 60.
        normalize: For `sum`: how a document's scores are scaled. The default is `minmax`.
        dev_run: For `learned`: each system's run on other labelled documents, in the same order.
        dev_gold: The dev runs' labels.
        measure: For `learned`: what the fusion must improve on the dev documents, or else the
            best run is kept. The default is `nDCG@10`.
        thesaurus: Matches the inputs' different spellings of a label.
        output: Also write the result to this TREC run file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        Every label of every run with its fused score, unless `learned` keeps the best run.

    Examples:
        >>> first, second = {"d": {"buses": 2, "ferries": 1}}, {"d": {"ferries": 7}}
        >>> fuse([first, second], k=0).to_dict()
        {'d': {'ferries': 1.5, 'buses': 1.0}}
    """
    if isinstance(runs, str) or not isinstance(runs, Sequence) or len(runs) < 2:
        raise MltcError("Fusion takes a list of at least two runs.")
    method = method or ("learned" if has_dev(dev_run, dev_gold) else "rrf")
    _check_flags(
        method,
        weight=(weight, "rrf", "sum"),
        k=(k, "rrf"),
        normalize=(normalize, "sum"),
        dev_run=(dev_run, "learned"),
        dev_gold=(dev_gold, "learned"),
        measure=(measure, "learned"),
    )
    weights = [1.0] * len(runs) if weight is None else list(weight)
    if len(weights) != len(runs) or not all(0 <= value < math.inf for value in weights):
        raise MltcError(f"Give a --weight of 0 or more for each of the {len(runs)} runs.")
    if k is not None and not 0 <= k < 2**31:
        raise MltcError(f"--k must be a whole number from 0, not {k}.")
    if normalize not in (None, *get_args(Normalization)):
        raise MltcError(f"--normalize takes minmax, sum or none, not '{normalize}'.")
    dev_runs = dev_run if isinstance(dev_run, list | tuple) else []
    if method == "learned" and (len(dev_runs) != len(runs) or dev_gold is None):
        raise MltcError(
            f"--method learned takes --dev-gold, and a --dev-run for each of the {len(runs)} runs, "
            "in their order."
        )

    reader = RunReader([*runs, *dev_runs, dev_gold], thesaurus, settings_for(shared))
    names = [name_of(run, f"run {number}") for number, run in enumerate(runs, 1)]
    ranked = [reader.run(run, name) for run, name in zip(runs, names, strict=True)]
    _report_missing_documents(ranked, names, reader.settings.strict)
    if dev_gold is not None:
        fused = _learned(ranked, names, dev_runs, dev_gold, measure or "nDCG@10", reader)
    elif method == "sum":
        fused = comb_sum(ranked, weights, normalize or "minmax")
    else:
        fused = reciprocal_rank_fusion(ranked, weights, _RRF_K if k is None else k)
    if not np.isfinite(fused.scores).all():
        raise MltcError("The runs' scores are too large to add. Use --method rrf.")
    if output is not None:
        write_run(fused, output)
    return fused.tagged("mltc")


def _check_flags(method: str, **flags: tuple[object, ...]) -> None:
    """Each flag comes with its value and the methods that take it."""
    if method not in get_args(Method):
        raise MltcError(f"Unknown fusion method '{method}'. Known: {', '.join(get_args(Method))}.")
    for flag, (value, *owners) in flags.items():
        if value is not None and method not in owners:
            raise MltcError(
                f"--{flag.replace('_', '-')} belongs to --method {' or '.join(map(str, owners))}, "
                f"not to {method}."
            )


def _report_missing_documents(runs: Sequence[Run], names: Sequence[str], strict: bool) -> None:
    problems = Problems(strict)
    documents = list(dict.fromkeys(document for run in runs for document in run.document_ids))
    for run, name in zip(runs, names, strict=True):
        shared = positions(run.document_ids, runs[0].document_ids) >= 0
        if len(run) and len(runs[0]) and not shared.any():
            raise MltcError(
                f"{names[0]} and {name} share no document: one has '{runs[0].document_ids[0]}' "
                f"where the other has '{run.document_ids[0]}'."
            )
        for row in np.flatnonzero(positions(documents, run.document_ids) < 0).tolist():
            problems.add(f"documents that {name} lacks", f"'{documents[row]}'")
    problems.report()


def _learned(
    runs: Sequence[Run],
    names: Sequence[str],
    dev_runs: Sequence[RunLike],
    dev_gold: GoldLike,
    measure: str,
    reader: RunReader,
) -> Run:
    from mltc_toolkit.runs.postprocess.fusion_learning import LearnedFusion

    target = Measure.parse(measure)
    if not target.by_document or target.lower_is_better:
        raise MltcError(f"--measure takes a ranking measure, such as nDCG@10, not {target}.")
    gold_name = name_of(dev_gold, "the dev gold")
    gold = reader.gold(dev_gold, gold_name)
    devs = []
    for run, name, given in zip(runs, names, dev_runs, strict=True):
        dev_name = name_of(given, f"the dev run of {name}")
        whole = reader.run(given, dev_name)
        with naming(dev_name, gold_name):
            devs.append(Judged.shared(whole, gold).run)
        warn_of_another_scale(run, devs[-1])
    judged = {document for dev in devs for document in dev.document_ids}
    gold = gold.take(np.flatnonzero([document in judged for document in gold.document_ids]))
    warn_of_shared_documents(runs[0], names[0], gold, "the dev runs")

    fusion = LearnedFusion.fit(devs, gold, target)
    scored = zip(names, fusion.run_scores, strict=True)
    alone = ", ".join(f"{name} {score:.4f}" for name, score in scored)
    log.info(
        f"{target} on {len(gold):,} dev documents: {alone}; "
        f"fused, in cross-validation, {fusion.fused_score:.4f}."
    )
    if not fusion.helps:
        log.info("That is no significant gain, so the result is %s.", names[fusion.best])
    return fusion.apply(runs)
