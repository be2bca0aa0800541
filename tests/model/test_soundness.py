"""A model that was altered on purpose, with checksums that agree, is refused."""

import copy
import tarfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit import Classifier, Concept, Document, MltcError
from mltc_toolkit.core.arrays import places
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.folder import read_model, write_model
from mltc_toolkit.model.soundness import check_state


def integer_arrays(state):
    """Those that hold indices or counts. Bytes are weights, and 64 bits without sign hashes."""
    for place, value in places(state):
        if sparse.issparse(value):
            yield f"{place} (columns)", value.indices
            yield f"{place} (offsets)", value.indptr
        elif isinstance(value, np.ndarray) and value.dtype in (np.int32, np.int64):
            yield place, value


def test_every_array_that_a_built_in_saves_is_checked(saved, tmp_path):
    """If this fails for a new array, add its check to `model/soundness`."""
    with tarfile.open(Path(__file__).parents[1] / "compatibility/format-2.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    defined = [Concept(id="a", label="Ferries", definition="Ships that carry people")]
    examples = [Document(text=f"Ferry {n}", labels=("a",)) for n in "abcdef"]
    further = Classifier(thesaurus=defined, language="en", options={"features": "auto,lemmas"})
    further.fit(examples).save(tmp_path / "models/further-signals")
    for folder in (saved, *(tmp_path / "models").iterdir()):
        Model.load(folder, jobs=1).save(tmp_path / "today")
        state = read_model(tmp_path / "today")
        assert check_state(state).unchecked(state) == [], folder.name


def test_an_index_out_of_range_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    # SciPy would refuse to copy some of these matrices on their way to the disk.
    monkeypatch.setattr(sparse.csr_array, "check_format", lambda *_, **__: None)
    state = read_model(saved)
    chance = np.random.default_rng(0)
    refused = 0
    for place, array in integer_arrays(state):
        for wrong in (2**30, -5) if len(array) else ():
            position = chance.integers(len(array))
            right = array[position]
            array[position] = wrong
            write_model(tmp_path / "model", state, keep_versions=False)
            array[position] = right
            with pytest.raises(MltcError, match="the model is damaged"):
                Classifier.load(tmp_path / "model")
                pytest.fail(f"{wrong} passed in {place}")
            refused += 1
    assert refused >= 100


@pytest.mark.parametrize(
    "alter",
    [lambda array: array[:-1], lambda array: array.astype("f2"), lambda array: array.tolist()],
    ids=["shorter", "another type", "no array"],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_an_array_of_another_shape_or_type_is_refused(saved, alter):
    whole = read_model(saved)
    for place, array in places(whole["learned"]["resources"]):
        if isinstance(array, np.ndarray) and len(array):
            state = copy.deepcopy(whole, {id(array): alter(array)})
            with pytest.raises(ValueError, match=r"learned\.resources\."):
                check_state(state)
                pytest.fail(f"it passed in {place}")
