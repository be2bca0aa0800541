"""Omikuji with its default settings, from raw text: stemmed unigram TF-IDF from scikit-learn.

omikuji_peer.py fit DOCS FOLDER
omikuji_peer.py predict DOCS FOLDER RUN
"""

import gzip
import json
import os
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import omikuji
import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer

THREADS = 2
WORD = re.compile(r"\w\w+")
STEMMER = Stemmer.Stemmer("english", 500_000)


def stems(text: str) -> list[str]:
    return STEMMER.stemWords(WORD.findall(text.lower()))


def read(path: str) -> tuple[list[dict[str, Any]], list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        records = [json.loads(line) for line in stream]
    return records, [f"{record.get('title', '')}\n{record.get('text', '')}" for record in records]


def pairs(matrix: Any, row: int) -> list[tuple[int, float]]:
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return list(zip(matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True))


def fit(documents: str, folder: str) -> None:
    records, texts = read(documents)
    vectorizer = TfidfVectorizer(analyzer=stems, sublinear_tf=True, min_df=2)
    matrix = vectorizer.fit_transform(texts)
    labels = sorted({label for record in records for label in record["labels"]})
    numbers = {label: str(number) for number, label in enumerate(labels)}
    Path(folder).mkdir(exist_ok=True)
    with Path(folder, "train.txt").open("w") as stream:
        print(*matrix.shape, len(labels), file=stream)
        for row, record in enumerate(records):
            values = " ".join(f"{term}:{value:.5f}" for term, value in pairs(matrix, row))
            targets = ",".join(numbers[label] for label in record["labels"])
            print(f"{targets} {values}".rstrip(), file=stream)
    with Path(folder, "progress.txt").open("w") as progress:
        os.dup2(progress.fileno(), sys.stderr.fileno())  # its bars fill megabytes
    omikuji.Model.train_on_data(f"{folder}/train.txt", n_threads=THREADS).save(f"{folder}/trees")
    Path(folder, "vectorizer.pickle").write_bytes(pickle.dumps((vectorizer, labels)))


def predict(documents: str, folder: str, run: str) -> None:
    vectorizer, labels = pickle.loads(Path(folder, "vectorizer.pickle").read_bytes())
    model = omikuji.Model.load(f"{folder}/trees")
    model.densify_weights(0.05, n_threads=THREADS)
    records, texts = read(documents)
    matrix = vectorizer.transform(texts)
    with ThreadPoolExecutor(THREADS) as pool, Path(run).open("w") as stream:
        found = pool.map(lambda row: model.predict(pairs(matrix, row), top_k=50), range(len(texts)))
        for record, ranking in zip(records, found, strict=True):
            for rank, (label, score) in enumerate(ranking, 1):
                print(record["id"], "Q0", labels[label], rank, score, "omikuji", file=stream)


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
