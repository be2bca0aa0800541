"""Languages as files name them: in a record's field, a column's name or an RDF tag."""

import re
from functools import lru_cache

_PREFIX = r"\s*(?:skos[:.])?"
_TAG = r"(?:[_@ .:-]| ?[(\[])(?!(?:id|alt|new)\b)(?P<tag>[a-z]{2,3}(?:[-_][a-z0-9]{2,4})?)[)\]]?\s*"
_PREFERRED = r"(?:pref(?:erred)?[_ ]?)?(?:label|name|term)s?"
_ALTERNATIVE = r"(?:alt|hidden)[_ ]?labels?|synonyms?"
_NAME_COLUMN = re.compile(rf"{_PREFIX}(?:(?P<preferred>{_PREFERRED})|{_ALTERNATIVE}){_TAG}", re.I)
_DEFINITION_COLUMN = re.compile(rf"{_PREFIX}(?:definition|description|scope[_ ]?note){_TAG}", re.I)


@lru_cache(maxsize=1024)
def iso_code(language: str) -> str:
    """`de` for `de`, `de-DE`, `ger`, `deu` and `German`. Empty if it names no single language."""
    # Publishers also give a URI that ends in the code.
    primary = re.split("[-_ (]", language.strip().rpartition("/")[2].lower())[0]
    if re.fullmatch("[a-z]{2}", primary):
        return primary
    from iso639 import Lang, is_language  # its tables take a third of a second to load

    for spelling in (primary, primary.title()):
        if is_language(spelling, ("pt1", "pt2b", "pt3", "name")):
            found = Lang(spelling)
            return "" if found.scope() == "Special" else found.pt1 or found.pt3 or found.pt2b
    return ""


@lru_cache(maxsize=1024)
def standard_tag(tag: str) -> str:
    """`de-ch` for `de_CH` and `ger-CH`."""
    primary, *rest = re.split("[-_]", tag.strip().lower())
    return "-".join([(len(primary) == 3 and iso_code(primary)) or primary, *rest])


@lru_cache(maxsize=1024)
def name_column(column: str) -> tuple[str, bool] | None:
    """The language of a column such as `label_fi`, and whether it holds preferred names."""
    found = _NAME_COLUMN.fullmatch(column)
    if found is None or not _is_language(found["tag"]):
        return None
    return standard_tag(found["tag"]), bool(found["preferred"])


@lru_cache(maxsize=1024)
def definition_column(column: str) -> str:
    """The language of a column such as `definition_fi`. Empty for any other column."""
    found = _DEFINITION_COLUMN.fullmatch(column)
    return standard_tag(found["tag"]) if found and _is_language(found["tag"]) else ""


def _is_language(tag: str) -> bool:
    primary = re.split("[-_]", tag.lower())[0]
    if len(primary) == 2:
        return True
    from iso639 import is_language

    # ISO 639-3 would make a language of most three letters, as in `name_old`.
    return is_language(primary, ("pt2b", "pt2t"))
