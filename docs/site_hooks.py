"""The pages that only the MkDocs site has: the README as its front page, and the API reference."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

README = Path(__file__).parent.parent / "README.md"
MODULES = {
    "api.md": "mltc_toolkit",
    "api-plugin.md": "mltc_toolkit.plugin",
    "api-testing.md": "mltc_toolkit.testing",
}


def front_page() -> str:
    """The README's links start from the folder above."""
    text = re.sub(r"\]\((?!https?:|#)", "](../", README.read_text("utf-8"))
    return text.replace("](../docs/", "](")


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
    files.append(File.generated(config, "index.md", content=front_page()))
    for page, module in MODULES.items():
        files.append(File.generated(config, page, content=reference(module)))
    return files


def on_page_markdown(markdown: str, page: Any, config: Any, **_: Any) -> str:
    """Links to folders, and to files outside docs/, become their text, as they have no page."""
    docs = Path(config.docs_dir).resolve()

    def link(found: re.Match[str]) -> str:
        target = (docs / page.file.src_uri).parent.joinpath(found[2]).resolve()
        return found[0] if target.is_relative_to(docs) and not target.is_dir() else found[1]

    return re.sub(r"\[([^]]+)\]\((?!https?:|#)([^)#]+)[^)]*\)", link, markdown)
