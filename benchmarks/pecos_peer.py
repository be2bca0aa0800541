"""PECOS's XR-Linear with its default settings, from raw text: its own TF-IDF of lower-case words.

It runs in the environment that `make pecos` makes.

pecos_peer.py fit DOCS FOLDER
pecos_peer.py predict DOCS FOLDER RUN
"""

import gzip
import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pecos.utils.featurization.text.preprocess import Preprocessor
from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy import sparse

DEPTH = 50
WORD = re.compile(r"\w+")


def read(path: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The records, and their words with spaces between them, which is where PECOS splits."""
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        records = [json.loads(line) for line in stream]
    texts = (f"{record.pop('title', '')}\n{record.pop('text', '')}" for record in records)
    return records, [" ".join(WORD.findall(text.lower())) for text in texts]


def label_matrix(records: list[dict[str, Any]], labels: list[str]) -> sparse.csr_matrix:
    numbers = {label: number for number, label in enumerate(labels)}
    columns = [numbers[label] for record in records for label in record["labels"]]
    starts = np.cumsum([0] + [len(record["labels"]) for record in records])
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_matrix((ones, columns, starts), (len(records), len(labels))).sorted_indices()


def fit(documents: str, folder: str) -> None:
    records, texts = read(documents)
    labels = sorted({label for record in records for label in record["labels"]})
    vectorizer = Preprocessor.train(texts, {"type": "tfidf", "kwargs": {}})
    features = vectorizer.predict(texts)
    targets = label_matrix(records, labels)
    del records, texts
    tree = Indexer.gen(LabelEmbeddingFactory.create(targets, features, method="pifa"))
    XLinearModel.train(features, targets, C=tree).save(f"{folder}/xlinear")
    vectorizer.save(f"{folder}/vectorizer")
    Path(folder, "labels.json").write_text(json.dumps(labels))


def predict(documents: str, folder: str, run: str) -> None:
    labels = json.loads(Path(folder, "labels.json").read_text())
    vectorizer = Preprocessor.load(f"{folder}/vectorizer")
    model = XLinearModel.load(f"{folder}/xlinear", is_predict_only=True)
    records, texts = read(documents)
    found = model.predict(vectorizer.predict(texts), only_topk=DEPTH)  # each row best first
    columns = found.indices.tolist()
    scores = found.data.tolist()
    with Path(run).open("w") as stream:
        for row, record in enumerate(records):
            entries = range(found.indptr[row], found.indptr[row + 1])
            stream.writelines(
                f"{record['id']} Q0 {labels[columns[entry]]} {rank} {scores[entry]:.6g} pecos\n"
                for rank, entry in enumerate(entries, 1)
            )


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
