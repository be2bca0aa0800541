"""Fits the weights of the formula that scores labels by their names, and prints them.

It reads only training documents of EURLEX57K and TIB-SID. Each corpus counts twice: with the
thesaurus alone, and after 2,000 other documents whose labels are withheld.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from harness import parser
from sklearn.linear_model import LogisticRegression

from mltc_toolkit import read_documents, read_thesaurus
from mltc_toolkit.core.algebra.groups import rank_in_group
from mltc_toolkit.core.labels import label_matrix, match_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.names.score import WEIGHTS
from mltc_toolkit.training.set import TrainingSet

#: The folder, its thesaurus and languages, and the step that gives about 3,500 of its documents.
CORPORA = ("eurlex57k", "eurovoc.ttl", "en", 13), ("tib-sid", "gnd.ttl.gz", "de,en", 26)
UNLABELLED = 2000

#: The evidence for each form, where each pair's forms start, and whether each pair is true.
Examples = tuple[np.ndarray, np.ndarray, np.ndarray]


def examples(data: Path) -> Iterator[Examples]:
    for folder, file, language, step in CORPORA:
        settings = Settings(language=language)
        sample = list(islice(read_documents(data / folder / "train.jsonl.gz"), 0, None, step))
        sample = [sample[row] for row in np.random.default_rng(0).permutation(len(sample))]
        concepts = read_thesaurus(data / folder / file, language=language)
        sample, thesaurus = match_labels(sample, concepts, settings)
        scored = sample[UNLABELLED:]
        plan = Plan.of(["heuristic"], settings, retrievers=["unused-names"], candidates=80)
        for unlabelled in ([], sample[:UNLABELLED]):
            extractor = Extractor.fit(plan, TrainingSet.of([], thesaurus, settings, unlabelled))
            scorer = extractor.components.resources["name-score"]
            batch = extractor.batch(scored)
            pairs = scorer.matcher.pairs(batch)
            evidence = scorer.evidence(batch, pairs)
            values = np.column_stack([evidence[kind] for kind in WEIGHTS])
            yield values, pairs.offsets, batch.pick(label_matrix(scored, thesaurus))


def refitted(weights: np.ndarray, corpora: list[Examples]) -> np.ndarray:
    """A logistic regression on each pair's best form, by the present weights."""
    best = [values[rank_in_group(values @ weights, starts) == 0] for values, starts, _ in corpora]
    outcomes = np.concatenate([is_true for _, _, is_true in corpora])
    # Each corpus has a constant of its own, or their different odds would pass for evidence.
    constants = np.repeat(np.eye(len(best)), list(map(len, best)), axis=0)
    design = np.hstack((constants, np.vstack(best)[:, 1:]))
    model = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    fitted = model.fit(design, outcomes).coef_[0]
    return np.append(fitted[: len(best)].mean(), fitted[len(best) :])


if __name__ == "__main__":
    corpora = list(examples(parser(__doc__).parse_args().data))
    weights = np.array(list(WEIGHTS.values()))
    for _ in range(3):
        weights = refitted(weights, corpora)
    for kind, weight in zip(WEIGHTS, weights, strict=True):
        print(f'    "{kind}": {weight:.1f},')
