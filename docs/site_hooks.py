"""The pages that only the MkDocs site has: those from outside docs/, and the API reference."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

DOCS = Path(__file__).resolve().parent
#: The pages whose files lie elsewhere in the repository.
OUTSIDE = {
    "index.md": DOCS.parent / "README.md",
    "encoder.md": DOCS.parent / "plugins/mltc-embeddings/README.md",
    "contributing.md": DOCS.parent / "CONTRIBUTING.md",
    "changelog.md": DOCS.parent / "CHANGELOG.md",
    "benchmarks.md": DOCS.parent / "benchmarks/README.md",
}
LOCAL_LINK = re.compile(r"\[(?P<text>[^]]+)\]\((?!https?:|#)(?P<path>[^)#]+)(?P<anchor>[^)]*)\)")
MODULES = {
    "api.md": "mltc_toolkit",
    "api-plugin.md": "mltc_toolkit.plugin",
    "api-testing.md": "mltc_toolkit.testing",
}


def reference(name: str) -> str:
    module = import_module(name)
    listed = () if name == "mltc_toolkit" else import_module("mltc_toolkit").__all__
    blocks = [f"# `{name}`", module.__doc__ or ""]
    if shared := [each for each in module.__all__ if each in listed]:
        links = ", ".join(f"[`{each}`][mltc_toolkit.{each}]" for each in shared)
        blocks.append(f"It also has {links}.")
    blocks += [f"::: {name}.{each}" for each in module.__all__ if each not in listed]
    return "\n\n".join(blocks) + "\n"


def on_files(files: Files, config: Any) -> Files:
    for page, source in OUTSIDE.items():
        files.append(File.generated(config, page, content=source.read_text("utf-8")))
    for page, module in MODULES.items():
        files.append(File.generated(config, page, content=reference(module)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links lead to where the site has their files. One to a file that it lacks becomes text."""
    place = DOCS / page.file.src_uri
    source = OUTSIDE.get(page.file.src_uri, place)
    places = {file: DOCS / name for name, file in OUTSIDE.items()}

    def link(found: re.Match[str]) -> str:
        file = (source.parent / found["path"]).resolve()
        target = places.get(file, file)
        if not target.is_relative_to(DOCS) or target.is_dir():
            return found["text"]
        path = Path(os.path.relpath(target, place.parent)).as_posix()
        return f"[{found['text']}]({path}{found['anchor']})"

    return LOCAL_LINK.sub(link, markdown)
