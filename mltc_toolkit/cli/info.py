import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from mltc_toolkit.cli.common import Common, ModelFolder
from mltc_toolkit.cli.terminal import printable
from mltc_toolkit.formats.files.output import open_output


def info(
    model: ModelFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON.")] = False,
    *,
    common: Common,
) -> None:
    """Check a model's files, and show its history, options and held-out scores."""
    from mltc_toolkit.model.description import describe

    found = describe(model)
    with open_output(None) as stream:
        if as_json:
            print(json.dumps(found, indent=2), file=stream)
            return
        for heading, lines in _sections(found):
            for line in lines:
                print(f"{heading:10} {printable(line)}", file=stream)
                heading = ""


def _sections(found: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    origin = "from a thesaurus" if found["has_thesaurus"] else "from the documents"
    yield "Method", [found["method"]]
    yield "Languages", [", ".join(found["languages"])]
    yield "Labels", [f"{found['labels']:,}, {origin}"]
    yield "Size", [f"{found['size'] / 1e6:,.1f} MB, in format {found['format']}"]
    yield "Fitted", _event(found["fit"])
    updates = [line for event in found["updates"] for line in _event(event)]
    yield "Updates", updates or ["none" if found["fit"]["time"] else "not recorded"]
    yield "Scores", _scores(found)
    yield "Plugins", found["plugins"]
    yield "Seed", [str(found["seed"])]
    yield "Options", [f"{name}: {_options(own)}" for name, own in found["options"].items()]


def _event(event: dict[str, Any]) -> list[str]:
    facts = [f"{event['time'] or 'at an unrecorded time'}, by version {event['version']}"]
    if event["action"] not in ("fit", "update"):
        facts.append(event["action"])
    if event["documents"]:
        facts.append(f"with {_counted(event['documents'], 'document')}")
    if event["removed"]:
        facts.append(f"{event['removed']:,} removed")
    lines = [", ".join(facts)]
    if thesaurus := event["thesaurus"]:
        size = f"{_counted(thesaurus['concepts'], 'concept')}, checksum {thesaurus['checksum']}"
        lines.append(f"  thesaurus {thesaurus['file'] or 'given in Python'}: {size}")
    return lines


def _scores(found: dict[str, Any]) -> list[str]:
    if not found["scores"]:
        return ["none were measured"]
    scores = ", ".join(f"{name} {value:.4f}" for name, value in found["scores"].items())
    lines = [scores, "on training documents that fit held out"]
    if found["scores_are_old"]:
        updates = _counted(sum(each["action"] == "update" for each in found["updates"]), "update")
        lines.append(f"These are old: the model has had {updates} since. Use evaluate, or fit.")
    return lines


def _options(values: dict[str, Any]) -> str:
    spelled = {name.replace("_", "-"): json.dumps(value) for name, value in values.items()}
    return " ".join(f"{name}={value}".replace('"', "") for name, value in spelled.items())


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
