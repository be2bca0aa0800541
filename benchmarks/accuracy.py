"""The default method's accuracy beside Omikuji's, as a whole and by language and frequency."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
from corpora import DEPTH, Corpus, corpora, parser_with_work
from harness import print_table

from mltc_toolkit import Classifier, Document, Policy, Run, evaluate, read_documents, read_run
from mltc_toolkit.formats.documents.writing import write_documents

RANKED = ["RP@5", "nDCG@5", "nDCG@20"]
#: Deeper than any ranking, so that recall at it is the recall of the candidates.
ALL = 1000
SMALL = 2500


def best_cutoff(run: Run, gold: Run) -> Run:
    """The peer's sets, with the cutoff that suits the scored documents best."""
    cut = (run.where(run.scores >= cutoff) for cutoff in np.arange(0.05, 0.8, 0.025))
    return max(cut, key=lambda sets: evaluate(sets, gold, measures=["microF1"])["microF1"])


def compare(corpus: Corpus, by: list[str], bands: tuple[int, ...]) -> None:
    gold = Run.from_documents(read_documents(corpus.dev))
    peer = read_run(corpus.omikuji_run())
    rankings = {"Default": read_run(corpus.run("candidates", "--top", ALL)), "Omikuji": peer}
    sets = {"Default": read_run(corpus.run("decided")), "Omikuji": best_cutoff(peer, gold)}
    measures = [*RANKED, f"R@{ALL}"]
    ranked = evaluate(
        rankings, corpus.dev, measures=measures, train=corpus.train, by=by, bands=bands
    )
    print(f"{corpus.name}\n", ranked.to_text("markdown"), sep="\n")
    print(evaluate(sets, gold, measures=["microF1", "F1"]).to_text("markdown"))
    calibration(rankings["Default"], gold)


def calibration(ranked: Run, gold: Run) -> None:
    is_right = ranked.scores_in(gold) > 0
    bands = np.digitize(ranked.scores, [0.1, 0.3, 0.5, 0.7, 0.9])
    rows = []
    for band in np.unique(bands):
        members = bands == band
        rows.append([f"{members.sum():,}", ranked.scores[members].mean(), is_right[members].mean()])
    print_table(["Suggestions", "Mean probability", "Share right"], rows)


def unseen(corpus: Corpus) -> None:
    """Chalkidis et al. (2019) rank the unseen labels of the scored set among themselves."""
    uses = Counter(label for document in read_documents(corpus.train) for label in document.labels)
    documents = [
        replace(document, labels=tuple(label for label in document.labels if not uses[label]))
        for document in read_documents(corpus.dev)
    ]
    documents = [document for document in documents if document.labels]
    labels = {label for document in documents for label in document.labels}
    policy = Policy(only=sorted(labels))
    run = Run.from_suggestions(
        Classifier.load(corpus.model()).suggest(documents, top=ALL, policy=policy)
    )
    run = run.where(np.isin(run.label_ids, list(labels))[run.labels])  # `only` adds narrower ones
    scores = evaluate(run, documents, measures=RANKED[:2])
    print_table(
        ["Documents", "Unseen labels", *scores], [[len(documents), len(labels), *scores.values()]]
    )


def small(name: str, whole: Corpus, train: list[Document], dev: list[Document]) -> None:
    corpus = replace(whole, name=name)
    corpus = replace(corpus, train=corpus.path("train.jsonl.gz"), dev=corpus.path("dev.jsonl.gz"))
    write_documents(train, corpus.train)
    write_documents(dev, corpus.dev)
    runs = {
        "Default": corpus.run("default", "--top", DEPTH),
        "Omikuji": corpus.omikuji_run(),
    }
    print(f"{name}: {len(train):,} fitted, {len(dev):,} scored\n")
    print(evaluate(runs, corpus.dev, measures=RANKED).to_text("markdown"))


def main() -> None:
    arguments = parser_with_work(__doc__)
    parts = "tib-sid", "eurlex57k", "ohsumed", "small"
    arguments.add_argument("--part", choices=parts, action="append", help="default: all")
    given = arguments.parse_args()
    chosen = given.part or parts
    tib, eurlex, ohsumed = corpora(given).values()
    if "tib-sid" in chosen:
        compare(tib, ["language", "frequency"], (0, 5, 50))
    if "eurlex57k" in chosen:
        compare(eurlex, ["frequency"], (0, 50))
        unseen(eurlex)
    if "ohsumed" in chosen:
        compare(ohsumed, [], (0,))
    if "small" in chosen:
        train = Random(0).sample(list(read_documents(tib.train)), SMALL)
        dev = Random(0).sample(list(read_documents(tib.dev)), SMALL)
        small("TIB-SID-sample", tib, train, dev)
        finnish = given.data.resolve() / "formats/annif"
        titles = list(read_documents(finnish / "documents.tsv"))
        Random(0).shuffle(titles)
        corpus = replace(tib, thesaurus=finnish / "yso-archaeology.ttl", language="fi")
        quarter = len(titles) // 4
        small("Finnish", corpus, titles[quarter:], titles[:quarter])


if __name__ == "__main__":
    main()
