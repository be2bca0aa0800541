"""Chooses features among the columns of a LETOR file, as `train --features` does."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.evidence.extraction.sets import FEATURE_SETS
from mltc_toolkit.formats.features.letor import LetorFile

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def select_features(rows: LetorFile, terms: Iterable[str]) -> list[str]:
    """The names that the terms include and no `-term` excludes, in the file's order.

    If every term is an exclusion, they start from all features.
    """
    names = rows.table.feature_names
    terms = list(terms)
    inclusions = [term for term in terms if not term.startswith("-")]
    exclusions = [term.removeprefix("-") for term in terms if term.startswith("-")]
    included = _matching_any(rows, inclusions) if inclusions else set(names)
    chosen = included - _matching_any(rows, exclusions)
    if not chosen or not terms:
        raise MltcError(f"--features '{','.join(terms)}' leaves no feature.")
    return [name for name in names if name in chosen]


def _matching_any(rows: LetorFile, terms: Iterable[str]) -> set[str]:
    return {name for term in terms for name in _matching(rows, term)}


def _matching(rows: LetorFile, term: str) -> set[str]:
    """A term is a column's name or id, a range of ids, a set, a whole feature, or a pattern."""
    names = rows.table.feature_names
    ids = rows.feature_ids
    if term in names:
        return {term}
    if term in ids:
        return {names[ids.index(term)]}
    if ends := _RANGE.fullmatch(term):
        for end in ends.groups():
            if end not in ids:
                raise rows.unknown_feature(end)
        first, last = map(ids.index, ends.groups())
        if first > last:
            raise MltcError(f"The range {term} runs backwards. Write {ends[2]}-{ends[1]}.")
        return set(names[first : last + 1])
    if term in FEATURE_SETS:
        members = list(FEATURE_SETS[term])
        # `metadata` has no columns unless keys were named.
        if "metadata" in members and not _named(names, "metadata"):
            members.remove("metadata")
        return _matching_any(rows, members)
    if found := _named(names, term):
        return found
    raise rows.unknown_feature(term)


def _named(names: Iterable[str], term: str) -> set[str]:
    return {name for name in names if name.startswith(f"{term}:") or fnmatchcase(name, term)}
