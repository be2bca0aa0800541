"""A model as the server offers it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.suggestion import Suggestion
from mltc_toolkit.errors import InputError, MltcError
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.folder import MANIFEST
from mltc_toolkit.model.suggesting import Suggest
from mltc_toolkit.server.label_search import LabelSearch
from mltc_toolkit.text.tokenizer import Tokenizer

#: How far down a ranking to look for decided labels, and for the range of the scores.
_DEPTH = 100


class Project:
    def __init__(self, identifier: str, folder: Path) -> None:
        self.id = identifier
        # Requests run side by side, so each one keeps to its own thread.
        self._model = Model.load(folder, jobs=1)
        self.method, self.thesaurus = self._model.method, self._model.thesaurus
        self.language = self.method.settings.language
        self.modified = datetime.fromtimestamp(int((folder / MANIFEST).stat().st_mtime), UTC)
        self.analyzer = Tokenizer(self.method.settings).analyzer
        self.labels = LabelSearch(self.thesaurus)
        try:
            self._warm_up()
        except MltcError as error:
            if not self.method.takes_features:
                raise
            cause = "the model was fitted on ready-made features, and the server takes only text"
            raise InputError(folder, None, cause, "Use predict with this model") from error

    def suggest(self, documents: Corpus, limit: int) -> list[list[Suggestion]]:
        """Each document's best labels, with scores from 0 to 1."""
        if self.method.probabilities:
            return self._rank(documents, limit)
        rankings = self._rank(documents, max(limit, _DEPTH))
        return [within_unit_range(ranking)[:limit] for ranking in rankings]

    def explain(self, document: Document, limit: int) -> list[tuple[Suggestion, Explanation]]:
        """The best labels and the whole decided set, with the method's own scores."""
        [ranking] = self._rank([document], max(limit, _DEPTH))
        shown = [label for rank, label in enumerate(ranking) if rank < limit or label.decided]
        reasons = self.method.explain(document, [label.id for label in shown]) if shown else []
        return list(zip(shown, reasons, strict=True))

    def _rank(self, documents: Corpus, depth: int) -> list[list[Suggestion]]:
        """A blank document gets no labels, where a method would guess the commonest."""
        rows = [row for row, document in enumerate(documents) if document.full_text.strip()]
        if not rows or not depth:
            return [[] for _ in documents]
        task = Suggest(self._model, top=min(depth, len(self.thesaurus)), cutoff=None, explain=False)
        found = task([replace(documents[row], id=str(row)) for row in rows])
        rankings = {row: one.labels for row, one in zip(rows, found, strict=True)}
        return [rankings.get(row, []) for row in range(len(documents))]

    def _warm_up(self) -> None:
        """Load the kernels and build the lazy indexes, so that no request waits for them."""
        words = " ".join(self.thesaurus.names[:50])
        self.explain(Document(id="1", title=words[:80], text=words, date="2000"), limit=3)
        self.thesaurus.path(0)


def load_projects(folders: Sequence[Path]) -> dict[str, Project]:
    """A folder's name is its project's id. A link keeps its own name, so it can rename a model."""
    named: dict[str, Path] = {}
    for folder in folders:
        name = folder.resolve().name if folder.name in ("", "..") else folder.name
        if name in named:
            raise MltcError(
                f"{named[name]} and {folder} would both be the project '{name}'. "
                "Rename one, or serve it through a link with another name."
            )
        named[name] = folder
    return {name: Project(name, folder) for name, folder in named.items()}


def within_unit_range(ranking: list[Suggestion]) -> list[Suggestion]:
    """Scores moved and shrunk no more than it takes to lie from 0 to 1."""
    scores = [label.score for label in ranking[:_DEPTH]]
    floor = min([0.0, *scores])
    span = max([1.0, *(score - floor for score in scores)])
    return [replace(label, score=max(0.0, label.score - floor) / span) for label in ranking]
