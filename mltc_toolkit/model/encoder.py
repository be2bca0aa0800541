"""`--encoder`, which the plugin mltc-embeddings serves."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import Choice, registry
from mltc_toolkit.evidence.extraction.sets import ENCODER

Options = Mapping[str, Mapping[str, Any]]


def with_encoder(options: Options, encoder: str | PathLike[str] | None, method: Choice) -> Options:
    """The resolved options, with `encoder.model` set to this name or folder."""
    if encoder is None:
        return options
    if not registry.has("resource", ENCODER):
        raise MltcError(
            "An encoder needs the plugin mltc-embeddings. "
            "From the toolkit's checkout: pip install ./plugins/mltc-embeddings"
        )
    name = registry.name_of(method, "method")
    if "resource" not in registry.get("method", name).uses:
        raise MltcError(f"The method '{name}' cannot use an encoder. `stack` can.")
    # From another working directory, a relative path would be taken for a name on the Hub.
    folder = Path(encoder).expanduser()
    model = str(folder.absolute() if encoder and folder.is_dir() else encoder)
    key = f"resource/{ENCODER}"
    return {**options, key: {**options.get(key, {}), "model": model}}
