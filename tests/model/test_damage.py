"""A damaged model is refused by the name of its file, or else gives the labels that it gave."""

import random
import shutil
import tarfile
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, MltcError


def flip_a_bit(content, chance):
    content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)


def flip_a_bit_of_the_header(content, chance):
    content[chance.randrange(min(128, len(content)))] ^= 1 << chance.randrange(8)


def zero_a_block(content, chance):
    start = chance.randrange(len(content))
    content[start : start + 4096] = bytes(len(content[start : start + 4096]))


def cut_short(content, chance):
    del content[chance.randrange(len(content)) :]


def refusals(folder, names, texts):
    """Damages each named file in turn, and counts the models that are refused."""
    expected = list(Classifier.load(folder, jobs=1).suggest(texts, top=5))
    chance, refused = random.Random(0), 0
    for name in names:
        path = folder / name
        whole = path.read_bytes()
        content = bytearray(whole)
        damage = chance.choice([flip_a_bit, flip_a_bit_of_the_header, zero_a_block, cut_short])
        damage(content, chance)
        path.write_bytes(content)
        try:
            assert list(Classifier.load(folder, jobs=1).suggest(texts, top=5)) == expected, name
        except MltcError as error:
            assert str(error).startswith(f"{path}: "), damage.__name__
            refused += 1
        path.write_bytes(whole)
    return refused


def test_in_todays_format(saved, corpus, tmp_path):
    folder = Path(shutil.copytree(saved, tmp_path / "model"))
    names = sorted(path.name for path in folder.iterdir())
    names = [*names, *random.Random(0).choices(names, k=40), *["manifest.json"] * 60]
    assert refusals(folder, names, corpus[40:43]) > 0.9 * len(names) > 100


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # NumPy's, on a damaged header's type
def test_in_format_1(corpus, tmp_path):
    """Its manifest has no checksum, so only the other files can be checked."""
    with tarfile.open(Path(__file__).parents[1] / "compatibility/format-1.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    folder = tmp_path / "models/stack"
    names = sorted(path.name for path in folder.iterdir() if path.name != "manifest.json") * 2
    assert refusals(folder, names, corpus[40:43]) > 0.8 * len(names) > 50


def test_other_line_endings_in_the_manifest_are_no_damage(saved, corpus, tmp_path):
    manifest = Path(shutil.copytree(saved, tmp_path / "model"), "manifest.json")
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert Classifier.load(manifest.parent).predict(corpus[:3]) == (
        Classifier.load(saved).predict(corpus[:3])
    )
