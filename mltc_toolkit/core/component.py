"""The base of every plugin kind."""

from typing import Any, ClassVar, Self

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import MltcError

#: What a component saves: NumPy arrays, sparse matrices, JSON values and dicts of those.
State = dict[str, Any]


class Component:
    """Something that users choose by name.

    Make a subclass a dataclass and its fields become options (`--option NAME.FIELD=VALUE`).
    The docstring's first line is what `mltc-toolkit plugins` shows.
    """

    name: ClassVar[str]
    settings: Settings = Settings()

    @classmethod
    def missing(cls) -> str | None:
        """None if the component can run here, else the command that gets what it lacks."""
        return None

    @classmethod
    def create(cls, settings: Settings, **defaults: Any) -> Self:
        """An instance with the user's options, which win over `defaults`."""
        # Components of different kinds may share a name, so each takes only its own fields.
        own = getattr(cls, "__dataclass_fields__", ())
        given = settings.options.get(cls.name, {})
        component = cls(**defaults | {name: given[name] for name in given if name in own})
        component.settings = settings
        return component

    def check(self, option: str, valid: bool, expected: str) -> None:
        """Refuse an option's value. Call it from `__post_init__`."""
        if not valid:
            shown = option.replace("_", "-")
            raise MltcError(f"{self.name}.{shown} must be {expected}, not {getattr(self, option)}.")
