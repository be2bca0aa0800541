"""`evaluate` with intervals and tests against ranx's `compare`, on three generated runs."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import print_table, timed, toolkit

import mltc_toolkit as mt

LABELS = 35_000
GOLD_LABELS = 5
#: Our names for the measures, and ranx's.
MEASURES = {"P@5": "precision@5", "R@5": "recall@5", "nDCG@5": "ndcg@5", "MAP": "map"}


def write_inputs(folder: Path, documents: int, depth: int) -> tuple[list[Path], Path]:
    """Labels have a long tail. Each run finds most gold labels, and the later ones more."""
    random = np.random.default_rng(0)
    draws = (LABELS ** random.random(4 * depth) for _ in range(documents))
    pools = [list(dict.fromkeys(draw.astype(int).tolist()))[: depth + 1] for draw in draws]
    gold = folder / "gold.qrels"
    with gold.open("w") as stream:
        for row, pool in enumerate(pools):
            stream.writelines(f"d{row} 0 l{label} 1\n" for label in pool[:GOLD_LABELS])
    runs = [folder / f"{name}.trec" for name in "abc"]
    for path, skill in zip(runs, (2.5, 2.51, 2.6), strict=True):
        with path.open("w") as stream:
            for row, pool in enumerate(pools):
                scores = random.normal(size=len(pool))
                scores[:GOLD_LABELS] += skill
                best_first = np.argsort(-scores[1:]) + 1  # the first gold label is always missed
                for rank, at in enumerate(best_first, 1):
                    stream.write(f"d{row} Q0 l{pool[at]} {rank} {scores[at]:.8f} {path.stem}\n")
    return runs, gold


def time_command(runs: list[Path], gold: Path) -> None:
    flags = "--gold", gold, "--intervals", "--test", "randomisation", "--holm", "-q"
    cost = toolkit("evaluate", *runs, *flags)
    print_table(["Seconds", "Peak MB"], [[f"{cost.seconds:.1f}", round(cost.megabytes)]])


def time_calls(paths: list[Path], gold_path: Path) -> None:
    import ranx

    ranx.Run({"d": {"l": 1.0}})  # ranx compiles on its first call
    runs, our_reading = timed(lambda: [mt.read_run(path) for path in paths])
    their_runs, their_reading = timed(lambda: [ranx.Run.from_file(str(p), "trec") for p in paths])
    qrels = ranx.Qrels.from_file(str(gold_path), "trec")
    gold = mt.Run.from_dict(qrels.to_dict())
    rows = [("Reading the runs", our_reading, their_reading)]
    for test, their_test in ("t", "student"), ("randomisation", "fisher"):
        compare = partial(ranx.compare, qrels, their_runs, list(MEASURES.values()), their_test)
        compare(n_permutations=2)
        theirs, their_seconds = timed(partial(compare, n_permutations=1000))
        flags = {"measures": MEASURES, "intervals": True, "test": test, "holm": True}
        ours, seconds = timed(partial(mt.evaluate, runs, gold, **flags))
        for name, their_name in MEASURES.items():
            assert abs(ours[name]["run 3"] - theirs.results["c"][their_name]) < 1e-6
        rows.append((f"Scores, with --test {test}", seconds, their_seconds))
    print_table(
        ["Step", "mltc-toolkit (s)", "ranx (s)", "Ratio"],
        ([step, f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.1f}"] for step, ours, peer in rows),
    )


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--documents", type=int, default=20_000)
    arguments.add_argument("--depth", type=int, default=100, help="labels for each document")
    given = arguments.parse_args()
    with TemporaryDirectory() as folder:
        runs, gold = write_inputs(Path(folder), given.documents, given.depth)
        # A child's peak memory starts from its parent's, so the command runs first.
        time_command(runs, gold)
        time_calls(runs, gold)


if __name__ == "__main__":
    main()
