"""Checks the runs of `--run-feature`, and gives them to a method."""

from collections.abc import Iterable, Mapping

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.training.runs import checked_against, spelled_runs

#: A MAP that systems reach on their own training documents, and hardly ever on others.
_MEMORISED = 0.95


def for_fitting(
    method: Method, records: Corpus, runs: Mapping[str, Run], thesaurus: Thesaurus
) -> Method:
    if not runs:
        return method
    runs = spelled_runs(runs, thesaurus)
    method = method.with_runs(runs)
    for name, run in runs.items():
        _check_held_out(run, name, Run.from_documents(records))
    list(checked_against(runs, records, method.settings.strict))
    return method


def check_given(method: Method, names: Iterable[str]) -> None:
    """Without its runs a model would give poor labels, and nobody would notice."""
    if unknown := set(names).difference(method.run_features):
        raise MltcError(f"The model was fitted without a --run-feature '{min(unknown)}'.")
    if missing := set(method.run_features).difference(names):
        flags = " ".join(f"--run-feature {name}=RUN" for name in sorted(missing))
        raise MltcError(
            f"The model takes another system's scores for the documents that it labels: {flags}."
        )


def _check_held_out(run: Run, name: str, gold: Run) -> None:
    if (positions(run.document_ids, gold.document_ids) < 0).all():
        raise MltcError(f"The run of '{name}' has none of the training documents' ids.")
    shared = Judged.shared(run, gold)
    if (score := evaluate(shared.run, shared.gold, ["MAP"])["MAP"]) >= _MEMORISED:
        log.warning(
            f"The run of '{name}' has a MAP of {score:.3f} on the training documents. If its "
            "system was trained on them, the model will trust it too much: cross-validate it."
        )
