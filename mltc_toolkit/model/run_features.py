"""Gives a method's documents the runs of `--run-feature`."""

from collections.abc import Iterable, Iterator, Mapping

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.training.runs import in_labels_of, with_runs

#: A MAP that systems reach on their own training documents, and hardly ever on others.
_MEMORISED = 0.95


def for_fitting(
    method: Method, records: Corpus, runs: Mapping[str, Run], thesaurus: Thesaurus
) -> list[Document]:
    """The documents with their scores. The method is told the runs' names."""
    if runs and not method.takes_runs:
        able = [name for name, other in registry.components("method").items() if other.takes_runs]
        raise MltcError(
            f"The method '{method.name}' takes no --run-feature. These do: {', '.join(able)}."
        )
    method.run_features = list(runs)
    for name, run in runs.items():
        _check_held_out(in_labels_of(thesaurus, run, name), name, Run.from_documents(records))
    return list(with_runs(records, runs, thesaurus, method.settings.strict))


def for_predicting(
    method: Method,
    documents: Iterable[Document],
    runs: Mapping[str, Run],
    thesaurus: Thesaurus,
    strict: bool,
) -> Iterator[Document]:
    check_given(method, runs)
    return with_runs(documents, runs, thesaurus, strict)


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
