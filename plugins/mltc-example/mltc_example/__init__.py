"""The hooks. Every command imports this module, so each hook imports its own classes."""

from mltc_toolkit.plugin import Register, hookimpl


@hookimpl
def register_sources(register: Register) -> None:
    from mltc_example.ris import Ris

    register(Ris)


@hookimpl
def register_scorers(register: Register) -> None:
    from mltc_example.tf_idf import TfIdf

    register(TfIdf)


@hookimpl
def register_retrievers(register: Register) -> None:
    from mltc_example.broader import Broader

    register(Broader)


@hookimpl
def register_features(register: Register) -> None:
    from mltc_example.length_fit import LengthFit

    register(LengthFit)
