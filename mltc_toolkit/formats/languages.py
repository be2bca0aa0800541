"""Chooses among the languages of a thesaurus."""

import re
from collections.abc import Sequence

from mltc_toolkit.core.languages import same_language

_TAGGED_COLUMN = re.compile(
    r"\s*((?:pref|alt)?_?labels?|name|synonyms)[_@ ](?!id\b|uri\b)([a-z]{2,3}(?:-\w+)?)\s*", re.I
)


def header_languages(header: Sequence[str]) -> set[str]:
    """The languages of columns such as `label_fi`."""
    return {found[2].lower() for found in map(_TAGGED_COLUMN.fullmatch, header) if found}


def in_language(header: Sequence[str], language: str) -> list[str]:
    """The header with `label_fi` as `label`, if that is the language or the only one there is."""
    tags = header_languages(header)
    suitable = [tag for tag in tags if len(tags) == 1 or same_language(tag, language)]
    chosen = min(suitable, key=lambda tag: (tag != language.lower(), tag), default=None)
    return [
        found[1]
        if (found := _TAGGED_COLUMN.fullmatch(name)) and found[2].lower() == chosen
        else name
        for name in header
    ]
