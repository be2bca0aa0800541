"""The `propagate` stage."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, overload

from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log, progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.formats.runs.label_pairs import PairTable
from mltc_toolkit.formats.runs.trec import run_lines
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.runs.evaluation import Measure
from mltc_toolkit.runs.postprocess.propagation import Form, Propagation, own_cooccurrence
from mltc_toolkit.runs.postprocess.tuning import Tuned, tune_propagation
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.dev_checks import warn_of_shared_documents
from mltc_toolkit.stages.inputs import GoldLike, RunLike, RunReader, has_dev, is_path, name_of

PairCounts = Mapping[tuple[str, str], float]


@overload
def propagate(run: RunLike, *, output: None = None, **flags: Any) -> Run: ...
@overload
def propagate(run: RunLike, *, output: Location, **flags: Any) -> None: ...


@protecting_inputs()  # type: ignore[misc]  # the overloads leave their flags to this signature
def propagate(
    run: RunLike,
    *,
    cooccurrence: GoldLike | PairCounts | None = None,
    alpha: float | None = None,
    iterations: int | None = None,
    depth: int | Literal["all"] | None = None,
    form: Form | None = None,
    dev_run: RunLike | None = None,
    dev_gold: GoldLike | None = None,
    measure: str = "P@5",
    thesaurus: Concepts | None = None,
    output: Location | None = None,
    **shared: Unpack[Shared],
) -> Run | None:
    """Rerank a run by passing scores between labels that are assigned together.

    With a dev run, the settings that are not given are tuned on it, and the run stays as it is
    unless they gain significantly.

    Args:
        run: Any system's ranking.
        cooccurrence: Other documents' labels, a file of label pairs with counts, or
            `{(label, label): count}`. The default is the run's own top five.
        alpha: The weight of a label's own score. The default is 0.7.
        iterations: How often to pass scores on. The default is 2.
        depth: How many of a document's best labels pass their score on. The default is 10.
        form: How the counts are divided. The default is `normalized`.
        dev_run: The same system's run on labelled documents that it was not trained on.
        dev_gold: The dev run's labels.
        measure: What the tuning improves.
        thesaurus: Matches the inputs' different spellings of a label.
        output: Stream the result to this TREC run file, and keep none of it in memory.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The run's labels and at most `depth` new ones a document, or None with an `output`.

    Examples:
        >>> counts = {("buses", "fares"): 12}
        >>> list(propagate({"d1": {"buses": 1.0}}, cooccurrence=counts).ranking(0))
        ['buses', 'fares']
    """
    flags = {"alpha": alpha, "iterations": iterations, "depth": depth, "form": form}
    fixed: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    if depth == "all":
        fixed["depth"] = None
    propagation = Propagation(**fixed)
    measure = str(Measure.parse(measure))
    has_dev(dev_run, dev_gold)
    reader = RunReader([run, cooccurrence, dev_run, dev_gold], thesaurus, settings_for(shared))
    ranked = reader.run(run)
    source = name_of(cooccurrence, "the co-occurrence documents")

    assigned = counts = None
    if cooccurrence is None:
        log.info(
            "Counting co-occurrence in the run's own top five. "
            "Labelled documents work better: give them with --cooccurrence."
        )
    elif (pairs := _pair_counts(cooccurrence, ranked, reader)) is not None:
        counts = _from_pairs(pairs, reader, name_of(cooccurrence, "the label pairs"))
        if not counts.has_label_counts:
            _check_needs_no_label_counts(propagation)
            fixed["form"] = propagation.form
    else:
        assigned = reader.gold(cooccurrence, source).relevant()
        counts = Cooccurrence.from_run(reader.current(assigned))
        warn_of_shared_documents(ranked, name_of(run, "the run"), assigned, source)

    if dev_run is not None and dev_gold is not None:
        dev_ranked, dev_labels = reader.dev(dev_run, dev_gold)
        warn_of_shared_documents(ranked, name_of(run, "the run"), dev_labels, "the dev run")
        if assigned is not None:
            warn_of_shared_documents(dev_labels, "the dev run", assigned, source)
        dev_counts = counts or own_cooccurrence(reader.current(dev_ranked))
        tuned = tune_propagation(dev_ranked, dev_labels, dev_counts, measure, fixed)
        _report(tuned, measure)
        propagation = tuned.propagation

    counts = counts or own_cooccurrence(reader.current(ranked))
    if output is None:
        return propagation.apply(ranked, counts)
    with open_output(output) as stream, progress("Propagating", len(ranked)) as advance:
        for batch in propagation.batches(ranked, counts):
            stream.write(run_lines(batch))
            advance(len(batch))
    return None


def _pair_counts(given: Any, run: Run, reader: RunReader) -> PairCounts | None:
    """None for labelled documents."""
    if isinstance(given, Mapping):
        return given if all(isinstance(key, tuple) for key in given) else None
    if is_path(given):
        file = InputFile(given, reader.settings)
        if table := PairTable.recognised(file, run.label_ids):
            log.info("Reading %s as pairs of labels with their counts.", file.name)
            return table.read()
    return None


def _from_pairs(pairs: PairCounts, reader: RunReader, name: str) -> Cooccurrence:
    ids = reader.current_ids((str(label) for pair in pairs for label in pair), name)
    return Cooccurrence.from_pairs(
        (ids[str(first)], ids[str(second)], count)
        for (first, second), count in pairs.items()
        if str(first) in ids and str(second) in ids
    )


def _check_needs_no_label_counts(propagation: Propagation) -> None:
    if propagation.form != "normalized":
        raise MltcError(
            f"--form {propagation.form} needs each label's own number of documents. "
            "Give it as the count of a pair that has the label twice."
        )


def _report(tuned: Tuned, measure: str) -> None:
    best = tuned.propagation
    if not best.iterations:
        log.info(
            f"At best, the dev run's {measure} goes from {tuned.before:.4f} to {tuned.after:.4f}. "
            "That is no significant gain, so the run stays as it is."
        )
        return
    log.info(
        f"Tuned: --alpha {best.alpha} --iterations {best.iterations} --depth {best.depth or 'all'} "
        f"--form {best.form}. The dev run's {measure} goes from {tuned.before:.4f} to "
        f"{tuned.after:.4f}, a gain of {abs(tuned.after - tuned.before):.4f}."
    )
