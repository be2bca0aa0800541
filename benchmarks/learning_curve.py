"""How `fit` does from no labelled documents to all of them. It draws the curves of the docs.

Each size takes the first documents of one shuffled training set. The second curve adds 2,000
more of them without their labels.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import parser, print_table

from mltc_toolkit import Classifier, Document, evaluate, read_documents, read_thesaurus
from mltc_toolkit.runs.reports.plots import Lines
from mltc_toolkit.runs.reports.tables import Table

#: The training documents, those to score, the thesaurus and the languages.
CORPORA = {
    "eurlex57k": ("train.jsonl.gz", "dev.jsonl.gz", "eurovoc.ttl", "en"),
    "tib-sid": ("train.jsonl.gz", "dev.jsonl.gz", "gnd.ttl.gz", "de,en"),
    "formats/annif": ("documents.tsv", None, "yso-archaeology.ttl", "fi"),
}
USUAL_CORPORA = "eurlex57k", "formats/annif"
SIZES = 0, 5, 20, 50, 200, 1000, 5000
UNLABELLED = 2000
SERIES = "Labelled documents alone", f"With {UNLABELLED:,} unlabelled ones"


def shuffled(path: Path) -> list[Document]:
    documents = list(read_documents(path))
    return [documents[row] for row in np.random.default_rng(0).permutation(len(documents))]


def curve(folder: Path, corpus: str, most: int | None, most_scored: int | None) -> Table:
    """A corpus without a split of its own gives a quarter of its documents to be scored."""
    training_file, scored_file, thesaurus_file, language = CORPORA[corpus]
    training = shuffled(folder / training_file)
    if scored_file:
        scored = shuffled(folder / scored_file)[:most_scored]
    else:
        quarter = len(training) // 4
        scored = training[:quarter][:most_scored]
        training = training[quarter:]
    thesaurus = read_thesaurus(folder / thesaurus_file, language=language)
    unlabelled = [replace(document, labels=()) for document in training[-UNLABELLED:]]

    def score(documents: list[Document]) -> float:
        model = Classifier(thesaurus=thesaurus, language=language).fit(documents)
        ranking = list(model.suggest(scored, top=5))
        return evaluate(ranking, scored, measures=["nDCG@5"], thesaurus=thesaurus)["nDCG@5"]

    rows = []
    smaller_sizes = [size for size in SIZES if size < len(training)]
    for size in [*smaller_sizes, len(training)]:
        if most is None or size <= most:
            # Once most documents have labels, those without teach that no label applies.
            helped = score(training[:size] + unlabelled) if size < UNLABELLED else None
            rows.append([f"{size:,}", score(training[:size]), helped])
    return Table(corpus, "", ["Labelled documents", *SERIES], rows)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--corpus", choices=CORPORA, action="append", help="default: not TIB-SID")
    options.add_argument("--most", type=int, help="stop at this many labelled documents")
    options.add_argument("--scored", type=int, help="score only this many documents")
    options.add_argument("--plots", type=Path, help="a folder for the plots, such as docs/images")
    arguments = options.parse_args()
    logging.getLogger("mltc_toolkit").setLevel(logging.ERROR)  # small sizes warn, as they should
    for corpus in arguments.corpus or USUAL_CORPORA:
        table = curve(arguments.data / corpus, corpus, arguments.most, arguments.scored)
        print(f"{corpus}, nDCG@5\n")
        print_table(table.columns, table.rows)
        if arguments.plots:
            plot = Lines(table, "nDCG@5", SERIES).image("svg")
            (arguments.plots / f"learning-curve-{Path(corpus).name}.svg").write_bytes(plot)
