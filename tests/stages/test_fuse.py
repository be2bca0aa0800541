import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mltc_toolkit as mt

#: Our keywords, and ranx's for the same fusion.
SETTINGS = [
    ({}, {"method": "rrf", "norm": None}),
    ({"k": 5}, {"method": "rrf", "norm": None, "params": {"k": 5}}),
    ({"method": "sum"}, {"method": "sum", "norm": "min-max"}),
    ({"method": "sum", "normalize": "sum"}, {"method": "sum", "norm": "sum"}),
    ({"method": "sum", "normalize": "none"}, {"method": "sum", "norm": None}),
    (
        {"method": "sum", "weight": [0.5, 0.2, 0.3]},
        {"method": "wsum", "norm": "min-max", "params": {"weights": [0.5, 0.2, 0.3]}},
    ),
]
RANX = """
import json, sys
from ranx import Run, fuse
runs, settings = json.load(sys.stdin)
print(json.dumps([fuse([Run(run) for run in runs], **own).to_dict() for own in settings]))
"""


def test_fixed_fusions_are_ranxs():
    random = np.random.default_rng(0)
    runs = [
        {
            f"d{document}": {
                f"l{label}": random.normal(0, scale)
                for label in random.permutation(12)[: random.integers(1, 9)]
            }
            for document in range(20)
        }
        for scale in (1, 30, 0.1)
    ]
    theirs = subprocess.run(
        [sys.executable, "-c", RANX],
        input=json.dumps([runs, [own for _, own in SETTINGS]]),
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},  # or it compiles for a minute
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    for (keywords, _), expected in zip(SETTINGS, json.loads(theirs.stdout), strict=True):
        fused = mt.fuse(runs, **keywords).to_dict()
        assert fused == {document: pytest.approx(own) for document, own in expected.items()}


def systems(prefix, *noises, documents=300):
    """Gold labels, and runs that see them through independent noise, each on its own scale."""
    random = np.random.default_rng(list(prefix.encode()))
    truth = random.random((documents, 30)) < 0.1
    ids = [f"{prefix}{number}" for number in range(documents)]
    runs = [
        mt.Run.from_array((truth + random.normal(0, noise, truth.shape)) * 10**number, ids).top(15)
        for number, noise in enumerate(noises)
    ]
    return mt.Run.from_array(truth, ids).relevant(), runs


def precision(run, gold):
    return run.top(3).scores_in(gold).mean()


def test_learned_fusion_beats_every_run_and_reciprocal_ranks():
    (dev_gold, dev_runs), (gold, runs) = (systems(part, 0.6, 0.8, 5) for part in ("dev", "test"))
    fused = mt.fuse(runs, dev_run=dev_runs, dev_gold=dev_gold)
    rivals = [*runs, mt.fuse(runs)]
    assert precision(fused, gold) > max(precision(run, gold) for run in rivals) + 0.02
    assert fused.scores.mean() == pytest.approx(fused.scores_in(gold).mean(), abs=0.01)


def test_a_fusion_that_does_not_help_gives_the_best_run(cli):
    for part in ("dev", "test"):
        gold, runs = systems(part, 50, 0.5, documents=60)
        for name, run in zip(("noise", "good"), runs, strict=True):
            mt.write_run(run, f"{name}.{part}")
        lines = (f"{row.document} 0 {row.label} 1\n" for row in gold.to_pandas().itertuples())
        Path(f"{part}.qrels").write_text("".join(lines))
    dev = ("--dev-run", "noise.dev", "--dev-run", "good.dev", "--dev-gold", "dev.qrels")
    result = cli("fuse", "noise.test", "good.test", *dev)
    assert result.out == Path("good.test").read_text()
    assert "the result is good.test" in result.err and "Warning" not in result.err
    assert "also in the dev runs" in cli("fuse", "noise.dev", "good.dev", *dev).err
    assert "one system" in cli("fuse", "good.test", "noise.test", *dev).err


def test_documents_and_spellings_are_brought_together(cli):
    Path("a").write_text("d1 Q0 bus 1 2 a\nd2 Q0 bus 1 2 a\n")
    Path("b").write_text("d2 Q0 http://e.org/bus 1 9 b\nd3 Q0 http://e.org/tram 1 9 b\n")
    Path("terms.tsv").write_text("<http://e.org/bus>\tbuses\n<http://e.org/tram>\ttrams\n")
    assert "share no label" in cli("fuse", "a", "b").err
    result = cli("fuse", "a", "b", "--k", 0, "--thesaurus", "terms.tsv")
    assert result.out == "d1 Q0 bus 1 1.0 mltc\nd2 Q0 bus 1 2.0 mltc\nd3 Q0 tram 1 1.0 mltc\n"
    assert "documents that a lacks: 1, such as 'd3'" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a", "at least two"),
        ("a other", "share no document"),
        ("a a --weight 1", "each of the 2 runs"),
        ("a a --weight 1 --weight nan", "0 or more"),
        ("a a --k -1", "from 0"),
        ("a a --normalize sum", "belongs to --method sum"),
        ("a a --method learned", "--dev-gold"),
        ("a a --dev-run a --dev-gold gold", "for each of the 2 runs"),
        ("a a --dev-run a --dev-run a --dev-gold gold -m microF1", "ranking measure"),
        ("a a -o a", "would replace"),
    ],
)
def test_mistakes(cli, arguments, message):
    Path("a").write_text("d1 Q0 bus 1 2 a\n")
    Path("other").write_text("d2 Q0 bus 1 2 a\n")
    assert message in cli("fuse", *arguments.split(), status=2).err
