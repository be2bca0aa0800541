"""What each part of the default method adds: its ranker is trained again without that part."""

from random import Random

import numpy as np
from corpora import Corpus, corpora, parser_with_work
from harness import print_table

import mltc_toolkit as mt

#: A part goes together with the features that are made from it.
WITHOUT = {
    "subwords": "-subwords",
    "linear, support": "-linear,-support",
    "names, name-ngrams, heuristic": "-names,-name-ngrams,-heuristic",
    "name-ngrams": "-name-ngrams",
    "Both neighbours": "-neighbours-text,-neighbours-title",
    "support": "-support",
    "recency": "-recency",
    "popularity": "-popularity",
}
MOST_TAUGHT, MOST_SCORED, CANDIDATES = 5000, 8000, 56


def scores(corpus: Corpus) -> list[str]:
    """The features learn from most training documents, and the ranker from the others."""
    train, dev = (list(mt.read_documents(path)) for path in (corpus.train, corpus.dev))
    Random(0).shuffle(train)
    taught, dev = (
        min(MOST_TAUGHT, len(train) // 5),
        Random(0).sample(dev, min(MOST_SCORED, len(dev))),
    )
    table = mt.extract(
        train[:taught] + dev,
        profiles=train[taught:],
        thesaurus=corpus.thesaurus,
        language=corpus.language,
        features="strong",
        candidates=CANDIDATES,
        normalize="none",
    )
    rows, scored = table.head(taught), table.take(np.arange(taught, len(table)))

    def ndcg(ranker: str = "gbdt-mlp", **flags: object) -> float:
        run = mt.rank(scored, model=mt.train(rows, ranker=ranker, **flags))
        return float(mt.evaluate(run, dev, measures=["nDCG@5"])["nDCG@5"])

    whole = ndcg()
    others = [*(ndcg(features=terms) for terms in WITHOUT.values()), ndcg("gbdt"), ndcg(seed=1)]
    return [f"{whole:.4f}", *(f"{other - whole:+.4f}" for other in others)]


if __name__ == "__main__":
    every = corpora(parser_with_work(__doc__).parse_args()).values()
    parts = "Nothing: nDCG@5", *WITHOUT, "The network", "Nothing, with another seed"
    columns = [scores(corpus) for corpus in every]
    print_table(["Left out", *(c.name for c in every)], zip(parts, *columns, strict=True))
