"""What `--encoder` adds with few labelled documents or none, on Ohsumed's one-label abstracts."""

import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

from harness import parser, print_table

from mltc_toolkit import Classifier, Document, read_documents, read_thesaurus


def shuffled_with_one_label(path: Path) -> list[Document]:
    documents = [document for document in read_documents(path) if len(document.labels) == 1]
    Random(0).shuffle(documents)
    return documents


def first_of_each_label(documents: list[Document], count: int) -> list[Document]:
    by_label = defaultdict(list)
    for document in documents:
        by_label[document.labels].append(document)
    return [document for group in by_label.values() for document in group[:count]]


def accuracy(model: Classifier, documents: list[Document]) -> float:
    """Of the top label."""
    tops = (tuple(label.id for label in found.labels) for found in model.suggest(documents, top=1))
    right = sum(top == document.labels for top, document in zip(tops, documents, strict=True))
    return right / len(documents)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--scored", type=int, default=1000, help="test documents")
    given = arguments.parse_args()
    corpus = given.data / "ohsumed"
    described = list(read_thesaurus(corpus / "categories.csv"))
    names = [replace(concept, definition="") for concept in described]
    few = first_of_each_label(shuffled_with_one_label(corpus / "train.jsonl.gz"), 20)
    scored = shuffled_with_one_label(corpus / "test.jsonl.gz")[: given.scored]

    rows = []
    for title, thesaurus, documents in (
        ("Names", names, []),
        ("Names and descriptions", described, []),
        ("Names and 20 documents a label", names, few),
    ):
        accuracies = []
        costs = []
        for encoder in (None, given.encoder):
            model = Classifier(thesaurus=thesaurus, encoder=encoder, jobs=1).fit(documents)
            start = time.process_time()
            accuracies.append(f"{accuracy(model, scored):.3f}")
            costs.append(f"{1000 * (time.process_time() - start) / len(scored):.1f}")
        rows.append((title, *accuracies, *costs))
    columns = "The model has", "Accuracy", "With the encoder", "CPU ms a text", "With the encoder"
    print_table(columns, rows)


if __name__ == "__main__":
    main()
