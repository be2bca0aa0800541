"""The reasons to distrust a document's labels, and the warnings that count them."""

from collections import Counter
from collections.abc import Sequence

from mltc_toolkit.core.progress import log

#: The model knows too few of the text's words to rank any label.
UNKNOWN_WORDS = "unknown-words"
#: The text is in another language than the model's. Its code follows, after a colon.
UNKNOWN_LANGUAGE = "unknown-language"
#: The text is unlike the training texts, so its labels are ranked but none is decided.
UNFAMILIAR = "unfamiliar"

#: For each document, its doubts.
Doubts = list[tuple[str, ...]]


class DoubtReport:
    """Counts the doubts of a stream of documents, to report each kind once."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._foreign: Counter[str] = Counter()
        self._learned = 0

    def add(self, document_ids: Sequence[str], doubts: Doubts, learned: int) -> None:
        """`learned` is how many of these documents the model has learned from."""
        self._learned += learned
        for document_id, reasons in zip(document_ids, doubts, strict=True):
            for reason in reasons:
                kind, _, code = reason.partition(":")
                self._counts[kind] += 1
                self._first.setdefault(kind, document_id)
                if code:
                    self._foreign[code] += 1

    def log(self) -> None:
        codes = ", ".join(code for code, _ in self._foreign.most_common(3))
        described = {
            UNKNOWN_WORDS: "that get no labels, as the model knows too few of their words",
            UNFAMILIAR: "that get no decided label, as they are unlike those that it learned from",
            UNKNOWN_LANGUAGE: "whose labels are unreliable, in a language that the model has not "
            f"seen ({codes}; it was fitted for {self._language})",
        }
        for kind, count in self._counts.items():
            first = self._first[kind]
            log.warning(f"Documents {described[kind]}: {count:,}, such as document {first}.")
        if self._learned:
            log.warning(
                f"Documents that the model has learned from: {self._learned:,}. A score on them "
                "says nothing about new documents."
            )
