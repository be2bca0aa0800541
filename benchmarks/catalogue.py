"""Labels at a promised precision, and MARC against JSON Lines: docs/results/libraries.md."""

import json
import runpy
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pymarc
from harness import parser, print_table, toolkit

import mltc_toolkit as mt

EXPORT = runpy.run_path(str(Path(__file__).parent.parent / "examples/write_marc.py"))
CORPORA = {
    "EURLEX57K": ("eurlex57k", "eurovoc.ttl", "en"),
    "TIB-SID": ("tib-sid", "gnd.ttl.gz", "de,en"),
}
PRECISIONS = (0.9, 0.8)
HALVINGS = 20
NO_SUBJECTS = mt.Thesaurus.from_concepts([])


def write_jsonl(documents, path):
    keys = ("id", "title", "text", "date", "language", "labels")
    with path.open("w", encoding="utf-8") as stream:
        for document in documents:
            record = {key: getattr(document, key) for key in keys}
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")
    return path


def precision_rows(corpus, model, dev):
    """Calibrated on every other document, and scored on the rest."""
    classifier = mt.Classifier.load(model)
    ranking = mt.Run.from_dict(scores(classifier.suggest(dev, top=20)))
    gold = mt.Run.from_documents(dev)
    classifier.calibrate(dev[::2])
    for asked in PRECISIONS:
        given = scores(classifier.suggest(dev[1::2], precision=asked))
        pairs = [label in own.labels for own in dev[1::2] for label in given[own.id]]
        yield (
            corpus,
            f"{asked:g}",
            sum(pairs) / len(pairs) if pairs else "no labels",
            sum(pairs) / sum(len(own.labels) for own in dev[1::2]),
            float(np.mean([bool(own) for own in given.values()])),
            f"{misses(ranking, gold, asked)} of {HALVINGS}",
        )


def scores(found):
    return {own.id: {label.id: label.score for label in own.labels} for own in found}


def misses(ranking, gold, asked):
    """In how many random halvings `threshold` falls short on the half that it did not see."""
    random, count = np.random.default_rng(0), 0
    for _ in range(HALVINGS):
        seen, unseen = np.array_split(random.permutation(len(gold)), 2)
        dev = {"dev_run": ranking.take(seen), "dev_gold": gold.take(seen)}
        right = mt.threshold(ranking.take(unseen), precision=asked, **dev).scores_in(gold)
        count += bool(len(right) and right.mean() < asked)
    return count


def marc_rows(model, dev, folder, repeats):
    """The records have no subjects, since one that a record has would not be added."""
    thesaurus = mt.Classifier.load(model).thesaurus_
    dev = [replace(document, labels=()) for document in dev]
    write_jsonl(dev, folder / "dev.jsonl")
    EXPORT["write_marc"](dev, thesaurus, "gnd", folder / "dev.mrc")
    for name, writer in (("dev.xml", pymarc.XMLWriter), ("dev.json", pymarc.JSONWriter)):
        mode = {"mode": "wb"} if name.endswith(".xml") else {"mode": "w", "encoding": "utf-8"}
        opened = writer((folder / name).open(**mode))
        for record in records_of(folder / "dev.mrc"):
            opened.write(record)
        opened.close()
    forms = {"JSON Lines": "jsonl", "ISO 2709": "mrc", "MARCXML": "xml", "MARC-in-JSON": "json"}
    paths = {form: folder / f"dev.{end}" for form, end in forms.items()}
    rounds = [{form: predict(model, paths[form]) for form in forms} for _ in range(repeats)]
    costs = {form: min((own[form] for own in rounds), key=lambda c: c.seconds) for form in forms}

    with (folder / "out-dev.jsonl").open(encoding="utf-8") as stream:
        ids = [[label["id"] for label in json.loads(line)["labels"]] for line in stream]
    expected = [[thesaurus.uris[thesaurus.index[label]] for label in own] for own in ids]
    for form, end in forms.items():
        cost, same = costs[form], ""
        if end != "jsonl":
            records = records_of(folder / f"out-dev.{end}")
            found = [[field["0"] for field in record.get_fields("650")] for record in records]
            same = sum(own == other for own, other in zip(found, expected, strict=True))
        ratio = cost.seconds / costs["JSON Lines"].seconds
        yield form, len(dev), same, f"{cost.seconds:.1f}", f"{ratio:.2f}"


def memory_rows(model, dev, folder):
    path = folder / "copies.mrc"
    for count in (1, 10):
        copies = (replace(d, id=f"{d.id}-{n}", labels=()) for n in range(count) for d in dev)
        EXPORT["write_marc"](copies, NO_SUBJECTS, "gnd", path)
        cost = predict(model, path)
        yield count * len(dev), f"{cost.seconds:.1f}", round(cost.megabytes)


def predict(model, path):
    return toolkit("predict", model, path, "-o", path.with_name(f"out-{path.name}"), "-q")


def records_of(path):
    if path.suffix == ".xml":
        return pymarc.parse_xml_to_array(str(path))
    if path.suffix == ".json":
        return pymarc.JSONReader(path.read_text("utf-8"))
    return pymarc.MARCReader(path.read_bytes())


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--eurlex57k", type=Path, help="a ready model, to save fitting one")
    arguments.add_argument("--tib-sid", type=Path, help="the same for TIB-SID")
    arguments.add_argument("--only", choices=["memory", "marc", "precision"])
    arguments.add_argument("--documents", type=int, help="use only the first N of each dev set")
    arguments.add_argument("--repeats", type=int, default=3, help="the best time counts")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def model_and_dev(corpus):
            name, thesaurus, language = CORPORA[corpus]
            data = given.data / name
            model = getattr(given, name.replace("-", "_")) or folder / name
            if not model.exists():
                labels = "--thesaurus", data / thesaurus, "--language", language
                toolkit("fit", data / "train.jsonl.gz", *labels, "-o", model, "-q")
            return model, list(islice(mt.read_documents(data / "dev.jsonl.gz"), given.documents))

        # A child starts as large as its parent, so memory is measured while this one is small.
        if given.only in (None, "memory"):
            rows = memory_rows(*model_and_dev("TIB-SID"), folder)
            print_table(["Records", "Seconds", "Peak MB"], rows)
        if given.only in (None, "marc"):
            print_table(
                ["Form", "Records", "With the same labels", "Seconds", "Ratio"],
                marc_rows(*model_and_dev("TIB-SID"), folder, given.repeats),
            )
        if given.only in (None, "precision"):
            print_table(
                ["Corpus", "Asked", "Precision", "Gold covered", "Documents labelled", "Missed"],
                [row for name in CORPORA for row in precision_rows(name, *model_and_dev(name))],
            )


if __name__ == "__main__":
    main()
