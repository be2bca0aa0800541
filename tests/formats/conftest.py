import io
import logging
import sys

import pytest

from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import READING, read_documents, read_gold, read_thesaurus


class Files:
    """Saves content under a name and reads it back. The name `-` sends it through a pipe."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch

    def save(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        if name == "-":
            self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            return name
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def settings(self, language="en", strict=False, **options):
        checked = registry.options(options, READING)
        return Settings(language=language, strict=strict, options=checked)

    def documents(self, name, content, thesaurus=None, **options):
        return list(read_documents(self.save(name, content), self.settings(**options), thesaurus))

    def thesaurus(self, name, content, **options):
        return read_thesaurus(self.save(name, content), self.settings(**options))

    def gold(self, name, content, thesaurus=None, **options):
        return read_gold(self.save(name, content), self.settings(**options), thesaurus).to_dict()


@pytest.fixture
def files(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "mltc_toolkit")
    return Files(tmp_path, monkeypatch)
