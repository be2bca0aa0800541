"""Language tags, as people and publishers write them."""

import re
from functools import lru_cache

#: The two written standards of Norwegian go by the language's own code.
_MACROLANGUAGES = {"nb": "no", "nn": "no"}


@lru_cache(maxsize=1024)
def language_code(tag: str) -> str:
    """`en` for `en`, `en-GB` and `en_US`."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return _MACROLANGUAGES.get(code, code)


def same_language(first: str, second: str) -> bool:
    return language_code(first) == language_code(second)
