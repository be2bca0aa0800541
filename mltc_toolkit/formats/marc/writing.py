"""Writes a file of MARC records, and loses none on the way."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.formats.files.output import open_binary_output
from mltc_toolkit.formats.marc.entry import BadRecord, Entry
from mltc_toolkit.formats.marc.forms import Form

#: A record is written as it now is, copied as it was read, or set aside in another file.
Outcome = Literal["written", "copied", "set aside"]


def side_file(output: Path, form: Form) -> Path:
    """Where the records of one form go that the output's form cannot hold."""
    return output.with_name(f"{output.name}.unconverted{form.suffix}")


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
        self._stream = stream
        self._form = form
        self._problems = problems
        self._beside = beside
        self._side_files = side_files
        self._dump = form.codec.dump
        self._separator = b""
        self.side_writers: dict[Form, RecordWriter] = {}

    def write(self, entry: Entry) -> Outcome:
        try:
            if entry.record is None:
                raise BadRecord(entry.damage)
            self._append(self._dump(entry))
        except BadRecord as error:
            return self._keep(entry, f"{entry.place}: {error}")
        return "written"

    def _append(self, data: bytes) -> None:
        self._stream.write(self._separator + data)
        self._separator = self._form.separator

    def _keep(self, entry: Entry, cause: str) -> Outcome:
        if entry.form is not self._form or not entry.stored:
            self._set_aside(entry, cause)
            return "set aside"
        if entry.record is not None:
            self._problems.add("records copied without new subjects", cause)
        self._append(entry.stored)
        return "copied"

    def _set_aside(self, entry: Entry, cause: str) -> None:
        if self._beside is None or entry.form is self._form:
            raise MltcError(f"{cause}. Write the records to a {entry.form.suffix} file.")
        path = side_file(self._beside, entry.form)
        self._problems.add(f"records that could not be converted, and are in {path}", cause)
        if entry.form not in self.side_writers:
            stream = self._side_files.enter_context(open_binary_output(path))
            writer = record_writer(stream, entry.form, self._problems)
            self.side_writers[entry.form] = self._side_files.enter_context(writer)
        self.side_writers[entry.form].write(entry)
