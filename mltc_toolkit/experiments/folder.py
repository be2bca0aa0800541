"""A study's output folder, and the finished steps in it that let an interrupted study resume."""

import hashlib
import inspect
import json
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import KINDS, registry
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.model.folder import read_model, write_model

_MANIFEST = "study.json"
_FORMAT = "mltc-toolkit study"
_DIGEST_LENGTH = 20
_DIGEST_GLOB = "[0-9a-f]" * _DIGEST_LENGTH


class StudyFolder:
    """A step lies in `steps/FINGERPRINT/KEY`, so it is never taken for a step of other input."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = path
        self._steps = path / "steps" / fingerprint
        self._earlier = earlier_outputs(path)
        self._written: set[str] = set()
        self._write_manifest(self._earlier)
        if self._steps.exists():
            log.info("Resuming the study in %s.", path)
        elif self._other_steps():
            log.info("The input or the settings have changed, so the study starts again.")

    def step(self, key: object, compute: Callable[[], State]) -> State:
        """`compute()`, unless an earlier run has finished it. `key` counts by its `repr`."""
        place = self._steps / digest([key])
        with suppress(InputError):
            return read_model(place)
        shutil.rmtree(place, ignore_errors=True)  # it may be damaged
        state = compute()
        write_model(place, state)
        return state

    def output(self, name: str) -> Path:
        """Where to write a result. A later run removes it if it has no result of that name."""
        self._written.add(name)
        self._write_manifest(self._earlier | self._written)
        return self.path / name

    def finish(self) -> None:
        """Remove what belongs to an earlier study, and nothing else."""
        stale = self._earlier - self._written
        for path in list(self.path.rglob("*")):
            if path.relative_to(self.path).as_posix() in stale and path.is_file():
                path.unlink()
        for steps in self._other_steps():
            shutil.rmtree(steps, ignore_errors=True)
        self._write_manifest(self._written)

    def _other_steps(self) -> list[Path]:
        return [path for path in self._steps.parent.glob(_DIGEST_GLOB) if path != self._steps]

    def _write_manifest(self, names: set[str]) -> None:
        with open_output(self.path / _MANIFEST) as stream:
            stream.write(json.dumps({"format": _FORMAT, "files": sorted(names)}, indent=1) + "\n")


def earlier_outputs(path: Path) -> set[str]:
    """The results that a folder holds. Anything but a study or an empty folder is refused."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if not path.exists() or not any(path.iterdir()):
            return set()
        manifest = json.loads((path / _MANIFEST).read_bytes())
        if manifest["format"] == _FORMAT:
            return set(manifest["files"])
    raise InputError(path, None, "exists and is not a study", "Choose a new or an empty folder")


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(repr(part).encode())
    return hashed.hexdigest()[:_DIGEST_LENGTH]


def plugin_code(mentions: Iterable[object]) -> str:
    """A digest of the source files of the plugins' components that are named in `mentions`."""
    names = set()
    for mention in map(str, mentions):
        names.add(mention)
        names.update(re.split(r"\s*[,:]\s*", mention))  # as in "strong,bm25:title:name"
    sources = []
    for kind in KINDS:
        for name, component in registry.components(kind).items():
            if name in names and registry.provider(kind, name) != "built-in":
                with suppress(OSError, TypeError):  # defined in a notebook, say
                    sources.append(Path(inspect.getfile(component)).read_bytes())
    return digest(sources)
