"""What shareable models give up, what the checks on opening cost, and how a folder grows."""

import time
from pathlib import Path

from corpora import Corpus, corpora, parser_with_work
from harness import megabytes_in, print_table, score, toolkit

from mltc_toolkit import Classifier, read_documents
from mltc_toolkit.core.arrays import ArrayChecks, places
from mltc_toolkit.model.folder import read_manifest, read_model
from mltc_toolkit.model.soundness import check_state

UPDATES = 50


def compare_shareable(corpus: Corpus) -> None:
    shareable = corpus.path("shareable")
    if not shareable.exists():
        toolkit("fit", *corpus.fitting, "--shareable", "-o", shareable)
    rows = []
    for model in (corpus.model(), shareable):
        run = corpus.path(f"{model.name}-top-5.trec")
        cost = toolkit("predict", model, corpus.dev, "--top", 5, "--quiet", "-o", run)
        accuracy = score(run, corpus.dev, "nDCG@5")
        checks = f"{seconds_of_checks(model) / cost.cpu_seconds:.1%}"
        rows.append([model.name, accuracy, round(megabytes_in(model)), cost.cpu_seconds, checks])
    print_table([corpus.name, "nDCG@5", "MB", "CPU seconds of `predict`", "Checks' share"], rows)


def seconds_of_checks(model: Path) -> float:
    """The CPU time of all that opening a model does to check its arrays."""
    state = read_model(model)
    matrices = [value for _, value in places(state) if hasattr(value, "indptr")]
    start = time.process_time()
    for matrix in matrices:
        ArrayChecks().sparse_parts(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
    check_state(state)
    return time.process_time() - start


def measure_growth(corpus: Corpus, count: int) -> None:
    """Half of the documents are fitted, and the rest come in updates."""
    part = corpus.first(count)
    documents = list(read_documents(part.train))
    folder = part.path("updated")
    model = Classifier(thesaurus=part.thesaurus, language=part.language)
    model.fit(documents[: count // 2]).save(folder)
    for update in range(UPDATES):
        model.update(documents[count // 2 + update :: UPDATES]).save(folder)
    fresh = megabytes_in(part.model())
    updated = megabytes_in(folder)
    versions = len(read_manifest(folder).versions)
    print_table(
        ["Documents", "Fresh fit, MB", f"After {UPDATES} updates, MB", "Ratio", "Versions kept"],
        [[f"{part.name}", round(fresh), round(updated), updated / fresh, versions]],
    )


def main() -> None:
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--corpus", action="append", choices=["eurlex57k", "tib-sid"])
    arguments.add_argument("--only", choices=["shareable", "growth"])
    arguments.add_argument("--first", type=int, default=4000, help="documents for the growth")
    given = arguments.parse_args()
    for name in given.corpus or ["eurlex57k", "tib-sid"]:
        corpus = corpora(given)[name]
        if given.only != "growth":
            compare_shareable(corpus)
        if given.only != "shareable":
            measure_growth(corpus, given.first)


if __name__ == "__main__":
    main()
