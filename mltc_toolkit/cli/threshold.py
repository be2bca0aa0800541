from typing import TYPE_CHECKING, Annotated

import typer

from mltc_toolkit.cli.common import Common, Output, ThesaurusFile
from mltc_toolkit.cli.runs import DevGold, DevRun, RunFile, RunReader, dev_files
from mltc_toolkit.core.progress import log
from mltc_toolkit.errors import MltcError

if TYPE_CHECKING:
    from mltc_toolkit.core.run import Run


def threshold(
    run: RunFile,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="`top`, `cutoff`, `dynamic`, `f1`, or a plugin's.",
            show_default="cutoff with --cutoff, f1 with a dev run, else top",
        ),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option("--k", metavar="N", help="For `top`: labels to keep.", show_default="5"),
    ] = None,
    cutoff: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="For `cutoff`: the lowest score to keep.",
            show_default="learned from the dev run",
        ),
    ] = None,
    dev_run: DevRun = None,
    dev_gold: DevGold = None,
    thesaurus: ThesaurusFile = None,
    output: Output = None,
    *,
    common: Common,
) -> None:
    """Turn each document's ranking into a set of labels.

    `dynamic` and `f1` learn from a dev run, and so does `cutoff` without a value.
    """
    from mltc_toolkit.formats.runs.trec import write_run
    from mltc_toolkit.postprocess.fixed import Cutoff
    from mltc_toolkit.registry import registry

    dev = dev_files(dev_run, dev_gold)
    method = method or ("cutoff" if cutoff is not None else "f1" if dev and k is None else "top")
    for flag, owner, option, value in (("k", "top", "k", k), ("cutoff", "cutoff", "value", cutoff)):
        if value is not None:
            if method != owner:
                raise MltcError(f"--{flag} belongs to --method {owner}, not to {method}.")
            common = common.with_option(f"{owner}.{option}", value)
    settings = common.settings([f"threshold/{method}"])
    chooser = registry.create("threshold", method, settings)
    if chooser.learns and dev is None:
        raise MltcError(
            f"--method {method} learns from a run with known labels. Give --dev-run and --dev-gold"
            + (", or a value with --cutoff." if method == "cutoff" else ".")
        )

    reader = RunReader([run, dev_run, dev_gold], thesaurus, settings)
    ranked = reader.run(run)
    if dev is not None and chooser.learns:
        dev_ranked, dev_labels = reader.dev(*dev)
        _warn_of_another_scale(ranked, dev_ranked)
        chooser.fit(dev_ranked, dev_labels)
        if isinstance(chooser, Cutoff):
            log.info("The best cutoff on the dev run is %r.", chooser.value)
    elif dev is not None:
        log.warning("The dev run is not used: --method %s has nothing to learn here.", method)
    chosen = chooser.apply(ranked)
    write_run(chosen, output)
    log.info("Kept %.2f labels a document.", len(chosen.labels) / len(ranked))
    if unlabelled := len(ranked) - int((chosen.sizes > 0).sum()):
        log.info("Documents left without a label, and so without a line: %d.", unlabelled)


def _warn_of_another_scale(run: "Run", dev: "Run") -> None:
    best = run.top(1).scores
    if ((best < dev.scores.min()) | (best > dev.scores.max())).mean() > 0.5:
        log.warning(
            "Most documents' best scores lie outside the dev run's range. "
            "Both runs must come from one system, with the same propagation."
        )
