"""The base of every plugin kind."""

from typing import Any, ClassVar, Self

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.settings import Settings

#: What a component saves: NumPy arrays, sparse matrices, JSON values and dicts of those.
State = dict[str, Any]

#: Each plugin kind's base class. Its package is also the plugin that holds that kind's built-ins.
KINDS = {
    "source": "mltc_toolkit.formats.base:Source",
    "analyzer": "mltc_toolkit.text.analyzers:Analyzer",
    "representation": "mltc_toolkit.text.representations:Representation",
    "scorer": "mltc_toolkit.evidence.scorers.base:Scorer",
    "resource": "mltc_toolkit.evidence.resource:Resource",
    "retriever": "mltc_toolkit.evidence.retriever:Retriever",
    "feature": "mltc_toolkit.evidence.feature:Feature",
    "ranker": "mltc_toolkit.learners.rankers.base:Ranker",
    "threshold": "mltc_toolkit.runs.postprocess.base:Threshold",
    "method": "mltc_toolkit.model.methods.base:Method",
}
#: The kind of those that only hold options for other components, such as `input` and `analysis`.
SHARED = "shared"


class Component:
    """Something that users choose by name.

    Make a subclass a dataclass and its fields become options (`--option NAME.FIELD=VALUE`).
    The docstring's first line is what `mltc-toolkit plugins` shows.
    """

    name: ClassVar[str]
    #: Raise it when what `save` returns changes its layout or meaning, and override `migrate`.
    state_version: ClassVar[int] = 1
    settings: Settings = Settings()

    @classmethod
    def missing(cls) -> str | None:
        """None if the component can run here, else the command that gets what it lacks."""
        return None

    @classmethod
    def migrate(cls, state: Any, version: int) -> Any:
        """What was saved under `version`, as version + 1 would have saved it.

        None means that this cannot be done, and the model is refused.
        """
        return None

    @classmethod
    def create(cls, settings: Settings, alias: str = "", /, **defaults: Any) -> Self:
        """An instance with the user's options, which win over `defaults`.

        With an alias it is named `NAME@ALIAS`, and the options of that name win over all others.
        """
        component = cls(**defaults | chosen(cls, settings, alias))
        component.settings = settings
        if alias:
            vars(component)["name"] = f"{cls.name}@{alias}"
        return component

    def check(self, option: str, valid: bool, expected: str) -> None:
        """Refuse an option's value. Call it from `__post_init__`."""
        if not valid:
            shown = option.replace("_", "-")
            raise MltcError(f"{self.name}.{shown} must be {expected}, not {getattr(self, option)}.")


def kind_of(component: type[Component]) -> str:
    """Found by the bases' names, so that asking imports no other kind's package."""
    kinds = {base: kind for kind, base in KINDS.items()}
    bases = (f"{base.__module__}:{base.__name__}" for base in component.__mro__)
    return next((kinds[base] for base in bases if base in kinds), SHARED)


def key_of(component: type[Component], alias: str = "") -> str:
    """`KIND/NAME` or `KIND/NAME@ALIAS`: where settings and models keep a component's options."""
    key = f"{kind_of(component)}/{component.name}"
    return f"{key}@{alias}" if alias else key


def chosen(component: type[Component], settings: Settings, alias: str = "") -> dict[str, Any]:
    """The options that the user has set for a component."""
    given = {
        **settings.options.get(key_of(component), {}),
        **settings.options.get(key_of(component, alias), {}),
    }
    # A stored model may hold an option that its plugin has since dropped.
    fields = getattr(component, "__dataclass_fields__", ())
    return {name: value for name, value in given.items() if name in fields}
