"""Makes what a catalogue might export, from the example documents: python write_marc.py FOLDER"""

import sys
from pathlib import Path

from pymarc import Field, Indicators, Record, Subfield

from mltc_toolkit import read_documents, read_thesaurus

MARC_LANGUAGES = {"de": "ger", "en": "eng"}


def as_record(document, thesaurus, vocabulary):
    record = Record(leader="00000nam a2200000 i 4500", force_utf8=True)
    year = document.date[:4] or "uuuu"
    language = MARC_LANGUAGES.get(document.language, "   ")
    record.add_field(
        Field("001", data=document.id),
        Field("008", data=f"250101s{year}    xx {'|' * 17}{language} d"),
        Field("245", Indicators("0", "0"), [Subfield("a", document.title)]),
    )
    for paragraph in paragraphs(document.text):
        record.add_field(Field("520", Indicators(" ", " "), [Subfield("a", paragraph)]))
    for label in map(thesaurus.find, document.labels):
        if label is not None:
            values = {"a": thesaurus.names[label], "0": thesaurus.uris[label], "2": vocabulary}
            subfields = [Subfield(*pair) for pair in values.items()]
            record.add_field(Field("650", Indicators(" ", "7"), subfields))
    return record


def paragraphs(text):
    """A field holds under 10,000 bytes."""
    while len(text.encode()) > 9000:
        cut = text.rfind(" ", 0, 2000) + 1 or 2000
        yield text[:cut]
        text = text[cut:]
    if text:
        yield text


def write_marc(documents, thesaurus, vocabulary, path):
    with path.open("wb") as stream:
        for document in documents:
            stream.write(as_record(document, thesaurus, vocabulary).as_marc())


if __name__ == "__main__":
    examples = Path(__file__).parent
    folder = Path(sys.argv[1])
    thesaurus = read_thesaurus(examples / "thesaurus.ttl")
    indexed = list(read_documents(examples / "documents.jsonl"))
    new = read_documents(examples / "new-documents.jsonl")
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in {"indexed": indexed[:200], "recent": indexed[200:], "new": new}.items():
        write_marc(part, thesaurus, "local", folder / f"{name}.mrc")
