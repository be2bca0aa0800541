"""JSON as repositories and reference managers export it: wrapped, and with objects for values."""

from typing import Any

#: Where a list of documents may stand in an object.
_DOCUMENT_LISTS = (
    *("documents", "docs", "data", "records", "items"),
    "results",  # OpenAlex, DOAJ, CORE
    "message.items",  # Crossref
    "hits.hits",  # Zenodo, InvenioRDM, Elasticsearch
    "response.docs",  # Solr
    "resultList.result",  # Europe PMC
    "_embedded.items",  # DSpace
)
_CONCEPT_LISTS = ("concepts", "labels", *_DOCUMENT_LISTS)
#: An object with one of these keys is a record, whatever lists it has.
_RECORD_KEYS = {"id", "text", "title", "abstract", "body"}
#: The keys under which a record's fields may stand, each with a field that shows it.
_SECTIONS = (
    ("message", "DOI"),  # Crossref
    ("data", "itemType"),  # Zotero
    ("data", "attributes"),  # DataCite, for one record
    ("attributes", "titles"),  # DataCite
    ("metadata", "publication_date"),  # Zenodo, InvenioRDM
    ("bibjson", "title"),  # DOAJ
    ("keywordList", "keyword"),  # Europe PMC
)
#: A text that is an object stands under one of these keys.
_TEXT_KEYS = ("value", "@value", "title", "description", "text", "raw", "literal")


def documents_in(value: Any) -> list[Any]:
    """The members of `{"documents": [...]}` and the like, or else the value alone."""
    return [_flattened(item) for item in _listed(value, _DOCUMENT_LISTS)]


def concepts_in(value: Any) -> list[Any]:
    return _listed(value, _CONCEPT_LISTS)


def text_of(value: Any) -> Any:
    """The text that an object stands for. Any other value is given back."""
    if not isinstance(value, dict):
        return value
    if isinstance(dates := value.get("date-parts"), list):  # CSL and Crossref
        parts = dates[0] if dates and isinstance(dates[0], list) else dates
        return "-".join(str(part) for part in parts if part)
    if _is_inverted_index(value):
        return _from_inverted_index(value)
    return next((value[key] for key in _TEXT_KEYS if key in value), value)


def _listed(value: Any, paths: tuple[str, ...]) -> list[Any]:
    if isinstance(value, dict) and _RECORD_KEYS.isdisjoint(value):
        for path in paths:
            found: Any = value
            for key in path.split("."):
                found = found.get(key) if isinstance(found, dict) else None
            if isinstance(found, list):
                return found
    return [value]


def _flattened(item: Any) -> Any:
    if not isinstance(item, dict) or "text" in item:
        return item
    if isinstance(source := item.get("_source"), dict):  # Elasticsearch
        return {"id": item.get("_id"), **source}
    for key, mark in _SECTIONS:
        if isinstance(section := item.get(key), dict) and mark in section:
            item = {name: value for name, value in item.items() if name != key} | section
    return item


def _is_inverted_index(value: dict[str, Any]) -> bool:
    """OpenAlex gives an abstract as its words, each with its positions."""
    return all(
        isinstance(places, list) and all(str(place).isdecimal() for place in places)
        for places in value.values()
    )


def _from_inverted_index(index: dict[str, list[str]]) -> str:
    words = sorted((int(place), word) for word, places in index.items() for place in places)
    return " ".join(word for _, word in words)
