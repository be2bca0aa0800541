import os
import shutil

import pytest

import mltc_toolkit as mt
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.names import extension
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.formats.files.protection import protecting_inputs


@pytest.fixture
def corpus(tmp_path, examples):
    return shutil.copy(examples / "documents.jsonl", tmp_path / "train.json")


def test_a_side_file_never_replaces_an_input(cli, corpus):
    before = corpus.read_bytes()
    assert "would replace the input" in cli("extract", corpus, "-o", "train", status=2).err
    with pytest.raises(InputError, match="would replace the input"):
        mt.extract(corpus, output=corpus.with_suffix(""))
    assert corpus.read_bytes() == before and not corpus.with_suffix("").exists()


def test_an_input_is_safe_whenever_and_however_it_is_named(corpus):
    before = corpus.read_bytes()
    link = corpus.with_name("link")
    make_link = os.symlink if os.name == "posix" else os.link  # Windows restricts symbolic ones
    make_link(corpus, link)
    for read in (corpus, link, corpus.parent):
        with pytest.raises(InputError, match="would replace"), protecting_inputs():
            InputFile(read)
            with open_output(corpus):
                pass
        with (
            pytest.raises(InputError, match="would replace"),
            protecting_inputs(),
            open_output(corpus),
        ):
            InputFile(read)
    assert corpus.read_bytes() == before


def test_a_write_removes_what_a_killed_one_left_but_not_a_live_ones(tmp_path):
    path = tmp_path / "out[1].txt"
    (tmp_path / ".out[1].txt.0123abcd.tmp").write_text("half")
    with open_output(path) as slow:
        slow.write("slow")
        with open_output(path) as quick:
            quick.write("quick")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "slow"


def test_an_extension_stands_under_gz():
    assert list(map(extension, ["a.CSV", "b/a.csv.GZ", "a.gz", "-"])) == [".csv", ".csv", "", ""]
