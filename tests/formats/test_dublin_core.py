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
        f"<records {DC}><record><number>1</number><about>{ELEMENTS}</about></record></records>",
        f"<items {DC}><item>{ELEMENTS}<series><dc:title>Ships</dc:title></series></item></items>",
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


@pytest.mark.parametrize(
    "payload",
    [
        f"<mods {DC}><titleInfo><title>Cod</title></titleInfo><abstract>Fish</abstract></mods>",
        f'<metadata {DC}><element name="title"><field>Cod</field></element></metadata>',
        "<article><front><subject>Fish</subject><article-title>Cod</article-title></front></article>",
    ],
)
def test_a_format_that_shares_some_names_is_refused_too(read, payload):
    with pytest.raises(MltcError, match="are not Dublin Core"):
        read(harvest(payload))


DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4">
  <identifier>urn:1</identifier><language>swe</language><publicationYear>2020</publicationYear>
  <creators><creator><creatorName>Lind, Ada</creatorName><givenName>Ada</givenName></creator>
  </creators><titles><title>Ferries &amp;amp; fares</title></titles>
  <subjects><subject>Ferries; Fees, local</subject><subject>http://x.org/ports</subject></subjects>
  <dates><date dateType="Created">2001</date><date dateType="Issued">2019-05</date></dates>
  <descriptions><description>Fares<br/>rise.</description></descriptions>
  <relatedItems><relatedItem><titles><title>A journal</title></titles></relatedItem></relatedItems>
</resource>"""


def test_datacite_and_openaire(read):
    assert read(DATACITE) == read(f"<all>{DATACITE}</all>") == [Document(id="urn:1", **EXPECTED)]
    assert read(harvest(DATACITE)) == [Document(id="oai:0", **EXPECTED)]


def test_dspace_s_dim_in_a_list(read):
    field = '<dim:field mdschema="dc" element="title">Cod</dim:field>'
    record = f'<dim:dim xmlns:dim="http://www.dspace.org/xmlns/dspace/dim">{field}</dim:dim>'
    assert [d.title for d in read(f"<records>{record}{record}</records>")] == ["Cod", "Cod"]


def page(path, *records, answers="", promises=""):
    """A record is an identifier, a day, and a title or None for a deletion."""
    listed = "".join(
        f"<record><header{'' if title else ' status=' + repr('deleted')}>"
        f"<identifier>{identifier}</identifier><datestamp>2024-01-0{day}</datestamp></header>"
        f"<metadata><dc><title>{title}</title></dc></metadata></record>"
        for identifier, day, title in records
    )
    path.write_text(
        f"<OAI-PMH><request resumptionToken='{answers}'/><ListRecords>{listed}"
        f"<resumptionToken>{promises}</resumptionToken></ListRecords></OAI-PMH>"
    )
    return path


def test_the_last_state_of_a_record_counts(tmp_path):
    pages = [
        page(tmp_path / "1.xml", ("a", 1, "Old"), ("b", 1, "Gone"), ("c", 3, "New"), promises="x"),
        page(tmp_path / "2.xml", ("a", 2, "New"), ("c", 2, "Old"), answers="x", promises="y"),
        page(tmp_path / "3.xml", ("b", 2, None), answers="y"),
    ]
    for given in (pages, pages[::-1], tmp_path):
        found = {d.id: d.title for d in read_documents(given, strict=True)}
        assert found == {"a": "New", "c": "New"}
    for given in (pages[0], pages[::2]):
        with pytest.raises(MltcError, match=r"partial harvests.*1\.xml"):
            list(read_documents(given, strict=True))


def test_an_error_page_is_an_error(read):
    with pytest.raises(MltcError, match="error badResumptionToken: 'Expired'"):
        read('<OAI-PMH><error code="badResumptionToken">Expired</error></OAI-PMH>')
