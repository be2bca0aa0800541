import io
import json
from pathlib import Path

import pymarc
import pytest

from mltc_toolkit import Concept, Suggestion, Suggestions, Thesaurus
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import READING
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.marc.enriching import Suggester, write_suggested
from mltc_toolkit.formats.marc.forms import FORMS
from mltc_toolkit.formats.marc.provenance import Signature

BY_SUFFIX = {form.suffix: form for form in FORMS.values()}


class Marc:
    """Makes and reads files through pymarc alone. A field is a line: `650 _7 $aName$2code`."""

    thesaurus = Thesaurus.from_concepts(
        Concept(id=f"http://x.org/{number}", label=name, notation=f"38{number}.10")
        for number, name in enumerate(["Ferries", "Ports", "Żegluga <&> 船", "Loneliness"])
    )

    def record(self, *lines, leader="00000nam a2200000 i 4500"):
        record = pymarc.Record(leader=leader)
        for line in lines:
            if line < "010":
                record.add_field(pymarc.Field(line[:3], data=line[4:]))
            else:
                subfields = [pymarc.Subfield(part[0], part[1:]) for part in line.split("$")[1:]]
                record.add_field(pymarc.Field(line[:3], [*line[4:6].replace("_", " ")], subfields))
        return record

    def write(self, name, *records):
        path = Path(name)
        if path.suffix == ".json":
            path.write_text(json.dumps([record.as_dict() for record in records]))
        elif path.suffix == ".xml":
            inside = b"".join(map(pymarc.record_to_xml, records))
            path.write_bytes(b"<collection>" + inside + b"</collection>")
        else:
            path.write_bytes(b"".join(record.as_marc() for record in records))
        return path

    def read(self, name):
        content = Path(name).read_bytes()
        if Path(name).suffix == ".xml":
            records = pymarc.parse_xml_to_array(io.BytesIO(content), strict=True)
        elif Path(name).suffix == ".json":
            records = pymarc.JSONReader(content.decode())
        else:
            records = pymarc.MARCReader(content)
        return [list(map(self.line, record.fields)) for record in records]

    def line(self, field):
        if field.control_field:
            return f"{field.tag} {field.data}"
        subfields = "".join(f"${code}{value}" for code, value in field.subfields)
        return f"{field.tag} {''.join(field.indicators).replace(' ', '_')} {subfields}"

    def file(self, path, **options):
        return InputFile(path, Settings(options=registry.options({"marc": options}, READING)))

    def enrich(self, path, output, labels=(0,), thesaurus=None, run=(), **options):
        thesaurus = thesaurus or self.thesaurus
        chosen = [Suggestion(thesaurus.ids[i], thesaurus.names[i], 0.75, True) for i in labels]
        usual = {
            "thesaurus": thesaurus,
            "suggest": lambda documents: (Suggestions(one.id, chosen) for one in documents),
            "signature": Signature("coast", "c1"),
        }
        model = Suggester(**usual | dict(run))
        form = BY_SUFFIX[Path(output).suffix]
        write_suggested([self.file(path, **options)], Path(output), form, model)
        return Path(output)


@pytest.fixture
def marc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Marc()
