"""Every built-in component keeps the contract of its kind."""

import pytest

from mltc_toolkit.core.registry import KINDS, Registry
from mltc_toolkit.testing import check

_KNOWN = Registry()
BUILT_INS = [
    pytest.param(component, id=f"{kind}/{name}")
    for kind in KINDS
    for name, component in _KNOWN.components(kind).items()
    # RankLib's learners need a jar and a JVM, and some of them take no seed.
    if _KNOWN.provider(kind, name) == "built-in" and not name.startswith("ranklib:")
]
QUICK = {"cbm": {"components": 2}, "lambdamart": {"trees": 20}, "metadata": {"keys": "desk"}}
SAMPLES = {
    "skos": {
        "a.ttl": "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<http://example.org/a> a skos:Concept ; skos:prefLabel "Cod"@en .\n'
    },
    "marc": {
        "a.mrc": "00062nam a2200049 a 4500001000200000245001000002\x1ea\x1e00\x1faCod 1\x1e\x1d",
        "b.xml": '<record><leader>00000nam a2200000 a 4500</leader>\n<datafield tag="245" '
        'ind1="0" ind2="0"><subfield code="a">Cod</subfield></datafield></record>\n',
        "c.json": '{"leader": "00000nam a2200000 a 4500",\n"fields": [{"001": "a"}]}\n',
    },
    "marc-authority": {
        "a.xml": '<record><leader>00000nz  a2200000n  4500</leader>\n<datafield tag="150" '
        'ind1=" " ind2=" "><subfield code="a">Cod</subfield></datafield></record>\n',
    },
    "pdf": {
        "a.pdf": "%PDF-1.4 1 0 obj <</Type /Catalog /Pages <</Kids []>>>> endobj "
        "trailer <</Root 1 0 R>> startxref 0 %%EOF"
    },
    "dublin-core": {
        "a.xml": '<dc xmlns="http://purl.org/dc/elements/1.1/">\n<title>Cod</title></dc>\n'
    },
    "tei": {
        "a.xml": '<TEI.2 n="31999R0001"><teiHeader><classCode>1118</classCode></teiHeader>\n'
        "<text><body><p>Cod quotas</p></body></text></TEI.2>\n"
    },
    "eurlex57k": {
        "a.json": '{"celex_id": "31999R0001", "title": "Cod", "concepts": ["1"],\n'
        '"recitals": "Whereas", "main_body": ["Quotas"]}\n'
    },
    "eurlex57k-concepts": {"a.json": '{"1": {"label": "cod",\n"parents": []}}\n'},
    "mulan-labels": {"a.xml": '<labels>\n<label name="x"><label name="y"/></label></labels>\n'},
    "arff": {
        "a.arff": "@relation 'toy: -C -1'\n@attribute size numeric\n@attribute x {0,1}\n"
        "@data\n2.5,1\n{0 3}\n"
    },
    "json": {
        "a.jsonl": '{"id": "a", "text": "Cod", "labels": ["x"], "date": "2004-05"}\n',
        "b.jsonl": '{"id": "x", "label": "Fish", "synonyms": ["cod"], "parents": []}\n',
    },
    "tagged": {"a.ris": "TY  - JOUR\nID  - a\nTI  - Cod was landed\nKW  - x\nER  - \n"},
    "fasttext": {"a.txt": "__label__x Cod was landed\n__label__y The port grew\n"},
    "xc": {"a.txt": "2 3 2\n0,1 0:1.5 2:1\n1 1:2\n"},
    "qrels": {"a.qrels": "a 0 x 1\na 0 y 0\n"},
    "annif-vocabulary": {"a.tsv": "<http://example.org/x>\tFish\n<http://example.org/y>\tPorts\n"},
    "annif-corpus": {"a.tsv": "Cod was landed\t<http://example.org/x> <http://example.org/y>\n"},
    "table": {
        "a.csv": 'id,text,labels,date\na,"Cod, landed",x;y,2004-05-01\n',
        "b.csv": "id,label,parents\nx,Fish,\ny,Cod,x\n",
    },
    "text": {"a.txt": "Fish\nPorts\n"},
    "lines": {"a.txt": "Cod was landed\nThe port grew\n"},
}


@pytest.mark.parametrize("component", BUILT_INS)
def test_a_built_in_keeps_its_contract(component, tmp_path):
    if component.name == "parquet":
        pytest.importorskip("pandas").DataFrame({"text": ["Cod"]}).to_parquet(
            tmp_path / "a.parquet"
        )
    for file, text in SAMPLES.get(component.name, {}).items():
        (tmp_path / file).write_text(text)
    check(component, options=QUICK.get(component.name), samples=sorted(tmp_path.iterdir()))
