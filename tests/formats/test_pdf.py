import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from mltc_toolkit import MltcError, read_documents
from mltc_toolkit.formats.documents.pdf_text import mended


def names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def write_pdf(path, *pages, title="", **passwords):
    writer = PdfWriter()
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(200, 200), ContentStream(None, writer)
        page[NameObject("/Resources")] = names(Font=names(F=font))
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.add_metadata({"/Title": title})
    if passwords:
        writer.encrypt(**passwords, algorithm="AES-128")
    writer.write(path)
    return path


def test_pages_make_the_text_and_only_a_real_title_counts(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", "Fares rise.", "In May.", title="Ferries")
    (whole,) = read_documents(path)
    assert (whole.id, whole.title, whole.text) == ("a", "Ferries", "Fares rise.\nIn May.")
    write_pdf(path, "Fares rise.", "In May.", title="Microsoft Word - draft7.doc")
    (start,) = read_documents(path, options={"pdf.pages": 1})
    assert (start.title, start.text) == ("", "Fares rise.")


def test_side_files_give_the_labels(tmp_path):
    for name in "ab":
        write_pdf(tmp_path / f"{name}.pdf", f"Text {name}")
    (tmp_path / "a.tsv").write_text("<http://x.org/1>\tFerries\n")
    (tmp_path / "b.json").write_text('{"title": "Quays", "labels": ["ports"]}')
    found = [(d.id, d.title, d.text, d.labels) for d in read_documents(tmp_path, strict=True)]
    assert found == [("a", "", "Text a", ("http://x.org/1",)), ("b", "Quays", "Text b", ("ports",))]


def test_pdfs_without_readable_text_are_counted_and_named(tmp_path, caplog):
    write_pdf(tmp_path / "scan.pdf", "", title="Scanner 3000")
    write_pdf(tmp_path / "locked.pdf", "Secret", user_password="x")
    write_pdf(tmp_path / "unprintable.pdf", "Open", user_password="", owner_password="x")
    (tmp_path / "cut.pdf").write_bytes((tmp_path / "scan.pdf").read_bytes()[:200])
    texts = {document.id: document.full_text for document in read_documents(tmp_path)}
    assert texts == {"cut": "", "locked": "", "scan": "", "unprintable": "Open"}
    for kind, name in (("need OCR", "scan"), ("a password", "locked"), ("damaged PDFs", "cut")):
        assert f"{kind}: 1, such as {tmp_path / name}.pdf" in caplog.text
    with pytest.raises(MltcError, match=r"scan\.pdf"):
        list(read_documents(tmp_path / "scan.pdf", strict=True))


def test_real_slides(data):
    (slides,) = read_documents(data / "formats/pdf/slides.pdf", strict=True)
    assert "automated subject indexing" in slides.text


@pytest.mark.parametrize(
    ("extracted", "text"),
    [
        ("F¨ahre, ¨Ubung, f¨ ur", "Fähre, Übung, für"),
        ("caf´e, pr`es `a Ni˜no, Mart´ın, ˇSkoda", "café, près à Niño, Martín, Škoda"),
        ("fran¸cais, franc¸ais, e\ufb03cient Fäh\u00ad\nre", "français, français, efficient Fähre"),
        ("it´s `an example', 20˚C", "it´s `an example', 20˚C"),
    ],
)
def test_accents_join_their_letters(extracted, text):
    assert mended(extracted) == text


def test_the_codes_of_a_font_are_no_text(tmp_path):
    shifted = "".join(f"\\{ord(letter) - 29:03o}" for letter in "Fares to the islands rise in May")
    for garbage in (shifted, "/G46/G61/G72/G65/G73"):
        with pytest.raises(MltcError, match="no readable text"):
            list(read_documents(write_pdf(tmp_path / "a.pdf", garbage), strict=True))
    text = "See 1/2/2020 and example.org/a1/b2 for the fares."
    assert next(read_documents(write_pdf(tmp_path / "a.pdf", text), strict=True)).text == text
