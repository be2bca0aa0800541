"""Options by kind and name, aliases, versions, and classes in place of names."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.base import clone

from mltc_toolkit import Classifier, Concept, Document, MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.plugin import Feature, Method, Prediction, Ranker, Run, Threshold


@dataclass
class Weighted(Feature):
    name = "same"
    c: float = 1.0

    def score(self, batch):
        return self.c * batch.profiles.popularity[batch.labels]


@dataclass
class Summing(Ranker):
    name = "same"
    c: int = 5

    def train(self, table, validation=None):
        pass

    def score(self, table):
        return table.values.sum(axis=1)

    def dumps(self):
        return ""

    def loads(self, text):
        pass


def constant_method(label):
    class Constant(Method):
        name = "constant"

        def fit(self, corpus, thesaurus):
            return {}

        def predict(self, documents, depth):
            run = Run.from_dict({d.id: dict.fromkeys(d.labels or [label], 1.0) for d in documents})
            return Prediction(run, run)

        def save(self):
            return {}

        def load(self, state, thesaurus):
            pass

    return Constant


def options_after_loading(corpus, folder, options):
    parts = {"features": ["lean", Weighted], "ranker": Summing}
    Classifier("ltr", options=parts | options).fit(corpus[:20]).save(folder)
    loaded = Classifier.load(folder)
    stored = loaded._model.method.settings.options
    return loaded, (stored["feature/same"]["c"], stored["ranker/same"]["c"])


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({}, (1.0, 5)),
        ({"same.c": 2}, (2.0, 2)),
        ({"ranker/same.c": 3}, (1.0, 3)),
        ({"feature/same.c": 0.5, "same.c": 2}, (0.5, 2)),
    ],
)
def test_two_kinds_with_one_name_keep_their_own_options(corpus, tmp_path, options, values):
    loaded, found = options_after_loading(corpus, tmp_path / "first", options)
    assert found == values
    assert options_after_loading(corpus, tmp_path / "again", loaded.options)[1] == values


def test_an_alias_has_its_own_options_on_top_of_the_plain_names():
    given = {"bm25.k1": 2, "bm25.b": 0.1, "bm25@long.b": 0.9, "scorer/bm25@other.k1": 3}
    settings = Settings(options=registry.options(given, ["scorer"]))
    names = "bm25", "bm25@long", "bm25@other", "bm25@unset"
    made = [registry.create("scorer", name, settings) for name in names]
    assert tuple(each.name for each in made) == names
    assert [(each.k1, each.b) for each in made] == [(2, 0.1), (2, 0.9), (3, 0.1), (2, 0.1)]
    with pytest.raises(MltcError, match="The alias in"):
        registry.create("scorer", "bm25@a.b", settings)


def test_a_model_stores_an_aliass_options(corpus, tmp_path):
    options = {"threshold": "top@few", "top.k": 7, "top@few.k": 2}
    Classifier("ltr-lean", options=options).fit(corpus[:30]).save(tmp_path / "m")
    loaded = Classifier.load(tmp_path / "m")
    for model in (loaded, clone(loaded).fit(corpus[:30])):
        assert set(map(len, model.predict(corpus[30:35]))) == {2}


def test_a_class_can_be_defined_again_and_never_sees_gold_labels(corpus):
    for label in corpus[0].labels[0], corpus[1].labels[0]:
        model = Classifier(constant_method(label)).fit(corpus[:20])
        assert model.predict(corpus[:2]) == [[label], [label]]
        assert model.score(corpus[:20]) < 0.3


def test_a_model_names_the_class_that_it_lacks(corpus, tmp_path):
    model = Classifier("ltr", options={"features": ["lean", Weighted]}).fit(corpus[:20])
    expected, pickled = model.predict(corpus[20:23]), pickle.dumps(model)
    model.save(tmp_path / "m")
    registry.__init__()
    with pytest.raises(MltcError, match=r"needs the feature 'same'.*components=\[Weighted\]"):
        Classifier.load(tmp_path / "m")
    assert Classifier.load(tmp_path / "m", components=[Weighted]).predict(corpus[20:23]) == expected
    registry.__init__()
    assert pickle.loads(pickled).predict(corpus[20:23]) == expected


def test_a_state_of_another_version_is_refused(corpus, tmp_path, monkeypatch):
    Classifier("ltr", options={"features": [Weighted]}).fit(corpus[:20]).save(tmp_path / "m")
    monkeypatch.setattr(Weighted, "state_version", 2)
    with pytest.raises(MltcError, match="version 1 of the feature 'same', which reads 2"):
        Classifier.load(tmp_path / "m")


def test_a_feature_that_has_gained_a_column_is_named(corpus, tmp_path, monkeypatch):
    Classifier("ltr", options={"features": [Weighted]}).fit(corpus[:20]).save(tmp_path / "m")
    monkeypatch.setattr(Weighted, "columns", ("old", "new"))
    with pytest.raises(MltcError, match="feature 'same' has the columns same:old, same:new, but"):
        Classifier.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": Weighted}, "not a subclass of Method"),
        ({"options": {"ranker": np.ndarray}}, "not a subclass of Component"),
        ({"options": {"features": [type("Nameless", (Feature,), {})]}}, "Nameless has no name"),
        ({"options": {"threshold": type("Top", (Threshold,), {"name": "top"})}}, "Rename"),
    ],
)
def test_a_wrong_class_is_refused(corpus, arguments, message):
    with pytest.raises(MltcError, match=message):
        Classifier(**arguments).fit(corpus[:20])


def test_a_component_migrates_its_state_step_by_step(corpus, tmp_path):
    class Scaled(Feature):
        name = "scaled"

        def save(self):
            return {"percent": 50}

        def score(self, batch):
            return batch.profiles.popularity[batch.labels]

    Classifier("ltr", options={"features": [Scaled]}).fit(corpus[:20]).save(tmp_path / "m")
    loaded = []
    steps = {1: lambda s: {"share": s["percent"] / 100}, 2: lambda s: {"shares": [s["share"]]}}
    Scaled.state_version = 3
    Scaled.migrate = classmethod(lambda cls, state, version: steps[version](state))
    Scaled.load = lambda self, state, profiles: loaded.append(state)
    Classifier.load(tmp_path / "m")
    assert loaded == [{"shares": [0.5]}]


def test_successors_still_replace_deprecated_labels_after_loading(cli, corpus, tmp_path):
    labels = sorted({label for document in corpus[:20] for label in document.labels})
    old = Concept(id="old", deprecated=True, successors=(labels[0],))
    options = {"labels.successors": True}
    Classifier("ltr-lean", thesaurus=[*labels, old], options=options).fit(corpus[:20]).save("m")
    loaded = Classifier.load("m")
    assert loaded.options == options
    (tmp_path / "new.jsonl").write_text('{"id": "n", "text": "gribbles", "labels": ["old"]}\n')
    cli("update", "m", "new.jsonl")
    loaded.update([Document(id="n", text="gribbles", labels=(labels[0],))])
    found = list(Classifier.load("m").suggest(["gribbles"], top=30))
    assert found == list(loaded.suggest(["gribbles"], top=30))


def test_a_component_that_requires_an_option_loads_with_it(tmp_path):
    @dataclass
    class Demanding(Weighted):
        name = "demanding"
        c: float = 0.0

        def __post_init__(self):
            self.check("c", self.c > 0, "given")

    options = {"features": [Demanding], "demanding.c": 2}
    texts, labels = [f"text {n} on {n % 2}" for n in range(20)], [[f"L{n % 2}"] for n in range(20)]
    Classifier("ltr", options=options).fit(texts, labels).save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").options["demanding.c"] == 2
