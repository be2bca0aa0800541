"""How long one waits: for a short text, for a long one, and for the first `fit`."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from corpora import corpora, parser_with_work
from harness import ROOT, TOOLKIT, measure, print_table, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mltc_toolkit import Classifier, read_documents

NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", "build", "compiled", "__pycache__", "*_cache")


def short_text(given: argparse.Namespace) -> None:
    """The median time for one Ohsumed abstract in a warm process, beside scikit-learn."""
    corpus = corpora(given)["ohsumed"].first(given.first)
    # A row for each label gives one matrix of weights. OneVsRestClassifier is far slower to ask.
    examples = [
        (document.text, label)
        for document in read_documents(corpus.train)
        for label in document.labels
    ]
    peer = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(*zip(*examples, strict=True))
    model = Classifier.load(corpus.model())

    texts = [document.text for document in read_documents(corpus.dev)][:300]
    our_time = median_milliseconds(model.predict, texts)
    peer_time = median_milliseconds(peer.predict, texts)
    rows = [
        ("mltc-toolkit", f"{our_time:.2f}", f"{our_time / peer_time:.1f}"),
        ("scikit-learn's TF-IDF and SVM", f"{peer_time:.2f}", "1.0"),
    ]
    print_table(("One short text", "ms", "Time ×"), rows)


def median_milliseconds(predict: Callable[[list[str]], object], texts: Sequence[str]) -> float:
    return 1000 * statistics.median(timed(partial(predict, [text]))[1] for text in texts)


def long_text(given: argparse.Namespace) -> None:
    """One text of EU acts joined together, ten times as long at each step, in a warm process."""
    corpus = corpora(given)["eurlex57k"].first(given.first)
    model = Classifier.load(corpus.model())
    joined = "\n".join(document.text for document in read_documents(corpus.dev))
    rows = []
    previous = None
    for length in (10_000, 100_000, 1_000_000):
        text = joined[:length]
        _, seconds = timed(partial(model.predict, [text]), repeats=5)
        growth = f"{seconds / previous:.1f}" if previous else ""
        rows.append((f"{len(text):,}", f"{1000 * seconds:,.1f}", growth))
        previous = seconds
    print_table(("Characters", "ms", "Time × a step"), rows)


def first_fit(given: argparse.Namespace) -> None:
    """Two fits on the examples in a new installation, with an empty kernel cache."""
    fitting = ROOT / "examples/documents.jsonl", "--thesaurus", ROOT / "examples/thesaurus.ttl"
    installations = {"pip install .": "false", "Without compiled kernels": "true"}
    rows = []
    for name, without_hooks in installations.items():
        with tempfile.TemporaryDirectory() as folder:
            source = shutil.copytree(ROOT, f"{folder}/source", ignore=NOT_SOURCE)
            site = Path(folder, "site")
            variables = {"HATCH_BUILD_NO_HOOKS": without_hooks, "NUMBA_CACHE_DIR": f"{folder}/new"}
            environment = os.environ | variables
            pip = sys.executable, "-m", "pip", "install", "-q", "--no-deps"
            costs = [measure(*pip, "--target", site, source, env=environment)]
            for model in ("first", "second"):
                command = *TOOLKIT, "fit", *fitting, "-q", "-o", Path(folder, model)
                costs.append(measure(*command, cwd=site, env=environment))
        seconds = [cost.cpu_seconds for cost in costs]
        ratio = seconds[1] / seconds[2]
        rows.append((name, *(f"{figure:.1f}" for figure in (*seconds, ratio))))
    print_table(("CPU seconds", "Installing", "First fit", "Second fit", "Time ×"), rows)


def main() -> None:
    parts = {part.__name__: part for part in (short_text, long_text, first_fit)}
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--part", action="append", choices=parts, help="default: all")
    arguments.add_argument("--first", type=int, help="use only so many documents of each file")
    given = arguments.parse_args()
    for part in given.part or parts:
        parts[part](given)


if __name__ == "__main__":
    main()
