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
    scores, sizes = {}, {}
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
    for kind in (kind for kind in METHODS if kind.name in names):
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
    gold, scores, sizes = Run.from_documents(test), {}, []
    for training in "none", "L":
        log.info("Training %s: %s.", name, "stage L" if training == "L" else "L2 alone")
        trained = method.train(train, thesaurus, training)
        sizes.append(_size(trained.model))
        for stages in f1_paper.STAGES:
            undefined = isinstance(method, RandomField) and stages in ("Standard", "L", "LG")
            if stages.startswith("L") == (training == "L") and not undefined:
                method.decode_by(trained, "none" if stages == "Standard" else stages)
                decided = method.predict(test, depth=1).decided
                scores[stages] = 100 * evaluate(decided, gold, ["F1"])["F1"]
    (full, all_features), (lean, features) = sizes
    return (
        [scores.get(stages) for stages in f1_paper.STAGES],
        [full / 1e6, 100 * lean / full, 100 * features / max(all_features, 1)],
    )


def _size(model: SetModel) -> tuple[int, int]:
    """The bytes of the weights as they are stored, and the number of features that have any."""
    arrays = []
    for coefficients in model.all_coefficients():
        for part in coefficients.save().values():
            arrays += [part.data, part.indices, part.indptr] if sparse.issparse(part) else [part]
    used = np.any(
        [coefficients.weights.any(axis=1) for coefficients in model.all_coefficients()], axis=0
    )
    return sum(array.nbytes for array in arrays), int(used.sum())


def _beside(
    ours: Mapping[str, Sequence[Cell]], theirs: Mapping[str, Sequence[Cell]]
) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for name, cells in ours.items():
        rows.append([name, *cells])
        if name in theirs:
            rows.append([f"{name} (paper)", *theirs[name]])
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
