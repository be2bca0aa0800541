"""When two records are the same document, and what the later one does to the earlier's labels.

They are the same when they have the same id, and the same text or a revision of it. An id alone
is not enough, since any two files may have a row 20 or a `thesis.pdf`. A text alone is not enough
either, since many documents are called "Annual report".
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from itertools import count
from typing import Self, TypeVar

from mltc_toolkit.core.corpus import Document, Numbered

K = TypeVar("K")

#: A revision shares more than this part of the two texts' distinct words (Jaccard's index),
_SHARED_WORDS = 0.5
#: or holds this part of the shorter text's, as when a record gains an abstract,
_CONTAINED_WORDS = 0.9
#: or keeps a title of at least this many words.
_TELLING_TITLE = 4

_WORD = re.compile(r"\w+")
_COPY_NUMBER = re.compile(r"(?<=.)(~\d+)+$")


@dataclass(frozen=True)
class Wording:
    """What tells a revised text from another text. A model has both parts as hashes."""

    words: Set[Hashable]
    #: None if the title is too short to tell documents apart.
    title: Hashable | None

    @classmethod
    def of(cls, document: Document) -> Self:
        title = document.title if has_telling_title(document) else None
        if document.features:
            return cls(set(document.features.items()), title)
        return cls(set(_WORD.findall(document.full_text.casefold())), title)

    def revises(self, other: "Wording") -> bool:
        """Whether the two are one text, as it is or revised."""
        if self.title is not None and self.title == other.title:
            return True
        if not (self.words and other.words):
            return self.words == other.words
        shared = len(self.words & other.words)
        shorter = min(len(self.words), len(other.words))
        together = len(self.words) + len(other.words) - shared
        return shared > _SHARED_WORDS * together or shared >= _CONTAINED_WORDS * shorter

    def revised_among(self, earlier: Mapping[K, "Wording"]) -> K | None:
        """The key of the closest text that this one revises. Of equals, the last."""
        revised = [key for key, wording in earlier.items() if self.revises(wording)]
        return min(
            revised[::-1], key=lambda key: len(self.words ^ earlier[key].words), default=None
        )


def has_telling_title(document: Document) -> bool:
    return len(document.title.split()) >= _TELLING_TITLE


def has_id(document: Document) -> bool:
    """False if it came without one, and was numbered by its place in the input."""
    return bool(document.id) and not isinstance(document.id, Numbered)


def given_id(identifier: str) -> str:
    """An id without the `~2` that keeps apart the documents that came with it."""
    return _COPY_NUMBER.sub("", identifier) if "~" in identifier else identifier


def numbered_ids(identifier: str) -> Iterator[str]:
    """`ID~2`, `ID~3` and so on: the ids of other documents that came with this one."""
    return (f"{given_id(identifier)}~{number}" for number in count(2))


def same_document(first: Document, second: Document) -> bool:
    """Where an id is missing, only an equal title, text and date make them the same."""
    if has_id(first) and has_id(second):
        same_id = given_id(first.id) == given_id(second.id)
        return same_id and Wording.of(first).revises(Wording.of(second))
    return _content(first) == _content(second)


def has_verdict(document: Document) -> bool:
    """Whether a record says anything about any label."""
    return bool(document.labels or document.rejected or document.none_applies)


def is_complete(document: Document) -> bool:
    """Whether a record says that no labels apply other than its own."""
    return not document.unfinished and (bool(document.labels) or document.none_applies)


def is_partial(document: Document) -> bool:
    """Whether a record was judged in part, so that it is no example against the other labels."""
    return document.unfinished or (bool(document.rejected) and not is_complete(document))


def superseded(earlier: Document, later: Document) -> Document:
    """The later record of a document, under the earlier one's id.

    A complete record replaces the labels. Any other only adds its own, and takes away those that
    it rejects, so a record without labels changes none.
    """
    if is_complete(later):
        return replace(later, id=earlier.id)
    kept = [label for label in earlier.labels if label not in later.rejected]
    labels = tuple(dict.fromkeys([*kept, *later.labels]))
    rejected = dict.fromkeys([*earlier.rejected, *later.rejected])
    was_complete = is_complete(earlier)
    return replace(
        later,
        id=earlier.id,
        labels=labels,
        rejected=tuple(label for label in rejected if label not in labels),
        none_applies=earlier.none_applies and not labels,
        unfinished=not was_complete and (earlier.unfinished or later.unfinished),
    )


def _content(document: Document) -> tuple[object, ...]:
    return document.title, document.text, document.date, document.features
