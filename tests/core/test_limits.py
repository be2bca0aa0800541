"""Odd thesauri and records cost no more than their size."""

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit import Concept, MltcError, Thesaurus
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.text.name_forms import NameForms


def chain(length):
    return Thesaurus.from_concepts(Concept(id=str(n), parents=(str(n - 1),)) for n in range(length))


def test_a_very_deep_hierarchy_is_refused():
    assert chain(300).ancestors.nnz == 300 * 299 / 2
    with pytest.raises(MltcError, match="too deep"):
        _ = chain(10_000).ancestors


def test_a_document_with_thousands_of_labels_adds_no_pairs():
    assigned = np.zeros((2, 5000), np.float32)
    assigned[0] = assigned[1, :2] = 1
    counted = Cooccurrence.from_matrix(list(map(str, range(5000))), sparse.csr_array(assigned))
    assert counted.pairs.nnz == 2 and counted.counts[:3].tolist() == [2, 2, 1]


def test_only_so_many_names_of_a_concept_are_sought(caplog):
    concept = Concept(id="a", label="Many", synonyms=tuple(f"name {n}" for n in range(50_000)))
    forms = NameForms.of(Thesaurus.from_concepts([concept]), ["en"])
    assert len(forms.names) == 1000 and forms.names[0] == "Many" and "'Many'" in caplog.text
