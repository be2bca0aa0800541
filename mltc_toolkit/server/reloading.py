"""The models that are served, each kept as new as its folder."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server.project import MakePolicy, Project, Stamp, stamp_of

_SECONDS_BETWEEN_LOOKS = 1


class Projects:
    """A request keeps the project that it began with, so a reload disturbs none."""

    def __init__(
        self, folders: Sequence[Path], policy: MakePolicy, settings: Settings | None = None
    ) -> None:
        self.by_id = {
            name: Project(name, folder, policy, settings)
            for name, folder in _named(folders).items()
        }
        #: The projects whose folders hold something newer that does not load.
        self.stale: set[str] = set()
        self._seen: dict[str, Stamp] = {}
        self._tried = {name: project.stamp for name, project in self.by_id.items()}

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            await asyncio.to_thread(self.reload_changed)

    def reload_changed(self) -> None:
        """Load each folder that has changed, and has since been left alone for one look."""
        for name, project in self.by_id.items():
            stamp = stamp_of(project.folder)
            if stamp == self._seen.get(name) and stamp != self._tried[name]:
                self._tried[name] = stamp
                self._reload(project)
            self._seen[name] = stamp

    def _reload(self, old: Project) -> None:
        try:
            self.by_id[old.id] = old.reloaded()
        except Exception as error:  # whatever a plugin raises, the old model serves on
            self.stale.add(old.id)
            log.warning("Still serving the earlier '%s'. Its folder has changed: %s", old.id, error)
        else:
            self.stale.discard(old.id)
            log.info("Reloaded '%s'.", old.id)


def _named(folders: Sequence[Path]) -> dict[str, Path]:
    """A folder's name is its project's id. A link keeps its own name, so it can rename a model."""
    named: dict[str, Path] = {}
    for folder in folders:
        name = folder.resolve().name if folder.name in ("", "..") else folder.name
        if name in named:
            raise MltcError(
                f"{named[name]} and {folder} would both be the project '{name}'. "
                "Rename one, or serve it through a link with another name."
            )
        named[name] = folder
    return named
