"""Evidence from a pretrained sentence encoder, for mltc-toolkit's `--encoder`."""

from mltc_toolkit.plugin import Register, hookimpl


@hookimpl
def register_resources(register: Register) -> None:
    from mltc_embeddings.resource import Encodings

    register(Encodings)


@hookimpl
def register_retrievers(register: Register) -> None:
    from mltc_embeddings.onnx_models import OnnxRetriever
    from mltc_embeddings.retriever import ByMeaning

    register(ByMeaning)
    register(OnnxRetriever)


@hookimpl
def register_features(register: Register) -> None:
    from mltc_embeddings.feature import Meaning
    from mltc_embeddings.onnx_models import OnnxFeature

    register(Meaning)
    register(OnnxFeature)
