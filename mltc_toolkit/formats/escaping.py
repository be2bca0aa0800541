"""Ids in TREC and LETOR files, where white space ends a field and `#` starts a comment."""

import re
from urllib.parse import quote, unquote

_UNSAFE = re.compile(r"\s|^#")


def escape_id(identifier: str) -> str:
    return _UNSAFE.sub(lambda match: quote(match[0]), identifier)


def unescape_id(field: str) -> str:
    """The id that `escape_id` would write so. A URI's escapes are its own."""
    if "%" not in field or "://" in field:
        return field
    plain = unquote(field)
    return plain if escape_id(plain) == field else field
