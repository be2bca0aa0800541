"""Turns a Hugging Face encoder into a folder that `embeddings.model` takes.

Run it in an environment of its own: transformers needs an older tokenizers than the plugin does.

    pip install torch transformers onnx onnxscript onnxruntime
    python export_onnx.py sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 encoder

It writes tokenizer.json, model.onnx and model_quantized.onnx, and prints how well each of the two
agrees with the original.
"""

import argparse
from pathlib import Path

import onnx
import torch
from onnxruntime import InferenceSession
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModel, AutoTokenizer

TRACED, COMPARED = "A ferry leaves the harbour.", "Die Fähre legt morgen früh im Nebel wieder ab."


def export(name: str, folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, attn_implementation="eager").eval()
    tokenizer.save_pretrained(folder)
    full, quantized = folder / "model.onnx", folder / "model_quantized.onnx"
    # The plugin embeds one text at a time, so there is no padding to mask.
    graph = torch.onnx.export(
        model,
        (tokenizer(TRACED, return_tensors="pt").input_ids,),
        dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
        verbose=False,
    ).model_proto
    del graph.graph.value_info[:]  # the quantizer infers shapes anew, and trips over these
    onnx.save(graph, full)
    quantize_dynamic(full, quantized, per_channel=True)

    ids = tokenizer(COMPARED, return_tensors="pt").input_ids
    original = model(ids).last_hidden_state.mean(dim=1)
    for path in (full, quantized):
        tokens = InferenceSession(path).run(None, {"input_ids": ids.numpy()})[0]
        cosine = torch.cosine_similarity(original, torch.tensor(tokens).mean(dim=1)).item()
        print(f"{path}: cosine {cosine:.4f} with the original")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a Hugging Face name, or a folder")
    parser.add_argument("folder", type=Path, help="where to write")
    arguments = parser.parse_args()
    export(arguments.model, arguments.folder)
