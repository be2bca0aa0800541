"""What a thesaurus says, as its publishers say it."""

import json

import pytest

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats import read_thesaurus

PREFIXES = "".join(
    f"@prefix {prefix}: <{uri}> .\n"
    for prefix, uri in {
        "": "u:",
        "skos": "http://www.w3.org/2004/02/skos/core#",
        "iso": "http://purl.org/iso25964/skos-thes#",
        "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        "owl": "http://www.w3.org/2002/07/owl#",
        "dct": "http://purl.org/dc/terms/",
        "gndo": "https://d-nb.info/standards/elementset/gnd#",
        "meshv": "http://id.nlm.nih.gov/mesh/vocab#",
        "mads": "http://www.loc.gov/mads/rdf/v1#",
        "own": "http://example.org/own#",
    }.items()
)
TWO = ":a a skos:Concept . :b a skos:Concept . "


def concepts(files, turtle, **options):
    return {c.id: c for c in files.thesaurus("a.ttl", PREFIXES + turtle, **options)}


@pytest.mark.parametrize(
    "statement",
    [
        ":b iso:broaderGeneric :a .",
        ":b iso:broaderPartitive :a .",
        ":b iso:broaderInstantial :a .",
        ":a iso:narrowerPartitive :b .",
        ":b :isA :a . :isA rdfs:subPropertyOf skos:broader .",
        ":in rdfs:subPropertyOf :isA . :isA rdfs:subPropertyOf iso:broaderGeneric . :b :in :a .",
        ":a :has :b . :has owl:inverseOf :isA . :isA rdfs:subPropertyOf skos:broader .",
        ":b skos:broaderTransitive :a .",
        ":a skos:narrowerTransitive :b .",
    ],
)
def test_parents(files, statement):
    assert [c.parents for c in concepts(files, TWO + statement).values()] == [(), ("u:a",)]


def test_a_mapping_is_no_parent(files):
    turtle = TWO + ":b skos:broadMatch :a . skos:broadMatch rdfs:subPropertyOf skos:broader ."
    assert concepts(files, turtle)["u:b"].parents == ()


@pytest.mark.parametrize(
    ("statement", "deprecated", "successors"),
    [
        (":b own:deprecated true .", True, ()),
        (':b owl:deprecated "True" .', True, ()),
        (":b owl:deprecated false .", False, ()),
        (":b own:status <http://example.org/concept-status/DEPRECATED> .", True, ()),
        (":b own:status <http://example.org/concept-status/CURRENT> .", False, ()),
        (':b iso:status "obsolete" .', True, ()),
        (':b own:hasStatus "Deprecated" .', True, ()),
        (':b own:deprecatedOn "2020-01-01" .', True, ()),
        (":b own:isActive false .", True, ()),
        (":b skos:inScheme own:deprecatedconceptscheme .", True, ()),
        (":b own:old true . own:old rdfs:subPropertyOf owl:deprecated .", True, ()),
        (":b owl:deprecated false ; dct:isReplacedBy :a .", False, ("u:a",)),
        (":b a owl:DeprecatedClass .", True, ()),
        (":b a own:DeprecatedConcept .", True, ()),
        (":b dct:isReplacedBy :a .", True, ("u:a",)),
        (":a dct:replaces :b .", True, ("u:a",)),
        (":b a mads:DeprecatedAuthority ; mads:useInstead :a .", True, ("u:a",)),
    ],
)
def test_deprecation(files, statement, deprecated, successors):
    a, b = concepts(files, TWO + statement).values()
    assert (a.deprecated, b.deprecated, b.successors) == (False, deprecated, successors)


@pytest.mark.parametrize("typed", ["", TWO])
def test_schemes_and_collections_are_no_labels_even_without_a_type(files, typed):
    found = concepts(
        files,
        typed
        + """:a skos:prefLabel "a" . :b skos:prefLabel "b" ; skos:inScheme :other .
        :scheme skos:prefLabel "s" ; skos:hasTopConcept :a . :other skos:prefLabel "o" .
        :inner skos:prefLabel "i" ; skos:member :a . :outer skos:member :inner, :outer .
        :array skos:prefLabel "r" . :a iso:subordinateArray :array .
        :micro skos:prefLabel "m" ; iso:microThesaurusOf :scheme .
        :ordered skos:prefLabel "l" ; skos:memberList (:b) .""",
    )
    assert {key: (c.schemes, c.collections) for key, c in found.items()} == {
        "u:a": (("u:scheme",), ("u:inner", "u:outer")),
        "u:b": (("u:other",), ("u:ordered",)),
    }


def test_types_include_their_superclasses(files):
    turtle = ":a a :Town . :Town rdfs:subClassOf :Place . :Place rdfs:subClassOf skos:Concept ."
    assert concepts(files, turtle)["u:a"].types == ("u:Place", "u:Town")


@pytest.mark.parametrize(
    "turtle",
    [
        """:a a gndo:SubjectHeadingSensoStricto ; gndo:preferredNameForTheSubjectHeading "Ship" .
        :b a gndo:SubjectHeading ; gndo:preferredNameForTheSubjectHeading "Ferry" ;
            gndo:variantNameForTheSubjectHeading "Ferryboat" ; gndo:broaderTermGeneral :a .""",
        """:a a meshv:TopicalDescriptor ; rdfs:label "Ship"@en .
        :b a meshv:TopicalDescriptor ; rdfs:label "Ferry"@en ; meshv:broaderDescriptor :a ;
            meshv:preferredConcept :m ; meshv:active true .
        :m a meshv:Concept ; rdfs:label "Ferry"@en ; meshv:preferredTerm :t ; meshv:term :u .
        :t a meshv:Term ; meshv:prefLabel "Ferry"@en .
        :u a meshv:Term ; meshv:prefLabel "Ferryboat"@en .""",
        """:a a mads:Authority ; mads:authoritativeLabel "Ship"@en .
        :b a mads:Authority ; mads:authoritativeLabel "Ferry"@en ; mads:hasBroaderAuthority :a ;
            mads:hasVariant [ mads:variantLabel "Ferryboat"@en ] .""",
        """:a a owl:Class ; rdfs:label "Ship" .
        :b a owl:Class ; rdfs:label "Ferry" ; skos:altLabel "Ferryboat" ; rdfs:subClassOf :a .""",
    ],
    ids=["GND", "MeSH", "MADS", "OWL"],
)
def test_other_vocabularies(files, turtle):
    assert [(c.label, c.synonyms, c.parents) for c in concepts(files, turtle).values()] == [
        ("Ship", (), ()),
        ("Ferry", ("Ferryboat",), ("u:a",)),
    ]


@pytest.mark.parametrize("name", ["subjects.skosrdf.jsonld", "lcsh.ndjson"])
def test_lcsh_as_json_ld_names_its_dump(files, name):
    context = "http://id.loc.gov/authorities/subjects/context.json"
    with pytest.raises(InputError, match=r"N-Triples dump.*subjects\.skosrdf\.nt\.gz"):
        files.thesaurus(name, json.dumps({"@context": context, "@graph": [{"@id": "u:a"}]}))


def rdf_xml(entities):
    return f"""<!DOCTYPE rdf:RDF [<!ENTITY w3 'http://www.w3.org/'>{entities}]>
    <rdf:RDF xmlns:rdf="&w3;1999/02/22-rdf-syntax-ns#" xmlns:skos="&w3;2004/02/skos/core#">
    <skos:Concept rdf:about="&own;a"/></rdf:RDF>"""


def test_entities_abbreviate_within_the_limit_on_expansion(files):
    assert files.thesaurus("a.rdf", rdf_xml('<!ENTITY own "&w3;v#">')).ids == [
        "http://www.w3.org/v#a"
    ]
    growing = f'<!ENTITY ten "{"&w3;" * 10}"><!ENTITY own "{"&ten;" * 10}">'
    with pytest.raises(InputError, match=r"entity 'own' expands.*input\.max-expansion"):
        files.thesaurus("a.rdf", rdf_xml(growing))
    assert len(files.thesaurus("a.rdf", rdf_xml(growing), max_expansion=400)) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "<u:a>\tbuses\n<u:gone>\t"),
        ("a.tsv", "<u:a>\tbuses\n<u:gone>\t\t12\n"),
        ("a.csv", "uri,notation,label_en,label_fi\nu:a,,buses,\nu:gone,,,\n"),
        ("a.csv", "id,label,status\nu:a,buses,current\nu:gone,trams,Obsolete\n"),
        ("a.csv", "id,label,active\nu:a,buses,yes\nu:gone,trams,no\n"),
        ("a.csv", "id,label,deprecated\nu:a,buses,\nu:gone,trams,2020-01-01\n"),
        ("a.json", '[{"id": "u:a"}, {"id": "u:gone", "useInstead": ["u:a"]}]'),
    ],
)
def test_tables_retire_concepts_too(files, name, content):
    assert files.thesaurus(name, content).deprecated.tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,label,uses\n1,ale,3\n2,Total,4\nTotal,,7\n"),
        ("a.csv", "id,label,uses\n1,ale,3\n2,Total,4\n,Grand total:,7\n"),
        ("a.csv", "id;label\n1;ale\n2;Total\nSumme;2\n"),
        ("a.tsv", "1\tale\n2\tTotal\nTotal\t2\n"),
    ],
)
def test_a_row_of_totals_is_no_concept(files, name, content):
    assert files.thesaurus(name, content, strict=True).ids == ["1", "2"]


def test_a_table_may_name_children_and_give_names_by_language(files):
    records = [
        {"uri": "u:a", "prefLabel": {"en": "ship", "de": "Schiff"}, "narrower": [{"uri": "u:b"}]},
        {"uri": "u:b", "prefLabel": {"en": "ferry"}, "altLabel": {"de": ["Fähre"]}},
    ]
    found = files.thesaurus("a.json", json.dumps(records), language="de")
    assert [(c.label, c.synonyms, c.parents) for c in found] == [
        ("Schiff", (), ()),
        ("ferry", ("Fähre",), ("u:a",)),
    ]


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("de", ["Schiff", "ferry", "ferje"]),
        ("de,no", ["Schiff", "ferge", "ferje"]),
        ("no", ["ship", "ferge", "ferje"]),
        ("ger", ["Schiff", "ferry", "ferje"]),
        ("auto", ["ship", "ferry", "ferje"]),
    ],
)
def test_a_name_is_in_the_first_language_that_has_one(files, language, names):
    turtle = """:a skos:prefLabel "ship"@en, "Schiff"@de .
    :b skos:prefLabel "ferry"@en, "ferge"@nb .
    :c skos:prefLabel "ferje"@nn ."""
    assert [c.label for c in concepts(files, turtle, language=language).values()] == names


@pytest.mark.parametrize(("language", "name"), [("fi", "lautta"), ("sv", "färja")])
def test_a_plain_column_beside_those_of_other_languages(files, caplog, language, name):
    table = "uri,label,label_sv,label_en\nu:a,lautta,färja,ferry\n"
    (concept,) = files.thesaurus("a.csv", table, language=language)
    assert (concept.label, concept.names) == (name, {"sv": ("färja",), "en": ("ferry",)})
    assert "WARNING" not in caplog.text


def test_published_samples(data, files, caplog):
    folder = data / "formats/thesauri"
    uat = read_thesaurus(folder / "UAT_list.json.gz")
    assert (uat.deprecated.sum(), (uat.successors.sum(axis=1) > 0).sum()) == (97, 93)
    assert "'definition'" in caplog.text
    # A ninth resource is marked as well, but it is a scheme.
    assert read_thesaurus(folder / "physh.rdf.gz").deprecated.sum() == 8
    types = read_thesaurus(folder / "dctype.in.rdf")
    assert len(types) == 12
    assert [types.names[at] for at in types.path(types.find("StillImage"))] == [
        "Image",
        "Still Image",
    ]


def test_a_tree_in_json_keeps_its_branches(files):
    shared = {"uri": "c", "children": [{"uri": "d"}]}
    tree = {"children": [{"uri": own, "children": [shared]} for own in "ab"]}
    found = files.thesaurus("a.json", json.dumps(tree), strict=True)
    assert {c.id: c.parents for c in found} == {"a": (), "b": (), "c": ("a", "b"), "d": ("c",)}


def test_a_table_with_iso_25964_s_tags_and_marks_of_its_own(files, caplog):
    table = "term,BT,UF,deprecated\nShips,,Boats,FALSCH\nArks,Ships,,1.2.2020\nTugs,,,perhaps\n"
    assert [(c.parents, c.synonyms, c.deprecated) for c in files.thesaurus("a.csv", table)] == [
        ((), ("Boats",), False),
        (("Ships",), (), True),
        ((), (), False),
    ]
    assert "neither true nor false, ignored: 1, such as 'perhaps'" in caplog.text
