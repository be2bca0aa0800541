"""Writes a file of MARC records, and loses none on the way."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.formats.files.output import open_binary_output
from mltc_toolkit.formats.marc.entry import BadRecord, Entry
from mltc_toolkit.formats.marc.forms import Form


@contextmanager
def record_writer(
    stream: BinaryIO, form: Form, problems: Problems, beside: Path | None = None
) -> Iterator["RecordWriter"]:
    """A record that cannot be put into `form` goes, in its own form, to a file `beside` a path."""
    with ExitStack() as side_files:
        stream.write(form.start)
        yield RecordWriter(stream, form, problems, beside, side_files)
        stream.write(form.end)


class RecordWriter:
    def __init__(
        self,
        stream: BinaryIO,
        form: Form,
        problems: Problems,
        beside: Path | None,
        side_files: ExitStack,
    ) -> None:
        self._stream, self._form, self._problems = stream, form, problems
        self._beside, self._side_files = beside, side_files
        self._dump, self._separator = form.codec.dump, b""
        self._side_writers: dict[Form, RecordWriter] = {}

    def write(self, entry: Entry) -> None:
        try:
            data = self._as_bytes(entry)
        except BadRecord as error:
            self._set_aside(entry, f"{entry.place}: {error}")
        else:
            self._stream.write(self._separator + data)
            self._separator = self._form.separator

    def _as_bytes(self, entry: Entry) -> bytes:
        can_copy = entry.form is self._form and bool(entry.stored)
        if entry.record is None:
            if not can_copy:
                raise BadRecord(entry.damage)
            return entry.stored
        try:
            return self._dump(entry)
        except BadRecord as error:
            if not can_copy:
                raise
            self._problems.add("records copied without new subjects", f"{entry.place}: {error}")
            return entry.stored

    def _set_aside(self, entry: Entry, cause: str) -> None:
        if self._beside is None or entry.form is self._form:
            raise MltcError(f"{cause}. Write the records to a {entry.form.suffix} file.")
        path = self._beside.with_name(f"{self._beside.name}.unconverted{entry.form.suffix}")
        self._problems.add(f"records that could not be converted, and are in {path}", cause)
        if entry.form not in self._side_writers:
            stream = self._side_files.enter_context(open_binary_output(path))
            writer = record_writer(stream, entry.form, self._problems)
            self._side_writers[entry.form] = self._side_files.enter_context(writer)
        self._side_writers[entry.form].write(entry)
