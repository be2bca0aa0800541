"""What mltc-embeddings adds to `stack` on a sample of TIB-SID, and what it costs.

The thesaurus is cut by the training set alone, so it gives away nothing of the scored records.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import parser, print_table, toolkit

from mltc_toolkit import Thesaurus, evaluate, read_documents, read_run, read_thesaurus
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.thesauri.writing import write_thesaurus

LANGUAGES = "de,en"
SYSTEMS = {
    "Default": [],
    "With the retriever": ["retrievers=strong,embeddings"],
    "With the feature": ["features=strong,embeddings"],
}


def write_sample(corpus: Path, folder: Path, fitted: int, scored: int, concepts: int) -> None:
    """Writes train.jsonl, dev.jsonl and gnd.jsonl."""
    training, dev = (list(read_documents(corpus / f"{part}.jsonl.gz")) for part in ("train", "dev"))
    gnd = read_thesaurus(corpus / "gnd.ttl.gz", language=LANGUAGES)
    uses = Counter(label for record in training for label in record.labels)
    kept = {label for label, _ in uses.most_common(concepts)}
    subjects = [replace(gnd.concept(gnd.find(label)), id=label) for label in sorted(kept)]
    write_thesaurus(Thesaurus.from_concepts(subjects), folder / "gnd.jsonl")
    for name, records, size in (("train", training, fitted), ("dev", dev, scored)):
        usable = [record for record in records if kept.intersection(record.labels)]
        sample = [
            replace(record, labels=tuple(label for label in record.labels if label in kept))
            for record in Random(0).sample(usable, size)
        ]
        write_documents(sample, folder / f"{name}.jsonl")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("model", help="the encoder: a folder or a Hugging Face name")
    arguments.add_argument("--file", default="model_quantized.onnx", help="its ONNX file")
    arguments.add_argument("--fitted", type=int, default=5000, help="training records")
    arguments.add_argument("--scored", type=int, default=2000, help="dev records")
    arguments.add_argument("--concepts", type=int, default=15_000, help="the most used subjects")
    given = arguments.parse_args()
    encoder = f"embeddings.model={given.model}", f"embeddings.file={given.file}"
    runs, costs = {}, []
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_sample(given.data / "tib-sid", folder, given.fitted, given.scored, given.concepts)
        training, dev, gnd = (folder / f"{name}.jsonl" for name in ("train", "dev", "gnd"))
        model, run = folder / "model", folder / "run.trec"
        for name, options in SYSTEMS.items():
            flags = [f"--option={option}" for option in (*options, *encoder) if options]
            flags += ["--thesaurus", gnd, "--language", LANGUAGES]
            fit = toolkit("fit", training, *flags, "-o", model, "-q")
            predict = toolkit("predict", model, dev, "--top", 1000, "-o", run, "-q")
            runs[name] = read_run(run)
            spent = [n for c in (fit, predict) for n in (c.seconds, c.cpu_seconds, c.megabytes)]
            size = sum(path.stat().st_size for path in model.iterdir()) / 1e6
            costs.append((name, *(f"{number:.1f}" for number in (*spent, size))))
        scores = evaluate(
            runs,
            dev,
            measures=["nDCG@5", "nDCG@20", "R@1000"],
            train=training,
            by=["language", "frequency"],
            bands=(0, 5),
        )
    print(scores.to_text("markdown"))
    units = [f"{step} {unit}" for step in ("fit", "predict") for unit in ("s", "CPU s", "MB")]
    print_table(("System", *units, "Model MB"), costs)


if __name__ == "__main__":
    main()
