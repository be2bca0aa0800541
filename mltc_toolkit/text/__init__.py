"""From text to terms, counts and the profiles of labelled documents."""

from mltc_toolkit.core.registry import Register, hookimpl


@hookimpl
def register_analyzers(register: Register) -> None:
    from mltc_toolkit.text import analyzers

    for analyzer in (analyzers.Snowball, analyzers.Porter, analyzers.Plain):
        register(analyzer)


@hookimpl
def register_representations(register: Register) -> None:
    from mltc_toolkit.text import representations as shown

    for representation in (
        *(shown.Title, shown.Text, shown.Heading, shown.Opening, shown.Lemmas),
        *(shown.LabelTitle, shown.LabelText, shown.Name, shown.Ancestors, shown.Synonyms),
    ):
        register(representation)
