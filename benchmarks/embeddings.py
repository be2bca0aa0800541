"""What mltc-embeddings adds to `stack` on the EU acts of 2002-2006, and what it costs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from harness import parser, print_table, toolkit

from mltc_toolkit import evaluate
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import read_run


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
    measures = ["RP@5", "nDCG@5", "R@1000"]
    # The bands of Chalkidis et al. (2019).
    scores = evaluate(runs, test, measures=measures, train=training, by="frequency", bands=(0, 50))
    print(scores.to_text("markdown"))
    units = [f"{step} {unit}" for step in ("fit", "predict") for unit in ("s", "CPU s", "MB")]
    print_table(("Features", *units, "Model MB"), costs)


if __name__ == "__main__":
    main()
