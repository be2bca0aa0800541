"""The documents on which the baselines and the label-set methods tune and score themselves."""

from typing import NamedTuple

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.training.splitting import Fold, Splitter

_FOLDS = 5
#: With fewer different texts, holding out one with all its copies leaves too little to learn from.
_FEWEST_TEXTS = 20


class Validation(NamedTuple):
    folds: list[Fold]
    #: Whether no held-out document has a copy among the others, so that scores on them are fair.
    is_fair: bool


def validation_folds(corpus: Corpus, settings: Settings, wanted: int | None = None) -> Validation:
    """Fifths of the corpus: all of them, or enough for about `wanted` texts."""
    splitter = Splitter.of_documents(corpus, settings)
    texts = len(splitter.distinct)
    is_fair = texts >= min(_FEWEST_TEXTS, len(corpus))
    if is_fair:
        splitter.note_copies()
    else:
        log.warning("Different texts among the documents: %d. That is too few to score on.", texts)
        splitter = Splitter(np.arange(len(corpus)))
    return Validation(splitter.folds(min(_FOLDS, len(corpus)), settings.seed, wanted), is_fair)
