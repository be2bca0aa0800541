"""Fusion of stack's and Omikuji's runs on the acts of 2002-2006.

Both learn from profiles. Their runs on train are the dev runs, and only test is scored.
"""

import tempfile
from pathlib import Path

from harness import OMIKUJI, measure, parser
from pipeline import Acts

import mltc_toolkit as mt

MEASURES = ["RP@5", "nDCG@5", "nDCG@20"]
PARTS = "train", "test"
#: As many labels as the peer ranks.
DEPTH = 50


def stack_runs(acts: Acts) -> list[mt.Run]:
    model = mt.Classifier(thesaurus=acts.thesaurus).fit(acts.files["profiles"])
    return [mt.Run.from_suggestions(model.suggest(acts.files[part], top=DEPTH)) for part in PARTS]


def omikuji_runs(acts: Acts) -> list[mt.Run]:
    with tempfile.TemporaryDirectory() as folder:
        measure(*OMIKUJI, "fit", acts.files["profiles"], folder)
        for part in PARTS:
            measure(*OMIKUJI, "predict", acts.files[part], folder, Path(folder, f"{part}.trec"))
        return [mt.read_run(Path(folder, f"{part}.trec")) for part in PARTS]


def main() -> None:
    acts = Acts(parser(__doc__).parse_args().data)
    dev_runs, runs = zip(stack_runs(acts), omikuji_runs(acts), strict=True)
    rankings = {
        "stack": runs[0],
        "Omikuji": runs[1],
        "rrf": mt.fuse(runs),
        "sum": mt.fuse(runs, method="sum"),
        "learned": mt.fuse(runs, dev_run=dev_runs, dev_gold=acts.gold["train"]),
    }
    print(mt.evaluate(rankings, acts.gold["test"], measures=MEASURES).to_text("markdown"))


if __name__ == "__main__":
    main()
