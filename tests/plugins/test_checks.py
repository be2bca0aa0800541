"""The checks fail for components with one fault each, and name the rule."""

import itertools
import subprocess
import sys
import threading
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from mltc_toolkit import plugin
from mltc_toolkit.core.registry import registry
from mltc_toolkit.plugin import Document, Prediction, Run
from mltc_toolkit.testing import ContractError, check

_calls = itertools.count()


def lengths(documents):
    return np.array([len(document.text) for document in documents], float)


class Source(plugin.Source):
    name, suffixes = "tried", (".pairs",)

    def documents(self, file):
        for number, line in file.lines():
            if "=" not in line:
                raise file.error(number, "no label")
            text, _, label = line.partition("=")
            yield Document(id="", text=text, labels=(label,))


class Analyzer(plugin.Analyzer):
    name = "tried"


class OfDocuments(plugin.DocumentRepresentation):
    name = "tried"

    def text(self, document):
        return document.text


class OfLabels(plugin.LabelRepresentation):
    name = "tried"

    def texts(self, thesaurus):
        return thesaurus.ids


class Scorer(plugin.Scorer):
    name = "tried"

    def weights(self, postings, short_query):
        return postings.count


class Feature(plugin.Feature):
    """The total length of the label's documents."""

    name = "tried"

    def fit(self, profiles):
        self.lengths = lengths(profiles.documents)

    def update(self, profiles):
        self.lengths = np.append(self.lengths[profiles.kept], lengths(profiles.added.documents))

    def save(self):
        return {"lengths": self.lengths}

    def load(self, state, profiles):
        self.lengths = state["lengths"]

    def score(self, batch):
        return (batch.profiles.by_label @ self.lengths)[batch.labels]


class Totals(plugin.Feature):
    """Keeps a number for each label, so a fault in `update` raises no error by itself."""

    name = "tried"

    def fit(self, profiles):
        self.totals = profiles.popularity

    def score(self, batch):
        return self.totals[batch.labels]


class Ranker(plugin.Ranker):
    name = "tried"

    def train(self, table, validation=None):
        self.slope = float(np.corrcoef(table.values[:, 0], table.grades)[0, 1])

    def score(self, table):
        return self.slope * table.values[:, 0]

    def dumps(self):
        return str(self.slope)

    def loads(self, text):
        self.slope = float(text)


class Threshold(plugin.Threshold):
    name, learns, value = "tried", True, 0.0

    def fit(self, run, gold):
        self.value = run.scores.mean()

    def apply(self, run):
        return run.where(run.scores > self.value)

    def save(self):
        return {"value": self.value}

    def load(self, state):
        self.value = state["value"]


class Method(plugin.Method):
    name, weight = "tried", 0.0

    def fit(self, corpus, thesaurus):
        self.weight = self.learn(corpus)
        return {}

    def learn(self, corpus):
        return 1 / len(corpus)

    def scores(self, document, documents):
        return {"dairy": self.weight, "ports": 2.0}

    def predict(self, documents, depth):
        run = Run.from_dict({one.id: self.scores(one, documents) for one in documents})
        return Prediction(run, run.top(1))

    def save(self):
        return {"weight": self.weight}

    def load(self, state, thesaurus):
        self.weight = state["weight"]


def one(**fields):
    return lambda self, file: [Document(**{"id": "a"} | fields)]


def keeps(name, value):
    return lambda self, *given: setattr(self, name, value(self, *given))


def nothing(self, *given):
    return None


def by_path(self, file):
    return [Document(id="", text=file.path.read_text())]


def unguarded(self, file):
    return [Document(id="", text=line.split("=")[1]) for _, line in file.lines()]


def in_place(self, postings, short_query):
    return np.sqrt(postings.count, out=postings.count)


def on_main_thread(self, batch):
    return batch.labels * (threading.current_thread() is threading.main_thread())


def centred(self, batch):
    return (lengths(batch.documents) - lengths(batch.documents).mean())[batch.rows]


def locked(self, profiles):
    self.totals, self.lock = profiles.popularity, threading.Lock()


def resaved(self, state, profiles):
    self.lengths, self.save = state["lengths"], lambda: state


FAULTS = [
    (Scorer, {"name": None}, "has no name"),
    (Scorer, {"name": "a:b"}, "can spell"),
    (Scorer, {"name": "bm25"}, "name must be free"),
    (Scorer, {"__doc__": None}, "docstring"),
    (Scorer, {"missing": classmethod(lambda cls: "pip install x")}, "pip install x"),
    (Source, {"documents": plugin.Source.documents}, "must override"),
    (Source, {"suffixes": ".pairs"}, "`suffixes` must"),
    (Source, {"recognises": lambda self, file: True}, "claim no file.*documents.jsonl"),
    (Source, {"recognises": lambda self, file: file.head[0] == "c"}, "any file.*IndexError"),
    (Source, {"suffixes": (".other",)}, "must recognise"),
    (Source, {"documents": one(labels="fish")}, "not a tuple of strings"),
    (Source, {"documents": one(id=1)}, "id=1, not a string"),
    (Source, {"documents": one(date="1/2/2004")}, "the date"),
    (Source, {"documents": by_path}, "gzipped"),
    (Source, {"documents": unguarded}, "is damaged.*IndexError"),
    (Analyzer, {"words": lambda self, text: iter(text.split())}, "list of strings"),
    (Analyzer, {"words": lambda self, text: [text.split()[0]]}, "any text.*IndexError"),
    (Analyzer, {"term": nothing}, "Found: None"),
    (Analyzer, {"term": lambda self, word: str(next(_calls))}, "same every time"),
    (OfDocuments, {"text": lambda self, document: document.title or None}, "an empty one too"),
    (OfDocuments, {"text": lambda self, document: " ".join(document.labels)}, "its labels"),
    (OfLabels, {"texts": lambda self, thesaurus: thesaurus.ids[1:]}, "for each concept"),
    (Scorer, {"weights": lambda self, postings, short: 1.0}, "for each match.*shape"),
    (Scorer, {"weights": lambda self, postings, short: postings.count * np.inf}, "infinity"),
    (Scorer, {"weights": in_place}, "leave the postings"),
    (Scorer, {"weights": lambda self, p, short: p.count / p.count.max()}, "without a match"),
    (Feature, {"name": "strong"}, "a set of features"),
    (Feature, {"columns": ("a", "b")}, "`score` must.*shape"),
    (Feature, {"score": lambda self, batch: np.where(batch.rows == 5, np.nan, 0)}, "NaN"),
    (Feature, {"score": lambda self, batch: batch.labels + next(_calls)}, "every time"),
    (Feature, {"score": centred}, "other documents in its batch"),
    (Feature, {"score": on_main_thread}, "several threads"),
    (Feature, {"explain": nothing}, "`explain` must"),
    (Totals, {"fit": locked}, "must pickle"),
    (Totals, {"fit": keeps("totals", lambda self, p: p.popularity + next(_calls))}, "seed"),
    (Feature, {"load": plugin.Feature.load}, "`load` must.*does not keep"),
    (Feature, {"save": lambda self: {"lengths": set(self.lengths)}}, "only arrays and JSON"),
    (Feature, {"save": lambda self: {"lengths": self.lengths // 2}}, "`load` must"),
    (Feature, {"update": plugin.Feature.update}, "`update` must follow added.*does not keep"),
    (Totals, {"update": nothing}, "`update` must follow added.*a new fit"),
    (Totals, {"fit": keeps("totals", lambda self, p: p.popularity[:10])}, "follow a thesaurus"),
    (Feature, {"load": resaved}, "what `update` learned"),
    (Ranker, {"score": lambda self, table: table.values[:, 0] * np.nan}, "NaN"),
    (Ranker, {"score": lambda self, table: table.grades}, "not look at the grades"),
    (Ranker, {"score": lambda self, table: -table.values[:, 0]}, "relevant rows"),
    (Ranker, {"score": lambda self, t: t.values[:, 0] / len(t)}, "other documents"),
    (Ranker, {"weights": lambda self: np.ones(2)}, "`weights` must"),
    (Ranker, {"dumps": lambda self: f"{self.slope:.2f}"}, "`loads` must restore"),
    (Ranker, {"loads": keeps("slope", lambda self, text: float(text or 0))}, "it took ''"),
    (Ranker, {"train": keeps("slope", lambda self, *tables: 1.0 + next(_calls))}, "seed"),
    (Threshold, {"apply": lambda self, run: run.take(np.flatnonzero(run.sizes))}, "every document"),
    (Threshold, {"apply": lambda self, run: replace(run, labels=0 * run.labels)}, "run lacks"),
    (Threshold, {"apply": lambda self, run: run.top(len(run))}, "other documents"),
    (Threshold, {"fit": keeps("value", lambda self, *runs: self.value + 0.3)}, "fitted before"),
    (Threshold, {"learns": False}, "without `fit`"),
    (Threshold, {"load": nothing}, "`load` must"),
    (Method, {"fit": nothing}, "`fit` must"),
    (Method, {"scores": lambda self, *given: {"trams": 1.0}}, "the label 'trams'"),
    (Method, {"scores": lambda self, *given: {"ports": np.nan}}, "NaN"),
    (Method, {"probabilities": True}, "the probability 2.0"),
    (Method, {"scores": lambda self, d, _: dict.fromkeys(d.labels, 1.0)}, "documents' labels"),
    (Method, {"scores": lambda self, _, batch: {"ports": len(batch)}}, "in its batch"),
    (Method, {"explain": lambda self, *given: []}, "`explain` must"),
    (Method, {"learn": lambda self, corpus: next(_calls)}, "seed"),
    (Method, {"load": nothing}, "`load` must"),
    (Method, {"update": nothing}, "`update` must.*the label 'dairy'"),
]


@pytest.fixture
def run_check(tmp_path):
    (sample := tmp_path / "a.pairs").write_text("cod=fish\nquay=ports\n")
    return lambda base, members: check(
        type("Tried", (base,), {"__doc__": "On trial."} | members), samples=[sample]
    )


@pytest.mark.parametrize("base", dict.fromkeys(base for base, _, _ in FAULTS))
def test_without_the_fault_it_passes_and_is_not_left_registered(base, run_check):
    run_check(base, {})
    kind = "representation" if base in (OfDocuments, OfLabels) else base.__name__.lower()
    assert "tried" not in registry.components("feature" if base is Totals else kind)


@pytest.mark.parametrize(("base", "members", "message"), FAULTS)
def test_a_fault_is_found(base, members, message, run_check):
    with pytest.raises(ContractError, match=f"(?s)Tried breaks a rule.*{message}"):
        run_check(base, members)


def test_options_reach_the_component_and_must_be_settable():
    @dataclass
    class Scaled(Scorer):
        """Counts times a factor."""

        factor: float = 1

        def weights(self, postings, short_query):
            return postings.count * (self.factor or np.nan)

    @dataclass
    class Listed(Scorer):
        """Has an option that nobody can type."""

        words: tuple[str, ...] = ("a",)

    @dataclass
    class Made(Scorer):
        words: str = field(default_factory=str)

    check(Scaled)
    for component, options, message in (
        (Scaled, {"factor": 0}, "NaN"),
        (Listed, None, "An option must be"),
        (Made, None, "no plain default"),
    ):
        with pytest.raises(ContractError, match=message):
            check(component, options=options)


def test_the_plugins_own_error_is_kept_as_the_cause(run_check):
    with pytest.raises(ContractError) as failure:
        run_check(Feature, {"fit": lambda self, profiles: 1 / 0})
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def test_check_needs_a_class_and_a_source_needs_samples():
    with pytest.raises(ContractError, match="not a subclass"):
        check(Scorer())
    with pytest.raises(ContractError, match="samples="):
        check(type("Tried", (Source,), {"__doc__": "On trial."}))


def test_the_checks_need_no_pytest():
    code = "import sys, mltc_toolkit.testing; sys.exit('pytest' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
