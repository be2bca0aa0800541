import numpy as np
import pytest

from mltc_toolkit import Classifier, Document, MltcError, Policy, read_documents


@pytest.fixture(scope="module")
def documents(examples):
    return list(read_documents(examples / "documents.jsonl"))


@pytest.fixture(scope="module", params=["stack", "svm", "br"])
def folder(request, documents, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / request.param
    Classifier(request.param, thesaurus=examples / "thesaurus.ttl").fit(documents[:170]).save(path)
    return path


def labels(found):
    return [[label.id for label in own.labels] for own in found]


def test_scores_become_probabilities_and_nothing_else_changes(folder, documents, tmp_path):
    model, recent = Classifier.load(folder), documents[170:]
    before = labels(model.suggest(recent)), labels(model.suggest(recent, top=9))
    model.calibrate(recent).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    assert (labels(model.suggest(recent)), labels(model.suggest(recent, top=9))) == before
    pairs = [
        (label.score, label.id in document.labels)
        for document, found in zip(recent, model.suggest(recent, cutoff=0.2), strict=True)
        for label in found.labels
    ]
    promised, right = np.mean(pairs, axis=0)
    assert promised == pytest.approx(right, abs=0.06)
    assert model.provenance_.updates[-1].action == "calibrate"


@pytest.mark.parametrize(
    "policy", [Policy(), Policy(exclude="transport", most_specific=True, max=1)]
)
def test_the_labels_at_a_precision_are_those_that_were_promised(folder, documents, policy, caplog):
    model, recent = Classifier.load(folder).calibrate(documents[170:]), documents[170:]
    with caplog.at_level("INFO", "mltc_toolkit"):
        given = labels(model.suggest(recent, precision=0.5, policy=policy))
    right = [label in d.labels for d, own in zip(recent, given, strict=True) for label in own]
    assert np.mean(right) > 0.5
    assert (
        f"{sum(map(bool, given))} got labels by this rule, and {np.mean(right):.1%}" in caplog.text
    )
    assert not any(labels(model.suggest(recent, precision=0.999, policy=policy)))
    assert "none can be shown to reach precision 0.999" in caplog.text


@pytest.mark.parametrize("folder", ["stack"], indirect=True)
def test_no_precision_is_promised_without_evidence(folder, documents):
    model = Classifier.load(folder)
    with pytest.raises(MltcError, match="Run calibrate first"):
        model.suggest(["Ferry"], precision=0.5)
    with pytest.raises(MltcError, match="170 have labels, and 0 of those are new"):
        model.calibrate([*documents[:170], Document(id="x", text="Ferry")])
    model.calibrate(documents[170:]).update(documents[-1:])
    with pytest.raises(MltcError, match="updated after it was calibrated"):
        model.suggest(["Ferry"], precision=0.5)


def test_a_narrow_policy_still_finds_labels(folder, documents):
    found = Classifier.load(folder).suggest(
        documents[170:200], top=1, policy=Policy(only="ferries")
    )
    assert labels(found) == [["ferries"]] * 30
