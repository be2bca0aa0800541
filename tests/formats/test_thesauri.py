import json
from dataclasses import replace

import pyoxigraph
import pytest

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.thesauri.writing import write_thesaurus

PREFIXES = """@prefix : <u:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix skosxl: <http://www.w3.org/2008/05/skos-xl#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
TURTLE = """:a a skos:Concept ; skos:prefLabel "café"@en, "kahvila"@fi ; skos:narrower :b .
:b a skos:Concept ; skos:prefLabel "tea"@en ; skos:altLabel "chai"@en ; skos:notation "2" .
:scheme a skos:ConceptScheme ; skos:prefLabel "Drinks"@en ."""
CONCEPTS = [
    Concept(id="u:a", label="café", names={"en": ("café",), "fi": ("kahvila",)}),
    Concept(
        id="u:b",
        label="tea",
        synonyms=("chai",),
        parents=("u:a",),
        notation="2",
        names={"en": ("tea", "chai")},
    ),
]


def skos(files, turtle, **options):
    return files.thesaurus("a.ttl", PREFIXES + turtle, **options)


def serialised(syntax):
    triples = pyoxigraph.parse(PREFIXES + TURTLE, pyoxigraph.RdfFormat.TURTLE)
    prefixes = {"u": "u:"} if syntax == "TURTLE" else None
    format = getattr(pyoxigraph.RdfFormat, syntax)
    return pyoxigraph.serialize(triples, format=format, prefixes=prefixes).decode()


@pytest.mark.parametrize("syntax", ["TURTLE", "N_TRIPLES", "RDF_XML", "JSON_LD"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["-", "thesaurus.rdf"])
def test_every_rdf_syntax_is_told_by_its_content(files, syntax, encoding, name):
    assert list(files.thesaurus(name, serialised(syntax).encode(encoding))) == CONCEPTS


def test_a_json_ld_graph_keeps_its_context_and_blank_nodes_throughout(files):
    context = {"@vocab": "http://www.w3.org/2004/02/skos/core#", "@language": "en"}
    context["xl"] = "http://www.w3.org/2008/05/skos-xl#"
    graph = [
        {"@id": f"u:{n}", "@type": "Concept", "xl:prefLabel": {"@id": f"_:l{n}"}}
        for n in range(300)
    ] + [{"@id": f"_:l{n}", "xl:literalForm": f"name {n}"} for n in range(300)]
    found = files.thesaurus("a.json", json.dumps({"@context": context, "@graph": graph}))
    assert dict(zip(found.ids, found.names, strict=True)) == {
        f"u:{n}": f"name {n}" for n in range(300)
    }


def test_a_loop_loads_with_a_warning(files, caplog):
    found = skos(files, ":a skos:broader :b . :b skos:broader :a . :c skos:broader :a .")
    assert found.depths.tolist() == [0, 0, 1]
    assert found.ancestors.toarray().tolist() == [[0, 1, 0], [1, 0, 0], [1, 1, 0]]
    assert "loops in the hierarchy: 1, such as u:a, u:b" in caplog.text


def test_several_parents_share_their_ancestor(files):
    found = skos(files, ":d skos:broader :b, :c . :b skos:broader :a . :c skos:broader :a .")
    assert found.concept(3).parents == ("u:b", "u:c")
    assert found.ancestors.toarray()[3].tolist() == [1, 1, 1, 0]


def test_xl_labels_merge_with_plain_ones(files):
    turtle = """:a a skos:Concept ; skosxl:prefLabel :l, :m ; skos:altLabel "duty"@en ;
        skosxl:altLabel [ skosxl:literalForm "duty"@en ] ;
        skosxl:hiddenLabel [ skosxl:literalForm "tarif"@en ] .
    :l skosxl:literalForm "tariff"@en . :m skosxl:literalForm "Zoll"@de ."""
    assert list(skos(files, turtle)) == [
        Concept(
            id="u:a",
            label="tariff",
            synonyms=("duty", "tarif"),
            names={"en": ("tariff", "duty", "tarif"), "de": ("Zoll",)},
        )
    ]
    assert skos(files, turtle, language="de").names == ["Zoll"]


def test_languages_fall_back_in_order(files, caplog):
    turtle = """:a a skos:Concept ; skos:prefLabel "tariff" .
    :b a skos:Concept ; skos:prefLabel "quota"@en-GB, "a quota" .
    :c a skos:Concept ; skos:prefLabel "Zoll"@de .
    :d a skos:Concept ; skos:prefLabel "colour"@en-GB, "hue"@EN .
    :e a skos:Concept ; rdfs:label "plain"@en ."""
    assert skos(files, turtle).names == ["tariff", "quota", "Zoll", "hue", "plain"]
    assert "no name in 'en'. Using 'de' for 1" in caplog.text


def test_deprecated_concepts_keep_their_successors(files):
    turtle = """:new a skos:Concept . :gone a skos:Concept ; owl:deprecated true .
    :old a skos:Concept ; owl:deprecated true ; dct:isReplacedBy :new ."""
    assert [(c.id, c.deprecated, c.successors) for c in skos(files, turtle)] == [
        ("u:gone", True, ()),
        ("u:new", False, ()),
        ("u:old", True, ("u:new",)),
    ]


def test_members_of_a_subclass_are_concepts(files):
    turtle = ":Term rdfs:subClassOf skos:Concept . :a a :Term . :b a :Term ; owl:deprecated true ."
    assert skos(files, turtle).ids == ["u:a"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "\ufeff<u:a>\tale\r\n\r\n<u:b>\tbeer\r\n"),
        ("-", "<u:a>\tale\n<u:b>\tbeer\n"),
        ("a.csv", "uri,notation,label_fi,label_en\nu:a,,eil,ale\nu:b,,olut,beer\n"),
        ("a.csv", "Drinks\n\nID;Name\nu:a;ale\nu:b;beer\n"),
        ("a.jsonl", '{"id": "u:a", "label": "ale"}\n{"id": "u:b", "label": "beer"}'),
        ("a.json", '{"u:a": {"concept_id": "u:a", "label": "ale"}, "u:b": {"label": "beer"}}'),
    ],
)
def test_vocabularies(files, name, content):
    assert [replace(concept, names={}) for concept in files.thesaurus(name, content)] == [
        Concept(id="u:a", label="ale"),
        Concept(id="u:b", label="beer"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "state aid\n\nOslo, Norway \n"),
        ("a.csv", 'state aid\n"Oslo, Norway"\n'),
        ("a.csv", 'Label\nstate aid\n"Oslo, Norway"\n'),
        ("a.json", '["state aid", "Oslo, Norway"]'),
    ],
)
def test_flat_lists(files, name, content):
    assert files.thesaurus(name, content).ids == ["state aid", "Oslo, Norway"]


def test_a_label_that_looks_like_a_header_is_still_a_label(files):
    assert files.thesaurus("a.csv", "aid\ncode\nfish\n").ids == ["aid", "code", "fish"]


def test_a_table_names_parents_in_any_way(files, caplog):
    table = """id,label,parent,synonyms
1,"Oslo, Norway",,"Christiania, old|Kristiania"
2,ports,1.0,
3,quays,"Oslo, Norway",
4,cranes,"2, 3",
5,piers,2,
5,piers,3,
6,docks,99,
"""
    found = list(files.thesaurus("a.csv", table))
    assert [c.parents for c in found] == [(), ("1",), ("1",), ("2", "3"), ("2", "3"), ()]
    assert found[0].synonyms == ("Christiania, old", "Kristiania")
    assert "links to unknown concepts: 1, such as '99' from '6'" in caplog.text


def test_an_id_with_two_names_keeps_both(files):
    table = "id,label\n1,ale\n1,beer\n"
    assert list(files.thesaurus("a.csv", table)) == [
        Concept(id="1", label="ale", synonyms=("beer",))
    ]
    with pytest.raises(MltcError, match="repeated concept ids: '1'"):
        files.thesaurus("a.csv", table, strict=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", "@prefix : <u:> .\n\n:a :b x:c .", "line 3: not valid RDF"),
        ("a.ttl", "<u:a> <u:b> <u:c> .", "no skos:Concept"),
        ("a.rdf", serialised("RDF_XML").removesuffix("</rdf:RDF>"), "not valid XML"),
        ("a.csv", "id,label\n,ale\n", "line 2: this concept has no id"),
        ("a.txt", "\n", "no concepts"),
    ],
    ids=range(5),
)
def test_bad_input_says_where_and_why(files, name, content, message):
    with pytest.raises(InputError, match=message):
        files.thesaurus(name, content)


def test_a_definition_is_in_the_language_of_the_name(files):
    turtle = """:a skos:prefLabel "ferries"@en, "lautat"@fi ; skos:scopeNote "Not liners."@en-GB ;
        skos:definition "Boats that\\nshuttle."@en-GB, "Laivoja."@fi .
    :b skos:prefLabel "ports"@en, "satamat"@fi ;
        skos:definition [ <http://www.w3.org/1999/02/22-rdf-syntax-ns#value> "Laitureita."@fi ] ."""
    assert skos(files, turtle.replace("\\n", " ")).definitions[1] == ""
    assert skos(files, turtle).definitions[0] == "Boats that shuttle. Not liners."
    assert skos(files, turtle, language="fi").definitions == ["Laivoja.", "Laitureita."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,name,Description\n1,ferries,Boats. Not liners.\n2,ports,\n"),
        ("a.csv", "id,name,definition,Scope note\n1,ferries,Boats.,Not liners.\n2,ports,NA,\n"),
        ("a.csv", "id,name_en,definition_fi,definition_en\n1,a,Laiva,Boats. Not liners.\n2,b,,\n"),
        ("a.json", '[{"id": 1, "scopeNote": {"en": ["Boats.", "Not liners."]}}, {"id": 2}]'),
    ],
)
def test_definitions_are_read_stored_and_written(files, name, content):
    found = files.thesaurus(name, content)
    write_thesaurus(Thesaurus.load(found.save()), files.folder / "out.jsonl")
    written = files.thesaurus("b.jsonl", (files.folder / "out.jsonl").read_bytes())
    assert found.definitions == written.definitions == ["Boats. Not liners.", ""]
