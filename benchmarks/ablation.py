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
MOST_FOR_RANKER = 5000
MOST_SCORED = 8000
CANDIDATES = 56


def scores(corpus: Corpus) -> list[str]:
    """The features learn from most training documents, and the ranker from the others."""
    train = list(mt.read_documents(corpus.train))
    Random(0).shuffle(train)
    dev = list(mt.read_documents(corpus.dev))
    dev = Random(0).sample(dev, min(MOST_SCORED, len(dev)))
    for_ranker = min(MOST_FOR_RANKER, len(train) // 5)
    table = mt.extract(
        train[:for_ranker] + dev,
        profiles=train[for_ranker:],
        thesaurus=corpus.thesaurus,
        language=corpus.language,
        features="strong,popularity",
        candidates=CANDIDATES,
        normalize="none",
    )
    rows = table.take(np.arange(for_ranker))
    scored = table.take(np.arange(for_ranker, len(table)))

    def ndcg(ranker: str = "gbdt-mlp", **flags: object) -> float:
        run = mt.rank(scored, model=mt.train(rows, ranker=ranker, **flags))
        return float(mt.evaluate(run, dev, measures=["nDCG@5"])["nDCG@5"])

    whole = ndcg()
    others = [*(ndcg(features=terms) for terms in WITHOUT.values()), ndcg("gbdt"), ndcg(seed=1)]
    return [f"{whole:.4f}", *(f"{other - whole:+.4f}" for other in others)]


if __name__ == "__main__":
    chosen = corpora(parser_with_work(__doc__).parse_args()).values()
    parts = "Nothing: nDCG@5", *WITHOUT, "The network", "Nothing, with another seed"
    columns = [scores(corpus) for corpus in chosen]
    print_table(
        ["Left out", *(corpus.name for corpus in chosen)], zip(parts, *columns, strict=True)
    )
