"""The syntax of Weka's ARFF files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean_name

#: A row's values by attribute position. None is a missing value; a sparse row leaves some out.
Row = dict[int, str | None]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}},'"]|%.*|[^\s{{}},%'"][^\s{{}},%]*""")
_NEEDS_TOKENS = re.compile(r"""['"%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string"}


@dataclass(frozen=True)
class Attribute:
    name: str
    #: `numeric`, `nominal` or `string`.
    kind: str
    values: tuple[str, ...] = ()


class ArffFile:
    """Reads the header at once, and the rows on demand."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._lines = ((n, line.strip()) for n, line in file.lines() if line.lstrip()[0] != "%")
        self.relation = ""
        self.attributes: list[Attribute] = []
        names: set[str] = set()
        for number, line in self._lines:
            keyword, *rest = self._tokens(line, number)
            if keyword.lower() == "@data":
                return
            if keyword.lower() == "@relation":
                self.relation = " ".join(map(_unquoted, rest))
            elif keyword.lower() == "@attribute" and len(rest) >= 2:
                attribute = self._attribute(number, *rest)
                if attribute.name in names:
                    raise file.error(number, f"a second attribute is named '{attribute.name}'")
                names.add(attribute.name)
                self.attributes.append(attribute)
            else:
                raise file.error(number, "expected @relation, @attribute NAME TYPE or @data")
        raise file.error(None, "it has no @data line")

    def rows(self) -> Iterator[tuple[int, Row]]:
        for number, line in self._lines:
            if _NEEDS_TOKENS.search(line):
                tokens = self._tokens(line, number)
            else:
                tokens = line.replace(",", " , ").replace("{", "{ ").replace("}", " }").split()
            if (",", ",") in pairwise([",", *tokens]):
                raise self._file.error(number, "a value is empty", "Write ? for a missing one")
            tokens = [token for token in tokens if token != ","]
            if "{" in tokens[1:]:
                raise self._file.error(number, "instance weights are not supported", "Remove them")
            is_sparse = line.startswith("{")
            yield number, self._sparse(tokens, number) if is_sparse else self._dense(tokens, number)

    def _dense(self, tokens: list[str], number: int) -> Row:
        if len(tokens) != len(self.attributes):
            cause = f"{len(tokens)} values for {len(self.attributes)} attributes"
            raise self._file.error(number, cause, "Write ? for a missing one, and quote spaces")
        return dict(enumerate(map(_value, tokens)))

    def _sparse(self, tokens: list[str], number: int) -> Row:
        try:
            row = dict(zip(map(int, tokens[1:-1:2]), map(_value, tokens[2:-1:2]), strict=True))
        except ValueError:
            row = {}
        if tokens[-1] != "}" or 2 * len(row) + 2 != len(tokens):
            raise self._file.error(number, "expected {INDEX VALUE, ...} with each index once")
        if row and not 0 <= min(row) <= max(row) < len(self.attributes):
            raise self._file.error(number, f"indexes must be from 0 to {len(self.attributes) - 1}")
        return row

    def _attribute(self, number: int, name: str, kind: str, *rest: str) -> Attribute:
        name = clean_name(_unquoted(name))
        values = tuple(_unquoted(token) for token in rest[:-1] if token != ",")
        if kind == "{" and values and rest[-1] == "}":
            return Attribute(name, "nominal", values)
        if kind.lower() not in _KINDS:
            cause = f"the attribute '{name}' is not numeric, string or {{a list of values}}"
            raise self._file.error(number, cause, "Convert or remove it")
        return Attribute(name, _KINDS[kind.lower()])

    def _tokens(self, line: str, number: int) -> list[str]:
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if "'" in tokens or '"' in tokens:
            raise self._file.error(number, "a quotation mark is not closed")
        return tokens


def _value(token: str) -> str | None:
    return None if token == "?" else _unquoted(token)


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
