"""What `stack` and the `ltr` methods store: a training set, and each component's arrays."""

from collections.abc import Callable

import numpy as np

from mltc_toolkit.core.algebra.directions import MAX_DIMENSIONS
from mltc_toolkit.core.arrays import ArrayChecks, places, require
from mltc_toolkit.core.component import State


class EvidenceChecks:
    """Components come after those that they use, so the sizes that those set are known."""

    def __init__(self, check: ArrayChecks, labels: int, languages: int) -> None:
        self.check = check
        self.labels = labels
        self.languages = languages
        #: Each counted field's number of terms, by its representation and whether it has bigrams.
        self.terms: dict[tuple[str, bool], int] = {}

    def ranking_method(self, state: State) -> None:
        self._training(state["training"])
        checks: dict[str, Callable[[State], object]] = {
            "resources/neighbours-text": lambda stored: self._neighbours(stored, "text", False),
            "resources/neighbours-title": lambda stored: self._neighbours(stored, "heading", True),
            "resources/names": self._names,
            "resources/name-ngrams": self._name_ngrams,
            "resources/name-score": self._name_score,
            "resources/linear": self._linear,
            "resources/subwords": self._subwords,
            "resources/metadata": self._metadata,
            "resources/definitions": self._definitions,
            "resources/lemmas": self._phrases,
            "features/support": self._support,
        }
        for key, check_component in checks.items():
            kind, _, plain_name = key.partition("/")
            for name, stored in state[kind].items():
                if name.partition("@")[0] == plain_name:
                    check_component(stored)
        for _, value in places(state["threshold"]):  # it holds no indices
            if isinstance(value, np.ndarray):
                self.check.floats(value, *value.shape)
        if strays := state.get("strays"):
            self._style(strays["style"])
        for kind in state.get("kinds", ()):
            self._style(kind["style"])
            EvidenceChecks(self.check, self.labels, self.languages).ranking_method(kind["stack"])

    def _style(self, state: State) -> None:
        self.check.floats(state["shares"], self.check.hashes(state["terms"]))

    def _training(self, state: State) -> None:
        check = self.check
        self.documents = check.texts(state["ids"])
        check.texts(state["titles"], self.documents)
        for name in ("assigned", "catalogued", "rejected"):
            check.matrix(state[name], self.documents, self.labels)
        for name in ("id_hashes", "title_hashes"):
            check.hashes(state[name], self.documents)
        check.typed(state["days"], np.floating, self.documents)
        if "unfinished" in state:
            check.typed(state["unfinished"], bool, self.documents)
        for field in state["fields"]:
            terms = self._term_counts(field)
            key = field["representation"], field["bigrams"]
            require(self.terms.setdefault(key, terms) == terms, field, "is there twice")
        self.popularity = np.bincount(state["assigned"].indices, minlength=self.labels)
        if state.get("totals") is not None:
            self.popularity = state["totals"]
        check.counts(self.popularity, self.labels, most=self.documents)

    def _term_counts(self, state: State) -> int:
        terms = self.check.hashes(state["terms"])
        self.check.matrix(state["counts"], self.documents, terms)
        return self.check.counts(state["frequencies"], terms, most=self.documents)

    def _neighbours(self, state: State, representation: str, bigrams: bool) -> None:
        self.check.matrix(state["postings"], self.terms[representation, bigrams], self.documents)

    def _names(self, state: State) -> None:
        check = self.check
        self.forms = check.indices(state["form_languages"], None, below=self.languages)
        check.offsets(state["offsets"], self.labels, end=self.forms, smallest=self.languages)
        self.phrases = self._phrases(state["phrases"])
        self.name_terms = check.floats(state["idf"], check.hashes(state["terms"]))
        check.floats(state["specificity"], self.forms)
        check.matrix(state["shares"], self.forms, self.name_terms)
        check.matrix(state["postings"], self.name_terms, self.forms)
        for side, mentions in state["mentions"].items():
            check.matrix(mentions, self.documents, self.labels)
            check.floats(state["precision"][side], self.labels)
            check.floats(state["recall"][side], self.labels)
        if unlabelled := state["unlabelled"]:
            most = unlabelled["documents"]
            check.counts(unlabelled["frequencies"], check.hashes(unlabelled["terms"]), most=most)
            for mentions in unlabelled["mentions"].values():
                counted = check.counts(mentions, None, most=most)
                require(counted <= self.labels, mentions, "is too long")

    def _phrases(self, state: State) -> int:
        prefixes = self.check.hashes(state["prefixes"]["terms"])
        return self.check.matrix(state["owners"], prefixes, self.labels)

    def _definitions(self, state: State) -> None:
        check = self.check
        for space in (state["stems"], state["ngrams"]):
            terms = check.floats(space["idf"], check.hashes(space["terms"]))
            check.matrix(space["vectors"], self.labels, terms)
        ngrams = len(state["ngrams"]["terms"])
        check.matrix(state["postings"], ngrams, self.labels)
        phrases = check.matrix(state["phrases"], None, ngrams)
        check.offsets(state["offsets"], self.labels, end=phrases)
        check.floats(state["specificity"], phrases)

    def _name_ngrams(self, state: State) -> None:
        check = self.check
        ngrams = check.hashes(state["terms"])
        names = check.indices(state["labels"], None, below=self.labels)
        entries = check.indices(state["columns"], None, below=ngrams)
        check.offsets(state["offsets"], names, end=entries)
        check.indices(state["name_of_form"], self.forms, below=names)
        check.matrix(state["postings"], ngrams, names)

    def _name_score(self, state: State) -> None:
        check = self.check
        traits = state["traits"]
        check.indices(traits["phrase"], self.forms, below=self.phrases, lowest=-1)
        check.counts(traits["words"], self.forms, most=self.phrases)
        check.counts(traits["containers"], self.forms, most=1 + int(traits["words"].sum()))
        check.typed(traits["foreign"], bool, self.forms)
        check.typed(traits["qualified"], bool, self.forms)
        check.floats(state["common"], self.labels)
        check.floats(state["headed"], self.labels)
        check.matrix(state["postings"], self.name_terms, self.forms)

    def _linear(self, state: State) -> None:
        check = self.check
        for field, weights in zip(state["fields"], state["weights"], strict=True):
            representation, bigrams, _ = field
            check.matrix(weights, self.labels, self.terms[representation, bigrams])
        check.floats(state["units"], self.labels)
        check.floats(state["bias"], self.labels)
        check.matrix(state["confusable"], self.documents, self.labels)
        check.counts(state["examples"], self.labels, most=self.documents)

    def _subwords(self, state: State) -> None:
        if not state["epochs"]:
            return
        check = self.check
        subwords = check.floats(state["subwords"]["idf"], check.hashes(state["subwords"]["terms"]))
        encoder = state["encoder"]
        owners = check.indices(encoder["owners"], None, below=self.labels)
        is_used = np.array_equal(encoder["owners"], np.flatnonzero(self.popularity))
        require(is_used, encoder["owners"], "are not the labels in use")
        rows = check.typed(encoder["table"], np.int8, subwords + owners, None)
        dimensions = encoder["table"].shape[1]
        require(0 < dimensions <= MAX_DIMENSIONS, encoder["table"], "has the wrong width")
        check.floats(encoder["scales"], rows)
        check.floats(encoder["squared_gradients"], rows)
        vectors = check.typed(state["labels"]["vectors"], np.int8, self.labels + owners, dimensions)
        for index in (state["labels"]["used"], state["labels"]["unused"]):
            clusters = check.typed(index["centres"], np.int8, None, dimensions)
            members = check.indices(index["members"], None, below=vectors)
            check.offsets(index["offsets"], clusters, end=members, start=None)

    def _metadata(self, state: State) -> None:
        for values in state.values():
            self._term_counts(values)

    def _support(self, state: State) -> None:
        self.check.matrix(state["together"], self.labels, self.labels)
