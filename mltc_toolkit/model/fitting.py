"""Makes a model from documents, and changes one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mltc_toolkit.core.component import key_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.identity import has_verdict
from mltc_toolkit.core.labels import LabelMatching, check_some_are_known
from mltc_toolkit.core.parallel import keeping_workers
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats import READING
from mltc_toolkit.formats.marc.learning import labelled_records, with_learned_fields
from mltc_toolkit.model.familiarity import Familiarity
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import check_has_text, highest_number
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.model.provenance import Event, Provenance, describe_files, describe_thesaurus
from mltc_toolkit.model.reading import readers_options
from mltc_toolkit.model.run_features import for_fitting
from mltc_toolkit.model.sharing import check_changeable, for_sharing
from mltc_toolkit.model.stems import sample_stems
from mltc_toolkit.model.vocabulary_changes import carried_over, with_moves
from mltc_toolkit.text.detection import resolve_auto
from mltc_toolkit.training.shards import ShardedCorpus


def fit_model(
    method: Method,
    corpus: ShardedCorpus,
    given: Thesaurus | None,
    file: str | None,
    runs: Mapping[str, Run],
    paths: Sequence[Path] = (),
) -> Model:
    """`file` is the name of the given thesaurus's file, if it had one. `paths` had the corpus."""
    settings, given = resolve_auto(method.settings, corpus, given)
    method = registry.create("method", method.name, settings)  # now that the language is known
    records, thesaurus = labelled_records(corpus.records, given, method.settings)
    corpus = replace(corpus, records=records)
    method = for_fitting(method, records, runs, thesaurus)
    check_has_text(records, method)
    labelled = sum(bool(record.labels) for record in records)
    if not len(thesaurus):
        raise MltcError(
            f"Fitting takes labelled documents or a thesaurus; none of the {len(corpus)} "
            "documents has labels."
        )
    if labelled < method.fewest_labelled:
        raise MltcError(
            f"The method '{method.name}' takes at least {method.fewest_labelled} labelled "
            f"documents; {labelled} of the {len(corpus)} given have labels. 'stack' needs none."
        )
    _note_unlabelled(records, thesaurus, method)
    with keeping_workers(method.settings):
        scores = dict(method.fit(corpus, thesaurus))
    event = Event(
        action="fit",
        documents=len(corpus),
        thesaurus=describe_thesaurus(given, file),
        files=describe_files(paths),
    )
    model = Model(
        method=method,
        thesaurus=thesaurus,
        has_thesaurus=given is not None,
        last_number=highest_number(records),
        scores=scores,
        provenance=Provenance(event),
        familiarity=Familiarity.of(corpus, thesaurus, method.settings),
        reading=readers_options(method.settings.options),
        stems=sample_stems(corpus, thesaurus, method.settings),
    )
    _note_idle_options(model)
    return for_sharing(model, corpus) if method.shareable else model


def update_model(
    model: Model,
    corpus: Corpus,
    removed: Sequence[str],
    given: Thesaurus | None,
    file: str | None,
    moves: Mapping[str, str],
    settings: Settings,
    paths: Sequence[Path] = (),
    force: bool = False,
) -> Model:
    """An update that fails or is interrupted leaves `model` as it was."""
    check_changeable(model, "updated")
    model = model.copy(settings.jobs)
    check_has_text(corpus, model.method)
    thesaurus = model.thesaurus if given is None else carried_over(model.thesaurus, given)
    thesaurus = with_moves(thesaurus, moves) if moves else thesaurus
    has_thesaurus = model.has_thesaurus or given is not None
    if has_thesaurus:
        check_some_are_known([label for document in corpus for label in document.labels], thesaurus)
        corpus = list(LabelMatching.create(settings).respell(corpus, thesaurus))
    elif new := {label for d in corpus for label in d.labels} - thesaurus.index.keys():
        thesaurus = Thesaurus.from_concepts([*thesaurus, *(Concept(id=i) for i in sorted(new))])
    thesaurus = with_learned_fields(thesaurus, corpus, earlier=model.thesaurus)
    given_records = len(corpus)
    corpus = model.method.revisions(_as_understood(corpus, thesaurus), removed, force)
    model.method.update(corpus, removed, thesaurus)
    new_names = None if thesaurus is model.thesaurus else thesaurus
    _note_unlabelled(corpus, thesaurus, model.method)
    if model.calibration and model.calibration.outcomes:
        log.warning("The update changes the scores. Run calibrate again before using --precision.")
    event = Event(
        action="update",
        documents=given_records,
        removed=len(set(removed)),
        thesaurus=describe_thesaurus(given, file),
        files=describe_files(paths),
    )
    return replace(
        model,
        thesaurus=thesaurus,
        has_thesaurus=has_thesaurus,
        last_number=max(model.last_number, highest_number(corpus)),
        provenance=model.provenance.without_files_of(set(removed)).after(event),
        familiarity=model.familiarity and model.familiarity.extended(corpus, new_names),
        calibration=model.calibration and model.calibration.outdated(),
    )


def _as_understood(corpus: Corpus, thesaurus: Thesaurus) -> Corpus:
    """Labels that are all from another vocabulary say nothing against those of this one."""
    known = thesaurus.index.keys()
    return [
        replace(document, labels=(), unfinished=True)
        if document.labels and known.isdisjoint(document.labels)
        else document
        for document in corpus
    ]


def _note_unlabelled(corpus: Corpus, thesaurus: Thesaurus, method: Method) -> None:
    unlabelled = sum(not (has_verdict(document) or document.unfinished) for document in corpus)
    if unlabelled and not method.sets_aside(corpus, thesaurus):
        log.warning("%d documents have no label, and teach that none applies.", unlabelled)


def _note_idle_options(model: Model) -> None:
    used = {*model.components(), *map(key_of, registry.expand(READING))}
    used |= {key.partition("@")[0] for key in used}
    # `NAME.OPTION` goes to every kind that has it, and it is enough that one of them is used.
    names = {key.partition("/")[2] for key in model.method.settings.options}
    for idle in sorted(names - {key.partition("/")[2] for key in used}):
        log.warning("This model does not use '%s', so its options have no effect.", idle)
