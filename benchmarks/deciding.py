"""The decided labels for each kind of task, with defaults, beside a tuned linear SVM."""

import logging
import random
import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from harness import ROOT, parser, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score, precision_recall_curve
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import mltc_toolkit as mt

#: Ohsumed's five rarest categories. Nine in ten of its documents have none of them.
RARE = ["C03", "C07", "C09", "C11", "C22"]
#: The names of EuroVoc's top concepts that have its places below them.
PLACES = re.compile(
    r"regions of .*|(.* )?(Africa|America|Asia|Europe)|Oceania|(Middle|Far) East"
    r"|Caribbean Islands|EU Member State"
)
#: Draws of 20 documents a label.
DRAWS = 3
#: What the SVM's tuning tries: the longest n-gram, C and the classes' weights.
NGRAMS = (1, 2)
SVM_SETTINGS = list(product((0.3, 1, 3), (None, "balanced")))
FOLDS = KFold(3, shuffle=True, random_state=0)


def ohsumed(data: Path, part: str) -> list[mt.Document]:
    return list(mt.read_documents(data / "ohsumed" / f"{part}.jsonl.gz"))


def shuffled(documents: list[mt.Document], seed: int = 0) -> list[mt.Document]:
    return random.Random(seed).sample(documents, len(documents))


def svm_candidates(train: list[mt.Document], test: list[mt.Document]):
    """Each setting's SVM, with the TF-IDF vectors of the training and the test documents."""
    for longest in NGRAMS:
        vectorizer = TfidfVectorizer(
            sublinear_tf=True, stop_words="english", ngram_range=(1, longest), min_df=longest
        )
        known = vectorizer.fit_transform(document.full_text for document in train)
        new = vectorizer.transform(document.full_text for document in test)
        for cost, weights in SVM_SETTINGS:
            yield LinearSVC(C=cost, class_weight=weights, random_state=0), known, new


def svm_classes(train: list[mt.Document], test: list[mt.Document]) -> np.ndarray:
    """By the setting with the best accuracy in cross-validation."""
    classes = [document.labels[0] for document in train]

    def accuracy(candidate) -> float:
        svm, known, _ = candidate
        return accuracy_score(classes, cross_val_predict(svm, known, classes, cv=FOLDS))

    svm, known, new = max(svm_candidates(train, test), key=accuracy)
    return svm.fit(known, classes).predict(new)


def svm_marks(train: list[mt.Document], test: list[mt.Document], marks: np.ndarray) -> np.ndarray:
    """By the setting and the cutoff with the best micro-F1 in cross-validation."""
    trials = []
    for svm, known, new in svm_candidates(train, test):
        machines = OneVsRestClassifier(svm)
        margins = cross_val_predict(machines, known, marks, cv=FOLDS, method="decision_function")
        precision, recall, cutoffs = precision_recall_curve(marks.ravel(), margins.ravel())
        f1 = (2 * precision * recall / (precision + recall).clip(min=1e-9))[:-1]
        trials.append((f1.max(), cutoffs[f1.argmax()], machines, known, new))
    _, cutoff, machines, known, new = max(trials, key=lambda trial: trial[0])
    return machines.fit(known, marks).decision_function(new) >= cutoff


def one_label(data: Path) -> None:
    pool = [document for document in ohsumed(data, "train") if len(document.labels) == 1]
    test = [document for document in ohsumed(data, "test") if len(document.labels) == 1]
    truth = [document.labels for document in test]

    def accuracies(train: list[mt.Document]) -> list[float]:
        ours = [tuple(labels) for labels in mt.Classifier().fit(train).predict(test)]
        theirs = [(label,) for label in svm_classes(train, test)]
        return [np.mean(list(map(tuple.__eq__, truth, found))) for found in (ours, theirs)]

    def twenty_a_label(seed: int) -> list[mt.Document]:
        by_label = defaultdict(list)
        for document in shuffled(pool, seed):
            by_label[document.labels].append(document)
        return [document for documents in by_label.values() for document in documents[:20]]

    few = np.mean([accuracies(twenty_a_label(seed)) for seed in range(DRAWS)], axis=0)
    print_table(
        [f"Accuracy on {len(test):,} documents", "mltc-toolkit", "LinearSVC"],
        [["3,000 documents", *accuracies(shuffled(pool)[:3000])], ["20 a label", *few]],
    )


def mostly_none(data: Path) -> None:
    def with_rare_labels(part: str) -> list[mt.Document]:
        return [
            replace(document, labels=tuple(sorted(set(document.labels) & set(RARE))))
            for document in ohsumed(data, part)
        ]

    train = with_rare_labels("train")
    test = with_rare_labels("test")
    as_marks = MultiLabelBinarizer(classes=RARE).fit_transform
    truth = as_marks([document.labels for document in test])
    theirs = svm_marks(train, test, as_marks([document.labels for document in train]))
    categories = mt.read_thesaurus(data / "ohsumed" / "categories.csv")
    names = [mt.Concept(id=label, label=categories[label].label) for label in RARE]
    rows = []
    for row, thesaurus in (("Without names", None), ("With names", names)):
        ours = as_marks(mt.Classifier(thesaurus=thesaurus).fit(train).predict(test))
        rows.append([row, *(f1_score(truth, found, average="micro") for found in (ours, theirs))])
    unlabelled = np.mean(truth.sum(axis=1) == 0)
    print_table([f"micro-F1; {unlabelled:.0%} have no label", "mltc-toolkit", "LinearSVC"], rows)


def backing_off(data: Path) -> None:
    documents = shuffled(list(mt.read_documents(data / "makupalat" / "train.tsv.gz")))
    ykl = data / "formats" / "thesauri" / "ykl-2021-01-21.ttl.gz"
    model = mt.Classifier(thesaurus=ykl).fit(documents[2000:])
    thesaurus = model.thesaurus_
    gold = [{thesaurus.find(label) for label in d.labels} - {None} for d in documents[:2000]]
    lineages = [labels | set(thesaurus.ancestors[list(labels)].indices) for labels in gold]
    ways = {f"--back-off {p}": {"back_off": p} for p in (0.5, 0.7, 0.9)} | {"--top 1": {"top": 1}}
    rows = []
    for way, flags in ways.items():
        found = zip(model.suggest(documents[:2000], **flags), lineages, strict=True)
        given = [
            (thesaurus.find(one.labels[0].id), lineage) for one, lineage in found if one.labels
        ]
        right = np.mean([label in lineage for label, lineage in given])
        depth = np.mean([1 + thesaurus.depths[label] for label, _ in given])
        rows.append([way, len(given) / len(gold), right, depth])
    depth = np.mean([1 + thesaurus.depths[label] for labels in gold for label in labels])
    rows.append(["The librarians' classes", None, None, depth])
    print_table(["Makupalat", "Documents with a class", "Right", "Mean level"], rows)


def places(data: Path) -> None:
    acts = data / "eurlex57k" / "2002-2006"
    model = mt.Classifier(thesaurus=data / "eurlex57k" / "eurovoc.ttl")
    model.fit(acts / "profiles.jsonl.gz")
    later = list(mt.read_documents(acts / "test.jsonl.gz"))
    tops = (concept for concept in model.thesaurus_ if not concept.parents)
    policy = mt.Policy(only=[concept.id for concept in tops if PLACES.fullmatch(concept.label)])
    given = mt.Run.concatenate(model.rank(later, policy=policy))
    gold = policy.rules(model.thesaurus_).restrict(mt.Run.from_documents(later), model.thesaurus_)
    scores = mt.evaluate(given, gold, measures="microP,microR")
    print_table(
        ["Acts with a place", "Acts that get one", "Places right", "Places found"],
        [[np.mean(gold.sizes > 0), np.mean(given.sizes > 0), *scores.values()]],
    )
    print_table(
        ["F1 that fit reports: newest", "random", "F1 on the later acts"],
        [[model.scores_["newest F1"], model.scores_["F1"], model.score(later)]],
    )


def unfamiliar(data: Path) -> None:
    model = mt.Classifier().fit(ohsumed(data, "train"))
    test = ohsumed(data, "test")
    inputs = {
        "The example notices": list(mt.read_documents(ROOT / "examples" / "documents.jsonl")),
        "Ohsumed's test set": test,
        "Its titles alone": [replace(document, text="") for document in test],
        "Thank you for subscribing to our newsletter.": None,
    }
    rows = []
    for name, documents in inputs.items():
        withheld = [not labels for labels in model.predict(documents or [name])]
        rows.append([name, np.mean(withheld)])
    print_table(["An Ohsumed model on", "No decided label"], rows)
    print(f"F1 on the test set: {model.score(test):.3f}\n")


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (one_label, mostly_none, backing_off, places, unfamiliar)
}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=BENCHMARKS, nargs="+", default=list(BENCHMARKS))
    given = arguments.parse_args()
    logging.getLogger("mltc_toolkit").setLevel(logging.ERROR)
    for name in given.only:
        BENCHMARKS[name](given.data)
