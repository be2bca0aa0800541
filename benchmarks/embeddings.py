"""What mltc-embeddings adds to `stack` on the EU acts of 2002-2006, and what it costs."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import parser, print_table, toolkit

from mltc_toolkit import read_documents
from mltc_toolkit.core.run import Run
from mltc_toolkit.evaluation import evaluate, paired_t_test, per_document
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import read_run

#: The groups of Chalkidis et al. (2019), by a label's number of training documents.
GROUPS: dict[str, Callable[[int], bool]] = {
    "All": lambda uses: True,
    "Frequent": lambda uses: uses > 50,
    "Rare": lambda uses: 1 <= uses <= 50,
    "Unseen": lambda uses: uses == 0,
}


def only(run: Run, uses: Counter[str], belongs: Callable[[int], bool]) -> Run:
    return run.where(np.array([belongs(uses[label]) for label in run.label_ids])[run.labels])


def report(runs: dict[str, Run], gold: Run, uses: Counter[str]) -> None:
    """Each group's labels are ranked alone, for the documents that have one of them."""
    rows = []
    for group, belongs in GROUPS.items():
        true = only(gold, uses, belongs)
        true = true.take(np.flatnonzero(true.sizes))
        first = None
        for name, run in runs.items():
            ranked = only(run, uses, belongs)
            scores = evaluate(ranked, true, ["RP@5", "nDCG@5", "R@1000"])
            gains = per_document(ranked, true, "nDCG@5")
            chance = "" if first is None else f"{paired_t_test(gains, first):.2g}"
            first = gains if first is None else first
            rows.append((group, len(true), name, *scores.values(), chance))
    print_table(("Labels", "Documents", "Features", "RP@5", "nDCG@5", "Recall", "p"), rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    arguments.add_argument(
        "--files", nargs="+", default=["onnx/model.onnx", "onnx/model_quantized.onnx"]
    )
    given = arguments.parse_args()
    acts = given.data / "eurlex57k/2002-2006"
    training, test = (acts / "profiles.jsonl.gz", acts / "train.jsonl.gz"), acts / "test.jsonl.gz"
    systems: dict[str, list[str]] = {"strong": []}
    for file in given.files:
        options = "features=strong,embeddings", f"model={given.model}", f"embeddings.file={file}"
        systems[f"+ {Path(file).name}"] = [f"--option={option}" for option in options]
    runs, costs = {}, []
    with TemporaryDirectory() as folder:
        model, run = Path(folder, "model"), Path(folder, "run.trec")
        for name, flags in systems.items():
            thesaurus = given.data / "eurlex57k/eurovoc.ttl"
            fit = toolkit("fit", *training, "--thesaurus", thesaurus, *flags, "-o", model, "-q")
            predict = toolkit("predict", model, test, "--top", 1000, "-o", run, "-q")
            runs[name] = read_run(InputFile(run))
            spent = [n for c in (fit, predict) for n in (c.seconds, c.cpu_seconds, c.megabytes)]
            size = sum(path.stat().st_size for path in model.iterdir()) / 1e6
            costs.append((name, *(f"{number:.1f}" for number in (*spent, size))))
    uses = Counter(label for document in read_documents(training) for label in document.labels)
    report(runs, Run.from_documents(read_documents(test)), uses)
    units = [f"{step} {unit}" for step in ("fit", "predict") for unit in ("s", "CPU s", "MB")]
    print_table(("Features", *units, "Model MB"), costs)


if __name__ == "__main__":
    main()
