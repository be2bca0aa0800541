"""The labels that can be assigned, with their names and hierarchy."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.groups import offsets_of

_URI_START = re.compile(r"[#/]|[a-zA-Z][\w+.-]*:\S")


@dataclass(frozen=True, slots=True, kw_only=True)
class Concept:
    id: str
    #: The preferred name. If it is empty, the id serves as the name.
    label: str = ""
    synonyms: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    notation: str = ""
    #: A deprecated concept is never suggested. `successors` replace it.
    deprecated: bool = False
    successors: tuple[str, ...] = ()


def last_segment(identifier: str) -> str:
    """`1118` for `http://eurovoc.europa.eu/1118`. A name such as `TCP/IP` stays whole."""
    if not _URI_START.match(identifier):
        return identifier
    return identifier.rstrip("/#").rpartition("/")[2].rpartition("#")[2]


def fold_name(name: str) -> str:
    """Names are compared without regard to case, spacing or how accents are composed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _unique_positions(keys: Iterable[tuple[int, str]]) -> dict[str, int | None]:
    index: dict[str, int | None] = {}
    for position, key in keys:
        index[key] = None if key in index else position
    return index


@dataclass(frozen=True, eq=False, repr=False)
class Thesaurus:
    """Concepts in columns, so that a million of them load quickly. A label is a position here."""

    #: Ids as outputs spell them: the thesaurus's own, until `match_labels` meets documents.
    ids: Sequence[str]
    #: The thesaurus's own ids.
    uris: Sequence[str]
    names: Sequence[str]
    #: Each concept's synonyms, joined by line breaks.
    synonym_lines: Sequence[str]
    notations: Sequence[str]
    deprecated: np.ndarray
    #: Binary matrices: row i marks concept i's parents, or its successors.
    parents: sparse.csr_array
    successors: sparse.csr_array

    @classmethod
    def from_concepts(cls, concepts: Iterable[Concept]) -> Self:
        """The concepts' ids must differ. Links to a concept that is not among them are dropped."""
        concepts = list(concepts)
        index = {concept.id: position for position, concept in enumerate(concepts)}

        def links(targets: list[tuple[str, ...]]) -> sparse.csr_array:
            rows = [
                sorted({index[target] for target in row if target in index} - {own})
                for own, row in enumerate(targets)
            ]
            columns = np.array([column for row in rows for column in row], np.int32)
            offsets = offsets_of([len(row) for row in rows])
            marks = np.ones(len(columns), np.float32)
            return sparse.csr_array((marks, columns, offsets), (len(rows), len(rows)))

        ids = [concept.id for concept in concepts]
        return cls(
            ids=ids,
            uris=ids,
            names=[concept.label or concept.id for concept in concepts],
            synonym_lines=[
                "\n".join(synonym.replace("\n", " ") for synonym in concept.synonyms)
                for concept in concepts
            ],
            notations=[concept.notation for concept in concepts],
            deprecated=np.array([concept.deprecated for concept in concepts], bool),
            parents=links([concept.parents for concept in concepts]),
            successors=links([concept.successors for concept in concepts]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Thesaurus of {len(self)} concepts>"

    def __iter__(self) -> Iterator[Concept]:
        return map(self.concept, range(len(self)))

    def concept(self, label: int) -> Concept:
        """The concept at a position, under the thesaurus's own ids."""
        return Concept(
            id=self.uris[label],
            label=self.names[label],
            synonyms=self.synonyms(label),
            parents=tuple(self.uris[other] for other in _row(self.parents, label)),
            notation=self.notations[label],
            deprecated=bool(self.deprecated[label]),
            successors=tuple(self.uris[other] for other in _row(self.successors, label)),
        )

    def synonyms(self, label: int) -> tuple[str, ...]:
        lines = self.synonym_lines[label]
        return tuple(lines.split("\n")) if lines else ()

    @cached_property
    def index(self) -> dict[str, int]:
        """Positions by id."""
        return {identifier: position for position, identifier in enumerate(self.ids)}

    def find(self, spelling: str) -> int | None:
        """The concept with this id or URI, or the only one with this last segment or name."""
        if spelling in self.index:
            return self.index[spelling]
        for index, key in (
            (self._by_uri, spelling),
            (self._by_segment, spelling),
            (self._by_name, fold_name(spelling)),
        ):
            if (position := index.get(key)) is not None:
                return position
        if re.fullmatch(r"\d+\.0", spelling):  # how pandas saves a column of ids that has gaps
            return self.find(spelling[:-2])
        # Documents may give URIs where the thesaurus has bare numbers.
        is_uri = "://" in spelling and not re.search(r"[\s,;|]", spelling)
        return self._by_uri.get(last_segment(spelling)) if is_uri else None

    @cached_property
    def _by_uri(self) -> dict[str, int | None]:
        return _unique_positions(enumerate(self.uris))

    @cached_property
    def _by_segment(self) -> dict[str, int | None]:
        return _unique_positions(enumerate(map(last_segment, self.uris)))

    @cached_property
    def _by_name(self) -> dict[str, int | None]:
        current = np.flatnonzero(~self.deprecated).tolist()
        return _unique_positions((label, fold_name(self.names[label])) for label in current)

    @cached_property
    def children(self) -> sparse.csr_array:
        return sparse.csr_array(self.parents.T)

    @cached_property
    def ancestors(self) -> sparse.csr_array:
        """Row i marks every concept above concept i, once, and never i itself."""
        found = frontier = self.parents
        while frontier.nnz:
            reached = (frontier @ self.parents).sign()
            frontier = sparse.csr_array(reached - reached.multiply(found))
            frontier.eliminate_zeros()
            found = found + frontier
        found = sparse.csr_array(found - sparse.diags_array(found.diagonal()))
        found.eliminate_zeros()
        return found

    def loops(self) -> list[list[int]]:
        """The groups of concepts that are each other's ancestors."""
        groups: dict[int, list[int]] = {}
        for label in np.flatnonzero(np.bincount(self._loop)[self._loop] > 1).tolist():
            groups.setdefault(self._loop[label], []).append(label)
        return list(groups.values())

    @cached_property
    def _loop(self) -> np.ndarray:
        """A number for each concept, which only the members of one loop share."""
        if not self.parents.nnz:
            return np.arange(len(self))
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.parents, connection="strong")[1]

    @cached_property
    def depths(self) -> np.ndarray:
        """Steps on the shortest path to a top concept. A loop with no way up counts as the top."""
        loop = self._loop
        child, parent = self.parents.nonzero()
        has_way_up = np.isin(loop, loop[child[loop[child] != loop[parent]]])
        depths = np.where(has_way_up, -1, 0)
        level, depth = np.flatnonzero(~has_way_up), 0
        while len(level):
            below, depth = np.unique(self.children[level].indices), depth + 1
            level = below[depths[below] < 0]
            depths[level] = depth
        return depths

    def path(self, label: int) -> list[int]:
        """A shortest path from a top concept down to the label."""
        path = [label]
        while self.depths[path[-1]] > 0:
            path.append(min(_row(self.parents, path[-1]), key=self.depths.__getitem__))
        return path[::-1]

    def save(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _row(links: sparse.csr_array, label: int) -> list[int]:
    return links.indices[links.indptr[label] : links.indptr[label + 1]].tolist()
