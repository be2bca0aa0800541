"""A download holds exactly what people decided, and each format teaches `update` the same."""

import json
from dataclasses import dataclass, field

import pymarc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mltc_toolkit import Classifier, Document, read_documents
from mltc_toolkit.formats.files.opening import InputFile

#: Each record's id, title and the subjects that it comes with.
CATALOGUE = [
    ("-17", "+44 helpline for ferry passengers", ["ferries"]),
    ("b2", "Bus routes are redrawn", ["buses", "ports"]),
    ("b3", "=Harbour dues", []),
]
LABELS = ["ferries", "ports", "buses"]
NAMES = st.sampled_from(["Anna", "anna", "Ben", "Åsa"])
ROWS = st.integers(0, len(CATALOGUE) - 1)
VERDICTS = st.tuples(st.sampled_from(LABELS), st.sampled_from(["accept", "reject", "reject", None]))
STEPS = st.sampled_from(["finish", "finish", "skip", "reopen", "remove", "restore"])
ACTS = st.lists(st.tuples(NAMES, ROWS, VERDICTS | STEPS), min_size=8, max_size=16)


@dataclass
class Expected:
    """One record, as the manual describes it."""

    given: list
    #: By person and label.
    verdicts: dict = field(default_factory=dict)
    is_finished: bool = False
    is_removed: bool = False

    def teaches(self):
        said = {label: set() for label in LABELS}
        for (_, label), verdict in self.verdicts.items():
            said[label] |= {verdict} - {None}
        is_touched = self.is_finished or any(said.values())
        if self.is_removed or not is_touched or {"accept", "reject"} in said.values():
            return None
        rejected = {label for label in LABELS if "reject" in said[label]}
        accepted = {label for label in LABELS if "accept" in said[label]} | set(self.given)
        labels = accepted - rejected
        return labels, rejected, self.is_finished and not labels, not self.is_finished


@pytest.fixture(scope="module")
def export(marc_record):
    return b"".join(marc_record(key, title, *subjects) for key, title, subjects in CATALOGUE)


def taught(content, name, thesaurus):
    def spelled(labels):
        return {thesaurus.ids[thesaurus.find(label)] for label in labels}

    documents = list(read_documents(InputFile.from_bytes(name, content), thesaurus=thesaurus))
    found = {
        (d.id, d.title): (spelled(d.labels), spelled(d.rejected), d.none_applies, d.unfinished)
        for d in documents
    }
    assert len(found) == len(documents)
    return found


@settings(max_examples=20)
@given(acts=ACTS)
def test_each_format_holds_exactly_the_decisions(
    acts, projects, app_for, reviewer, export, tmp_path_factory
):
    with app_for(projects, tmp_path_factory.mktemp("desk") / "reviews.sqlite") as api:
        head = reviewer(api, "Head")
        batch = head.upload("export.mrc", export)["batch"]["id"]
        again = head.upload_documents({"id": key, "title": title} for key, title, _ in CATALOGUE)
        expected = [Expected(subjects) for *_, subjects in CATALOGUE]
        # Ben works in the second batch, which has the same records.
        ids = {one: [record["id"] for record in head.records(one)] for one in (batch, again)}
        for name, row, act in acts:
            person = reviewer(api, name)
            record = ids[again if name == "Ben" else batch][row]
            if act in ("remove", "restore"):
                person("PUT" if act == "remove" else "DELETE", f"records/{record}/removed")
                expected[row].is_removed = act == "remove"
            elif isinstance(act, str):
                person("POST", f"records/{record}/{act}")
                if act != "skip":
                    expected[row].is_finished = act == "finish"
            else:
                label, verdict = act
                person(
                    "POST",
                    f"records/{record}/verdicts",
                    json=[{"label": label, "verdict": verdict}],
                )
                expected[row].verdicts[name.lower(), label] = verdict

        wanted = {
            (key, title): lesson
            for (key, title, _), record in zip(CATALOGUE, expected, strict=True)
            if (lesson := record.teaches())
        }
        contents = head("GET", "download/contents").json()
        assert contents["finished"] + contents["unfinished"] == len(wanted)
        assert contents["without_labels"] == sum(lesson[2] for lesson in wanted.values())
        files = {
            "all.jsonl": head.download(None),
            "a.csv": head.download(again, format="csv"),
            "a.mrc": head.download(batch, format="marc", only_reviewed=True),
        }
    thesaurus = projects.by_id["news"].thesaurus
    for name, response in files.items():
        assert response.headers["x-reviewed-records"] == str(len(wanted))
        assert not wanted or taught(response.content, name, thesaurus) == wanted, name


@pytest.fixture
def ana(projects, app_for, reviewer, tmp_path):
    with app_for(projects, tmp_path / "reviews.sqlite") as api:
        yield reviewer(api, "Ana")


def test_update_makes_the_same_model_of_each_format(ana, export, models, tmp_path):
    batch = ana.upload("export.mrc", export)["batch"]["id"]
    first, second, third = (record["id"] for record in ana.records(batch))
    ana.finish(first, "tourism")
    ana.judge(second, "ports", "reject")
    ana.finish(third)
    probes = [Document(id=key, title=title) for key, title, _ in CATALOGUE]
    before = list(Classifier.load(models / "news").suggest(probes, top=5))
    rankings = []
    for form, name in [("jsonl", "a.jsonl"), ("csv", "a.csv"), ("marc", "a.mrc")]:
        (tmp_path / name).write_bytes(ana.download(batch, format=form).content)
        model = Classifier.load(models / "news")
        model.update(read_documents(tmp_path / name, thesaurus=model.thesaurus_))
        rankings.append(list(model.suggest(probes, top=5)))
    assert rankings[0] == rankings[1] == rankings[2] != before


def test_a_skipped_record_teaches_only_its_verdict(
    ana, models, examples, new_documents, cli, tmp_path
):
    def scores(model):
        lines = cli("predict", model, "reviewed.jsonl", "--top", 58).out.splitlines()
        return [
            {label["id"]: label["score"] for label in json.loads(line)["labels"]} for line in lines
        ]

    training = next(read_documents(examples / "documents.jsonl"))
    known = {"id": training.id, "title": training.title, "text": training.text}
    batch = ana.upload_documents([new_documents[1], known])
    for record in ana.records(batch):
        ana.judge(record["id"], "tourism", "reject")
        ana("POST", f"records/{record['id']}/skip")
    (tmp_path / "reviewed.jsonl").write_bytes(ana.download(batch).content)
    cli("update", models / "news", "reviewed.jsonl", "-o", "updated", "--strict")
    for before, after in zip(scores(models / "news"), scores("updated"), strict=True):
        assert "tourism" not in after
        best = max(before, key=before.get)
        assert after[best] > before[best] - 0.1


def test_an_earlier_runs_subjects_are_judged_like_any_other(
    ana, marc_record, models, cli, tmp_path
):
    titles = ["The ferry fare rises for island crossings", "New ferry sailings to the island"]
    (tmp_path / "new.mrc").write_bytes(b"".join(map(marc_record, "ab", titles)))
    cli("predict", models / "news", "new.mrc", "-o", "enriched.mrc")
    batch = ana.upload("enriched.mrc", (tmp_path / "enriched.mrc").read_bytes())["batch"]["id"]
    first, second = (record["id"] for record in ana.records(batch))
    listed = {label["id"]: label for label in ana("GET", f"records/{first}").json()["labels"]}
    assert (listed["ferries"]["hint"], listed["ferries"]["outcome"]) == ("earlier", None)
    ana.finish(first)
    ana.finish(second, "ferries")
    emptied, kept = pymarc.MARCReader(ana.download(batch, format="marc").content)
    assert emptied.get_fields("650", "883") == kept.get_fields("883") == []
    assert [subject["a"] for subject in kept.get_fields("650")] == ["Ferries"]


def test_an_audits_findings_are_listed_and_count_only_once_judged(ana):
    findings = {"audit_doubtful": ["buses"], "audit_missing": ["beekeeping"], "by": "Aho"}
    sent = {"id": "a", "text": "The ferry sails", "labels": ["buses", "ferries"]}
    batch = ana.upload_documents([{**sent, "metadata": findings}])
    record = ana.next(batch)
    labels = ana("GET", f"records/{record}").json()["labels"]
    assert {label["id"]: (label["hint"], label["outcome"]) for label in labels} == {
        "buses": ("doubtful", "accept"),
        "ferries": (None, "accept"),
        "beekeeping": ("missing", None),
    }
    ana.finish(record)
    assert ana.downloaded(batch) == [{**sent, "metadata": {"by": "Aho"}}]
