import numpy as np
import pytest

import mltc_toolkit as mt
from mltc_toolkit.formats.features.letor import LetorFile
from mltc_toolkit.stages.selection import select_features

LEAN = ["bm25:text:label-title", "bm25:text:label-text", "bm25:text:name", "popularity"]
NAMES = [*LEAN, "names:count", "names:first", "neighbours-text", "2-3"]


def selected(terms):
    table = mt.FeatureTable.from_arrays(np.zeros((1, 8)), ["d"], ["a"], feature_names=NAMES)
    names = select_features(LetorFile.of(table, "rows"), terms.split(","))
    return [NAMES.index(name) + 1 for name in names]


@pytest.mark.parametrize(
    ("terms", "ids"),
    [
        ("1-6,-4", [1, 2, 3, 5, 6]),
        ("-4,1-6", [1, 2, 3, 5, 6]),
        ("7,1,1", [1, 7]),
        ("-1-6", [7, 8]),
        ("lean,-bm25", [4]),
        ("-lean,-names", [7, 8]),
        ("names:first,neighbours-text", [6, 7]),
        ("*:label-*", [1, 2]),
        ("2-3", [8]),
    ],
)
def test_terms(terms, ids):
    assert selected(terms) == ids


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("1-9", "no feature '9'"),
        ("0", "from 1 to 8"),
        ("1,-name", "no feature 'name'"),
        ("paper", "no feature 'dirichlet"),
        ("5-1", "Write 1-5"),
        ("1,-1", "leaves no feature"),
    ],
)
def test_mistakes(terms, message):
    with pytest.raises(mt.MltcError, match=message):
        selected(terms)
