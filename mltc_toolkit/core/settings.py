"""What a whole command or classifier shares."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from mltc_toolkit.core.errors import MltcError


@dataclass(frozen=True, kw_only=True)
class Settings:
    #: An ISO 639 code, several with commas between them, or "auto".
    language: str = "en"
    seed: int = 0
    #: Cores to use; 0 is all of them. Results never depend on it.
    jobs: int = 0
    #: Treat the problems that are otherwise summarised as errors.
    strict: bool = False
    #: Where batches run: None for threads, "processes", or a Dask scheduler's address.
    scheduler: str | None = None
    #: Checked option values, by the component's `KIND/NAME` and then the option's name.
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("seed", "jobs"):
            value = getattr(self, name)
            if not (isinstance(value, Integral) and 0 <= int(value) < 2**31):
                raise MltcError(f"{name} must be a whole number from 0 to 2**31 - 1, not {value}.")
            object.__setattr__(self, name, int(value))  # NumPy's integers are no JSON
        if bare := [key for key in self.options if "/" not in key]:
            raise ValueError(f"Options are keyed by KIND/NAME, not by '{bare[0]}'.")

    @property
    def languages(self) -> tuple[str, ...]:
        """The documents' languages, the main one first. None are known yet with "auto"."""
        tags = (tag.strip() for tag in self.language.split(","))
        return tuple(tag for tag in tags if tag and tag != "auto")

    @property
    def cores(self) -> int:
        if self.jobs > 0:
            return self.jobs
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
