"""Runs the study from documents to report."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np

from mltc_toolkit import __version__
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.experiments.folder import StudyFolder, digest, plugin_code
from mltc_toolkit.experiments.ltr import analyses, comparison
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.experiments.ltr.claims import claims_table
from mltc_toolkit.experiments.ltr.comparison import Outcomes
from mltc_toolkit.experiments.ltr.description import describe_protocol
from mltc_toolkit.experiments.ltr.outcomes import cross_validate
from mltc_toolkit.experiments.ltr.protocol import Partition, Protocol
from mltc_toolkit.experiments.ltr.samples import PLOTTED, samples_plot
from mltc_toolkit.formats.files.output import open_binary_output, open_output
from mltc_toolkit.formats.files.spreadsheet import csv_writer
from mltc_toolkit.formats.runs.trec import write_qrels, write_run
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.reports.page import Report, Section
from mltc_toolkit.runs.reports.tables import Table
from mltc_toolkit.text.detection import resolve_auto
from mltc_toolkit.training.runs import in_labels_of

_PROPAGATION = (
    "A document's best labels, as many as the depth, pass part of their score to the labels that "
    "they are assigned with in the profiles. In the paper all labels do. No setting is chosen from "
    "the sweeps, which show the scored documents."
)
_LABEL_SETS = (
    "A threshold chooses how many labels each document gets. The paper's minimises wrong and "
    "missing labels; the toolkit's default then shifts it to the best F1. P, R and F1 are means "
    "over documents. countRMSE and countMAE are errors in the number of labels, and countExact is "
    "the share of documents where it is right."
)
_EQUAL_LABEL_COUNTS = (
    "Nearly all documents have the same number of labels, so there is nothing to plot."
)


def run_study(
    corpus: Corpus,
    thesaurus: Thesaurus | None,
    systems: Sequence[System],
    settings: Settings,
    output: Path,
    source: str,
    runs: Mapping[str, Run] | None = None,
) -> Report:
    """Write the output folder. `source` names the corpus in the report."""
    settings, thesaurus = resolve_auto(settings, corpus, thesaurus)
    corpus, concepts = match_labels(corpus, thesaurus, settings)
    split = Partition.of(corpus, concepts, settings)
    outside = {name: _on_scored(split, run, name, settings) for name, run in (runs or {}).items()}
    folder = StudyFolder(output, _fingerprint(split, settings))
    bench = Bench(split, folder, settings, outside)
    outcomes, refusals = _cross_validate_all(bench, systems)
    ran = [system for system in systems if system.name in outcomes]
    report = Report(
        "Learning to rank labels",
        f"The study of Azarbonyad, Dehghani, Marx and Kamps (2019), repeated on {source}.",
        {
            "documents": len(corpus),
            "in the profiles": len(split.profiles),
            "scored": len(split.scored),
            "labels": len(split.labels),
            "systems": len(ran),
        },
        [
            *_sections(bench, ran, outcomes, refusals),
            describe_protocol(bench, corpus, thesaurus is not None, ran),
        ],
    )
    _write_runs(bench, outcomes)
    _write_report(report, folder)
    folder.finish()
    return report


def _on_scored(split: Partition, run: Run, name: str, settings: Settings) -> Run:
    """An outside run on the scored documents, in their order and with their labels' spelling."""
    problems = Problems(settings.strict)
    is_missing = positions(split.gold.document_ids, run.document_ids) < 0
    for row in np.flatnonzero(is_missing).tolist():
        problems.add(f"scored documents that the run of '{name}' lacks", split.scored[row].id)
    problems.report()
    return Judged.of(in_labels_of(split.thesaurus, run, name), split.gold).run


def _cross_validate_all(bench: Bench, systems: Sequence[System]) -> tuple[Outcomes, dict[str, str]]:
    """The systems' outcomes, and the reasons of those that the corpus does not suit."""
    outcomes = {}
    refusals: dict[str, str] = {}
    for place, system in enumerate(systems, 1):
        log.info("System %d of %d: %s.", place, len(systems), system.name)
        try:
            outcomes[system.name] = cross_validate(bench, system)
        except MltcError as error:
            # A file that cannot be written is no fault of the system's.
            is_fatal = bench.settings.strict or isinstance(error, InputError)
            all_have_failed = len(refusals) + 1 == len(systems)
            if is_fatal or all_have_failed:
                raise
            log.warning("%s is left out. %s", system.name, error)
            refusals[system.name] = str(error)
    return outcomes, refusals


def _sections(
    bench: Bench, systems: Sequence[System], outcomes: Outcomes, refusals: dict[str, str]
) -> Iterator[Section]:
    log.info("Analysing propagation, the features and the amount of training data.")
    yield _rankings_section(systems, outcomes, refusals)

    claims = claims_table(outcomes)
    if claims.rows:
        yield Section("Claims", [claims])

    # The variants of ltr would only crowd the plots.
    main_systems = [each for each in systems if each.ranker is None or each.name == "ltr"]
    plotted = main_systems or systems
    styles = {system.name: place for place, system in enumerate(plotted)}
    sweeps = {
        system.name: analyses.sweep(bench, system, outcomes[system.name]["plain"].run)
        for system in plotted
    }
    propagated = comparison.propagation_table(outcomes, bench.protocol)
    sweep_plots = analyses.sweep_plots(bench, sweeps, styles)
    yield Section("Propagation", [_PROPAGATION, propagated, *sweep_plots])

    yield Section("Label sets", [_LABEL_SETS, *comparison.set_tables(outcomes)])

    count_plots = analyses.label_count_plots(bench, sweeps, styles)
    yield Section("Label counts", count_plots or [_EQUAL_LABEL_COUNTS])

    by_system = {system.name: system for system in systems}
    if widest := by_system.get("ltr+features") or by_system.get("ltr"):
        yield Section("Features", [analyses.feature_importance(bench, widest)])
    else:
        yield Section("Features", ["This plot takes ltr."])

    names = [name for name in outcomes if name in PLOTTED]
    yield Section("Training data", [samples_plot(bench, names, styles)])


def _rankings_section(
    systems: Sequence[System], outcomes: Outcomes, refusals: dict[str, str]
) -> Section:
    listed = [[system.name, system.description] for system in systems]
    parts: list[Table | str] = [Table("systems", "The systems", ["System", "What it is"], listed)]
    parts += [f"{name} is left out. {reason}" for name, reason in refusals.items()]
    parts.append(comparison.ranking_table(outcomes))
    if len(outcomes) > 1:
        parts.append(comparison.pairwise_table(outcomes))
    return Section("Rankings", parts)


def _write_report(report: Report, folder: StudyFolder) -> None:
    def write(name: str, content: bytes) -> None:
        with open_binary_output(folder.output(name)) as stream:
            stream.write(content)

    for name, table in report.tables().items():
        write(f"tables/{name}.csv", table.csv().encode())
        write(f"tables/{name}.tex", table.latex().encode())
    for plot in report.plots():
        write(f"plots/{plot.table.name}.svg", plot.image("svg"))
        write(f"plots/{plot.table.name}.pdf", plot.image("pdf"))
    write("report.html", report.html().encode())


def _write_runs(bench: Bench, outcomes: Outcomes) -> None:
    split = bench.split
    folder = bench.folder
    with progress("Writing runs", len(outcomes)) as advance:
        for name, runs in outcomes.items():
            for variant, judged in runs.items():
                path = folder.output(f"runs/{variant}/{quote(name, safe='+')}.trec")
                write_run(judged.run, path, name)
            advance(1)
    write_qrels(split.gold, folder.output("runs/gold.qrels"))
    with open_output(folder.output("folds.csv")) as stream:
        writer = csv_writer(stream)
        writer.writerow(["document", "fold"])
        for document in split.profiles:
            writer.writerow([document.id, "profiles"])
        for document, fold in zip(split.scored, split.folds.tolist(), strict=True):
            writer.writerow([document.id, fold + 1])


def _fingerprint(split: Partition, settings: Settings) -> str:
    """A digest of what all steps depend on. The protocol's options go into single steps' keys."""
    options = sorted(
        (component, name, value)
        for component, given in by_name(settings.options).items()
        for name, value in given.items()
        if component != Protocol.name
    )
    code = __version__, plugin_code(value for *_, value in options)
    setup = code, settings.language, settings.seed, options, len(split.profiles)
    return digest(chain(setup, split.profiles, split.scored, split.thesaurus, split.thesaurus.ids))
