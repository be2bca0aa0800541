"""What repositories, databases and reference managers export."""

import json
from dataclasses import replace

import pytest

from mltc_toolkit import Document, MltcError, read_documents

TITLE = "Island ferries"
ABSTRACT = "Fares rise in May."
EXPECTED = Document(id="k1", title=TITLE, text=ABSTRACT, labels=("Ships", "Fees, local"))
LABELS = list(EXPECTED.labels)
PLAIN = {"id": "k1", "title": TITLE, "abstract": ABSTRACT, "keywords": LABELS, "year": 2019}

TEXTS = {
    "ris": "Provider: A press\nDatabase: All\n\nTY  - JOUR\nID  - k1\nT1  - Island ferries\n"
    "AB  - Fares rise\nin May.\nKW  - Ships\nFees, local\nPY  - 2019///\nER  -\n\n2.\n",
    "pubmed": "\nPMID- k1\nDP  - 2019 Jan-Feb\nTI  - Island ferries\nAB  - Fares rise\n"
    "      in May.\nMH  - *Ships/economics\nMH  - Fees, local/*trends\n",
    "web of science": "FN Clarivate\nVR 1.0\nPT J\nAU Li, A\n   Berg, B\nTI Island\n   ferries\n"
    "DE Ships; Fees,\n   local\nID SEA\nAB Fares rise in May.\nPY 2019\nUT k1\nER\n\nEF",
    "web of science, tabs": "PT\tTI\tDE\tID\tAB\tPY\tUT\n"
    "J\tIsland ferries\tShips; Fees, local\tSEA\tFares rise in May.\t2019\tk1\n",
    "endnote": "%0 Book\n%T Island ferries\n%X Fares rise in May.\n%K Ships\n%K Fees, local\n"
    "%D 2019\n%M k1\n",
    "zotero": "Key,Item Type,Title,DOI,Abstract Note,Date,Manual Tags,Automatic Tags\n"
    'k1,book,Island ferries,,Fares rise in May.,2019,Ships;,"Fees, local"\n',
    "scopus": "Title,Year,DOI,Abstract,Author Keywords,Index Keywords\n"
    'Island ferries,2019,k1,Fares rise in May.,Ships,"Ships; Fees, local"\n',
}
OBJECTS = {
    "csl": [{**PLAIN, "issued": {"date-parts": [[2019]]}, "year": None}],
    "crossref": {
        "status": "ok",
        "message": {
            "items": [
                {
                    "DOI": "k1",
                    "title": [TITLE],
                    "abstract": "<jats:p>Fares rise in <jats:bold>M</jats:bold>ay.</jats:p>",
                    "subject": LABELS,
                    "created": {"date-parts": [[2021, 1, 1]]},
                    "issued": {"date-parts": [[2019]]},
                }
            ]
        },
    },
    "openalex": {
        "meta": {"count": 1},
        "results": [
            {
                "id": "k1",
                "display_name": TITLE,
                "publication_year": 2019,
                "abstract_inverted_index": {"in": [2], "Fares": [0], "May.": [3], "rise": [1]},
                "concepts": [{"id": label, "score": 0.8} for label in LABELS],
                "topics": [{"id": "T1"}],
            }
        ],
    },
    "datacite": {
        "data": {
            "id": "k1",
            "attributes": {
                "titles": [{"title": TITLE}],
                "descriptions": [{"description": ABSTRACT, "descriptionType": "Abstract"}],
                "subjects": [{"subject": label} for label in LABELS],
                "created": "2021-01-01T00:00:00Z",
                "publicationYear": 2019,
            },
        }
    },
    "zenodo": {
        "hits": {"hits": [{"created": "2021", "metadata": {**PLAIN, "publication_date": "2019"}}]}
    },
    "zotero": [
        {
            "key": "k1",
            "data": {
                "itemType": "book",
                "title": TITLE,
                "abstractNote": ABSTRACT,
                "tags": [{"tag": label} for label in LABELS],
                "date": "Spring 2019",
            },
        }
    ],
    "dspace": {
        "id": "k1",
        "metadata": {
            "dc.title": [{"value": TITLE}],
            "dc.description.abstract": [{"value": ABSTRACT}],
            "dc.subject": [{"value": label} for label in LABELS],
            "dc.date.issued": [{"value": "2019"}],
        },
    },
    "solr": {"response": {"numFound": 1, "docs": [PLAIN]}},
    "elasticsearch": {"hits": {"hits": [{"_id": "k1", "_source": PLAIN}]}},
}
EXPORTS = TEXTS | {f"{name}, json": json.dumps(value) for name, value in OBJECTS.items()}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("name", ["export.txt", "-"])
def test_an_export_is_read_whole(files, export, name):
    (found,) = files.documents(name, EXPORTS[export], strict=True)
    assert replace(found, metadata={}) == replace(EXPECTED, date="2019")


@pytest.mark.parametrize("export", ["ris", "pubmed", "web of science", "endnote"])
def test_exports_that_were_joined_end_to_end(files, export):
    content = TEXTS[export] + "\n\ufeff" + TEXTS[export].replace("k1", "k2")
    assert [d.id for d in files.documents("a.txt", content)] == ["k1", "k2"]


def test_prose_that_starts_like_tags_is_prose(files):
    assert len(files.documents("a.txt", "PT Boats of the war\nIN the night they came.\n")) == 1


def test_a_tagged_file_that_is_cut_short_is_refused(files):
    with pytest.raises(MltcError, match=r"line 4: .* cut short"):
        files.documents("a.ris", TEXTS["ris"].partition("ER")[0])


def test_titles_alone_do_not_pass_for_documents_that_have_a_text(files, caplog):
    files.documents("a.csv", f"title,Kurztext\nFerries,{'word ' * 50}\n")
    assert "only the titles are read" in caplog.text and "'Kurztext'" in caplog.text


def test_a_folder_names_the_formats_that_it_skips(files, caplog):
    files.save("folder/a.bib", "@book{a, title = {Ferries}}")
    files.documents("folder/b.ris", TEXTS["ris"])
    assert len(list(read_documents(files.folder / "folder"))) == 1
    assert "a.bib (BibTeX" in caplog.text


def test_ris_that_has_been_through_a_word_processor(files):
    retyped = TEXTS["ris"].replace("  - ", "\xa0 – ")
    assert files.documents("a.txt", retyped) == files.documents("a.txt", TEXTS["ris"])
