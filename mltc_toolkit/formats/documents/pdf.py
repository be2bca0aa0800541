"""A PDF's text layer as one document."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import require
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.pdf_text import is_garbage, is_unmapped, mended
from mltc_toolkit.formats.files.opening import InputFile

#: What programs put in for a title: a file's name, or a placeholder.
_NO_TITLE = re.compile(
    r"(untitled|slide|folie|presentation|document)[\s\d-]*|microsoft \w+ - .*|.*powerpoint.*"
    r"|.*\.(docx?|pptx?|odt|rtf|txt|pdf|dvi|tex|indd|qxd|qxp|tiff?|jpe?g)",
    re.I,
)
#: The signature may follow a few stray bytes, but no line of text that speaks of it.
_SIGNATURE = re.compile(rb"[^!-~]{0,1024}%PDF-\d")

# pypdf would print a line for each flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


@dataclass
class PdfSource(Source):
    """A PDF with a text layer, as one document."""

    name = "pdf"
    suffixes = (".pdf",)
    may_have_markup = False

    #: How many pages are read, from the first. By default, all of them.
    pages: int | None = None

    def __post_init__(self) -> None:
        self.check("pages", self.pages is None or self.pages >= 1, "1 or more")

    def recognises(self, file: InputFile) -> bool:
        return bool(_SIGNATURE.match(file.first_bytes))

    def documents(self, file: InputFile) -> Iterator[Document]:
        """A PDF without text is an empty document, so that it still has its line in the output."""
        pypdf = require("pypdf", "catalogue")
        with file.binary() as stream:
            content = io.BytesIO(stream.read())
        title = ""
        text = ""
        try:
            reader = pypdf.PdfReader(content)
            extracted = "\n".join(map(_page_text, islice(reader.pages, self.pages)))
            title = str((reader.metadata and reader.metadata.title) or "").strip()
        except pypdf.errors.FileNotDecryptedError:
            self.problems.add("PDFs that need a password", file.name)
        except Exception as error:  # damage reaches pypdf's code as any kind of error
            self.problems.add("damaged PDFs", f"{file.name} ({error})")
        else:
            text = self._readable(extracted, file)
        has_title = text and not _NO_TITLE.fullmatch(title)
        yield Document(id=file.stem, title=title if has_title else "", text=text)

    def _readable(self, extracted: str, file: InputFile) -> str:
        if len(extracted) > file.options.record_limit:
            raise file.too_long(None)
        text = "\n".join(line for line in extracted.split("\n") if not is_garbage(line))
        if 2 * len(text) < len(extracted):
            self.problems.add("PDFs whose fonts give no readable text, and need OCR", file.name)
            return ""
        if not any(map(str.isalpha, text)):
            self.problems.add("PDFs without text, such as scans that need OCR", file.name)
            return ""
        if len(text) < 0.9 * len(extracted):
            self.problems.add("PDFs with lines in unreadable fonts, which are left out", file.name)
        return mended(text).strip()


def _page_text(page: Any) -> str:
    """What is set in a font without letters becomes U+FFFD, since it may look like letters."""
    unmapped: list[str] = []

    def visit(text: str, matrix: Any, text_matrix: Any, font: Any, size: Any) -> None:
        if is_unmapped(font):
            unmapped.extend(line for line in text.split("\n") if len(line) > 3)

    text = page.extract_text(visitor_text=visit)
    for line in unmapped:
        if 2 * sum(map(str.islower, line)) < len(line):  # a few such fonts do use Unicode
            text = text.replace(line, "\ufffd" * len(line), 1)
    return text
