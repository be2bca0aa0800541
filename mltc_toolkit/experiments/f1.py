"""The study of Wang et al. (2018): every model under every choice of stages, and its size."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import chosen
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import LabelMatching, match_labels
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.experiments import f1_paper
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.model.methods.label_sets.methods import (
    BernoulliMixture,
    BinaryRelevance,
    ClassifierChain,
    RandomField,
)
from mltc_toolkit.model.methods.label_sets.model import SetModel
from mltc_toolkit.model.methods.label_sets.pipeline import LabelSetMethod
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.reports.tables import Cell, Table
from mltc_toolkit.text.detection import resolve_auto

METHODS = BinaryRelevance, ClassifierChain, RandomField, BernoulliMixture
#: A CRF is defined on the label sets of the training data, so it cannot do without stage S.
_UNDEFINED_FOR_CRF = "Standard", "L", "LG"


def run_study(
    train: Corpus,
    test: Corpus,
    thesaurus: Thesaurus | None,
    settings: Settings,
    names: Sequence[str],
    paper: str | None,
) -> list[Table]:
    """The ablation and the sizes of the methods in `names`. `paper` only adds its rows."""
    if not any(document.labels for document in test):
        raise MltcError("The test documents have no labels to compare with.")
    settings, thesaurus = resolve_auto(settings, train, thesaurus)
    train, concepts = match_labels(train, thesaurus, settings)
    if thesaurus is not None:
        test = list(LabelMatching.create(settings).respell(test, concepts))
    scores = {}
    sizes = {}
    for name, method in _variants(settings, names):
        scores[name], sizes[name] = _ablate(name, method, train, test, concepts)
    return [
        Table(
            "ablation",
            "Instance F1 on the test documents, in percent",
            ["Model", *f1_paper.STAGES],
            _beside(scores, f1_paper.INSTANCE_F1.get(paper or "", {})),
            digits=1,
        ),
        Table(
            "sizes",
            "The weights' size with L2 alone, and what stage L leaves",
            ["Model", "MB with L2", "% of size", "% of features"],
            _beside(sizes, f1_paper.SIZES.get(paper or "", {})),
            digits=1,
        ),
    ]


def _variants(settings: Settings, names: Sequence[str]) -> list[tuple[str, LabelSetMethod]]:
    variants: list[tuple[str, LabelSetMethod]] = []
    for kind in METHODS:
        if kind.name not in names:
            continue
        options = chosen(kind, settings)
        if fixed := {"stages", "pairs"}.intersection(options):
            raise MltcError(f"The study varies {kind.name}.{min(fixed)}. Leave that option out.")
        variants.append((kind.name.upper(), kind.create(settings)))
        if kind is RandomField:
            variants.append(("CRF without pairs", kind.create(settings, pairs=False)))
    return variants


def _ablate(
    name: str, method: LabelSetMethod, train: Corpus, test: Corpus, thesaurus: Thesaurus
) -> tuple[list[Cell], list[Cell]]:
    """One model's row in each table. It trains twice: the other stages only decode."""
    gold = Run.from_documents(test)
    scores = {}
    sizes = []
    for with_l1 in False, True:
        log.info("Training %s: %s.", name, "stage L" if with_l1 else "L2 alone")
        trained = method.train(train, thesaurus, "L" if with_l1 else "none")
        sizes.append(_size(trained.model))
        for stages in f1_paper.STAGES:
            is_undefined = isinstance(method, RandomField) and stages in _UNDEFINED_FOR_CRF
            if is_undefined or stages.startswith("L") != with_l1:
                continue
            method.decode_by(trained, "none" if stages == "Standard" else stages)
            decided = method.predict(test, depth=1).decided
            scores[stages] = 100 * evaluate(decided, gold, ["F1"])["F1"]

    (l2_bytes, l2_features), (l1_bytes, l1_features) = sizes
    return (
        [scores.get(stages) for stages in f1_paper.STAGES],
        [l2_bytes / 1e6, 100 * l1_bytes / l2_bytes, 100 * l1_features / max(l2_features, 1)],
    )


def _size(model: SetModel) -> tuple[int, int]:
    """The bytes of the weights as they are stored, and the number of features that have any."""
    arrays = []
    has_weight = []
    for coefficients in model.all_coefficients():
        has_weight.append(coefficients.weights.any(axis=1))
        for part in coefficients.save().values():
            arrays += [part.data, part.indices, part.indptr] if sparse.issparse(part) else [part]
    used_features = int(np.any(has_weight, axis=0).sum())
    return sum(array.nbytes for array in arrays), used_features


def _beside(
    ours: Mapping[str, Sequence[Cell]], papers: Mapping[str, Sequence[Cell]]
) -> list[list[Cell]]:
    """Each of our rows, followed by the paper's if it has one."""
    rows: list[list[Cell]] = []
    for name, cells in ours.items():
        rows.append([name, *cells])
        if name in papers:
            rows.append([f"{name} (paper)", *papers[name]])
    return rows


def write_tables(tables: Sequence[Table], folder: Path) -> None:
    """Each table as NAME.csv, and all of them as report.md."""
    for table in tables:
        with open_output(folder / f"{table.name}.csv") as stream:
            stream.write(table.csv())
    with open_output(folder / "report.md") as stream:
        stream.write("# Label sets by instance F1\n")
        for table in tables:
            stream.write(f"\n## {table.title}\n\n{table.markdown()}")
