import pytest

from mltc_toolkit import Document, MltcError, read_documents

DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
ELEMENTS = """
  <dc:creator>Lind, Ada</dc:creator>
  <dc:title>Ferries &amp;
     fares</dc:title>
  <dc:subject>Ferries; Fees, local</dc:subject>
  <dc:subject xmlns:rdf="r" rdf:resource="http://x.org/ports"/>
  <dc:description>Fares rise.</dc:description>
  <dc:date>2021-03-04T10:00:00Z</dc:date><dc:date>2019-05</dc:date>
  <dc:language>swe</dc:language><dc:identifier>urn:1</dc:identifier>
"""
EXPECTED = {
    "title": "Ferries & fares",
    "text": "Fares rise.",
    "labels": ("Ferries", "Fees, local", "http://x.org/ports"),
    "date": "2019-05",
    "language": "sv",
    "metadata": {"creator": ("Lind, Ada",)},
}


@pytest.fixture
def read(tmp_path):
    def documents(text, **options):
        (tmp_path / "a.xml").write_text(text)
        return list(read_documents(tmp_path / "a.xml", options={"dublin-core": options}))

    return documents


def harvest(*metadata):
    records = "".join(
        f"<record><header><identifier>oai:{number}</identifier></header>"
        f"<metadata>{own}</metadata></record>"
        for number, own in enumerate(metadata)
    )
    deleted = '<record><header status="deleted"><identifier>x</identifier></header></record>'
    return f"<OAI-PMH><request/><ListRecords>{deleted}{records}</ListRecords></OAI-PMH>"


def test_a_long_harvest(read):
    found = read(harvest(*[f'<o:dc xmlns:o="o" {DC}>{ELEMENTS}</o:dc>'] * 400))
    assert found == [Document(id=f"oai:{number}", **EXPECTED) for number in range(400)]


@pytest.mark.parametrize(
    "layout",
    [
        f"<metadata {DC}>{ELEMENTS}</metadata>",
        f"<export {DC}><title>All</title><item>{ELEMENTS}</item></export>",
        f"<records {DC}><record>{ELEMENTS}</record></records>",
    ],
)
def test_records_under_any_name(read, layout):
    assert read(layout) == [Document(id="urn:1", **EXPECTED)]


def test_dspace_s_qualifiers(read):
    values = [
        ("title", "none", "Cod"),
        ("date", "accessioned", "2001-01-01"),
        ("date", "issued", "2020"),
        ("description", "abstract", "On cod."),
        ("description", "provenance", "Submitted by someone"),
        ("subject", "yso", "fish"),
        ("subject", "other", "a keyword"),
    ]
    inside = "".join(f'<dcvalue element="{e}" qualifier="{q}">{v}</dcvalue>' for e, q, v in values)
    (found,) = read(f"<dublin_core>{inside}</dublin_core>", subjects="subject.yso")
    assert found == Document(id="1", title="Cod", text="On cod.", date="2020", labels=("fish",))


def test_a_harvest_in_another_format_is_refused(read):
    with pytest.raises(MltcError, match="metadataPrefix=oai_dc"):
        read(harvest("<mods><titleInfo><title>Cod</title></titleInfo></mods>"))
