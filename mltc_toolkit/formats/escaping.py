"""Ids in TREC and LETOR files, where white space ends a field and `#` starts a comment."""

from urllib.parse import unquote

from mltc_toolkit.core.run import id_key


def escape_id(identifier: str) -> str:
    """Written in the form that a `Run` orders ties by, so that trec_eval orders them alike."""
    return id_key(identifier)


def unescape_id(field: str) -> str:
    """The id that `escape_id` would write so. A URI's escapes are its own."""
    if "%" not in field or "://" in field:
        return field
    plain = unquote(field)
    return plain if escape_id(plain) == field else field
