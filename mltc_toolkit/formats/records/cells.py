"""What one cell may hold: nothing, or a list as a person or another program writes it."""

import ast
import re
import warnings
from typing import Any

#: A URI that is plainly one, with or without angle brackets.
URI = r"(?:<[^<>\s]+>|[a-zA-Z][\w+.-]*://[^<>\s]+|urn:[^<>\s]+)"
#: Also `news:sci.med` and `gnd:4026801-9`.
ANY_URI = rf"(?:{URI}|[a-zA-Z][\w+.-]*:[^<>\s]+)"
SEPARATORS = re.compile(r"[;|\n]")
SPACED_IDS = re.compile(rf"{ANY_URI}(?:\s+{ANY_URI})*+|\d+(?:\.0?)?(?:\s+\d+(?:\.0?)?)*+")

#: How pandas, R, SQL, JavaScript and spreadsheets write that there is no value.
MISSING = {"NA", "N/A", "n/a", "N/a", "#N/A", "#NA", "<NA>", "nan", "NaN", "NAN", "NaT", "\\N"}
MISSING |= {"NULL", "null", "Null", "(null)", "None", "nil", "undefined", "-", "–", "—"}
MISSING |= {"NA_character_", "character(0)", "set()", "n.a.", "N.A.", "#NV", "#VALUE!", "#REF!"}
#: The marks of a column that says yes or no, in lower case.
TRUTH = dict.fromkeys(["1", "1.", "1.0", "true", "t", "yes", "y", "x", "✓"], True)
TRUTH |= dict.fromkeys(["", *["0", "0.", "0.0", "false", "f", "no", "n"]], False)
TRUTH |= {"wahr": True, "vrai": True, "falsch": False, "faux": False}  # Excel translates them

#: A label that is an object keeps its id, or else its name, under one of these keys.
LABEL_KEYS = ("uri", "id", "@id", "valueUri", "label", "name", "subject", "tag", "term", "value")

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST = re.compile(
    r"""\[(.*)\] | \{(.*)\}
    | [\w.]+\([\[{](.*)[\]}](?:,\s*\w+=.*)?\)  # array([...]), tensor([...]), frozenset({...})
    | (?:c|list|List|Set|Seq|Vector|\w*Array\w*)\((.*)\)
    | ('[^']*'(?:,\s*'[^']*')++|"[^"]*"(?:,\s*"[^"]*")++)
    | \(((?:['"].*|\d+,[\d, ]*)?)\)  # a tuple, but not a remark in brackets""",
    re.S | re.X,
)
_MEMBER = re.compile(
    rf"""\s*(?:(?:np\.\w+\()?u?(?P<quoted>{_QUOTED})\)?|np\.\w+\((?P<number>[\d.]+)\)"""
    r"""|(?P<bare>[^,\[\]{}'"\s][^,\[\]{}]*+))\s*+,?""",
    re.S,
)
_BRACKETED = re.compile(r"<([^<>\s]+)>")


def unbracketed(label: str) -> str:
    found = _BRACKETED.fullmatch(label)
    return found[1] if found else label


def as_list(value: Any) -> list[Any]:
    """JSON may give one value where it may give several."""
    return value if isinstance(value, list) else [value]


def id_of(label: Any) -> Any:
    """The id or name of a label that is an object. Any other value is given back."""
    if not isinstance(label, dict):
        return label
    return next((label[key] for key in LABEL_KEYS if label.get(key)), label)


def split_list(cell: str) -> list[str]:
    """The parts of a cell where it is clearly divided. A comma may belong to a name."""
    if cell in MISSING:
        return []
    members = list_members(cell)
    return SEPARATORS.split(cell) if members is None else members


def list_members(cell: str) -> list[str] | None:
    """The members of a list as Python, NumPy, JSON, R, PostgreSQL or Java print it, or None."""
    if not (found := _LIST.fullmatch(cell)):
        return None
    inside = found[found.lastindex or 0].strip()
    if inside.startswith("{"):
        return _ids_of_objects(f"[{inside}]")
    members = []
    at = 0
    while at < len(inside):
        if not (member := _MEMBER.match(inside, at)):
            return None
        at = member.end()
        if member["quoted"]:
            members.append(str(_literal(member["quoted"], otherwise=member["quoted"][1:-1])))
        elif (bare := (member["bare"] or member["number"]).strip()) not in MISSING:
            members += bare.split() if SPACED_IDS.fullmatch(bare) else SEPARATORS.split(bare)
    return members


def _ids_of_objects(text: str) -> list[str] | None:
    objects = _literal(re.sub(r":\s*(null|true|false|nan)\b", ": None", text), otherwise=None)
    if not isinstance(objects, list) or not all(isinstance(each, dict) for each in objects):
        return None
    ids = list(map(id_of, objects))
    return None if any(isinstance(each, dict) for each in ids) else list(map(str, ids))


def _literal(text: str, otherwise: object) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.replace("\\/", "/"))  # JSON may escape a slash
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return otherwise
