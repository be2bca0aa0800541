"""The labels that can be assigned, with their names and hierarchy."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from urllib.parse import unquote

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.languages import same_language

#: The average concept may have this many ancestors, since in a chain their total grows with the
#: square of its length. A smaller thesaurus may have as many in all as one of this size.
_MOST_ANCESTORS = 100
_SMALL_THESAURUS = 2000

_URI_START = re.compile(r"[#/]|[a-zA-Z][\w+.-]*:\S")


@dataclass(frozen=True, slots=True, kw_only=True)
class Concept:
    id: str
    #: The preferred name. If it is empty, the id serves as the name.
    label: str = ""
    synonyms: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    notation: str = ""
    #: What it means and covers: its definition and scope notes, in the language of `label`.
    definition: str = ""
    #: A source may give these by language instead. A thesaurus keeps only the one it chooses.
    definition_by_language: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    #: A deprecated concept is never suggested. `successors` replace it.
    deprecated: bool = False
    successors: tuple[str, ...] = ()
    #: Its names in each language: the preferred one ("" if it has none there), then the synonyms.
    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    #: The ids of the concept schemes and collections that it is in, and of its RDF types.
    schemes: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    #: How a MARC record gives it, such as `651 #7 $aNordsee$2gnd`. Empty if that is not known.
    marc_field: str = ""


@dataclass(frozen=True, eq=False)
class Membership:
    """Which concepts are in which schemes, collections or types."""

    ids: Sequence[str]
    #: Binary: concepts by `ids`.
    members: sparse.csr_array

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[str, ...]]) -> Self:
        ids = sorted({group for row in rows for group in row})
        index = {group: column for column, group in enumerate(ids)}
        return cls(ids, _marks([{index[g] for g in row} if row else () for row in rows], len(ids)))

    def of(self, label: int) -> tuple[str, ...]:
        return tuple(self.ids[group] for group in _row(self.members, label))


def last_segment(identifier: str) -> str:
    """`1118` for `http://eurovoc.europa.eu/1118`. A name such as `TCP/IP` stays whole."""
    if not _URI_START.match(identifier):
        return identifier
    return identifier.rstrip("/#").rpartition("/")[2].rpartition("#")[2]


def fold_name(name: str) -> str:
    """Names are compared without regard to case, spacing or how accents are composed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _other_forms(spelling: str) -> Iterator[str]:
    """A label without what other programs add to it."""
    if re.fullmatch(r"\d+\.0", spelling):  # how pandas saves a column of ids that has gaps
        yield spelling[:-2]
    if spelling.endswith("."):  # MARC ends a heading with a full stop
        yield spelling[:-1]
    if " -- " in spelling:  # and catalogues show its subdivisions with spaces
        yield from (joined := spelling.replace(" -- ", "--"), joined.removesuffix("."))
    if "%" in spelling:
        yield unquote(spelling)
    if " " in spelling:
        yield spelling.replace(" ", "%20")


def _unique_positions(keys: Iterable[tuple[int, str]]) -> dict[str, int | None]:
    index: dict[str, int | None] = {}
    for position, key in keys:
        if key and index.setdefault(key, position) != position:
            index[key] = None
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
    #: Each concept's definition, or "".
    definitions: Sequence[str]
    #: Each concept's `Concept.marc_field`.
    marc_fields: Sequence[str]
    deprecated: np.ndarray
    #: Binary matrices: row i marks concept i's parents, or its successors.
    parents: sparse.csr_array
    successors: sparse.csr_array
    #: For each language, each concept's `Concept.names` there, joined by line breaks.
    name_lines: Mapping[str, Sequence[str]]
    schemes: Membership
    collections: Membership
    types: Membership

    @classmethod
    def from_concepts(cls, concepts: Iterable[Concept]) -> Self:
        """The concepts' ids must differ. Links to a concept that is not among them are dropped."""
        concepts = list(concepts)
        index = {concept.id: position for position, concept in enumerate(concepts)}

        def links(targets: list[tuple[str, ...]]) -> sparse.csr_array:
            rows = [
                {index[target] for target in row if target in index} - {source} if row else ()
                for source, row in enumerate(targets)
            ]
            return _marks(rows, len(rows))

        languages = sorted({language for concept in concepts for language in concept.names})
        ids = [concept.id for concept in concepts]
        return cls(
            ids=ids,
            uris=ids,
            names=[concept.label or concept.id for concept in concepts],
            synonym_lines=[_lines(concept.synonyms) for concept in concepts],
            notations=[concept.notation for concept in concepts],
            definitions=[concept.definition for concept in concepts],
            marc_fields=[concept.marc_field for concept in concepts],
            deprecated=np.array([concept.deprecated for concept in concepts], bool),
            parents=links([concept.parents for concept in concepts]),
            successors=links([concept.successors for concept in concepts]),
            name_lines={
                language: [_lines(concept.names.get(language, ())) for concept in concepts]
                for language in languages
            },
            schemes=Membership.from_rows([concept.schemes for concept in concepts]),
            collections=Membership.from_rows([concept.collections for concept in concepts]),
            types=Membership.from_rows([concept.types for concept in concepts]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Thesaurus of {len(self)} concepts>"

    def __iter__(self) -> Iterator[Concept]:
        return map(self.concept, range(len(self)))

    def __getitem__(self, label: str) -> Concept:
        """The concept that a label stands for, however a run or a document spells it."""
        if (position := self.find(str(label))) is None:
            raise KeyError(label)
        return self.concept(position)

    def concept(self, label: int) -> Concept:
        """The concept at a position, under the thesaurus's own ids."""
        return Concept(
            id=self.uris[label],
            label=self.names[label],
            synonyms=self.synonyms(label),
            parents=tuple(self.uris[other] for other in _row(self.parents, label)),
            notation=self.notations[label],
            definition=self.definitions[label],
            marc_field=self.marc_fields[label],
            deprecated=bool(self.deprecated[label]),
            successors=tuple(self.uris[other] for other in _row(self.successors, label)),
            names={
                language: tuple(lines[label].split("\n"))
                for language, lines in self.name_lines.items()
                if lines[label]
            },
            schemes=self.schemes.of(label),
            collections=self.collections.of(label),
            types=self.types.of(label),
        )

    def name_in(self, label: int, language: str) -> str:
        """The preferred name in a language or, failing that, the usual one."""
        for tag, lines in self.name_lines.items():
            if same_language(tag, language) and (name := lines[label].partition("\n")[0]):
                return name
        return self.names[label]

    def all_names(self, label: int) -> tuple[str, ...]:
        """Every name of a concept, in every language, with the preferred one first."""
        others = (name for lines in self.name_lines.values() for name in lines[label].split("\n"))
        names = self.names[label], *self.synonyms(label), *filter(None, others)
        return tuple(dict.fromkeys(names))

    def heir(self, label: int) -> int | None:
        """The one current concept that replaces a deprecated one, through any chain of them."""
        passed = set()
        while self.deprecated[label]:
            successors = _row(self.successors, label)
            if len(successors) != 1 or label in passed:
                return None
            passed.add(label)
            (label,) = successors
        return label

    def synonyms(self, label: int) -> tuple[str, ...]:
        lines = self.synonym_lines[label]
        return tuple(lines.split("\n")) if lines else ()

    @cached_property
    def index(self) -> dict[str, int]:
        """Positions by id."""
        return {identifier: position for position, identifier in enumerate(self.ids)}

    @cached_property
    def segments(self) -> list[str]:
        """The last segment of each URI."""
        return list(map(last_segment, self.uris))

    def find(self, spelling: str) -> int | None:
        """The position of the one concept that a label stands for.

        Args:
            spelling: Tried in this order: an id or URI, a URI's last segment, a preferred name,
                a notation, and any other name in any language. Names match in any letter case.

        Returns:
            None if no concept fits, or several do equally well.
        """
        if (position := self._find_exactly(spelling)) is not None:
            return position
        for form in _other_forms(spelling):
            if (position := self._find_exactly(form)) is not None:
                return position
        # Documents may give URIs where the thesaurus has bare numbers.
        is_uri = "://" in spelling and not re.search(r"[\s,;|]", spelling)
        return self._by_uri.get(last_segment(spelling)) if is_uri else None

    def _find_exactly(self, spelling: str) -> int | None:
        if (position := self.index.get(spelling)) is not None:
            return position
        for ids in (self._by_uri, self._by_segment):
            if (position := ids.get(spelling)) is not None:
                return position
        if (name := fold_name(spelling)) in self._by_name:
            return self._by_name[name]
        if spelling in self.by_notation:
            return self.by_notation[spelling]
        return self._by_other_name.get(name)

    @cached_property
    def _by_uri(self) -> dict[str, int | None]:
        return _unique_positions(enumerate(self.uris))

    @cached_property
    def _by_segment(self) -> dict[str, int | None]:
        return _unique_positions(enumerate(self.segments))

    @cached_property
    def _by_name(self) -> dict[str, int | None]:
        return _unique_positions((label, fold_name(self.names[label])) for label in self._current)

    @cached_property
    def by_notation(self) -> dict[str, int | None]:
        """Positions by notation; None where concepts share one. Current concepts come first."""
        everyone = _unique_positions(enumerate(self.notations))
        return everyone | _unique_positions((at, self.notations[at]) for at in self._current)

    @cached_property
    def _by_other_name(self) -> dict[str, int | None]:
        """Preferred names in other languages win over synonyms, and those over retired names."""
        preferred = []
        synonyms = []
        for label in self._current:
            for lines in self.name_lines.values():
                name, *others = lines[label].split("\n")
                preferred.append((label, name))
                synonyms += [(label, other) for other in others]
            synonyms += [(label, other) for other in self.synonyms(label)]
        retired = [(at, self.names[at]) for at in np.flatnonzero(self.deprecated).tolist()]
        index: dict[str, int | None] = {}
        for names in (retired, synonyms, preferred):
            index |= _unique_positions((label, fold_name(name)) for label, name in names if name)
        return index

    @cached_property
    def _current(self) -> list[int]:
        return np.flatnonzero(~self.deprecated).tolist()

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
            if found.nnz > _MOST_ANCESTORS * max(len(self), _SMALL_THESAURUS):
                raise MltcError(
                    f"The thesaurus is too deep: its concepts have over {_MOST_ANCESTORS} broader "
                    "ones on average, counting all levels. Check it for a long chain or a loop."
                )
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
        level = np.flatnonzero(~has_way_up)
        depth = 0
        while len(level):
            depth += 1
            below = np.unique(self.children[level].indices)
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
        groups = {"schemes": self.schemes, "collections": self.collections, "types": self.types}
        return {
            "ids": self.ids,
            "uris": self.uris,
            "names": self.names,
            "synonym_lines": self.synonym_lines,
            "notations": self.notations,
            **({"definitions": self.definitions} if any(self.definitions) else {}),
            **({"marc_fields": self.marc_fields} if any(self.marc_fields) else {}),
            "deprecated": self.deprecated,
            "parents": self.parents,
            "successors": self.successors,
            "name_lines": dict(self.name_lines),
            **{kind: dict(vars(membership)) for kind, membership in groups.items()},
        }

    @classmethod
    def load(cls, state: State) -> Self:
        def membership(kind: str) -> Membership:
            return Membership(state[kind]["ids"], state[kind]["members"])

        return cls(
            ids=state["ids"],
            uris=state["uris"],
            names=state["names"],
            synonym_lines=state["synonym_lines"],
            notations=state["notations"],
            definitions=state.get("definitions") or [""] * len(state["ids"]),
            marc_fields=state.get("marc_fields") or [""] * len(state["ids"]),
            deprecated=state["deprecated"],
            parents=state["parents"],
            successors=state["successors"],
            name_lines=state["name_lines"],
            schemes=membership("schemes"),
            collections=membership("collections"),
            types=membership("types"),
        )


def _lines(names: Sequence[str]) -> str:
    return "\n".join([name.replace("\n", " ") for name in names]) if names else ""


def _marks(rows: Sequence[Collection[int]], width: int) -> sparse.csr_array:
    columns = np.array([column for row in rows if row for column in sorted(row)], np.int32)
    offsets = offsets_of(list(map(len, rows)))
    return csr(offsets, columns, np.ones(len(columns), np.float32), width)


def _row(links: sparse.csr_array, label: int) -> list[int]:
    return links.indices[links.indptr[label] : links.indptr[label + 1]].tolist()
