"""The classifier that `fit`, `predict`, `update` and the Python API share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.options import by_name, flattened
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.registry import Choice, registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.given import NamedRuns, named_runs
from mltc_toolkit.formats.thesauri.moves import read_moves
from mltc_toolkit.model.calibrating import calibrate_model
from mltc_toolkit.model.calibration import Coverage
from mltc_toolkit.model.checking import check_update
from mltc_toolkit.model.encoder import with_encoder
from mltc_toolkit.model.estimator import Estimator
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.fitting import fit_model, update_model
from mltc_toolkit.model.inputs import (
    Concepts,
    Labels,
    Texts,
    as_corpus,
    as_documents,
    as_shards,
    as_thesaurus,
    file_name,
    known_count,
    needs_reader,
    paths_of,
)
from mltc_toolkit.model.provenance import Provenance
from mltc_toolkit.model.reading import for_later_files
from mltc_toolkit.model.suggesting import Suggest, calibration_of, stream_runs, stream_suggestions
from mltc_toolkit.model.targets import (
    Classes,
    Indicators,
    LabelLists,
    Predicted,
    Targets,
    is_indicator_matrix,
    targets_of,
)
from mltc_toolkit.model.vocabulary_changes import changes_between, report
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.postprocess.policy import Policy
from mltc_toolkit.runs.postprocess.precision import USUAL_CONFIDENCE
from mltc_toolkit.training.runs import checked_against, spelled_runs


class Classifier(Estimator):
    """Assigns labels to documents. It is a scikit-learn estimator.

    Documents are texts, `Document`s, a DataFrame, a Hugging Face `Dataset`, a file's name or a
    list of `Path`s. Labels are a list of ids or one class for each document, or an indicator
    matrix.

    Args:
        method: A method's name or class.
        thesaurus: A file, a `Thesaurus`, or a list of names or `Concept`s. Without one, the labels
            are those of the documents.
        language: The documents' languages as ISO 639 codes, such as "de,en". By default they are
            found from the texts.
        encoder: A pretrained sentence encoder, as a folder or a name on the Hugging Face Hub. It
            needs the plugin mltc-embeddings.
        options: What `--option` takes, as `{"linear.c": 0.5}` or `{"linear": {"c": 0.5}}`. A
            component's class may stand for its name: `{"features": ["auto", MyFeature]}`.
        seed: The seed of every random choice.
        jobs: Cores to use; 0 is all of them. Results never depend on it.
        strict: Stop at problems in the input that are otherwise counted in a warning.
        scheduler: Where batches run: None for threads, "processes", or a Dask scheduler's address.
        **nested: Options as scikit-learn spells them, such as `linear__c=0.5`.

    Examples:
        >>> model = Classifier(thesaurus="examples/thesaurus.ttl").fit("examples/documents.jsonl")
        >>> "ferries" in model.predict(["Ferry fares to the islands will rise in May."])[0]
        True
    """

    def __init__(
        self,
        method: Choice = "stack",
        *,
        thesaurus: Concepts | None = None,
        language: str = "auto",
        encoder: str | PathLike[str] | None = None,
        options: Mapping[str, Any] | None = None,
        seed: int = 0,
        jobs: int = 0,
        strict: bool = False,
        scheduler: str | None = None,
        **nested: Any,
    ) -> None:
        self.method = method
        self.thesaurus = thesaurus
        self.language = language
        self.encoder = encoder
        self.options = options
        self.seed = seed
        self.jobs = jobs
        self.strict = strict
        self.scheduler = scheduler
        self.set_params(**nested)

    def fit(
        self,
        documents: Texts = (),
        labels: Labels | None = None,
        *,
        run_feature: NamedRuns | None = None,
    ) -> Self:
        """Learn from labelled documents. With a thesaurus, `stack` can do without any.

        Args:
            documents: They bring their own labels, unless `labels` is given.
            labels: A list of ids or one class for each document, or an indicator matrix. Its
                columns are a DataFrame's names, else the thesaurus's concepts, else numbers.
            run_feature: Other systems' runs on these documents, as `{name: run}`, whose scores
                become features. Those systems must not have been trained on them. Every method
                that labels documents then takes the same systems' runs on those.
        """
        settings = Settings(
            language=self.language,
            seed=self.seed,
            jobs=self.jobs,
            strict=self.strict,
            scheduler=self.scheduler,
            options=with_encoder(self._resolved_options(), self.encoder, self.method),
        )
        method = registry.create("method", self.method, settings)
        given = None if self.thesaurus is None else as_thesaurus(self.thesaurus, settings)
        paths = paths_of(documents)
        if needs_reader(documents):
            documents = read_documents(documents, settings, given, each_row=labels is not None)
        targets = targets_of(labels, given)
        if isinstance(targets, Indicators):
            labels = targets.label_lists(labels)
        corpus = as_shards(documents, labels)
        runs = named_runs(run_feature, settings)
        with progress(f"Fitting '{method.name}'"):
            model = fit_model(method, corpus, given, file_name(self.thesaurus), runs, paths)
        self._model = replace(model, targets=targets)
        return self

    def predict(self, documents: Texts, *, run_feature: NamedRuns | None = None) -> Predicted:
        """Decide on each document's labels.

        Returns:
            A list of ids for each document, best first. If `fit` was given one class for each
                document, an array of those; if an indicator matrix, one with the same columns.
        """
        targets = self._fitted().targets
        decided = self._decided(documents, run_feature)
        if targets is None:
            return LabelLists(map(list, decided))
        return targets.predicted(decided, self.thesaurus_)

    @property
    def predict_proba(self) -> Callable[..., np.ndarray]:
        """`predict_proba(documents)`: a row for each document, and a column for each of `classes_`.

        Labels that are not among a document's candidates get 0. Only methods whose scores are
        probabilities have it. For a large thesaurus, `suggest` takes far less memory.
        """
        if self.__sklearn_is_fitted__():
            method: Any = self._model.method
            probabilities = self._model.probabilities
        else:
            method = registry.get("method", registry.name_of(self.method, "method"))
            probabilities = method.probabilities
        if not probabilities:
            raise AttributeError(
                f"'{method.name}' gives no probabilities. Use suggest, or calibrate."
            )

        def predict_proba(documents: Texts, *, run_feature: NamedRuns | None = None) -> np.ndarray:
            scores = self._scores(documents, run_feature, top=len(self.thesaurus_))
            return self._targets().probabilities(scores, self.thesaurus_)

        return predict_proba

    def suggest(
        self,
        documents: Texts,
        *,
        top: int | None = None,
        cutoff: float | None = None,
        explain: bool = False,
        policy: Policy | None = None,
        label_language: str | None = None,
        precision: float | None = None,
        confidence: float = USUAL_CONFIDENCE,
        back_off: float | None = None,
        run_feature: NamedRuns | None = None,
    ) -> Iterator[Suggestions]:
        """Stream each document's decided labels, with their names and scores.

        Args:
            documents: Their own labels are never looked at.
            top: Give this many of the best labels, not the decided set.
            cutoff: Give the labels that score at least this, not the decided set.
            explain: Add the features, words and documents behind each label.
            policy: Rules on which labels may be given.
            label_language: The language of the names. By default it is the model's main one.
            precision: Give only labels of which this share is right, with statistical confidence.
                It takes `calibrate` first. If no labels can meet it, a warning says so.
            confidence: How sure it must be that the precision is met.
            back_off: Give the most specific class that is right with this probability.
            run_feature: The runs on these documents of the systems that `fit` was given.
        """
        rules = (policy or Policy()).rules(self.thesaurus_)
        model = self._with_runs(run_feature)
        task = Suggest(model, top, cutoff, explain, rules, label_language, back_off)
        task = task.at_precision(precision, confidence)
        return stream_suggestions(task, *self._stream(documents, model))

    def rank(
        self,
        documents: Texts,
        *,
        top: int | None = None,
        cutoff: float | None = None,
        policy: Policy | None = None,
        precision: float | None = None,
        confidence: float = USUAL_CONFIDENCE,
        back_off: float | None = None,
        run_feature: NamedRuns | None = None,
    ) -> Iterator[Run]:
        """The labels and scores of `suggest`, as a run for each batch of documents.

        It is faster for deep rankings. `Run.concatenate` joins the runs.
        """
        rules = (policy or Policy()).rules(self.thesaurus_)
        model = self._with_runs(run_feature)
        task = Suggest(model, top, cutoff, False, rules, back_off=back_off)
        task = task.at_precision(precision, confidence)
        return stream_runs(task, *self._stream(documents, model))

    def score(
        self,
        documents: Texts,
        labels: Labels | None = None,
        *,
        run_feature: NamedRuns | None = None,
    ) -> float:
        """The mean F1 of the decided sets, which for one label each is the accuracy.

        The arguments are those of `fit`.
        """
        matching = LabelMatching.create(self._fitted().method.settings)
        corpus = as_corpus(
            self._read(documents, each_row=labels is not None), self._label_lists(labels)
        )
        corpus = list(matching.respell(corpus, self.thesaurus_))
        if not any(document.labels for document in corpus):
            raise MltcError("None of the documents has a label to score against.")
        pairs = zip(corpus, self._decided(corpus, run_feature), strict=True)
        decided = Run.from_documents(replace(d, labels=tuple(found)) for d, found in pairs)
        return evaluate(decided, Run.from_documents(corpus), ["F1"])["F1"]

    def update(
        self,
        documents: Texts = (),
        labels: Labels | None = None,
        *,
        remove: Iterable[str] = (),
        thesaurus: Concepts | None = None,
        moves: Mapping[str, str] | str | PathLike[str] | None = None,
        check: Texts | None = None,
        force: bool = False,
    ) -> Self:
        """Change the model without fitting again. If that fails, it stays as it was.

        Args:
            documents: New documents, and revisions of those that the model has.
            labels: Their labels, as in `fit`.
            remove: The ids of documents to forget.
            thesaurus: The thesaurus's new version. `changes_` then lists how it differs.
            moves: Successors for concepts that are gone, as `{old: new}` or a file.
            check: Labelled documents. If the update is significantly worse on them, it fails.
            force: A document replaces the one with its id, whatever its text and labels.
        """
        paths = paths_of(documents)
        model, settings = self._fitted(), self._reading_settings()
        given = None if thesaurus is None else as_thesaurus(thesaurus, settings)
        documents = self._read(documents, given, each_row=labels is not None)
        corpus = as_corpus(documents, self._label_lists(labels), model.last_number)
        removed = list(map(str, [remove] if isinstance(remove, str | int) else remove))
        if isinstance(moves, str | PathLike):
            moves = read_moves(InputFile(moves, settings))
        file = file_name(thesaurus)
        updated = update_model(
            model, corpus, removed, given, file, moves or {}, settings, paths, force
        )
        if check is not None:
            check_update(model, updated, as_corpus(self._read(check, updated.thesaurus)), settings)
        self._model = updated
        if thesaurus is not None or moves is not None:
            self.thesaurus = self._model.thesaurus
            self.changes_ = changes_between(model.thesaurus, self._model.thesaurus)
            report(self.changes_)
        return self

    def calibrate(
        self,
        documents: Texts,
        labels: Labels | None = None,
        *,
        run_feature: NamedRuns | None = None,
    ) -> Self:
        """Refit the probabilities, and enable `suggest(precision=...)` until the next update.

        The labels' order and the decided sets stay as they are.

        Args:
            documents: Recent labelled documents that the model has not learned from.
            labels: Their labels, as in `fit`.
            run_feature: The runs on these documents of the systems that `fit` was given.
        """
        corpus = as_corpus(
            self._read(documents, each_row=labels is not None), self._label_lists(labels)
        )
        model = self._with_runs(run_feature)
        corpus = list(checked_against(model.runs, corpus, self.strict))
        settings = replace(self._reading_settings(), scheduler=self.scheduler)
        calibrated = calibrate_model(model, corpus, settings)
        self._model = replace(calibrated, method=self._fitted().method, runs={})
        return self

    def coverage(self, confidence: float = USUAL_CONFIDENCE) -> list[Coverage]:
        """What each of the usual precisions gives, on the documents that `calibrate` saw."""
        return list(calibration_of(self._fitted()).coverage(confidence))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model folder. A model that is there is kept as an earlier version."""
        with progress("Writing the model"):
            saved = self._fitted().save(Path(folder))
        self._model = replace(self._model, saved=saved)

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        jobs: int = 0,
        scheduler: str | None = None,
        components: Sequence[type[Component]] = (),
        version: int | None = None,
    ) -> Self:
        """Open a model folder, and check its files against their checksums.

        Args:
            folder: What `save` or the `fit` command wrote.
            jobs: Cores to use; 0 is all of them.
            scheduler: Where batches run.
            components: The classes that the model was given in place of names.
            version: One of the versions that the folder keeps, in place of the current one.
        """
        return cls._of(Model.load(Path(folder), jobs, components, version), scheduler)

    @classmethod
    def _of(cls, model: Model, scheduler: str | None) -> Self:
        settings = model.method.settings
        options = model.chosen_options() | flattened(by_name(for_later_files(model.reading, {})))
        loaded = cls(
            model.method.name,
            thesaurus=model.thesaurus if model.has_thesaurus else None,
            language=settings.language,
            encoder=options.pop("encoder.model", None),
            options=options,
            seed=settings.seed,
            jobs=settings.jobs,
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

    @property
    def classes_(self) -> np.ndarray:
        """The label of each column of `predict_proba`, and of an indicator matrix."""
        return self._targets().classes(self.thesaurus_)

    @property
    def provenance_(self) -> Provenance:
        """When the model was fitted and on what, and its updates since."""
        return self._fitted().provenance

    def _stream(
        self, documents: Texts, model: Model
    ) -> tuple[Iterable[Document], int | None, Settings]:
        """The documents to label, their number if it is known, and where the work runs."""
        settings = replace(self._fitted().method.settings, jobs=self.jobs, scheduler=self.scheduler)
        documents = self._read(documents, each_row=True)
        stream = checked_against(model.runs, as_documents(documents), self.strict)
        return stream, known_count(documents), settings

    def _with_runs(self, given: NamedRuns | None) -> Model:
        runs = named_runs(given, self._reading_settings()) if given else {}
        return self._fitted().with_runs(spelled_runs(runs, self.thesaurus_))

    def _scores(
        self, documents: Texts, runs: NamedRuns | None, top: int | None = None
    ) -> list[dict[str, float]]:
        found = self.suggest(documents, top=top, run_feature=runs)
        return [{label.id: label.score for label in document.labels} for document in found]

    def _decided(self, documents: Texts, runs: NamedRuns | None) -> list[dict[str, float]]:
        """An array of classes has no place for a document without one, so it gets a guess."""
        targets = self._fitted().targets
        if not isinstance(targets, Classes) or targets.has_gaps:
            return self._scores(documents, runs)
        return [best or {targets.commonest: 0.0} for best in self._scores(documents, runs, top=1)]

    def _targets(self) -> Targets:
        return self._fitted().targets or Indicators(self.thesaurus_.ids)

    def _label_lists(self, labels: Labels | None) -> Labels | None:
        if not is_indicator_matrix(labels):
            return labels
        layout = self._targets()
        if hasattr(labels, "columns") or not isinstance(layout, Indicators):
            layout = Indicators.of(labels, self.thesaurus_)
        return layout.label_lists(labels)

    def _read(
        self, documents: Texts, thesaurus: Thesaurus | None = None, each_row: bool = False
    ) -> Texts:
        if not needs_reader(documents):
            return documents
        thesaurus = thesaurus or self.thesaurus_
        return read_documents(documents, self._reading_settings(), thesaurus, each_row=each_row)

    def _reading_settings(self) -> Settings:
        given = Settings(jobs=self.jobs, strict=self.strict, options=self._resolved_options())
        return self._fitted().reading_settings(given)
