"""A PDF's text layer as one document."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import require
from mltc_toolkit.formats.base import Source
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
        title = text = ""
        try:
            reader = pypdf.PdfReader(content)
            text = "\n".join(page.extract_text() for page in islice(reader.pages, self.pages))
            title = str((reader.metadata and reader.metadata.title) or "").strip()
        except pypdf.errors.FileNotDecryptedError:
            self.problems.add("PDFs that need a password", file.name)
        except Exception as error:  # damage reaches pypdf's code as any kind of error
            self.problems.add("damaged PDFs", f"{file.name} ({error})")
        else:
            if not any(map(str.isalpha, text)):
                self.problems.add("PDFs without text, such as scans that need OCR", file.name)
                title = text = ""
        if len(text) > file.options.record_limit:
            raise file.too_long(None)
        yield Document(
            id=file.stem, title="" if _NO_TITLE.fullmatch(title) else title, text=text.strip()
        )
