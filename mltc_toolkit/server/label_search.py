"""Finds concepts by what a person types."""

import heapq
import re
import unicodedata
from functools import cached_property

from mltc_toolkit.core.thesaurus import Thesaurus, fold_name, last_segment

_ACCENTS = re.compile("[\u0300-\u036f]")


class LabelSearch:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self._thesaurus = thesaurus

    def find(self, query: str, limit: int) -> list[tuple[int, str]]:
        """Current concepts, best first, each with the name, synonym or code that matched."""
        named, query = self._thesaurus.find(query.strip()), _fold(query)
        words = query.split()
        if not words:
            return []
        longest = max(words, key=len)
        matches = [
            (_distance(query, form), place > 0, len(form), label, place)
            for label, forms in self._folded.items()
            if longest in forms
            for place, form in enumerate(forms.split("\n"))
            if all(word in form for word in words)
        ]
        best = {match[3]: match for match in sorted(matches, reverse=True)}
        if named is not None and named in self._folded:  # such as by a pasted URI
            best.setdefault(named, (0, False, 0, named, 0))
        found = heapq.nsmallest(limit, best.values())
        return [(label, self._forms(label)[place]) for *_, label, place in found]

    def _forms(self, label: int) -> list[str]:
        known = self._thesaurus
        codes = known.notations[label], last_segment(known.uris[label])
        return [known.names[label], *known.synonyms(label), *codes]

    @cached_property
    def _folded(self) -> dict[int, str]:
        return {
            label: "\n".join(map(_fold, self._forms(label)))
            for label, deprecated in enumerate(self._thesaurus.deprecated)
            if not deprecated
        }


def _fold(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", fold_name(text)))


def _distance(query: str, form: str) -> int:
    """0 for the whole form, then its start, the start of a later word, and anywhere."""
    return [form == query, form.startswith(query), f" {query}" in form, True].index(True)
