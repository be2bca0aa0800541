"""The paper's claims, each tested on the study's corpus."""

from dataclasses import dataclass

from mltc_toolkit.experiments.ltr.comparison import Outcomes
from mltc_toolkit.experiments.ltr.outcomes import TOP, difference, score
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.reports.tables import BETTER, WORSE, Cell, Table

#: The paper's results on its larger corpus, JRC1, by variant, system and measure.
PAPER: dict[str, dict[str, dict[str, float]]] = {
    "plain": {
        "svm": {"P@5": 0.4146, "R@5": 0.4612, "F1@5": 0.4366, "MAP": 0.4831},
        "jex": {"P@5": 0.4353, "R@5": 0.4863, "F1@5": 0.4505, "MAP": 0.5102},
        "bm25-titles": {"P@5": 0.4798, "R@5": 0.5064, "F1@5": 0.4927, "MAP": 0.5516},
        "ltr-lean": {"P@5": 0.5056, "F1@5": 0.5176},
        "ltr": {"P@5": 0.5206, "R@5": 0.5467, "F1@5": 0.5362, "MAP": 0.6104},
        "ltr-svmrank": {"P@5": 0.5013},
        "ltr+jex": {"P@5": 0.5431, "R@5": 0.5608},
    },
    "propagated": {
        "svm": {"P@5": 0.4758, "R@5": 0.5023, "F1@5": 0.4880, "MAP": 0.5356},
        "jex": {"P@5": 0.4912, "R@5": 0.5246, "F1@5": 0.5073, "MAP": 0.5483},
        "bm25-titles": {"P@5": 0.5263, "R@5": 0.5489, "F1@5": 0.5373, "MAP": 0.5911},
        "ltr-lean": {"P@5": 0.5334, "R@5": 0.5593, "F1@5": 0.5460, "MAP": 0.6203},
        "ltr": {"P@5": 0.5470, "R@5": 0.5719, "F1@5": 0.5591, "MAP": 0.6320},
    },
    "plain-dynamic": {
        "svm": {"P": 0.4201, "R": 0.4816, "F1": 0.4487, "countMAE": 1.21},
        "jex": {"P": 0.4424, "R": 0.5012, "F1": 0.4699, "countMAE": 1.07},
        "bm25-titles": {"P": 0.4874, "R": 0.5194, "F1": 0.5028, "countMAE": 0.99},
        "ltr": {"P": 0.5248, "R": 0.5687, "F1": 0.5459, "countMAE": 0.83},
    },
    "propagated-dynamic": {"ltr": {"P": 0.5510, "R": 0.5952, "F1": 0.5722, "countMAE": 0.75}},
    "plain-top": {"ltr": {"R": 0.5467, "F1": 0.5362, "countMAE": 1.39}},
}
#: The share of `ltr`'s performance that the paper's lean model keeps.
_LEAN_SHARE = 0.96
_VERDICTS = {BETTER: "Holds", WORSE: "The opposite holds", "": "No clear difference"}


@dataclass(frozen=True)
class _Claim:
    text: str
    #: The system and variant that should be better, and those that should be worse.
    winner: tuple[str, str]
    loser: tuple[str, str]
    measure: str = "P@5"


def _beats(winner: str, loser: str) -> _Claim:
    return _Claim(f"{winner} beats {loser}", (winner, "plain"), (loser, "plain"))


def _propagation_helps(system: str) -> _Claim:
    return _Claim(f"Propagation helps {system}", (system, "propagated"), (system, "plain"))


def _dynamic_threshold(effect: str, measure: str) -> _Claim:
    text = f"The dynamic threshold {effect}"
    return _Claim(text, ("ltr", "plain-dynamic"), ("ltr", "plain-top"), measure)


_CLAIMS = [
    _beats("ltr", "svm"),
    _beats("ltr", "jex"),
    _beats("ltr", "bm25-titles"),
    _beats("bm25-titles", "jex"),
    _beats("jex", "svm"),
    _beats("ltr", "ltr-svmrank"),
    _beats("ltr", "ltr-lambdamart"),
    _beats("ltr+jex", "ltr"),
    *map(_propagation_helps, PAPER["propagated"]),
    _dynamic_threshold("raises ltr's recall", "R"),
    _dynamic_threshold("raises ltr's F1", "F1"),
    _dynamic_threshold("cuts ltr's label-count error", "countMAE"),
]


def claims_table(outcomes: Outcomes) -> Table:
    """Claims about systems that were not run are left out."""

    def run(system: str, variant: str) -> Judged:
        runs = outcomes[system]
        return runs["plain"].top(TOP) if variant == "plain-top" else runs[variant]

    rows: list[list[Cell]] = []
    for claim in _CLAIMS:
        if claim.winner[0] in outcomes and claim.loser[0] in outcomes:
            here = difference(run(*claim.winner), claim.measure, run(*claim.loser))
            rows.append([claim.text, claim.measure, _in_paper(claim), here, _VERDICTS[here.mark]])
    if {"ltr", "ltr-lean"} <= outcomes.keys():
        lean = score(outcomes["ltr-lean"]["plain"], "P@5").value
        full = score(outcomes["ltr"]["plain"], "P@5").value
        verdict = "Holds" if lean >= _LEAN_SHARE * full else "Does not hold"
        text = f"ltr-lean keeps {_LEAN_SHARE:.0%} of ltr's score"
        there = _in_paper(_beats("ltr-lean", "ltr"))
        rows.append([text, "P@5", there, lean - full, verdict])
    return Table(
        "claims",
        "The paper's claims on this corpus",
        ["Claim", "Measure", "In the paper", "Here", "Verdict"],
        rows,
        "The figures are differences. The paper's are from JRC-Acquis of 2002 to 2006, and from "
        "JEX itself, where ours are from our reimplementation. "
        f"{BETTER} and {WORSE} mark a significant difference for and against the claim.",
    )


def _in_paper(claim: _Claim) -> float | None:
    """The difference that the paper reports, if it gives both figures."""

    def figure(system: str, variant: str) -> float | None:
        return PAPER[variant].get(system, {}).get(claim.measure)

    winner = figure(*claim.winner)
    loser = figure(*claim.loser)
    return None if winner is None or loser is None else winner - loser
