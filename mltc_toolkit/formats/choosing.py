"""Chooses the source that reads a file.

1. A source that the options name reads it.
2. Otherwise the sources are asked in turn whether they recognise it: plugins first, then the
   built-ins, from the most particular to the most general. A source is asked only about its own
   `kinds` of file, so XML and binary files never reach the readers of tables and of plain text.
3. A file that none recognises is refused by name.
"""

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.markup import root_name
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.unread import unread_format

#: What each of a source's methods reads, as messages call it.
_CONTENTS = {"documents": "documents", "concepts": "a thesaurus", "judgements": "gold labels"}


def reads(source: Source | type[Source], method: str) -> bool:
    kind = source if isinstance(source, type) else type(source)
    return getattr(kind, method) is not getattr(Source, method)


def recognise(file: InputFile, *methods: str) -> Source | None:
    """The source that the options name, or else the first to recognise the file.

    Plugins that have one of `methods` come first. A built-in may answer although it has none:
    that keeps a thesaurus from being read as a plain text.
    """
    options = file.options
    settings = file.settings
    forced = options.thesaurus_format if methods == ("concepts",) else options.format
    if forced:
        source = registry.create("source", forced, settings)
        if file.kind == "binary" and "binary" not in source.kinds:
            raise file.error(None, f"it is not text, so the format '{forced}' cannot read it")
        return source
    known = registry.components("source")
    built_in = [name for name in known if registry.provider("source", name) == "built-in"]
    plugins = [name for name in _able_to(methods) if name not in built_in]
    for name in plugins + built_in:
        source_class = known[name]
        try:
            if file.kind in source_class.kinds and source_class.create(settings).recognises(file):
                return registry.create("source", name, settings)
        except Exception as error:
            if isinstance(error, MltcError) or name in built_in:
                raise
            log.warning("The source '%s' failed on %s and is left out: %r", name, file.name, error)
    return None


def choose(file: InputFile, *methods: str) -> Source:
    """A source that reads the file with one of `methods`."""
    source = recognise(file, *methods)
    if source is None or not any(reads(source, method) for method in methods):
        raise _refusal(file, source, methods)
    return source


def _able_to(methods: tuple[str, ...]) -> list[str]:
    """The names of the sources that have one of the methods."""
    sources = registry.components("source").items()
    return [name for name, source in sources if any(reads(source, method) for method in methods)]


def _refusal(file: InputFile, source: Source | None, methods: tuple[str, ...]) -> InputError:
    able = _able_to(methods)
    option = "thesaurus-format" if methods == ("concepts",) else "format"
    remedy = f"name its format with --option input.{option}={'|'.join(able)}"
    if source is None:
        cause = f"not a known format for {_CONTENTS[methods[0]]}"
        seen, _, advice = (unread_format(file) or "").partition("; ")
        if seen:
            cause += f" ({seen})"
        elif file.kind == "xml":
            cause += f" (XML with the root <{root_name(file)}>)"
        advice = advice or "save it as text, CSV, xlsx or JSON"
        return file.error(None, cause, f"{advice[0].upper()}{advice[1:]}, or {remedy}")
    holds = next((what for method, what in _CONTENTS.items() if reads(source, method)), "nothing")
    cause = f"it holds {holds} (format '{source.name}'), not {_CONTENTS[methods[0]]}"
    return file.error(None, cause, f"If that is wrong, {remedy}")
