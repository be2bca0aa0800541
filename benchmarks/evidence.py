"""Whether more evidence helps: titles and then texts, long reports, and definitions."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from corpora import Corpus, finna, head, parser_with_work
from harness import ROOT, measure, print_table, toolkit

from mltc_toolkit import Classifier, Document, Run, evaluate, read_documents, read_thesaurus
from mltc_toolkit.runs.reports.plots import Lines
from mltc_toolkit.runs.reports.tables import Table

#: The titles that follow the first million are never fitted on, and are scored.
TITLES = 10_000, 100_000, 1_000_000
SCORED_TITLES = 10_000
QUESTIONS = 50, 200, 800, None
REPORTS = 0, 6, 12, 25
FOLDS = 3
#: Recall is taken at the usual number of candidates.
DEPTH = 56
ANNIF_SYSTEMS = "mllm", "bonsai", "ensemble"


def columns(top: int) -> list[str]:
    return [f"F1@{top}", f"Recall@{DEPTH}", "Decided F1"]


def scores(model: Classifier, documents: Sequence[Document], top: int) -> list[float]:
    found = list(model.suggest(documents, top=DEPTH))
    ranking = {each.id: {label.id: label.score for label in each.labels} for each in found}
    decided = {each.id: {label.id: 1 for label in each.labels if label.decided} for each in found}

    def score(run: Run, name: str) -> float:
        return evaluate(run, documents, measures=[name], thesaurus=model.thesaurus_)[name]

    run = Run.from_dict(ranking)
    return [
        score(run.top(top), "F1"),
        score(run, f"R@{DEPTH}"),
        score(Run.from_dict(decided), "F1"),
    ]


def of_titles(corpus: Corpus, count: int) -> Path:
    model = corpus.path(f"titles-{count}")
    if not model.exists():
        titles = head(corpus.train, count, model.with_suffix(".jsonl.gz"))
        toolkit("fit", titles, *corpus.fitting[1:], "-o", model)
    return model


def over_titles(corpus: Corpus, dev: Sequence[Document]) -> Table:
    alone = Classifier(thesaurus=corpus.thesaurus, language=corpus.language).fit([])
    rows = [["0", *scores(alone, dev, 5), None]]
    held_out = list(islice(read_documents(corpus.train), TITLES[-1], TITLES[-1] + SCORED_TITLES))
    for count in TITLES:
        model = Classifier.load(of_titles(corpus, count))
        found = list(model.suggest(held_out, top=5))
        by_title = evaluate(found, held_out, measures=["nDCG@5"], thesaurus=model.thesaurus_)
        rows.append([f"{count:,}", *scores(model, dev, 5), by_title["nDCG@5"]])
    return Table("titles", "", ["Titles", *columns(5), "nDCG@5 on held-out titles"], rows)


def over_questions(corpus: Corpus, dev: Sequence[Document]) -> Table:
    questions = list(read_documents(corpus.dev))
    rows = []
    for count in (0, *QUESTIONS):
        model = Classifier.load(of_titles(corpus, TITLES[-1]))
        if added := questions[:count]:
            model.update(added)
        rows.append([f"{len(added):,}", *scores(model, dev, 5)])
    return Table("questions", "", ["Questions added to the million", *columns(5)], rows)


def over_reports(data: Path) -> Table:
    reports = list(read_documents(data / "fao/reports.jsonl.gz"))
    thesaurus = read_thesaurus(data / "fao/agrovoc.rdf.gz")
    rows = []
    for count in REPORTS:
        by_fold = []
        for fold in range(FOLDS):
            others = [report for n, report in enumerate(reports) if n % FOLDS != fold]
            model = Classifier(thesaurus=thesaurus, language="en").fit(others[:count])
            by_fold.append(scores(model, reports[fold::FOLDS], 10))
        rows.append([str(count), *np.mean(by_fold, axis=0).tolist()])
    return Table("reports", "", ["Reports", *columns(10)], rows)


def from_definitions(data: Path) -> None:
    documents = [d for d in read_documents(data / "ohsumed/test.jsonl.gz") if len(d.labels) == 1]
    model = Classifier(thesaurus=data / "ohsumed/categories.csv", language="en").fit([])
    accuracy = evaluate(list(model.suggest(documents, top=1)), documents, measures=["P@1"])["P@1"]
    print_table(["One-label documents", "Accuracy"], [[f"{len(documents):,}", accuracy]])


def of_annif(corpus: Corpus, dev: Path, environment: Path, titles: int) -> None:
    """MLLM learns from the questions, and Bonsai from the titles."""
    some_titles = head(corpus.train, titles, corpus.path(f"titles-{titles}.jsonl.gz"))
    folder = corpus.path("annif")
    peer = environment / "bin/python", ROOT / "benchmarks/annif_peer.py"
    measure(*peer, corpus.thesaurus, some_titles, corpus.dev, dev, folder)
    rows = [
        [system, evaluate(folder / f"{system}.trec", dev, measures=["F1"])["F1"]]
        for system in ANNIF_SYSTEMS
    ]
    print_table([f"Annif, with {titles:,} titles", "F1@5"], rows)


def main() -> None:
    parts = "titles", "questions", "reports", "definitions", "annif"
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments.add_argument("--plots", type=Path, help="a folder for the plots, such as docs/images")
    arguments.add_argument("--annif", type=Path, default=ROOT / "build/annif", help="make annif's")
    arguments.add_argument("--annif-titles", type=int, default=100_000)
    given = arguments.parse_args()
    logging.getLogger("mltc_toolkit").setLevel(logging.ERROR)  # small sizes warn, as they should
    corpus = finna(given)
    dev_file = given.data.resolve() / "finna/questions-dev.jsonl.gz"
    dev = list(read_documents(dev_file))
    curves = {
        "titles": lambda: over_titles(corpus, dev),
        "questions": lambda: over_questions(corpus, dev),
        "reports": lambda: over_reports(given.data),
    }
    for part in given.only:
        if part == "definitions":
            from_definitions(given.data)
        elif part == "annif":
            of_annif(corpus, dev_file, given.annif, given.annif_titles)
        else:
            table = curves[part]()
            print_table(table.columns, table.rows)
            if given.plots:
                plot = Lines(table, "Score", table.columns[1:4]).image("svg")
                (given.plots / f"evidence-{part}.svg").write_bytes(plot)


if __name__ == "__main__":
    main()
