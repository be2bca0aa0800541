import json
from pathlib import Path

import pytest

FILES = {
    "run": "d1 Q0 a 1 0.9 r\nd1 Q0 x 2 0.1 r\nd2 Q0 b 1 0.6 r\nd2 Q0 x 2 0.1 r\n",
    "worse": "d1 Q0 x 1 0.9 r\n",
    "gold.qrels": "d1 0 a 1\nd1 0 c 1\nd2 0 b 1\n",
    "profiles.jsonl": '{"id": "p", "text": "t", "labels": ["a", "c"]}\n',
    "uris.qrels": "d1 0 http://e.org/a 1\nd1 0 http://e.org/c 1\nd2 0 http://e.org/zzz 1\n",
    "terms.jsonl": "".join(
        json.dumps({"id": f"http://e.org/{key}", "label": f"name {key}"}) + "\n" for key in "abcx"
    ),
}
DEV = ("--dev-run", "run", "--dev-gold", "gold.qrels")
PROFILES = ("--cooccurrence", "profiles.jsonl")
TERMS = ("--thesaurus", "terms.jsonl")


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def labels(result):
    """Each line's document and label."""
    return [" ".join(line.split()[:3:2]) for line in result.out.splitlines()]


def test_propagation_brings_in_a_label_that_the_run_lacks(cli):
    assert labels(cli("propagate", "run", *PROFILES)) == ["d1 a", "d1 c", "d1 x", "d2 b", "d2 x"]


def test_propagation_without_labelled_documents_counts_in_the_run_and_says_so(cli):
    result = cli("propagate", "run", "--depth", "all")
    assert "d1 b" in labels(result)
    assert "--cooccurrence" in result.err


def test_tuning_reports_its_gain_or_leaves_the_run(cli):
    Path("dev").write_text("".join(f"e{n} Q0 a 1 1 r\n" for n in range(6)))
    Path("dev.qrels").write_text("".join(f"e{n} 0 {c} 1\n" for n in range(6) for c in "ac"))
    tuned = cli("propagate", "run", *PROFILES, "--dev-run", "dev", "--dev-gold", "dev.qrels")
    assert "0.4000, a gain of 0.2000" in tuned.err
    result = cli("propagate", "run", *PROFILES, *DEV)
    assert result.out == FILES["run"].replace(" r\n", " mltc\n")
    assert "stays as it is" in result.err


def test_tuning_warns_if_cooccurrence_holds_the_dev_documents(cli):
    leak = "Documents of the dev run that are also in"
    assert leak in cli("propagate", "run", "--cooccurrence", "gold.qrels", *DEV).err
    assert leak not in cli("propagate", "run", *PROFILES, *DEV).err


def test_a_thesaurus_gives_new_labels_the_runs_spelling(cli):
    assert "share no label" in cli("propagate", "run", "--cooccurrence", "uris.qrels").err
    assert "d1 c" in labels(cli("propagate", "run", "--cooccurrence", "uris.qrels", *TERMS))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--method", "top", "--k", 1), ["d1 a", "d2 b"]),
        (("--option", "k=1"), ["d1 a", "d2 b"]),
        (("--cutoff", 0.7), ["d1 a"]),
        (("--cutoff", 0.7, "--option", "at-least=1"), ["d1 a", "d2 b"]),
        (("--method", "cutoff", *DEV), ["d1 a", "d2 b"]),
        (("--method", "dynamic", *DEV), ["d1 a", "d2 b"]),
        (("--method", "f1", *DEV, "--option", "depth=1"), ["d1 a", "d2 b"]),
    ],
)
def test_thresholds(cli, flags, expected):
    assert labels(cli("threshold", "run", *flags)) == expected


def test_a_dev_run_on_another_scale_gets_a_warning(cli):
    Path("large").write_text("d3 Q0 a 1 25 r\n")
    assert "one system" in cli("threshold", "large", *DEV).err
    assert "one system" not in cli("threshold", "run", *DEV).err


def test_several_runs_get_t_tests_and_a_count_of_missing_documents(cli):
    arguments = ("evaluate", "worse", "run", "--gold", "gold.qrels", "-m", "r@1")
    result = cli(*arguments, "--json")
    assert json.loads(result.out) == [
        {"run": "worse", "R@1": 0},
        {"run": "run", "R@1": 0.75, "p_values": {"R@1": pytest.approx(0.20483, abs=1e-5)}},
    ]
    assert "1, such as 'd2'" in result.err
    table = cli(*arguments, "--one-tailed").out
    assert "0.7500" in table and "p = 0.1" in table


def test_details_are_tab_separated(cli):
    flags = ("-m", "R@1,microF1", "--per-document", "--per-label", *TERMS)
    lines = cli("evaluate", "run", "--gold", "gold.qrels", *flags).out.splitlines()
    assert lines[:3] == [
        "run\tdocument\tR@1\tmissed\twrong",
        "run\td1\t0.5000\tname c\tname x",
        "run\td2\t1.0000\t\tname x",
    ]
    assert "run\tc\tname c\t1\t0\t0\t0.0000\t0.0000\t0.0000" in lines


def test_unknown_gold_labels_count_unless_asked_otherwise(cli):
    arguments = ("evaluate", "run", "--gold", "uris.qrels", *TERMS, "-m", "microR", "--json")
    result = cli(*arguments)
    assert json.loads(result.out)[0]["microR"] == 1 / 3
    assert result.err.count("zzz") == 1
    assert json.loads(cli(*arguments, "--ignore-unknown").out)[0]["microR"] == 1 / 2
    assert "zzz" in cli(*arguments, "--strict", status=2).err


def test_unknown_run_labels_are_summarised_and_two_spellings_merge(cli):
    Path("odd").write_text("d1 Q0 u:zzz 1 3 r\nd1 Q0 a 2 2 r\nd1 Q0 http://e.org/a 3 1 r\n")
    result = cli("evaluate", "odd", "--gold", "gold.qrels", *TERMS, "-m", "microP", "--json")
    assert json.loads(result.out)[0]["microP"] == 1 / 2
    assert "not in the thesaurus: 1, such as 'u:zzz'" in result.err


def test_no_shared_document_shows_an_id_from_each_file(cli):
    Path("upper").write_text("D1 Q0 a 1 1 r\n")
    for arguments in (
        ("evaluate", "upper", "--gold", "gold.qrels"),
        ("threshold", "run", "--dev-run", "upper", "--dev-gold", "gold.qrels"),
    ):
        message = cli(*arguments, status=2).err
        assert all(part in message for part in ("upper", "gold.qrels", "'D1'", "'d1'"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("propagate", "run", "--alpha", "nan"), "between 0 and 1"),
        (("propagate", "run", "--depth", "0"), "depth"),
        (("propagate", "run", "--depth", "deep"), "deep"),
        (("propagate", "run", "--dev-run", "run"), "--dev-gold"),
        (("propagate", "-", "--cooccurrence", "-"), "standard input"),
        (("propagate", "gold.qrels"), "gold.qrels, line 1"),
        (("threshold", "run", "--method", "best"), "Known: top, cutoff, dynamic, f1"),
        (("threshold", "run", "--method", "f1"), "--dev-run"),
        (("threshold", "run", "--method", "cutoff"), "--cutoff"),
        (("threshold", "run", "--method", "top", "--cutoff", 1), "--method cutoff"),
        (("threshold", "run", "--k", 0), "1 or more"),
        (("threshold", "run", "--measure", "microF1"), "--dev-run"),
        (("threshold", "run", *DEV, "--measure", "MAP"), "F1, microF1 or accuracy"),
        (("threshold", "run", "--back-off", 0.7), "--thesaurus"),
        (("threshold", "run", "--back-off", 0.7, *TERMS), "broader concepts"),
    ],
)
def test_a_mistake_gives_one_message_and_spares_the_output(cli, arguments, message):
    assert message in cli(*arguments, "-o", "worse", status=2).err
    assert Path("worse").read_text() == FILES["worse"]


def test_a_flag_wins_over_the_config_file(cli):
    Path("abc.trec").write_text("d Q0 a 1 3 t\nd Q0 b 2 2 t\nd Q0 c 3 1 t\n")
    Path("c.toml").write_text("[top]\nk = 2\n")
    assert len(cli("threshold", "abc.trec", "--config", "c.toml").out.splitlines()) == 2
    assert len(cli("threshold", "abc.trec", "--config", "c.toml", "--k", 1).out.splitlines()) == 1


def test_a_label_outside_the_thesaurus_does_not_spread_from_the_run_itself(cli):
    Path("own.trec").write_text("d Q0 a 1 3 t\nd Q0 b 2 2 t\nd Q0 old 3 1 t\ne Q0 a 1 3 t\n")
    Path("labels.txt").write_text("a\nb\n")
    assert "e Q0 old" in cli("propagate", "own.trec").out
    spread = cli("propagate", "own.trec", "--thesaurus", "labels.txt").out
    assert "e Q0 b" in spread
    assert "e Q0 old" not in spread
