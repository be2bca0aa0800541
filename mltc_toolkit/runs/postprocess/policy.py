"""A library's indexing rules: which labels may be assigned, how specific, and how many."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus, last_segment
from mltc_toolkit.formats.files.opening import InputFile

_GROUPS_SHOWN = 8


class Policy:
    """Rules for the labels that a document may get.

    A concept is given as a document's label is, and stands for its whole branch. A scheme, a
    collection or an RDF type is given by its URI or that URI's last part, and stands for its
    members. `@FILE` stands for the lines of a file.

    Args:
        exclude: What is never assigned. It wins over `only`.
        only: Assign nothing but these.
        most_specific: Drop a label if a narrower one is assigned too.
        max: Assign at most this many labels, the best ones.

    Examples:
        >>> policy = Policy(exclude=["transport"], most_specific=True, max=3)
    """

    def __init__(
        self,
        *,
        exclude: str | Iterable[str] | None = None,
        only: str | Iterable[str] | None = None,
        most_specific: bool = False,
        max: int | None = None,
    ) -> None:
        if max is not None and not (isinstance(max, Integral) and max >= 1):
            raise MltcError(f"max must be a whole number, at least 1, not {max!r}.")
        self._exclude = list(_entries(exclude))
        self._only = list(_entries(only))
        self._most_specific = most_specific
        self._max = max
        self._rules: WeakKeyDictionary[Thesaurus, Rules] = WeakKeyDictionary()

    def rules(self, thesaurus: Thesaurus) -> "Rules":
        """The policy in terms of one thesaurus. A concept that it lacks is an error."""
        if thesaurus not in self._rules:
            if self._most_specific and not thesaurus.parents.nnz:
                raise MltcError("--most-specific needs a thesaurus with broader concepts.")
            broader = _strictly_broader(thesaurus) if self._most_specific else None
            allowed = self._allowed(thesaurus)
            self._rules[thesaurus] = Rules(allowed, not self._only, broader, self._max)
        return self._rules[thesaurus]

    def apply(self, ranking: Run, thesaurus: Thesaurus, decide: Callable[[Run], Run]) -> Run:
        """Each document's set of labels, as `decide` chooses it among the allowed ones."""
        rules = self.rules(thesaurus)
        return rules.trim(decide(rules.restrict(ranking, thesaurus)), thesaurus)

    def _allowed(self, thesaurus: Thesaurus) -> np.ndarray | None:
        if not (self._only or self._exclude):
            return None
        allowed = ~_members(self._exclude, thesaurus)
        if self._only:
            allowed &= _members(self._only, thesaurus)
        if not (allowed & ~thesaurus.deprecated).any():
            raise MltcError("--only and --exclude leave no label that could be assigned.")
        return allowed


@dataclass(frozen=True, eq=False)
class Rules:
    """What a `Policy` means for the labels of one thesaurus."""

    #: For each label, whether it may be assigned. None if all may.
    allowed: np.ndarray | None = None
    #: Whether a run's labels that the thesaurus lacks may be assigned.
    allows_unknown: bool = True
    #: Row i marks the labels that label i displaces. None if it displaces none.
    broader: sparse.csr_array | None = None
    max: int | None = None

    def restrict(self, ranking: Run, thesaurus: Thesaurus) -> Run:
        """Only the allowed labels remain."""
        if self.allowed is None:
            return ranking
        return ranking.where(self.allows(ranking, thesaurus))

    def allows(self, run: Run, thesaurus: Thesaurus) -> np.ndarray:
        """Whether each of the run's pairs may be assigned."""
        if self.allowed is None:
            return np.ones(len(run.labels), bool)
        labels = label_positions(run, thesaurus)
        return np.where(labels < 0, self.allows_unknown, self.allowed[labels])

    def in_scope(self, ranking: Run, thesaurus: Thesaurus) -> np.ndarray:
        """For each document, whether it more likely than not has an allowed label, if it has any.

        The ranking's scores are the probabilities of all labels, allowed or not.
        """

        def chance_of_some(probabilities: np.ndarray) -> np.ndarray:
            none = reduce_groups(np.multiply, 1 - probabilities, ranking.offsets)
            return 1 - none

        allowed = ranking.scores * self.allows(ranking, thesaurus)
        return chance_of_some(allowed) >= chance_of_some(ranking.scores) / 2

    def trim(self, chosen: Run, thesaurus: Thesaurus) -> Run:
        """The step after the threshold: broader labels go, and then those past the maximum."""
        if self.broader is not None:
            labels = label_positions(chosen, thesaurus)
            width = len(thesaurus)
            known = labels >= 0
            assigned = csr(chosen.offsets, labels.clip(min=0), known.astype(np.float32), width)
            rows, displaced = (assigned @ self.broader).nonzero()
            pairs = chosen.rows * np.int64(width) + labels
            chosen = chosen.where(~(known & np.isin(pairs, rows * np.int64(width) + displaced)))
        return chosen if self.max is None else chosen.top(self.max)


@dataclass(frozen=True)
class _Entry:
    spelling: str
    #: The file and line that it came from, as the start of a message.
    place: str = ""


def _entries(given: str | Iterable[str] | None) -> Iterator[_Entry]:
    for spelling in [given] if isinstance(given, str) else map(str, given or ()):
        if not spelling.startswith("@"):
            yield _Entry(spelling.strip())
            continue
        file = InputFile(spelling[1:])
        lines = [(number, line) for number, line in file.lines() if not line.startswith("# ")]
        if not lines:
            raise file.error(None, "it lists no concept")
        for number, line in lines:
            first_cell = line.strip().partition("\t")[0].strip()
            yield _Entry(first_cell, f"{file.name}, line {number}: ")


def _members(entries: list[_Entry], thesaurus: Thesaurus) -> np.ndarray:
    """For each label, whether one of the entries stands for it."""
    groups: dict[str, np.ndarray] = {}
    for kind in (thesaurus.schemes, thesaurus.collections, thesaurus.types):
        by_group = sparse.csc_array(kind.members)
        groups |= dict(zip(kind.ids, np.split(by_group.indices, by_group.indptr[1:]), strict=False))
    in_branch = np.zeros(len(thesaurus), bool)
    in_group = np.zeros(len(thesaurus), bool)
    for entry in entries:
        spelling = re.sub(r"^<(.*)>$", r"\1", entry.spelling)
        if spelling in groups:
            in_group[groups[spelling]] = True
        elif (label := thesaurus.find(spelling)) is not None:
            in_branch[label] = True
        else:
            in_group[groups[_group_ending_in(entry, list(groups))]] = True
    if in_branch.any():
        in_branch |= thesaurus.ancestors @ in_branch > 0
    return in_branch | in_group


def _group_ending_in(entry: _Entry, groups: list[str]) -> str:
    found = [group for group in groups if last_segment(group) == entry.spelling]
    if len(found) == 1:
        return found[0]
    if found:
        raise MltcError(f"{entry.place}'{entry.spelling}' could be {' or '.join(found)}.")
    listing = ", ".join(groups[:_GROUPS_SHOWN]) + (", ..." if len(groups) > _GROUPS_SHOWN else "")
    raise MltcError(
        f"{entry.place}'{entry.spelling}' is no concept, scheme, collection or type of the "
        "thesaurus, or it is the name of several concepts."
        + (f" Its schemes, collections and types: {listing}" if groups else "")
    )


def _strictly_broader(thesaurus: Thesaurus) -> sparse.csr_array:
    """Concepts in a loop are each other's ancestors, and must not displace each other."""
    ancestors = thesaurus.ancestors
    return sparse.csr_array(ancestors - ancestors.multiply(ancestors.T))


def label_positions(run: Run, thesaurus: Thesaurus) -> np.ndarray:
    """Each pair's label as a position in the thesaurus, or -1."""
    used = np.bincount(run.labels).nonzero()[0]
    found = (thesaurus.find(run.label_ids[label]) for label in used.tolist())
    positions = np.empty(len(run.label_ids), np.int64)
    positions[used] = [-1 if label is None else label for label in found]
    return positions[run.labels]
