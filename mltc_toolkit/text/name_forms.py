"""The names by which texts in a model's languages may mention each concept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.thesaurus import Thesaurus

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
#: A thesaurus with more languages lends a text only its English names, besides the text's own.
_FEW_LANGUAGES = 3
#: Each name of a candidate is compared with the document, so their number is limited.
_MOST_NAMES = 1000
_TOO_MANY = f"concepts of whose names only the first {_MOST_NAMES:,} are sought in texts"


@dataclass(frozen=True, eq=False)
class NameForms:
    """A *form* is a name without a qualifier such as "(law)", for the texts of one language.

    Concept i has the forms `offsets[i]:offsets[i + 1]`. They start with its preferred name for
    each of the model's languages, in their order.
    """

    #: The names, with their qualifiers.
    names: list[str]
    #: The language of the texts that each form is sought in, whatever the name's own is.
    languages: list[str]
    #: Whether the name is known to be in another language than that.
    is_foreign: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, thesaurus: Thesaurus, codes: Sequence[str]) -> Self:
        """`codes` are the model's languages."""
        lines = _lines_by_language(thesaurus)
        lent = list(lines) if len(lines) <= _FEW_LANGUAGES else ["en"]
        forms: list[tuple[str, str, bool]] = []
        sizes = []
        problems = Problems(strict=False)
        for label, usual in enumerate(thesaurus.names):
            tagged = {
                code: "\n".join(rows[label] for rows in lines[code] if rows[label]).split("\n")
                for code in dict.fromkeys((*codes, *lent))
                if code in lines
            }
            in_a_language = {name for names in tagged.values() for name in names if name}
            common = [usual, *thesaurus.synonyms(label)]
            common += [name for code in lent for name in tagged.get(code, ()) if name]
            preferred = []
            others = []
            for code in codes:
                native = tagged.get(code, [""])
                names = list(dict.fromkeys((native[0] or usual, *filter(None, native), *common)))
                if len(names) > _MOST_NAMES:
                    problems.note(_TOO_MANY, f"'{usual}'")
                foreign = in_a_language.difference(native)
                first, *rest = ((name, code, name in foreign) for name in names[:_MOST_NAMES])
                preferred.append(first)
                others += rest
            forms += preferred + others
            sizes.append(len(preferred) + len(others))
        problems.report()
        return cls(
            names=[name for name, _, _ in forms],
            languages=[code for _, code, _ in forms],
            is_foreign=np.array([foreign for _, _, foreign in forms], bool),
            offsets=offsets_of(sizes),
        )

    @cached_property
    def texts(self) -> list[str]:
        return [_QUALIFIER.sub("", name) if "(" in name else name for name in self.names]

    @property
    def is_qualified(self) -> np.ndarray:
        return np.array(list(map(str.__ne__, self.names, self.texts)), bool)


def _lines_by_language(thesaurus: Thesaurus) -> dict[str, list[Sequence[str]]]:
    """Regional variants, such as en-GB and en-US, count as one language."""
    lines: dict[str, list[Sequence[str]]] = {}
    for tag in sorted(thesaurus.name_lines):
        lines.setdefault(language_code(tag), []).append(thesaurus.name_lines[tag])
    return lines
