import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from mltc_toolkit.cli.common import Common, ModelFolder
from mltc_toolkit.cli.scores import by_documents
from mltc_toolkit.cli.terminal import printable
from mltc_toolkit.cli.update import changes_file, write_latest_changes
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.formats.files.output import open_output


def info(
    model: ModelFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON.")] = False,
    changes: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="List the thesaurus's last changes instead."),
    ] = None,
    start: Annotated[
        int | None, typer.Option("--from", metavar="VERSION", help="The changes since this one.")
    ] = None,
    to: Annotated[
        int | None, typer.Option(metavar="VERSION", help="Up to this one, not the current one.")
    ] = None,
    *,
    common: Common,
) -> None:
    """Check a model's files, and show its versions, history, options and held-out scores."""
    from mltc_toolkit.model.description import changes_between_versions, describe

    if start is not None:
        with changes_file(changes or Path("-")) as write:
            write(changes_between_versions(model, start, to))
    elif to is not None:
        raise MltcError("--to takes --from too.")
    elif changes:
        with changes_file(changes) as write:
            write_latest_changes(model, write)
    else:
        _show(describe(model), as_json)


def _show(found: dict[str, Any], as_json: bool) -> None:
    with open_output(None) as stream:
        if as_json:
            print(json.dumps(found, indent=2), file=stream)
            return
        for heading, lines in _sections(found):
            for number, line in enumerate(lines):
                print(f"{'' if number else heading:10} {printable(line)}", file=stream)


def _sections(found: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    origin = "from a thesaurus" if found["has_thesaurus"] else "from the documents"
    updates = [line for event in found["updates"] for line in _event(event)]
    yield "Model", [f"{found['identity']}, version {found['version']}"]
    yield "Method", [found["method"] + (", shareable" if found["shareable"] else "")]
    yield "Languages", [", ".join(found["languages"])]
    yield "Labels", [f"{found['labels']:,}, {origin}"]
    yield "Size", [f"{found['size'] / 1e6:,.1f} MB, in format {found['format']}"]
    yield "Versions", [_version(version, found["version"]) for version in found["versions"]]
    yield "Fitted", _event(found["fit"])
    yield "Updates", updates or ["none" if found["fit"]["time"] else "not recorded"]
    yield "Scores", _scores(found)
    yield "Evidence", [line for kind in found["kinds"] for line in _evidence(kind)]
    yield "Plugins", found["plugins"]
    yield "Seed", [str(found["seed"])]
    yield "Reading", _options(found["reading"])
    yield "Options", _options(found["options"])


def _version(version: dict[str, Any], current: int) -> str:
    line = f"{version['version']}: {version['action']}, {version['time'] or 'time unknown'}"
    if version["documents"]:
        line += f", {_counted(version['documents'], 'document')}"
    return f"{line} (current)" if version["version"] == current else line


def _event(event: dict[str, Any]) -> list[str]:
    facts = [f"{event['time'] or 'at an unrecorded time'}, by version {event['version']}"]
    if event["action"] not in ("fit", "update"):
        facts.append(event["action"])
    if event["documents"]:
        facts.append(f"with {_counted(event['documents'], 'document')}")
    if event["removed"]:
        facts.append(f"{event['removed']:,} removed")
    lines = [", ".join(facts)]
    for file in event["files"]:
        lines.append(f"  {file['name']}: {file['size']:,} bytes, SHA-256 {file['sha256']}")
    if thesaurus := event["thesaurus"]:
        size = f"{_counted(thesaurus['concepts'], 'concept')}, checksum {thesaurus['checksum']}"
        lines.append(f"  thesaurus {thesaurus['file'] or 'given in Python'}: {size}")
    return lines


def _scores(found: dict[str, Any]) -> list[str]:
    if not found["scores"]:
        return ["none were measured"]
    lines = []
    for documents, scores in by_documents(found["scores"]).items():
        listed = ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
        lines += [listed, f"  on {documents} training documents that fit held out"]
    if found["scores_are_old"]:
        updates = _counted(sum(each["action"] == "update" for each in found["updates"]), "update")
        lines.append(f"These are old: the model has had {updates} since. Use evaluate, or fit.")
    return lines


def _evidence(kind: dict[str, Any]) -> list[str]:
    documents = _counted(kind["documents"], "document")
    if kind["usual_length"]:
        documents += f" of about {kind['usual_length']:,} characters"
    if not kind["earnings"]:
        return [f"{documents}: {', '.join(kind['signals'])}"]
    lines = [f"{documents}. Without each signal, the held-out log loss changes by:"]
    for signal, earning in sorted(kind["earnings"].items(), key=lambda item: -item[1]):
        fate = "" if signal in kind["signals"] else ", so it is left out"
        lines.append(f"  {signal} {earning:+.1%}{fate}")
    return lines


def _options(by_component: dict[str, dict[str, Any]]) -> list[str]:
    lines = []
    for component, values in by_component.items():
        options = (
            f"{name.replace('_', '-')}={json.dumps(value)}" for name, value in values.items()
        )
        lines.append(f"{component}: {' '.join(options)}".replace('"', ""))
    return lines


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
