"""The terms in which publishers describe their thesauri in RDF, and what each of them means."""

import re

from mltc_toolkit.formats.records.cells import TRUTH

SKOS = "http://www.w3.org/2004/02/skos/core#"

_NAMESPACES = {
    "skos:": SKOS,
    "xl:": "http://www.w3.org/2008/05/skos-xl#",
    "rdf:": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs:": "http://www.w3.org/2000/01/rdf-schema#",
    "owl:": "http://www.w3.org/2002/07/owl#",
    "iso:": "http://purl.org/iso25964/skos-thes#",
    "gnd:": "https?://d-nb.info/standards/elementset/gnd#",
    "mesh:": "http://id.nlm.nih.gov/mesh/vocab#",
    "mads:": "http://www.loc.gov/mads/rdf/v1#",
    # Publishers coin the same terms in namespaces of their own.
    "any:": ".*[#/:]",
}
_KINDS_OF_LINK = "(Generic|Partitive|Instantial|Instantive|Preferred|Descriptor|Term.*)?"

#: Properties, by their role. A name is a text, or a resource whose `form` is one. A definition or
#: a scope note is a text, or a resource whose `value` is one.
_PROPERTIES = {
    "preferred": "skos:prefLabel xl:prefLabel gnd:preferredName(For.*)? mads:authoritativeLabel",
    "alternative": "skos:(alt|hidden)Label xl:(alt|hidden)Label gnd:variantName(For.*)? "
    "mads:hasVariant mesh:(concept|preferredTerm|term) any:hasExactSynonym",
    "main": "mesh:preferredConcept",
    "plain": "rdfs:label mads:deprecatedLabel",
    "form": "xl:literalForm mads:variantLabel mesh:(pref|alt)Label",
    "definition": "skos:definition gnd:definition mads:definitionNote any:IAO_0000115",
    "scope": "skos:scopeNote mads:scopeNote mesh:scopeNote",
    "value": "rdf:value any:noteLiteral",
    "notation": "skos:notation",
    "broader": f"any:broader{_KINDS_OF_LINK} mads:hasBroaderAuthority",
    "narrower": f"any:narrower{_KINDS_OF_LINK} mads:hasNarrowerAuthority",
    "ancestor": "skos:broaderTransitive",
    "descendant": "skos:narrowerTransitive",
    "deprecated": "any:(?i:(is_?|date_?)?(deprecated|obsolete|retired)(_?(on|date|since))?)",
    "active": "any:(?i:(is_?)?active)",
    "status": "any:(?i:(has|term|concept)?_?status)",
    "successor": "any:((is)?[rR]eplacedBy|(is)?[sS]upersededBy|useInstead|IAO_0100001)",
    "predecessor": "any:(replaces|supersedes)",
    "scheme": "skos:(inScheme|topConceptOf) mads:isMemberOfMADSScheme",
    "top": "skos:hasTopConcept",
    "collection": "iso:superGroup mads:isMemberOfMADSCollection gnd:gndSubjectCategory",
    "member": "skos:member iso:subGroup",
    "array": "iso:subordinateArray",
    "owner": "iso:(superOrdinate|microThesaurusOf)",
    "list": "skos:memberList",
    "item": "rdf:(first|rest)",
    "type": "rdf:type",
    "superclass": "rdfs:subClassOf",
    "superproperty": "rdfs:subPropertyOf owl:equivalentProperty",
    "inverse": "owl:inverseOf",
}
_CLASSES = {
    "concept": "skos:Concept gnd:.* mads:(Deprecated)?Authority "
    "mesh:((Topical|Geographical)?Descriptor|PublicationType|CheckTag)",
    "group": "skos:(ConceptScheme|(Ordered)?Collection) iso:(ConceptGroup|ThesaurusArray)",
    "class": "rdfs:Class owl:Class",
    "anything": "owl:(Thing|NamedIndividual) rdfs:Resource",
    "label": "xl:Label",
}
INVERSES = {"broader": "narrower", "member": "collection", "scheme": "top"}
INVERSES |= {"successor": "predecessor", "ancestor": "descendant"}
INVERSES |= {inverse: role for role, inverse in INVERSES.items()}

_RETIRED = re.compile(
    r"(status)?(deprecated|obsolete|retired|withdrawn|superseded|replaced|deleted|inactive|archaic"
    r"|invalid)(concept|class|subject|authority|term)?s?(scheme)?"
)


def property_role(uri: str) -> str | None:
    return _role(uri, _PROPERTIES)


def class_role(uri: str) -> str | None:
    return _role(uri, _CLASSES)


def means_retired(status: str) -> bool:
    """Whether a status or class, as a word or a URI, says that a concept is out of use."""
    word = re.split("[#/:]", status.strip())[-1]
    return bool(_RETIRED.fullmatch(re.sub(r"[\W_]", "", word.lower())))


def says_retired(flag: str) -> bool | None:
    """What a value under `deprecated` says: yes, no or since when. None if it is unclear."""
    if means_retired(flag) or re.match(r"(\d\d?[-./]){0,2}(19|20)\d\d\b", flag.strip()):
        return True
    return TRUTH.get(flag.strip().lower())


def _role(uri: str, roles: dict[str, str]) -> str | None:
    for role, terms in roles.items():
        for term in terms.split():
            prefix, colon, name = term.partition(":")
            if re.fullmatch(_NAMESPACES[prefix + colon] + name, uri):
                return role
    return None
