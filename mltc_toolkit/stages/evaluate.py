"""The `evaluate` stage."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.progress import log, silenced
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.protection import protecting_inputs
from mltc_toolkit.model.inputs import Concepts
from mltc_toolkit.runs.evaluation import groups, labels
from mltc_toolkit.runs.evaluation.families import Hierarchical
from mltc_toolkit.runs.evaluation.judged import Judged, on_documents
from mltc_toolkit.runs.evaluation.matching import only_current, report_mismatches
from mltc_toolkit.runs.evaluation.measures import Measure
from mltc_toolkit.runs.evaluation.mistakes import has_rankings, is_ranking
from mltc_toolkit.runs.evaluation.report import error_report
from mltc_toolkit.runs.evaluation.results import Evaluation, Format
from mltc_toolkit.runs.evaluation.significance import Inference
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import (
    DocumentsLike,
    GoldLike,
    RunLike,
    RunReader,
    is_path,
    name_of,
    naming,
    stream_documents,
)

Runs = TypeVar("Runs", bound=RunLike | Sequence[RunLike] | Mapping[str, RunLike])

_RANKING_MEASURES = ("P@5", "R@5", "F1@5", "RP@5", "nDCG@5", "MAP")
_SET_MEASURES = ("F1", "microF1", "macroF1")
_FORMATS: dict[str, Format] = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".json": "json"}
#: A document without a title is shown by this many characters of its text.
_OPENING = 200


@protecting_inputs()
def evaluate(
    runs: Runs,
    gold: GoldLike,
    *,
    measures: str | Iterable[str] | None = None,
    train: GoldLike | None = None,
    thesaurus: Concepts | None = None,
    ignore_unknown: bool = False,
    by: str | Iterable[str] = (),
    bands: Sequence[int] = groups.BANDS,
    documents: DocumentsLike | None = None,
    intervals: bool = False,
    baseline: Location | None = None,
    test: Literal["t", "randomisation", "randomization"] = "t",
    one_tailed: bool = False,
    holm: bool = False,
    resamples: int = 1000,
    mark_best: bool = False,
    per_document: bool = False,
    per_label: bool = False,
    format: Format | None = None,
    output: Location | None = None,
    report: Location | None = None,
    **shared: Unpack[Shared],
) -> Evaluation[Runs]:
    """Score runs against gold labels, and test each run against a baseline.

    Args:
        runs: A run, a list of runs, or a dict of runs by name.
        gold: Labelled documents or qrels.
        measures: Names such as `nDCG@5`. The default is P@5, R@5, F1@5, RP@5, nDCG@5 and MAP,
            and for runs that are label sets also F1, microF1 and macroF1.
        train: The training documents' labels, for `PSP`, `PSnDCG` and `by="frequency"`.
        thesaurus: Names the labels, matches their spellings, and gives `hP`, `hR` and `hF1` their
            hierarchy.
        ignore_unknown: Leave out gold labels that the thesaurus lacks or deprecates.
        by: Also score groups: by the labels' `frequency`, or by the documents' `language`, `date`
            or a key of their `metadata`.
        bands: The most training documents of each band's labels. `(0, 50)` gives the bands
            `0`, `1-50` and `51+`.
        documents: The documents whose fields and titles are read, if `gold` has none.
        intervals: Give each score a 95% bootstrap interval.
        baseline: The name or path of the run to test against. The default is the first.
        test: The paired `t` test, or Fisher's `randomisation` test, which also takes pooled
            measures.
        one_tailed: Test whether a run is better, not whether it differs.
        holm: Correct the p-values of each table for their number.
        resamples: For the intervals and the randomisation test.
        mark_best: Show each measure's best score in bold, in Markdown, LaTeX and HTML.
        per_document: Add each document's scores, and its missed and wrong labels, to the output.
        per_label: Add each label's precision, recall and F1 to the output.
        format: The output's: `table`, `csv`, `markdown`, `latex` or `json`. The default goes by
            its name.
        output: Also write the tables to this file.
        report: Write an HTML page for error analysis to this file.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The scores by measure, with their intervals, tests and groups.

    Examples:
        >>> run = {"d1": {"buses": 0.9, "ferries": 0.2}}
        >>> evaluate(run, gold={"d1": {"ferries": 1}}, measures=["P@2"])["P@2"]
        0.5
    """
    settings = settings_for(shared, [labels.Propensity])
    propensity = labels.Propensity.create(settings)
    inference = Inference(
        test="randomisation" if test == "randomization" else test,
        one_tailed=one_tailed,
        holm=holm,
        intervals=intervals,
        resamples=resamples,
        settings=settings,
    )
    asked = [] if measures is None else _listed(measures)
    chosen = list(dict.fromkeys(map(Measure.parse, asked)))
    for measure in chosen:
        measure.check(train is not None, thesaurus is not None)
    fields = _listed(by)
    if report is not None:
        require("matplotlib", "report")
    if groups.FREQUENCY in fields and train is None:
        raise MltcError("--by frequency counts each label's training documents: give --train GOLD.")
    if not all(low < high for low, high in pairwise([-1, *bands])):
        raise MltcError("--bands takes rising numbers of training documents, such as 0,5,50.")
    if output is not None and report is not None and Path(output) == Path(report):
        raise MltcError(f"The tables and the report cannot both go to {report}.")
    if ignore_unknown and thesaurus is None:
        raise MltcError("--ignore-unknown needs --thesaurus to say which labels are known.")

    runs = _rereadable(runs)
    gold = _rereadable(gold)
    named = _named(runs)
    names = [name for name, _ in named]
    inference = replace(inference, baseline=_position_of(baseline, names))
    reader = RunReader([*(run for _, run in named), gold, train, documents], thesaurus, settings)
    judged = _judged(named, gold, reader, ignore_unknown, settings.strict)
    chosen = chosen or _default_measures(judged)
    concepts = reader.thesaurus
    label_ids = judged[0].run.label_ids
    frequencies = None
    if train is not None:
        training = reader.gold(train, "the training labels")
        frequencies = labels.frequencies_in(training, label_ids)
        inverse = propensity.inverse(frequencies, len(training))
        judged = [replace(run, inverse_propensities=inverse) for run in judged]
    if concepts is not None and any(isinstance(m.family, Hierarchical) for m in chosen):
        if not concepts.parents.nnz:
            log.warning("The thesaurus has no hierarchy, so hP, hR and hF1 are the micro measures.")
        lineages = labels.lineages_in(concepts, label_ids)
        judged = [replace(run, lineages=lineages) for run in judged]
    described: list[Document] = []
    if report is not None or set(fields) - {groups.FREQUENCY}:
        described = _described(judged[0].gold, gold, documents, settings, concepts)
    breakdowns = {
        field: groups.by_frequency(judged, frequencies, bands)
        if field == groups.FREQUENCY and frequencies is not None
        else groups.by_field(judged, described, field)
        for field in dict.fromkeys(fields)
    }
    _note_rankings(names, judged, chosen)

    details: dict[Literal["document", "label"], bool] = {
        "document": per_document,
        "label": per_label,
    }
    result: Evaluation[Runs] = Evaluation(
        runs=names,
        alone=_is_one_run(runs),
        measures=chosen,
        judged=judged,
        inference=inference,
        estimates=inference.estimates([judged], chosen)[0],
        label_names=None if concepts is None else labels.names_in(concepts, label_ids),
        details=[kind for kind, wanted in details.items() if wanted],
        mark_best=mark_best,
    )
    grouped = {field: result.grouped(members) for field, members in breakdowns.items()}
    result = replace(result, by=grouped)
    if output is not None:
        format = format or _FORMATS.get(Path(output).suffix.lower(), "table")
        _write(result.to_text(format), output)
    if report is not None:
        source = name_of(gold, "the gold labels")
        _write(error_report(result, described, frequencies, bands, source).html(), report)
    return result


def _default_measures(runs: Sequence[Judged]) -> list[Measure]:
    """By a measure of sets, the deeper of two rankings would lose however good it is."""
    if has_rankings(runs):
        log.info("These are rankings, so F1 and the like are left out. `threshold` chooses sets.")
        return list(map(Measure.parse, _RANKING_MEASURES))
    return list(map(Measure.parse, _RANKING_MEASURES + _SET_MEASURES))


def _position_of(baseline: Location | None, names: Sequence[str]) -> int:
    if baseline is None:
        return 0
    for position, name in enumerate(names):
        if Path(name) == Path(baseline):
            return position
    raise MltcError(f"--baseline must be one of the runs, {', '.join(names)}, not {baseline}.")


def _listed(names: str | Iterable[str]) -> list[str]:
    given = [names] if isinstance(names, str) else names
    return [name.strip() for several in given for name in several.split(",")]


def _rereadable(given: Any) -> Any:
    return list(given) if isinstance(given, Iterator) else given


def _is_one_run(given: object) -> bool:
    """Tells `{document: {label: score}}` and a list of suggestions from collections of runs."""
    if isinstance(given, Mapping):
        return all(
            isinstance(scores, Mapping) and not any(isinstance(s, Mapping) for s in scores.values())
            for scores in given.values()
        )
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Suggestions)
    return True


def _named(runs: Any) -> list[tuple[str, RunLike]]:
    if _is_one_run(runs):
        return [(name_of(runs, "run"), runs)]
    if isinstance(runs, Mapping):
        return [(str(name), run) for name, run in runs.items()]
    if not runs:
        raise MltcError("There is no run to evaluate.")
    return [(name_of(run, f"run {place}"), run) for place, run in enumerate(runs, 1)]


def _judged(
    named: Sequence[tuple[str, RunLike]],
    gold: GoldLike,
    reader: RunReader,
    ignore_unknown: bool,
    strict: bool,
) -> list[Judged]:
    runs = [reader.run(run, name) for name, run in named]
    truth = reader.gold(gold)
    if ignore_unknown and reader.thesaurus is not None:
        truth = only_current(truth, reader.thesaurus)
    if unlabelled := int((truth.sizes == 0).sum()):
        log.info("Gold documents without labels count only in measures of sets: %d.", unlabelled)
    for place, (name, _) in enumerate(named):
        with naming(name, name_of(gold, "the gold labels")):
            aligned = on_documents(runs[place], truth)
        report_mismatches(runs[place], truth, name, strict)
        runs[place] = aligned
    return Judged.several(runs, truth)


def _described(
    truth: Run,
    gold: GoldLike,
    documents: DocumentsLike | None,
    settings: Settings,
    thesaurus: Thesaurus | None,
) -> list[Document]:
    """The gold's documents in its order, with their titles and fields where those are known."""

    def read(given: DocumentsLike) -> list[Document]:
        return list(map(_without_text, stream_documents(given, settings, thesaurus)))

    known: list[Document] = []
    if documents is not None:
        known = read(documents)
    elif is_path(gold):
        # A pipe cannot be read again, and qrels or a bare table of labels hold no documents.
        if Path(gold).is_file() or Path(gold).is_dir():
            with suppress(MltcError), silenced(logging.WARNING):
                known = read(gold)
    elif not isinstance(gold, Run | Mapping):
        known = read(gold)
    places = positions(truth.document_ids, [document.id for document in known]).tolist()
    if documents is not None and (lacking := places.count(-1)):
        log.warning("Gold documents that --documents lacks: %d of %d.", lacking, len(truth))
    pairs = zip(truth.document_ids, places, strict=True)
    return [Document(id=id_) if place < 0 else known[place] for id_, place in pairs]


def _without_text(document: Document) -> Document:
    title = document.title or document.text[:_OPENING]
    return replace(document, title=title, text="", features=None)


def _note_rankings(
    names: Sequence[str], runs: Sequence[Judged], measures: Sequence[Measure]
) -> None:
    if not (of_sets := [str(measure) for measure in measures if measure.judges_sets]):
        return
    *others, last = of_sets
    subject = f"{', '.join(others)} and {last} count" if others else f"{last} counts"
    for name, judged in zip(names, runs, strict=True):
        if is_ranking(judged):
            log.info(
                "%s looks like a ranking. %s all of its labels as assigned: "
                "`threshold` chooses a set.",
                name,
                subject,
            )


def _write(text: str, destination: Location) -> None:
    with open_output(destination) as stream:
        stream.write(text)
