"""Streams the records of an XML file, so that only a few of them are in memory."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from mltc_toolkit.formats.files.markup import checked_xml
from mltc_toolkit.formats.files.opening import InputFile


def xml_records(file: InputFile, is_record: Callable[[Element], bool]) -> Iterator[Element]:
    """The outermost elements that are records, in order. Their names have no prefix."""
    tree, pending = TreeBuilder(), 0
    top = tree.start("file", {})
    for chunk in checked_xml(file, tree):
        pending += len(chunk)
        if pending > file.options.record_limit:
            raise file.too_long(None)
        # The parser is somewhere along the last children, so all that stands before them is whole.
        parent = top
        while len(parent) and (parent is top or not is_record(parent)):
            for record in _outermost(parent[:-1], is_record):
                pending = 0
                yield record
            del parent[:-1]
            parent = parent[0]
    yield from _outermost(list(top), is_record)


def _outermost(elements: list[Element], is_record: Callable[[Element], bool]) -> Iterator[Element]:
    for element in elements:
        yield from [element] if is_record(element) else _outermost(list(element), is_record)
