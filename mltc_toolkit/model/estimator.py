"""What scikit-learn asks of an estimator. Its base classes take a second to import."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from mltc_toolkit.core.component import chosen
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.options import flattened, option_fields
from mltc_toolkit.core.registry import Choice, registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import READING
from mltc_toolkit.model.fitted import Model, option_scope


class Estimator:
    """Parameters, tags and the fitted state, for a class whose `__init__` stores its arguments."""

    method: Choice
    options: Mapping[str, Any] | None
    _model: Model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments.

        Args:
            deep: Add the components' options, as `linear__c` for `linear.c`.
        """
        arguments = {name: getattr(self, name) for name in self._defaults()}
        nested = self._nested() if deep else {}
        return arguments | {_as_parameter(option): value for option, value in nested.items()}

    def set_params(self, **parameters: Any) -> Self:
        """Change the constructor's arguments, or options such as `linear__c`, for the next fit."""
        arguments = {name: value for name, value in parameters.items() if "__" not in name}
        if unknown := arguments.keys() - self._defaults().keys():
            raise ValueError(f"Invalid parameter '{min(unknown)}' for {type(self).__name__}.")
        vars(self).update(arguments)
        if nested := {name: value for name, value in parameters.items() if "__" in name}:
            self._set_options(nested)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={shown}"
            for name, default in self._defaults().items()
            if (shown := repr(getattr(self, name))) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        # scikit-learn refuses lists of labels as the target of what calls itself a classifier.
        has_classes = self.__sklearn_is_fitted__() and self._model.targets is not None
        return Tags(
            estimator_type="classifier" if has_classes else None,
            target_tags=TargetTags(required=False, multi_output=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, sparse=True, string=True),
        )

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            from mltc_toolkit.model.not_fitted import NotFittedError

            raise NotFittedError("The classifier has no model yet. Call fit, or Classifier.load.")
        return self._model

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        parameters = inspect.signature(cls).parameters.values()
        return {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}

    def _nested(self) -> dict[str, Any]:
        """The value of every option that applies, by `NAME.OPTION`."""
        values = {}
        with suppress(MltcError):  # as in scikit-learn, it is `fit` that refuses a wrong parameter
            scope = option_scope(self.method)
            settings = Settings(options=self._resolved_options())
            for component in registry.expand(scope):
                given = chosen(component, settings)
                for name, option in option_fields(component).items():
                    values[f"{component.name}.{name}"] = given.get(name, option.default)
        return values

    def _set_options(self, parameters: Mapping[str, Any]) -> None:
        current = self._nested()
        options = flattened(self.options or {})
        spellings = {_as_parameter(option): option for option in current}
        for parameter, value in parameters.items():
            option = spellings.get(parameter, parameter.replace("__", "."))
            if option not in current or value != current[option]:
                options.pop(option, None)  # the last of several spellings wins
                options[option] = value
        self.options = options or self.options

    def _resolved_options(self) -> dict[str, dict[str, Any]]:
        return registry.options(self.options or {}, [*option_scope(self.method), *READING])


def _as_parameter(option: str) -> str:
    return option.replace(".", "__").replace("-", "_")
