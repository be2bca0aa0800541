"""The identifiers in `$0`, in one spelling each, and the vocabularies that are known by them."""

import re
from typing import NamedTuple

from mltc_toolkit.core.thesaurus import Thesaurus


class Vocabulary(NamedTuple):
    #: What stands before a concept's number in its usual URI.
    namespace: str
    #: The other spellings of that part, as a pattern, and the pattern of the number.
    prefixes: str
    number: str = r"[\w.-]+"
    #: How a number is written as a control number, if records do that.
    control_number: str = ""


#: By their MARC source codes.
VOCABULARIES = {
    "gnd": Vocabulary("https://d-nb.info/gnd/", r"\(DE-588\)", r"[\dX-]+", "(DE-588){}"),
    "lcsh": Vocabulary(
        "http://id.loc.gov/authorities/subjects/",
        r"(?:\(DLC\)|id\.loc\.gov/authorities/(?:names/)?)",
        r"(?:sh|n[a-z]?)\d+",
        "(DLC){}",
    ),
    "lcgft": Vocabulary(
        "http://id.loc.gov/authorities/genreForms/", r"\(DLC\)", r"gf\d+", "(DLC){}"
    ),
    "mesh": Vocabulary(
        "http://id.nlm.nih.gov/mesh/",
        r"(?:\(DNLM\)|id\.nlm\.nih\.gov/mesh/\d{4}/)",
        r"[DCQ]\d+(?:Q\d+)?",
        "(DNLM){}",
    ),
    "fast": Vocabulary(
        "http://id.worldcat.org/fast/",
        r"(?:\(OCoLC\)|id\.worldcat\.org/fast/)?fst0*",
        r"\d+",
        "(OCoLC)fst{:0>8}",
    ),
    "agrovoc": Vocabulary("http://aims.fao.org/aos/agrovoc/", r"\(agrovoc\)"),
    "aat": Vocabulary("http://vocab.getty.edu/aat/", r"(?:\(CMalG\)|vocab\.getty\.edu/page/aat/)"),
    "stw": Vocabulary("http://zbw.eu/stw/descriptor/", r"zbw\.eu/stw/version/[\w.]+/descriptor/"),
    "yso": Vocabulary("http://www.yso.fi/onto/yso/", r"yso\.fi/onto/yso/"),
    "ykl": Vocabulary("http://urn.fi/URN:NBN:fi:au:ykl:", "URN:NBN:fi:au:ykl:"),
}
_NAMES = "http://id.loc.gov/authorities/names/"

_SCHEME = re.compile(r"^\w+://")
_ORGANISATION = re.compile(r"(\([^)]*\))\s*(.*)", re.S)
_NAMESPACE = re.compile(r"(.*[/#=:])(.+)", re.S)


def _pattern(code: str, vocabulary: Vocabulary) -> str:
    namespace = re.escape(_SCHEME.sub("", vocabulary.namespace))
    return rf"(?:{namespace}|{vocabulary.prefixes})(?P<{code}>{vocabulary.number})"


_KNOWN = re.compile("|".join(_pattern(*item) for item in VOCABULARIES.items()), re.I)


class Identifier(NamedTuple):
    #: Who gives the numbers: a known vocabulary's code, a URI's namespace without its scheme, an
    #: organisation such as `(DLC)`, or "" for a bare number.
    source: str
    number: str

    @property
    def is_global(self) -> bool:
        """Whether it means the same in any record. One organisation numbers many things."""
        return bool(self.source) and not self.source.startswith("(")

    @property
    def vocabulary(self) -> str:
        return self.source if self.source in VOCABULARIES else ""

    @property
    def uri(self) -> str:
        """The usual URI, for a known vocabulary."""
        is_name = self.source == "lcsh" and self.number.startswith("n")
        return (_NAMES if is_name else VOCABULARIES[self.source].namespace) + self.number


def without_uri_mark(spelling: str) -> str:
    """Before 2016, MARC 21 put `(uri)` in front of a URI."""
    return spelling.removeprefix("(uri)").strip()


def identifier_of(spelling: str) -> Identifier:
    spelling = without_uri_mark(spelling)
    address = _SCHEME.sub("", spelling)
    compact = address.replace(" ", "").rstrip("/.").removesuffix(".html").removesuffix("#concept")
    if (known := _KNOWN.fullmatch(compact)) and known.lastgroup:
        return Identifier(known.lastgroup, known[known.lastgroup])
    is_uri = address != spelling or spelling.lower().startswith("urn:")
    if is_uri and (parts := _NAMESPACE.fullmatch(address.rstrip("/"))):
        return Identifier(parts[1], parts[2])
    if parts := _ORGANISATION.fullmatch(spelling):
        return Identifier(parts[1], parts[2])
    return Identifier("", spelling)


def usual_source(thesaurus: Thesaurus) -> str:
    """The `Identifier.source` of most of the concepts, or "" if there is no such one."""
    sample = thesaurus.uris[:: 1 + len(thesaurus) // 1000]
    sources = [identifier_of(uri).source for uri in sample]
    usual = max(set(sources), key=sources.count, default="")
    return usual if 2 * sources.count(usual) > len(sources) else ""
