import csv
import json
from dataclasses import astuple, replace
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, Concept, MltcError, Thesaurus, read_documents, read_thesaurus
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.thesauri.moves import read_moves
from mltc_toolkit.model.vocabulary_changes import carried_over, changes_between, with_moves

OLD = Thesaurus.from_concepts(
    [
        Concept(id="games"),
        Concept(id="sport"),
        Concept(id="c1", label="Chess", parents=("games",)),
        Concept(id="g1", label="Go", synonyms=("Baduk (7.1)",), notation="7.1"),
        Concept(id="darts", label="Darts", parents=("games",), notation="8"),
        Concept(id="cards"),
        Concept(id="dice"),
        Concept(id="lost"),
    ]
)
NEW = Thesaurus.from_concepts(
    [
        Concept(id="games"),
        Concept(id="sport"),
        Concept(id="c2", label="CHESS"),
        Concept(id="c3", label="Chess problems", synonyms=("chess",)),
        Concept(id="g2", label="Weiqi", synonyms=("Baduk (7.2)",), notation="7.2"),
        Concept(id="darts", label="Arrows", parents=("sport",), notation="9"),
        Concept(id="cards", deprecated=True, successors=("games",)),
        Concept(id="dice", deprecated=True, successors=("games", "sport")),
    ]
)


def test_every_kind_of_change_is_listed():
    changes = changes_between(OLD, carried_over(OLD, NEW))
    assert [(own.change, own.concept, own.old, own.new) for own in changes] == [
        ("proposed", "c1", "c1", "c2"),
        ("proposed", "g1", "g1", "g2"),
        *(("removed", gone, gone, "") for gone in ("c1", "g1", "lost")),
        ("replaced", "cards", "cards", "games"),
        ("split", "dice", "dice", "games; sport"),
        *(("added", new, "", "") for new in ("c2", "c3", "g2")),
        ("renamed", "darts", "Darts", "Arrows"),
        ("renumbered", "darts", "8", "9"),
        ("moved", "darts", "games", "sport"),
    ]


def test_a_move_outlasts_later_versions():
    moved = with_moves(carried_over(OLD, NEW), {"7.1": "Weiqi", "dice": "games"})
    later = carried_over(moved, Thesaurus.from_concepts(replace(c, successors=()) for c in NEW))
    heirs = [later.ids[later.heir(later.index[old])] for old in ("g1", "dice", "cards")]
    assert (heirs, changes_between(moved, later)) == (["g2", "games", "games"], [])


@pytest.mark.parametrize(
    ("moves", "cause"),
    [({"x": "c2"}, "no such concept"), ({"c1": "g1"}, "not a current"), ({"games": "c2"}, "still")],
)
def test_a_move_that_cannot_be_made_is_refused(moves, cause):
    with pytest.raises(MltcError, match=cause):
        with_moves(carried_over(OLD, NEW), moves)


@pytest.mark.parametrize(
    "content",
    [
        "7.10,7.20\n",
        "<7.10>\t<7.20>\n\n",
        "7.10  7.20\n",
        "\ufeffNote;New;Old\r\nx;7.20;7.10\r\n",
        "Our moves\n\nold_id,new_id\n7.10,7.20\n",
        "change,old,new\nproposed,7.10,7.20\nremoved,7.10,\nrenamed,A,B\nsplit,7.3,a; b\n",
    ],
)
def test_moves_as_people_save_them(tmp_path, content):
    (tmp_path / "moves").write_text(content, "utf-8")
    assert read_moves(InputFile(tmp_path / "moves")) == {"7.10": "7.20"}


@pytest.mark.parametrize("content", ["a,b\na,c\n", "a,b\nc\n", "a,b\nc,d,e\n"])
def test_an_unclear_move_is_named(tmp_path, content):
    (tmp_path / "moves").write_text(content)
    with pytest.raises(MltcError, match="line 2"):
        read_moves(InputFile(tmp_path / "moves"))


def test_the_thesaurus_s_own_link_takes_the_documents_along(examples):
    thesaurus = read_thesaurus(examples / "thesaurus.ttl")
    documents = list(read_documents(examples / "documents.jsonl"))[:100]
    model = Classifier(thesaurus=thesaurus).fit(documents)
    old = thesaurus.concept(thesaurus.find("ferries"))
    heir = Concept(id=old.id.replace("ferries", "x9"), label="Unnamed")
    retired = replace(old, deprecated=True, successors=(heir.id,))
    model.update(thesaurus=[heir, *(retired if own == old else own for own in thesaurus)])
    assert astuple(model.changes_[0]) == ("replaced", old.id, "Ferries", old.id, heir.id, "Unnamed")
    assert model.predict(["The ferry to the island gets more sailings."])[0][0] == "x9"


def test_chess_moves_between_two_versions_of_ykl(cli, data):
    words = {
        "79.811": "gambit checkmate pawn bishop rook grandmaster castling endgame",
        "79.812": "poker bridge trump deck solitaire shuffle dealer ace",
        "68.2": "oven recipe soup flour kitchen sauce baking dinner",
    }
    records = [
        {"text": " ".join((own.split() * 2)[n : n + size]), "labels": [label]}
        for label, own in words.items()
        for n in range(8)
        for size in (3, 5)
    ]
    Path("books.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("new.txt").write_text("A grandmaster explains the gambit, and the rook in the endgame.")
    old, new = sorted((data / "formats/thesauri").glob("ykl-*"))
    cli("fit", "books.jsonl", "--thesaurus", old, "-o", "model")
    told = cli("update", "model", "--thesaurus", new, "--changes", "changes.csv").err
    with Path("changes.csv").open(newline="", encoding="utf-8") as stream:
        proposed = [row for row in csv.DictReader(stream) if row["change"] == "proposed"]
    (chess,) = (row for row in proposed if row["old"].endswith(":79.811"))
    assert chess["new"].endswith(":79.8131") and chess["new"] in told
    cli("update", "model", "--moves", "changes.csv")
    best = json.loads(cli("predict", "model", "new.txt").out)["labels"][0]
    assert (best["id"], best["name"], best["notation"]) == ("79.8131", "Chess", "79.8131")
