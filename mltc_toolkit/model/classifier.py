"""The classifier that `fit`, `predict`, `update` and the Python API share."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import KW_ONLY, dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.labels import LabelMatching, match_labels
from mltc_toolkit.core.progress import log, progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.formats import READING
from mltc_toolkit.methods.base import Method
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import (
    Concepts,
    Labels,
    Texts,
    as_corpus,
    as_documents,
    as_thesaurus,
    check_kind,
    highest_number,
)
from mltc_toolkit.model.suggesting import Suggest
from mltc_toolkit.model.vocabulary_changes import carried_over
from mltc_toolkit.parallel import map_batches
from mltc_toolkit.postprocess.policy import Policy
from mltc_toolkit.registry import registry

_BATCH = 256
_FEWEST_DOCUMENTS = 5


def option_scope(method: str) -> list[str | type[Component]]:
    """The components whose options apply when a method is fitted."""
    return [f"method/{method}", *registry.get("method", method).uses]


@dataclass(eq=False)
class Classifier:
    """Assigns labels to documents, with scikit-learn's habits.

    Documents are plain texts or `Document`s. `options` takes what `--option` takes.
    """

    method: str = "stack"
    _: KW_ONLY
    thesaurus: Concepts | None = None
    language: str = "en"
    options: Mapping[str, Any] | None = None
    seed: int = 0
    jobs: int = 0
    strict: bool = False
    #: Where predictions run: None for threads, "processes", or a Dask scheduler's address.
    scheduler: str | None = None

    def fit(self, documents: Texts, labels: Labels | None = None) -> Self:
        """Learn from texts and their lists of labels, or from labelled `Document`s."""
        settings = self._settings()
        method: Method = registry.create("method", self.method, settings)
        given = None if self.thesaurus is None else as_thesaurus(self.thesaurus, settings)
        corpus, thesaurus = match_labels(as_corpus(documents, labels), given, settings)
        check_kind(corpus, method)
        labelled = sum(bool(document.labels) for document in corpus)
        if labelled < _FEWEST_DOCUMENTS:
            raise MltcError(
                f"Fitting takes at least {_FEWEST_DOCUMENTS} labelled documents; {labelled} of "
                f"the {len(corpus)} given have labels."
            )
        _note_unlabelled(corpus)
        scores = dict(method.fit(corpus, thesaurus))
        self._model = Model(method, thesaurus, given is not None, highest_number(corpus), scores)
        used = {c.name for c in (*self._model.components(), *registry.expand(READING))}
        for idle in settings.options.keys() - used:
            log.warning("This model does not use '%s', so its options have no effect.", idle)
        return self

    def predict(self, documents: Texts) -> list[list[str]]:
        """The ids of each document's decided labels, best first."""
        return [[label.id for label in found.labels] for found in self.suggest(documents)]

    def suggest(
        self,
        documents: Texts,
        *,
        top: int | None = None,
        cutoff: float | None = None,
        explain: bool = False,
        policy: Policy | None = None,
    ) -> Iterator[Suggestions]:
        """Stream each document's decided labels; with `top` or `cutoff`, its ranking instead."""
        rules = (policy or Policy()).rules(self.thesaurus_)
        task = Suggest(self._fitted(), top, cutoff, explain, rules)
        settings = replace(task.model.method.settings, jobs=self.jobs, scheduler=self.scheduler)
        total = len(documents) if isinstance(documents, Sized) else None
        batches = batched(as_documents(documents), _BATCH)

        def stream() -> Iterator[Suggestions]:
            with progress("Labelling", total) as advance:
                for found in map_batches(task, batches, settings):
                    advance(len(found))
                    yield from found

        return stream()

    def score(self, documents: Texts, labels: Labels | None = None) -> float:
        """The mean F1 of the decided label sets."""
        matching = LabelMatching.create(self._fitted().method.settings)
        corpus = list(matching.respell(as_corpus(documents, labels), self.thesaurus_))
        if not any(document.labels for document in corpus):
            raise MltcError("None of the documents has a label to score against.")
        pairs = zip(corpus, self.predict(corpus), strict=True)
        decided = Run.from_documents(replace(d, labels=tuple(found)) for d, found in pairs)
        return evaluate(decided, Run.from_documents(corpus), ["F1"])["F1"]

    def update(
        self,
        documents: Texts = (),
        labels: Labels | None = None,
        *,
        remove: Iterable[str] = (),
        thesaurus: Concepts | None = None,
    ) -> Self:
        """Add documents, replace those with the same ids, remove some, or change the thesaurus."""
        # An update that fails or is interrupted leaves only this copy half changed.
        model, settings = self._fitted().copy(self.jobs), self._settings()
        corpus = as_corpus(documents, labels, model.last_number)
        check_kind(corpus, model.method)
        concepts, closed = model.thesaurus, model.has_thesaurus or thesaurus is not None
        if thesaurus is not None:
            concepts = carried_over(concepts, as_thesaurus(thesaurus, settings))
        if closed:
            corpus = list(LabelMatching.create(settings).respell(corpus, concepts))
        elif new := {label for d in corpus for label in d.labels} - concepts.index.keys():
            concepts = Thesaurus.from_concepts([*concepts, *(Concept(id=i) for i in sorted(new))])
        removed = [remove] if isinstance(remove, str | int) else remove
        model.method.update(corpus, list(map(str, removed)), concepts)
        _note_unlabelled(corpus)
        last = max(model.last_number, highest_number(corpus))
        self._model = replace(model, thesaurus=concepts, has_thesaurus=closed, last_number=last)
        if thesaurus is not None:
            self.thesaurus = concepts
        return self

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model folder. A model that is there stays whole until the new one is."""
        self._fitted().save(Path(folder))

    @classmethod
    def load(
        cls, folder: str | PathLike[str], *, jobs: int = 0, scheduler: str | None = None
    ) -> Self:
        model = Model.load(Path(folder), jobs)
        settings = model.method.settings
        loaded = cls(
            model.method.name,
            thesaurus=model.thesaurus if model.has_thesaurus else None,
            language=settings.language,
            options=model.chosen_options(),
            seed=settings.seed,
            jobs=jobs,
            scheduler=scheduler,
        )
        loaded._model = model
        return loaded

    @property
    def scores_(self) -> Mapping[str, float]:
        """What `fit` measured on training documents that it held out."""
        return self._fitted().scores

    @property
    def thesaurus_(self) -> Thesaurus:
        """The labels that the model knows."""
        return self._fitted().thesaurus

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {parameter.name: getattr(self, parameter.name) for parameter in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        vars(self).update(replace(self, **parameters).get_params())
        return self

    def __sklearn_tags__(self) -> Any:
        """What scikit-learn's searches and cross-validation ask of an estimator."""
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(string=True))

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            raise MltcError("The classifier has no model yet. Call fit, or Classifier.load.")
        return self._model

    def _settings(self) -> Settings:
        options = registry.options(self.options or {}, [*option_scope(self.method), *READING])
        return Settings(
            language=self.language,
            seed=self.seed,
            jobs=self.jobs,
            strict=self.strict,
            options=options,
        )


def _note_unlabelled(corpus: Corpus) -> None:
    if unlabelled := sum(not document.labels for document in corpus):
        log.warning("%d documents have no label, and teach that none applies.", unlabelled)
