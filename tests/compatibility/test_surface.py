"""Every name, member, argument, flag and option that release 0.1.0 documented is still there.

`release/surface.json` was recorded from that release. In it, `*name` is keyword-only, `name=` has a
default, and `[linear.]passes` is an option that could be written without its component.
"""

import dataclasses
import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_command

from mltc_toolkit import Classifier, read_documents
from mltc_toolkit.cli.app import build_app
from mltc_toolkit.core.options import by_name, option_fields
from mltc_toolkit.formats import READING
from mltc_toolkit.model.fitted import option_scope
from mltc_toolkit.plugin import Feature, InputFile
from mltc_toolkit.registry import registry

SURFACE = json.loads((Path(__file__).parent / "release/surface.json").read_text())


def test_names_and_members_exist():
    missing = []
    for path in SURFACE["names"]:
        owner, _, member = path.partition(":")[2].partition(".")
        module = resolve_name(path.partition(":")[0])
        assert owner in module.__all__
        found = Classifier() if owner == "Classifier" else getattr(module, owner)
        fields = dataclasses.fields(found) if dataclasses.is_dataclass(found) else ()
        if member and member not in {*dir(found), *(field.name for field in fields)}:
            missing.append(path)
    assert not missing


def test_calls_that_were_valid_still_are():
    for path, arguments in SURFACE["names"].items():
        if arguments is None:
            continue
        signature = inspect.signature(resolve_name(path))
        positional = [each.strip("=") for each in arguments if each[0] != "*"]
        assert list(signature.parameters)[: len(positional)] == positional, path
        keywords = [each.strip("*=") for each in arguments if each[0] == "*"]
        assert set(keywords) <= set(signature.parameters), path
        signature.bind(*positional, **dict.fromkeys(keywords))
        signature.bind(**{each.strip("*"): None for each in arguments if each[-1] != "="})


@pytest.mark.parametrize("name", SURFACE["flags"])
def test_a_command_has_its_flags(name):
    command = get_command(build_app())
    for word in name.split():
        command = command.get_command(None, word)
    assert set(SURFACE["flags"][name]) <= {flag for each in command.params for flag in each.opts}


@pytest.mark.parametrize("kind", SURFACE["components"])
def test_the_components_exist(kind):
    assert set(SURFACE["components"][kind]) <= set(registry.components(kind))


@pytest.mark.parametrize("method", SURFACE["options"])
def test_each_option_reaches_its_component(method):
    scope = [*option_scope(method), *READING]
    defaults = {
        f"{component.name}.{name}": field.default
        for component in registry.expand(scope)
        for name, field in option_fields(component).items()
    }
    for option in SURFACE["options"][method]:
        full = option.replace("[", "").replace("]", "")
        for written in {full, option.rpartition("]")[2]}:
            resolved = by_name(registry.options({written: defaults[full]}, scope))
            assert full.rpartition(".")[0] in {key.rpartition("/")[2] for key in resolved}, written


class Probe(Feature):
    """Uses each member of the objects that only a running plugin gets."""

    name = "probe"
    reads = ("popularity",)

    def fit(self, profiles):
        self.size = len(profiles.documents)
        shape = self.size, len(profiles.thesaurus)
        assert profiles.assigned.shape == shape == profiles.by_label.shape[::-1]
        assert profiles.popularity.sum() == profiles.assigned.sum()
        assert len(profiles.ids) == len(profiles.titles) == len(profiles.days) == self.size
        field = profiles.field("text")
        assert field.weigh(field.counts).shape == field.counts.shape
        assert field.counts.shape[0] == self.size and field.vocabulary is not None
        assert (self.settings.language, self.settings.seed, self.settings.strict) == (
            "en",
            0,
            False,
        )
        assert self.settings.cores == 1 and self.inputs["popularity"].name == "popularity"

    def update(self, profiles):
        added = profiles.added.documents
        assert len(profiles.kept) + len(added) == len(profiles.ids)
        assert len(profiles.added.texts("text")) == len(added)
        self.size = len(profiles.ids)

    def save(self):
        return {"size": self.size}

    def load(self, state, profiles):
        self.size = state["size"]

    def score(self, batch):
        count = len(batch.documents)
        assert len(batch.offsets) == count + 1 and len(batch.rows) == len(batch.labels)
        assert len(batch.texts("text")) == batch.vectors("text").shape[0] == count
        assert len(batch.values("popularity")) == len(batch.labels)
        assert batch.shared("probe's own", lambda: 7) == 7
        similar = batch.vectors("text") @ batch.profiles.field("text").counts.T
        return batch.pick(similar @ batch.profiles.assigned)


def test_a_feature_gets_the_documented_batch_and_profiles(examples):
    corpus = list(read_documents(examples / "documents.jsonl"))
    with registry.including("feature", Probe):
        model = Classifier(options={"features": "strong,probe"}, jobs=1).fit(corpus[:30])
        model.update(corpus[30:32], remove=[corpus[0].id])
        assert all(model.predict(corpus[32:35]))


def test_an_input_file_has_its_name(examples):
    assert InputFile(examples / "thesaurus.ttl").name.endswith("thesaurus.ttl")
