"""The rules for sources."""

import codecs
import gzip
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.choosing import reads
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.testing.rules import expect, expect_same, rule, scratch

_METHODS = ("documents", "concepts", "judgements")
_FOREIGN = {
    "empty": b"",
    "binary": bytes(range(256)),
    "notes.txt": b"Some words.\n",
    "documents.jsonl": b'{"id": "1", "text": "Some words.", "labels": ["a"]}\n',
    "documents.csv": b"id,text,labels\n1,Some words.,a\n",
    "gold.qrels": b"1 0 a 1\n",
}


def check_source(name: str, settings: Settings, samples: list[Path]) -> None:
    source: Source = registry.create("source", name, settings)
    with rule("It must override `documents`, `concepts` or `judgements`."):
        expect(any(reads(source, method) for method in _METHODS), "none of them")
    with rule("`suffixes` must be a tuple of extensions in lower case, such as ('.ris',)."):
        expect(isinstance(source.suffixes, tuple), repr(source.suffixes))
        for suffix in source.suffixes:
            expect(re.fullmatch(r"\.[^.]+", suffix) and suffix == suffix.lower(), repr(suffix))
    with scratch() as folder:
        with rule(
            "`recognises` must answer for any file, and claim no file of everyone's formats."
        ):
            claimed = [
                file
                for file, content in _FOREIGN.items()
                if source.recognises(_written(folder / file, content, settings))
            ]
            # Plugins are asked first, so they would take such files from the built-in readers.
            expect(not claimed or registry.provider("source", name) == "built-in", str(claimed))
        with rule("A source is checked on small files in its format: pass `samples=[PATH]`."):
            expect(samples, "no sample")
        for sample in samples:
            _check_sample(name, InputFile(sample, settings), folder)


def _check_sample(name: str, file: InputFile, folder: Path) -> None:
    settings = file.settings
    source = registry.create("source", name, settings)
    with file.binary() as stream:
        content = stream.read()
    copy = folder / f"{file.stem}{file.suffix}"
    # A source with neither suffixes nor a `recognises` of its own is chosen by name only.
    if source.suffixes or type(source).recognises is not Source.recognises:
        with rule(f"It must recognise {file.name}."):
            expect(source.recognises(file), "it does not")
    methods = [method for method in _METHODS if reads(source, method)]
    expected = {}
    refusals = []
    with rule(f"It must read {file.name} as Documents, Concepts or a Run."):
        for method in methods:
            try:
                expected[method] = _read(name, method, file)
            except MltcError as error:  # a format may hold documents in one file, labels in another
                refusals.append(str(error))
        expect(any(expected.values()), " ".join(refusals) or "nothing")
    variants = [(copy, content), (Path(f"{copy}.gz"), gzip.compress(content))]
    is_plain_utf_8 = file.head and file.head[:20].encode() == content[:20]
    if is_plain_utf_8:
        with_crlf = re.sub(rb"\r?\n", b"\r\n", content)
        variants.append((copy, codecs.BOM_UTF8 + with_crlf))
    with rule(
        f"It must read {file.name} alike every time: gzipped too, and with a byte order mark and "
        "CRLF. The methods of InputFile see to that; `file.path` does not."
    ):
        for path, variant in variants:
            for method, records in expected.items():
                expect_same(_read(name, method, _written(path, variant, settings)), records)
    with rule(f"Where {file.name} is damaged, it must raise nothing but `file.error(...)`."):
        for cut in range(0, len(content), 1 + len(content) // 20):
            for damaged in (content[:cut], content[:cut] + b"\n?\n" + content[cut:]):
                for method in methods:
                    with suppress(MltcError):
                        _read(name, method, _written(copy, damaged, settings))


def _written(path: Path, content: bytes, settings: Settings) -> InputFile:
    path.write_bytes(content)
    return InputFile(path, settings)


def _read(name: str, method: str, file: InputFile) -> Any:
    source = registry.create("source", name, file.settings)
    source.problems = Problems(strict=False)
    if method == "judgements":
        return source.judgements(file).to_dict()
    records = list(getattr(source, method)(file))
    check_record = _check_document if method == "documents" else _check_concept
    for record in records:
        check_record(record)
    return records


def _check_document(document: Document) -> None:
    expect(isinstance(document, Document), f"{document!r:.100}")
    _check_fields(document, ("id", "title", "text", "date"), ("labels",))
    is_iso = re.fullmatch(r"(\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d.*)?)?)?", document.date)
    expect(is_iso, f"the date {document.date!r}, which is not as in 2004, 2004-05 or 2004-05-01")


def _check_concept(concept: Concept) -> None:
    expect(isinstance(concept, Concept), f"{concept!r:.100}")
    _check_fields(concept, ("id", "label", "notation"), ("synonyms", "parents", "successors"))


def _check_fields(record: object, strings: tuple[str, ...], tuples: tuple[str, ...]) -> None:
    for field in strings:
        value = getattr(record, field)
        expect(isinstance(value, str), f"{field}={value!r}, not a string")
    for field in tuples:
        value = getattr(record, field)
        is_valid = isinstance(value, tuple) and all(isinstance(item, str) for item in value)
        expect(is_valid, f"{field}={value!r}, not a tuple of strings")
