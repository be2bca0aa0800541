"""Language tags, as people and publishers write them."""

import re
from functools import lru_cache

#: The two written standards of Norwegian go by the language's own code.
_MACROLANGUAGES = {"nb": "no", "nn": "no"}


@lru_cache(maxsize=1024)
def language_code(tag: str) -> str:
    """`en` for `en`, `en-GB`, `en_US` and `eng`."""
    code = re.split("[-_]", tag.strip().lower())[0]
    if len(code) == 3:  # as in MARC and Dublin Core
        from iso639 import Lang, is_language

        if is_language(code, ("pt2b", "pt3")):
            code = Lang(code).pt1 or code
    return _MACROLANGUAGES.get(code, code)


def same_language(first: str, second: str) -> bool:
    return language_code(first) == language_code(second)
