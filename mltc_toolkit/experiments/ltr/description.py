"""The report's account of how its figures were made, and of what the corpus lacked."""

from collections.abc import Iterator, Sequence

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.options import by_name
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.runs.reports.page import Section


def describe_protocol(
    bench: Bench, corpus: Corpus, has_thesaurus: bool, systems: Sequence[System]
) -> Section:
    split = bench.split
    settings = bench.settings
    kept = [*split.profiles, *split.scored]
    removed = _assignments(corpus) - _assignments(kept)
    options = [
        f"{component}.{name.replace('_', '-')}={value}"
        for component, given in sorted(by_name(settings.options).items())
        for name, value in sorted(given.items())
    ]
    paragraphs = [
        f"The oldest 70% of the documents{_period(split.profiles)} are the profiles, which "
        f"describe the labels and give their co-occurrence. The rest{_period(split.scored)} are "
        "dealt at random into five folds. Copies and near-copies stay with the first of them. "
        "Each fold is scored by systems and thresholds that have "
        "not seen it, and the tables pool the five. The rankers train on four folds, with features "
        "from the profiles alone. The other systems train on the profiles and those four folds.",
        f"Labels that the profiles lack are removed everywhere: {removed:,} assignments. "
        f"Documents left out for having no label: {len(corpus) - len(kept):,}. "
        f"A scored document has {split.gold.sizes.mean():.1f} labels on average.",
        f"Each system ranks at most {bench.protocol.candidates:,} labels, and MAP counts the "
        f"others as missed.{_candidate_recall(bench, systems)}",
        *_missing_inputs(kept, has_thesaurus),
        f"Language: {settings.language}. Seed: {settings.seed}. "
        f"Options: {', '.join(options) or 'the defaults'}.",
    ]
    return Section("Protocol", paragraphs)


def _assignments(documents: Corpus) -> int:
    return sum(len(document.labels) for document in documents)


def _period(documents: Corpus) -> str:
    dates = [document.date for document in documents if document.date]
    return f" ({dates[0]} to {dates[-1]})" if dates else ""


def _candidate_recall(bench: Bench, systems: Sequence[System]) -> str:
    for system in systems:
        if system.ranker:
            recall = bench.table(system).grades.sum() / len(bench.split.gold.labels)
            return f" The rankers' candidates hold {recall:.1%} of the true labels."
    return ""


def _missing_inputs(corpus: Corpus, has_thesaurus: bool) -> Iterator[str]:
    undated = sum(not document.date for document in corpus)
    if undated == len(corpus):
        yield "The documents have no dates, so their order in the input stands for their age."
    elif undated:
        yield f"Documents without a date count as the oldest: {undated:,}."
    if not any(document.title for document in corpus):
        yield "The documents have no titles, so the features that read titles are 0."
    if not has_thesaurus:
        yield "Without a thesaurus, ids serve as labels' names and the hierarchy features are 0."
