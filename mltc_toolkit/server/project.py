"""A model as the server offers it."""

import math
import os
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mltc_toolkit.core.corpus import Corpus, Document, without_gold
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.folder import MANIFEST
from mltc_toolkit.model.suggesting import Suggest
from mltc_toolkit.runs.postprocess.policy import Policy
from mltc_toolkit.server.label_search import LabelSearch
from mltc_toolkit.text.analyzers import Analyzer
from mltc_toolkit.text.tokenizer import Tokenizer

MakePolicy = Callable[[], Policy]
#: The name, size and time of each file in a folder.
Stamp = frozenset[tuple[str, int, int]]

#: How far down a ranking to look for decided labels, and for the range of the scores.
_DEPTH = 100
#: The projects that the worker process has loaded.
_in_worker: dict[str, "Project"] = {}


class FolderChanged(Exception):
    """A project's folder no longer holds the model that is served."""


class Project:
    def __init__(
        self,
        identifier: str,
        folder: Path,
        policy: MakePolicy = Policy,
        settings: Settings | None = None,
    ) -> None:
        """The readers' options in `settings` go before those that the model remembers."""
        self.id = identifier
        self.folder = folder
        #: The folder's full path. A link is not followed, since it may be turned to a new model.
        self.place = os.path.abspath(folder)  # noqa: PTH100
        self.stamp = stamp_of(folder)
        self._recipe = identifier, folder, policy, settings
        # Requests run side by side, so each one keeps to its own thread.
        self._model = model = Model.load(folder, jobs=1)
        assert model.saved is not None
        self.identity, self.version = model.saved
        self.method = model.method
        self.thesaurus = model.thesaurus
        self.probabilities = model.probabilities
        self.reading = model.reading_settings(settings)
        written = datetime.fromtimestamp(int((folder / MANIFEST).stat().st_mtime), UTC)
        self.modified = model.provenance.modified or written
        self.language = next(iter(self.method.settings.languages), "en")
        others = {language_code(tag) for tag in self.thesaurus.name_lines if tag}
        #: The languages that labels can be named in, the model's own first.
        self.label_languages = [self.language, *sorted(others - {language_code(self.language)})]
        self._rules = policy().rules(self.thesaurus)
        self._tokenizer = Tokenizer(self.method.settings)
        self._searches: dict[str, LabelSearch] = {}
        self._indexing = threading.Lock()
        try:
            self._warm_up()
        except MltcError as error:
            if not self.method.takes_features:
                raise
            cause = "the model was fitted on ready-made features, and the server takes only text"
            raise InputError(folder, None, cause, "Use predict with this model") from error

    def __reduce__(self) -> tuple[Any, ...]:
        """The worker process opens the folder itself, and so shares its mapped files."""
        return _load_in_worker, (self._recipe, self.stamp)

    def reloaded(self) -> "Project":
        return Project(*self._recipe)

    def suggest(self, documents: Corpus, limit: int) -> list[list[Suggestion]]:
        """Each document's best labels, with scores from 0 to 1."""
        if self.probabilities:
            return [found.labels for found in self._rank(documents, limit)]
        deep = self._rank(documents, max(limit, _DEPTH))
        return [within_unit_range(found.labels)[:limit] for found in deep]

    def explain(self, document: Document, limit: int, also: Collection[str] = ()) -> Suggestions:
        """The best labels, the decided set and the ranked ones of `also`, with their reasons."""
        [document] = without_gold([document])
        [found] = self._rank([document], max(limit, _DEPTH))
        shown = [
            label
            for rank, label in enumerate(found.labels)
            if rank < limit or label.decided or label.id in also
        ]
        reasons = self.method.explain(document, [label.id for label in shown]) if shown else []
        for label, explanation in zip(shown, reasons, strict=True):
            label.explanation = explanation
        return replace(found, labels=shown)

    def decided(self, document: Document) -> list[str]:
        [found] = self._rank([document], _DEPTH)
        return [label.id for label in found.labels if label.decided]

    def certainties(self, documents: Corpus) -> list[float]:
        """The F1 that each decided set can expect or, without probabilities, the best score."""
        rankings = [found.labels for found in self._rank(documents, _DEPTH)]
        if self.probabilities:
            return list(map(expected_f1, rankings))
        return [ranking[0].score if ranking else -math.inf for ranking in rankings]

    def analyzer_for(self, document: Document) -> Analyzer:
        [language] = self._tokenizer.languages([document])
        return self._tokenizer.analyzer_for(language)

    def search(self, language: str) -> LabelSearch:
        """Each language's index is built once, though a typist asks again with every key."""
        with self._indexing:
            if language not in self._searches:
                allowed = self._rules.allowed
                self._searches[language] = LabelSearch(self.thesaurus, language, allowed)
            return self._searches[language]

    def _rank(self, documents: Corpus, depth: int) -> list[Suggestions]:
        """A blank document gets no labels, where a method would guess the commonest."""
        rows = [row for row, document in enumerate(documents) if document.full_text.strip()]
        if not rows or not depth:
            return [Suggestions(document.id, []) for document in documents]
        top = min(depth, len(self.thesaurus))
        task = Suggest(self._model, top, cutoff=None, explain=False, rules=self._rules)
        found = task([replace(documents[row], id=str(row)) for row in rows])
        by_row = dict(zip(rows, found, strict=True))
        return [by_row.get(row) or Suggestions(one.id, []) for row, one in enumerate(documents)]

    def _warm_up(self) -> None:
        """Load the kernels and build the lazy indexes, so that no request waits for them."""
        words = " ".join(self.thesaurus.names[:50])
        self.explain(Document(id="1", title=words[:80], text=words, date="2000"), limit=3)
        self.thesaurus.path(0)


def stamp_of(folder: Path) -> Stamp:
    """Hidden files are locks, and writes that are under way."""
    with suppress(OSError):
        files = {path.name: path.stat() for path in folder.glob("[!.]*")}
        return frozenset((name, file.st_size, file.st_mtime_ns) for name, file in files.items())
    return frozenset()


def _load_in_worker(recipe: tuple[Any, ...], stamp: Stamp) -> Project:
    identifier, folder, *_ = recipe
    if identifier not in _in_worker or _in_worker[identifier].stamp != stamp:
        with suppress(MltcError):
            if stamp_of(folder) == stamp:
                _in_worker[identifier] = Project(*recipe)
    if identifier not in _in_worker or _in_worker[identifier].stamp != stamp:
        raise FolderChanged
    return _in_worker[identifier]


def expected_f1(ranking: list[Suggestion]) -> float:
    """Twice the expected hits, over the number of decided labels plus that of expected ones."""
    decided = [label.score for label in ranking if label.decided]
    expected = sum(label.score for label in ranking)
    return 2 * sum(decided) / (len(decided) + expected) if decided else 0.0


def within_unit_range(ranking: list[Suggestion]) -> list[Suggestion]:
    """Scores moved and shrunk no more than it takes to lie from 0 to 1."""
    scores = [label.score for label in ranking[:_DEPTH]]
    floor = min([0.0, *scores])
    span = max([1.0, *(score - floor for score in scores)])
    return [replace(label, score=max(0.0, label.score - floor) / span) for label in ranking]
