import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.formats import read_documents
from mltc_toolkit.model.classifier import Classifier
from mltc_toolkit.training.set import TrainingSet

BASELINES = "svm", "jex", "bm25-titles"


@pytest.fixture(scope="module")
def corpus(examples):
    return list(read_documents(examples / "documents.jsonl"))


def fitted(name, corpus, settings=None, **options):
    settings = settings or Settings()
    method = registry.create("method", name, settings, **options)
    method.fit(*match_labels(corpus, None, settings))
    return method


def test_the_svms_probabilities_add_up_to_the_number_of_labels(corpus):
    ranking = fitted("svm", corpus[:240]).predict(corpus[240:], 100).ranking
    assert ranking.scores.sum() == pytest.approx(sum(len(d.labels) for d in corpus[240:]), rel=0.25)


def test_the_svm_takes_ready_made_features_on_any_scale():
    documents = [
        Document(id=str(n), features={f"f{n % 3}": 1e6, "all": 1e5}, labels=(f"l{n % 3}",))
        for n in range(30)
    ]
    assert Classifier("svm").fit(documents).predict(documents[:3]) == [["l0"], ["l1"], ["l2"]]


def jex_by_hand(corpus, text, floor, fewest_documents):
    """The published steps, word by word."""
    overall = Counter(word for document in corpus for word in document.text.split())
    size, uses = overall.total(), Counter(label for d in corpus for label in d.labels)
    votes = Counter()
    for document in corpus:
        length = len(document.text.split())
        for word, x in Counter(document.text.split()).items():
            y = overall[word]
            rate = (x + y) / (length + size)
            g2 = 2 * (x * math.log(x / (length * rate)) + y * math.log(y / (size * rate)))
            for label in document.labels:
                if x / length > y / size and g2 >= floor and uses[label] >= fewest_documents:
                    votes[label, word] += 1 / len(document.labels)
    spread, profiles = Counter(word for _, word in votes), {}
    for (label, word), vote in votes.items():
        weight = vote * math.log(1 + max(spread.values()) / (10 * spread[word]))
        profiles.setdefault(label, {})[word] = weight
    mean_size, measures = len(votes) / len(profiles), {}
    for label, profile in profiles.items():
        shared = [word for word in text.split() if word in profile]
        dot = sum(profile[word] for word in shared)
        okapi = sum(
            max(0, math.log((len(profiles) - spread[word] + 0.5) / (spread[word] + 0.5)))
            * profile[word]
            / (profile[word] + len(profile) / mean_size)
            for word in shared
        )
        if shared:
            measures[label] = dot / math.hypot(*profile.values()), okapi, dot
    values = np.array(list(measures.values()))
    return dict(zip(measures, values / values.max(axis=0) @ [0.61, 0.21, 0.18], strict=True))


@pytest.mark.parametrize(("floor", "fewest_documents"), [(2, 1), (5, 8)])
def test_jex_follows_the_published_steps(corpus, floor, fewest_documents):
    settings = Settings(options={"shared/analysis": {"analyzer": "plain"}})
    plain = [
        replace(d, title="", text=" ".join(filter(str.isalpha, d.text.lower().split())))
        for d in corpus[:151]
    ]
    options = {"stop_words": 0, "min_likelihood": floor, "min_documents": fewest_documents}
    found = fitted("jex", plain[:150], settings, **options).predict(plain[150:], 100).ranking
    expected = jex_by_hand(plain[:150], plain[150].text, floor, fewest_documents)
    assert len(expected) > 3
    assert found.ranking(0) == pytest.approx(expected, rel=1e-4)


def test_bm25_titles_is_the_papers_third_feature(corpus):
    taught, thesaurus = match_labels(corpus[:250], None, Settings())
    plan = Plan.of(["3"], Settings(), candidates="all", normalization="none")
    extractor = Extractor.fit(plan, TrainingSet.of(taught, thesaurus, Settings()))
    table = extractor.table(corpus[250:])
    expected = table.to_run(table.values[:, 0])
    found = fitted("bm25-titles", taught).predict(corpus[250:], 100).ranking
    assert found.to_dict() == expected.where(expected.scores > 0).to_dict()


@pytest.mark.parametrize("name", BASELINES)
def test_a_saved_model_predicts_the_same_whatever_the_jobs_and_the_batch(name, corpus, tmp_path):
    first = Classifier(name, jobs=1).fit(corpus[:250])
    Classifier(name, jobs=2).fit(corpus[:250]).save(tmp_path / "model")
    loaded, new = Classifier.load(tmp_path / "model"), [*corpus[250:], Document(id="empty")]
    expected = list(first.suggest(new, top=7))
    assert [found for d in new for found in loaded.suggest([d], top=7)] == expected
    assert loaded.predict(new) == first.predict(new)


@pytest.mark.parametrize("name", BASELINES)
def test_the_commands_fit_predict_and_explain(name, cli, examples, tmp_path):
    thesaurus = examples / "thesaurus.ttl"
    cli("fit", examples / "documents.jsonl", "--thesaurus", thesaurus, "--method", name, "-o", "m")
    (tmp_path / "new.jsonl").write_text('{"text": "Reeds polish the effluent"}\n')
    labels = json.loads(cli("predict", "m", "new.jsonl", "--top", 3, "--explain").out)["labels"]
    sewage = next(label for label in labels if label["id"] == "sewage")
    assert "effluent" in sewage["explanation"]["words"]


def test_jex_and_bm25_decide_on_the_median_number_of_labels(corpus):
    median = int(np.median([len(document.labels) for document in corpus]))
    assert set(fitted("jex", corpus).predict(corpus[:20], 1).decided.sizes) == {median}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bm25-titles", {}, "needs titles"),
        ("jex", {"min-words": 100}, "found no keyword"),
        ("svm", {"c": 0}, "svm.c must be"),
    ],
)
def test_what_cannot_work_is_refused(name, options, message):
    with pytest.raises(MltcError, match=message):
        Classifier(name, options=options).fit(["a b", "c d"] * 3, [["x"], ["y"]] * 3)
