"""Names the formats that no source reads, so that they are refused and not taken for text."""

import re
from itertools import islice

from mltc_toolkit.formats.files.containers import is_zip, open_zip
from mltc_toolkit.formats.files.markup import root_name
from mltc_toolkit.formats.files.opening import InputFile

_AS_RIS = "export RIS, CSV or CSL JSON"
_BIBTEX = f"BibTeX; {_AS_RIS}"
#: How a file of records starts, perhaps under a few lines about the export.
_TEXTS = {
    "MarcEdit's text; compile it to .mrc": r"=(LDR|000)  ",
    "Aleph's sequential format; export MARCXML": r"\d{9} (FMT|LDR) ",
    "PICA; export MARC 21": r"00\d[A-Z@] [$\x1fƒ]",
    "MAB2; export MARC 21": r"### \d{5}\wM2",
    _BIBTEX: r"[ \t]*@[a-zA-Z]+\s*[{(]\s*([^,\s]*\s*,\s*)?[\w-]+\s*=",
    f"RefWorks' tagged format; {_AS_RIS}": r"RT [A-Z][\w ,/]+\n([A-Z][A-Z\d] .*\n){2}",
    f"Refer; {_AS_RIS}": r"(%[A-Z] .*\n){3}",
    f"Scopus's plain text; {_AS_RIS}": r"Scopus\nEXPORT DATE:",
    f"Ovid's text; {_AS_RIS}": r"<1>\n(.*\n){0,3}(\w\w  - |Accession Number|Unique Identifier)",
    f"ProQuest's text; {_AS_RIS}": r"_{40,}\n(?s:.*)\nProQuest document ID: ",
    "PubMed's text; save it in the format PubMed": r"1[.:] (?s:.*?)\sPMID: \d+(?s:.*?)\n2[.:] ",
    "CSL YAML; export CSL JSON": r"references:\n *- id: ",
    "OBO; take its OWL version": r"format-version: 1",
    "MeSH's ASCII; take its N-Triples": r"\*NEWRECORD\n",
}
#: These are told by the very start.
_STARTS = {
    "a TREC run": r"\S+[ \t]+Q0[ \t]+\S+[ \t]+\d+[ \t]+[-\d]",
    "XML": r"<(\w{4,})>\s*<\w(?s:.*)</",
}
_XML_ROOTS = {
    "HTML": "html HTML",
    "MODS; export Dublin Core or MARCXML": "mods modsCollection",
    "METS; export Dublin Core or MARCXML": "mets",
    "JATS": "article pmc-articleset",
    "PubMed's XML; save it in the format PubMed": "PubmedArticleSet",
    f"EndNote's XML; {_AS_RIS}": "xml XML",
    f"Word's bibliography; {_AS_RIS}": "Sources",
    "EPrints' XML; export Dublin Core or JSON": "eprints",
    "ONIX; export MARC 21": "ONIXMessage ONIXmessage",
    "EAD": "ead",
    "an RSS or Atom feed": "rss feed",
}
_SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    "an old Office file, such as .doc or .xls, or one with a password": b"\xd0\xcf\x11\xe0",
    "RTF": b"{\\rtf",
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*"),
    "an archive; unpack it first": (b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"(\xb5/\xfd"),
    "an SQLite database": b"SQLite format 3",
}
#: Formats that are zip archives, by a file in them.
_PACKAGES = {
    "a Word document, DOCX": "word/document.xml",
    "a PowerPoint presentation, PPTX": "ppt/presentation.xml",
    "an EPUB book": "META-INF/container.xml",
    "an OpenDocument file, such as ODT or ODS": "content.xml",
}
#: The first record may stand under this many lines, besides blank ones and comments.
_PREAMBLE_LINES = 10


def unread_format(file: InputFile) -> str | None:
    """The format's name, and perhaps `; ` and advice. None if it is none of the known ones."""
    if file.kind == "xml":
        root = root_name(file)
        return next((name for name, roots in _XML_ROOTS.items() if root in roots.split()), None)
    if file.kind == "binary":
        return _binary_format(file)
    if file.suffix == ".bib":
        return _BIBTEX
    for name, pattern in _TEXTS.items():
        if opens_with(file, pattern):
            return name
    start = file.head.lstrip()
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def opens_with(file: InputFile, pattern: str) -> bool:
    """Whether one of the first lines starts with the pattern. Exports put a note above it."""
    lines = re.finditer(r"^(?!%[ %])[^\n\S]*\S", file.head, re.M)
    compiled = re.compile(pattern)
    return any(compiled.match(file.head, line.start()) for line in islice(lines, _PREAMBLE_LINES))


def _binary_format(file: InputFile) -> str | None:
    if is_zip(file):
        with open_zip(file) as archive:
            names = archive.namelist()
        return next((name for name, part in _PACKAGES.items() if part in names), None)
    if file.first_bytes[257:262] == b"ustar":
        return "a tar archive; unpack it first"
    starts = file.first_bytes.startswith
    return next((name for name, signature in _SIGNATURES.items() if starts(signature)), None)
