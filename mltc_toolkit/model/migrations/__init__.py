"""What exists only for old releases. The rest of the package sees today's formats alone."""

#: Components that only old models use, as `"KIND/NAME": "MODULE:CLASS"`. The registry finds them
#: by name, and lists them nowhere.
RETIRED: dict[str, str] = {
    "analyzer/word-rules-1": "mltc_toolkit.model.migrations.words:Format1Analyzer",
    "analyzer/word-rules-2": "mltc_toolkit.model.migrations.words:Format2Analyzer",
    "retriever/summed-proposals": "mltc_toolkit.model.migrations.proposals:SummedProposals",
}
