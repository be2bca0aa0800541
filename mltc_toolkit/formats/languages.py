"""Languages as files name them: in a record's field, a column's name or an RDF tag."""

import re
from functools import lru_cache

_TAGGED_COLUMN = re.compile(
    r"\s*(?:skos[:.])?(?:(?P<preferred>(?:pref(?:erred)?[_ ]?)?(?:label|name|term)s?)"
    r"|(?:alt|hidden)[_ ]?labels?|synonyms?)(?:[_@ .:-]| ?[(\[])"
    r"(?!(?:id|alt|new)\b)(?P<tag>[a-z]{2,3}(?:[-_][a-z0-9]{2,4})?)[)\]]?\s*",
    re.I,
)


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


def name_column(column: str) -> tuple[str, bool] | None:
    """The language of a column such as `label_fi`, and whether it holds preferred names."""
    found = _TAGGED_COLUMN.fullmatch(column)
    if found is None:
        return None
    primary = re.split("[-_]", found["tag"].lower())[0]
    if len(primary) == 3:
        from iso639 import is_language

        # ISO 639-3 would make a language of most three letters, as in `name_old`.
        if not is_language(primary, ("pt2b", "pt2t")):
            return None
    return standard_tag(found["tag"]), bool(found["preferred"])
