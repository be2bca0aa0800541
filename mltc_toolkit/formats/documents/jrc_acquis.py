"""JRC-Acquis as it is published."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import celex_year
from mltc_toolkit.formats.files.markup import read_xml, root_name
from mltc_toolkit.formats.files.opening import InputFile


class TeiSource(Source):
    """JRC-Acquis: one act in TEI XML, labelled with EuroVoc numbers."""

    name = "tei"
    kinds = ("text", "xml")

    def recognises(self, file: InputFile) -> bool:
        return root_name(file) in ("TEI.2", "TEI")

    def documents(self, file: InputFile) -> Iterator[Document]:
        root = read_xml(file)
        celex = root.get("n", "")
        titles = [_text(title) for title in root.iterfind(".//titleStmt/title")]
        titles = [title for title in titles if not title.startswith("JRC-ACQUIS")]
        paragraphs = list(filter(None, map(_text, root.iterfind("text//p"))))
        yield Document(
            id=celex or file.stem,
            title=next(filter(None, titles + paragraphs), ""),
            text="\n".join(paragraphs),
            labels=tuple(map(_text, root.iter("classCode"))),
            date=celex_year(celex),  # the header's date is that of the file, not of the act
        )


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
