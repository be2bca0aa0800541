"""The default method against its peers: accuracy, time and memory, from raw text."""

import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Cost, measure, parser, print_table, toolkit
from omikuji_peer import stems
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from mltc_toolkit import Document, read_documents, read_thesaurus
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.runs.trec import read_run
from mltc_toolkit.methods.stack import Stack
from mltc_toolkit.training.profiles import Profiles

PEER = (sys.executable, Path(__file__).with_name("omikuji_peer.py"))
RANKED = ["RP@5", "nDCG@5"]
#: Labels by their number of training documents, as Chalkidis et al. (2019) group them.
GROUPS = {"frequent": range(51, 10**9), "rare": range(1, 51), "unseen": range(1)}


def runs(model: Path, documents: Path, work: Path) -> tuple[Run, Run]:
    """The ranking and the decided sets."""
    toolkit("predict", model, documents, "--top", 100, "-o", work / "ranked.trec")
    toolkit("predict", model, documents, "-o", work / "decided.trec")
    return read_run(InputFile(work / "ranked.trec")), read_run(InputFile(work / "decided.trec"))


def best_cutoff(run: Run, gold: Run) -> Run:
    """The peer's sets, with the cutoff that suits the scored documents best."""
    cut = (run.where(run.scores >= cutoff) for cutoff in np.arange(0.05, 0.8, 0.025))
    return max(cut, key=lambda sets: evaluate(sets, gold, ["microF1"])["microF1"])


def within(run: Run, uses: Counter[str], group: range) -> Run:
    return run.where(np.array([uses[label] in group for label in run.label_ids])[run.labels])


def fastest(*command: object) -> Cost:
    return min((measure(*command) for _ in range(3)), key=lambda cost: cost.seconds)


def eurlex(data: Path, work: Path) -> None:
    train, dev = data / "eurlex57k/train.jsonl.gz", data / "eurlex57k/dev.jsonl.gz"
    thesaurus, model = ("--thesaurus", data / "eurlex57k/eurovoc.ttl"), work / "model"
    # Numba compiles once after installation; a small fit keeps that out of the timings.
    write_documents(islice(read_documents(train), 300), work / "few.jsonl")
    toolkit("fit", work / "few.jsonl", *thesaurus, "-o", model, "--quiet")
    fits = (
        toolkit("fit", train, *thesaurus, "-o", model),
        measure(*PEER, "fit", train, work / "peer"),
    )
    predictions = (
        fastest(
            sys.executable,
            "-m",
            "mltc_toolkit",
            "predict",
            model,
            dev,
            "--top",
            50,
            "-o",
            work / "run.trec",
        ),
        fastest(*PEER, "predict", dev, work / "peer", work / "peer.trec"),
    )
    print_table(
        ["Step", "stack, s", "Omikuji, s", "Times as fast", "stack, MB", "Omikuji, MB"],
        (
            [step, f"{a.seconds:.1f}", f"{b.seconds:.1f}", f"{b.seconds / a.seconds:.1f}",
             round(a.megabytes), round(b.megabytes)]
            for step, (a, b) in {"fit": fits, "predict": predictions}.items()
        ),
    )  # fmt: skip

    gold, peer = Run.from_documents(read_documents(dev)), read_run(InputFile(work / "peer.trec"))
    systems = {"stack": runs(model, dev, work), "Omikuji": (peer, best_cutoff(peer, gold))}
    print_table(
        ["System", *RANKED, "microF1", "F1"],
        (
            [
                name,
                *(
                    evaluate(ranked, gold, RANKED) | evaluate(sets, gold, ["microF1", "F1"])
                ).values(),
            ]
            for name, (ranked, sets) in systems.items()
        ),
    )
    uses = Counter(label for document in read_documents(train) for label in document.labels)
    rows = []
    for group, counts in GROUPS.items():
        own = within(gold, uses, counts)
        own = own.take(np.flatnonzero(own.sizes))
        scores = (
            evaluate(within(ranked, uses, counts), own, RANKED) for ranked, _ in systems.values()
        )
        rows.append([group, len(own), *(value for found in scores for value in found.values())])
    print_table(["Labels", "Documents", *(f"{s} {m}" for s in systems for m in RANKED)], rows)
    print_calibration(systems["stack"][0], gold)

    write_documents(islice(read_documents(dev), 100), work / "new.jsonl")
    changes = {"add 100 documents": [work / "new.jsonl"], "take the thesaurus": thesaurus}
    costs = {
        name: toolkit("update", model, *how, "-o", work / "updated")
        for name, how in changes.items()
    }
    print_table(
        ["Update", "Seconds", "Share of fit"],
        (
            [name, f"{c.seconds:.1f}", f"{c.seconds / fits[0].seconds:.0%}"]
            for name, c in costs.items()
        ),
    )
    print(f"Model folder: {sum(part.stat().st_size for part in model.iterdir()) / 1e6:.0f} MB\n")


def print_calibration(ranked: Run, gold: Run) -> None:
    right, bands = ranked.scores_in(gold) > 0, np.digitize(ranked.scores, [0.1, 0.3, 0.5, 0.7, 0.9])
    print_table(
        ["Suggestions", "Mean probability", "Share right"],
        (
            [(bands == b).sum(), ranked.scores[bands == b].mean(), right[bands == b].mean()]
            for b in range(6)
        ),
    )


def groups(data: Path, work: Path) -> None:
    """The same candidates and values, with the trees trained on some feature groups only."""
    settings, acts = Settings(), data / "eurlex57k"
    train, dev = (list(read_documents(acts / f"{part}.jsonl.gz")) for part in ("train", "dev"))
    train, thesaurus = match_labels(train, read_thesaurus(acts / "eurovoc.ttl"), settings)
    stack, profiles = Stack.create(settings), Profiles(train, thesaurus, settings)
    stack._prepare(stack.usual_candidates)
    taught = stack.cross_fit(profiles).rows_without(np.empty(0, int))
    stack._extractor.fit(profiles)
    table, gold = stack._extractor.tabulate(dev), Run.from_documents(dev)

    def score(kept: list[str]) -> str:
        names = [name for name in table.feature_names if name.partition(":")[0] in kept]
        stack._ranker.train(taught.select(names))
        run = table.to_run(stack._ranker.score(table.select(names)))
        return f"{evaluate(run, gold, ['RP@5'])['RP@5']:.4f}"

    order = [
        "neighbours-text",
        "neighbours-title",
        "popularity",
        "names",
        "recency",
        "linear",
        "support",
    ]
    print_table(
        ["Group", "RP@5 with it and those above", "RP@5 of all but it"],
        (
            [name, score(order[: at + 1]), score(order[:at] + order[at + 1 :])]
            for at, name in enumerate(order)
        ),
    )
    print(f"Candidate recall: {table.grades.sum() / len(gold.labels):.3f}\n")


def linear_peer(learner: str, train: list[Document], test: list[Document]) -> Run:
    vectorizer, labels = (
        TfidfVectorizer(analyzer=stems, sublinear_tf=True, min_df=2),
        MultiLabelBinarizer(),
    )
    seen = vectorizer.fit_transform(document.full_text for document in train)
    unseen = vectorizer.transform(document.full_text for document in test)
    targets = labels.fit_transform([document.labels for document in train])
    if learner == "ridge":
        # The dual form solves for all labels at once.
        scores = KernelRidge(kernel="linear").fit(seen, targets).predict(unseen)
    else:
        scores = OneVsRestClassifier(LinearSVC()).fit(seen, targets).decision_function(unseen)
    rows, columns = np.indices(scores.shape).reshape(2, -1)
    return Run.from_pairs(
        [d.id for d in test], labels.classes_.tolist(), rows, columns, scores.ravel()
    )


def others(data: Path, work: Path) -> None:
    acts, abstracts = data / "eurlex57k/2002-2006", data / "ohsumed"
    older = [acts / "profiles.jsonl.gz", acts / "train.jsonl.gz"]
    rows = []
    for corpus, train, test, more, peer, cutoff in (
        ("Ohsumed", [abstracts / "train.jsonl.gz"], abstracts, [], "linear SVM", 0),
        ("2002-2006 acts", older, acts, ["--thesaurus", acts.parent / "eurovoc.ttl"], "ridge", 0.3),
    ):
        toolkit("fit", *train, *more, "-o", work / "model")
        documents = list(read_documents(test / "test.jsonl.gz"))
        gold, theirs = (
            Run.from_documents(documents),
            linear_peer(peer, list(read_documents(train)), documents),
        )
        for name, (ranked, sets) in {
            "stack": runs(work / "model", test / "test.jsonl.gz", work),
            peer: (theirs, theirs.where((theirs.scores > cutoff) | (theirs.ranks == 0))),
        }.items():
            scores = evaluate(ranked, gold, ["P@5", "nDCG@5"]) | evaluate(sets, gold, ["F1"])
            rows.append([corpus, name, *scores.values()])
    print_table(["Corpus", "System", "P@5", "nDCG@5", "F1"], rows)


PARTS = {"eurlex": eurlex, "groups": groups, "others": others}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--part", choices=PARTS, action="append", help="default: all")
    arguments = options.parse_args()
    for part in arguments.part or PARTS:
        with TemporaryDirectory() as folder:
            PARTS[part](arguments.data, Path(folder))
