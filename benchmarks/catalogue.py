"""Subjects in MARC records, and labels at a promised precision: docs/results/libraries.md."""

import io
import json
import runpy
import subprocess
import tempfile
import zipfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pymarc
from harness import ROOT, parser, print_table, toolkit

import mltc_toolkit as mt
from mltc_toolkit.formats.documents.writing import write_documents

EXPORT = runpy.run_path(str(ROOT / "examples/write_marc.py"))
CORPORA = {
    "EURLEX57K": ("eurlex57k", "eurovoc.ttl", "en"),
    "TIB-SID": ("tib-sid", "gnd.ttl.gz", "de,en"),
}
PRECISIONS = (0.9, 0.8)
HALVINGS = 20
GND = "https://d-nb.info/gnd/"
SUBJECT_TAGS = ("600", "610", "611", "630", "648", "650", "651", "689")
NO_SUBJECTS = mt.Thesaurus.from_concepts([])


def precision_rows(corpus, model, dev):
    """Calibrated on every other document, and scored on the rest."""
    classifier = mt.Classifier.load(model)
    ranking = mt.Run.from_dict(scores(classifier.suggest(dev, top=20)))
    gold = mt.Run.from_documents(dev)
    classifier.calibrate(dev[::2])
    for asked in PRECISIONS:
        given = scores(classifier.suggest(dev[1::2], precision=asked))
        are_right = [label in record.labels for record in dev[1::2] for label in given[record.id]]
        yield (
            corpus,
            f"{asked:g}",
            sum(are_right) / len(are_right) if are_right else "no labels",
            sum(are_right) / sum(len(record.labels) for record in dev[1::2]),
            float(np.mean([bool(labels) for labels in given.values()])),
            f"{misses(ranking, gold, asked)} of {HALVINGS}",
        )


def scores(found):
    return {one.id: {label.id: label.score for label in one.labels} for one in found}


def misses(ranking, gold, asked):
    """In how many random halvings `threshold` falls short on the half that it did not see."""
    random = np.random.default_rng(0)
    count = 0
    for _ in range(HALVINGS):
        seen, unseen = np.array_split(random.permutation(len(gold)), 2)
        dev = {"dev_run": ranking.take(seen), "dev_gold": gold.take(seen)}
        right = mt.threshold(ranking.take(unseen), precision=asked, **dev).scores_in(gold)
        count += bool(len(right) and right.mean() < asked)
    return count


def marc_rows(model, dev, folder, repeats):
    """The records have no subjects, since one that a record has would not be added."""
    bare = [replace(document, labels=()) for document in dev]
    write_documents(bare, folder / "dev.jsonl")
    EXPORT["write_marc"](bare, NO_SUBJECTS, "gnd", folder / "dev.mrc")
    for name, writer in (("dev.xml", pymarc.XMLWriter), ("dev.json", pymarc.JSONWriter)):
        mode = {"mode": "wb"} if name.endswith(".xml") else {"mode": "w", "encoding": "utf-8"}
        opened = writer((folder / name).open(**mode))
        for record in records_of(folder / "dev.mrc"):
            opened.write(record)
        opened.close()
    forms = {"JSON Lines": "jsonl", "ISO 2709": "mrc", "MARCXML": "xml", "MARC-in-JSON": "json"}
    seconds = {}
    for form, suffix in forms.items():
        path = folder / f"dev.{suffix}"
        seconds[form] = min(predict(model, path).cpu_seconds for _ in range(repeats))
        given = written_labels(folder / f"out-{path.name}")
        pairs = zip(dev, given, strict=True)
        are_right = [label in document.labels for document, labels in pairs for label in labels]
        yield (
            form,
            len(are_right),
            float(np.mean(are_right)),
            sum(are_right) / sum(len(document.labels) for document in dev),
            f"{seconds[form] / seconds['JSON Lines']:.2f}",
        )


def written_labels(path):
    """Each record's GND numbers."""
    if path.suffix == ".jsonl":
        lines = path.read_text("utf-8").split("\n")[:-1]
        return [[label["id"] for label in json.loads(line)["labels"]] for line in lines]
    fields = (record.get_fields("650") for record in records_of(path))
    return [[field["0"].removeprefix(GND) for field in subjects] for subjects in fields]


def alma_rows(archive, folder):
    """Real records, read and enriched by the toolkit, and checked by pymarc and yaz alone."""
    with zipfile.ZipFile(archive) as files:
        parsed = (pymarc.parse_xml_to_array(io.BytesIO(files.read(n))) for n in files.namelist())
        originals = {record["001"].data: record for records in parsed for record in records}
    expected = {
        (identifier, GND + number.removeprefix("(DE-588)"))
        for identifier, record in originals.items()
        for field in record.get_fields(*SUBJECT_TAGS)
        for number in field.get_subfields("0")
        if number.startswith("(DE-588)")
    }
    documents = mt.read_documents(archive, options={"marc.vocabulary": "gnd"})
    read = [(one.id, label) for one in documents for label in one.labels if GND in label]
    yield "GND subjects with a number, by pymarc", len(expected)
    yield "Read by the toolkit", len(read)
    yield "Of those, among pymarc's", len(expected.intersection(read))

    examples = ROOT / "examples"
    trainings = {
        "gnd": (archive, "--option", "marc.vocabulary=gnd"),
        "topics": (examples / "documents.jsonl", "--thesaurus", examples / "thesaurus.ttl"),
    }
    path = archive
    for name, arguments in trainings.items():
        toolkit("fit", *arguments, "-o", folder / name, "-q")
        toolkit("predict", folder / name, path, "--top", 3, "-o", folder / f"{name}.xml", "-q")
        path = folder / f"{name}.xml"
    command = ["yaz-marcdump", "-i", "marcxml", "-o", "marcxml", path]
    dumped = subprocess.run(command, capture_output=True, check=True).stdout
    enriched = {r["001"].data: r for r in pymarc.parse_xml_to_array(io.BytesIO(dumped))}
    yield "Original fields", sum(len(record.fields) for record in originals.values())
    kept = (in_order(originals[key], record) for key, record in enriched.items())
    yield "There after both models, in their order, as yaz reads them", sum(kept)
    processes = [field["a"] for record in enriched.values() for field in record.get_fields("883")]
    for name in trainings:
        yield f"Subjects of the model `{name}`", sum(p.endswith(f" {name}") for p in processes)


def in_order(original, enriched):
    """How many of a record's fields another has, in the same order."""
    remaining = map(str, enriched.fields)
    return sum(str(field) in remaining for field in original.fields)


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
    arguments.add_argument("--only", choices=["memory", "marc", "alma", "precision"])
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
                ["Form", "Subjects", "Right", "Gold covered", "CPU time"],
                marc_rows(*model_and_dev("TIB-SID"), folder, given.repeats),
            )
        if given.only in (None, "alma"):
            rows = alma_rows(given.data / "formats/marc/alma.zip", folder)
            print_table(["Alma's records", "Count"], rows)
        if given.only in (None, "precision"):
            print_table(
                ["Corpus", "Asked", "Precision", "Gold covered", "Documents labelled", "Missed"],
                [row for name in CORPORA for row in precision_rows(name, *model_and_dev(name))],
            )


if __name__ == "__main__":
    main()
