import re
from collections import defaultdict
from collections.abc import Iterator

from mltc_toolkit.plugin import Document, InputFile, Source

_TAGGED = re.compile(r"([A-Z][A-Z0-9])\s\s[-–](?:\s(.*)|$)")
_YEAR = re.compile(r"\b[12]\d{3}\b")


class Ris(Source):
    """RIS, as reference managers export it. Keywords are the labels."""

    name = "ris"
    suffixes = (".ris",)

    def recognises(self, file: InputFile) -> bool:
        return super().recognises(file) or file.head.lstrip().startswith("TY  - ")

    def documents(self, file: InputFile) -> Iterator[Document]:
        record: defaultdict[str, list[str]] = defaultdict(list)
        tag = ""
        start = 0
        for number, line in file.lines():
            value = line
            if tagged := _TAGGED.match(line):  # any other line continues the last tag
                tag = tagged[1]
                value = tagged[2] or ""
            if not record:
                start = number
                if not tagged:  # a note about the export
                    continue
                if tag != "TY":
                    raise file.error(number, "expected a record", "Start it with 'TY  - '")
            elif tagged and tag == "TY":
                break
            if tag == "ER":
                yield _document(record)
                record.clear()
            else:
                record[tag].append(value.strip())
        if record:
            raise file.error(start, "this record has no end", "Close it with 'ER  - '")


def _document(record: defaultdict[str, list[str]]) -> Document:
    year = _YEAR.search(" ".join(record["PY"] + record["Y1"] + record["DA"]))
    return Document(
        id=" ".join(record["ID"]),
        title=" ".join(record["TI"] or record["T1"]),
        text=" ".join(record["AB"] or record["N2"]),
        labels=tuple(record["KW"]),
        date=year[0] if year else "",
    )
