"""Apart from the other errors, since it imports scikit-learn."""

from sklearn import exceptions

from mltc_toolkit.core.errors import MltcError


class NotFittedError(MltcError, exceptions.NotFittedError):
    """A classifier was used before `fit`. It is an AttributeError too, for `hasattr`."""
