"""Cuts a text into pieces that an encoder can read whole."""

import math
from itertools import pairwise

import numpy as np

#: In most scripts, this much UTF-8 stays within the 128 tokens that small encoders read.
_BYTES = 450
#: How far a cut moves back to reach a space.
_LONGEST_WORD = 30


def passages(text: str, most: int) -> list[str]:
    """Passages of about equal length. If there are more than `most`, evenly spaced ones."""
    text = " ".join(text.split())
    count = math.ceil(len(text.encode(errors="replace")) / _BYTES)
    if not count:
        return []
    cuts = [_word_start(text, len(text) * number // count) for number in range(1, count)]
    spans = list(pairwise([0, *cuts, len(text)]))
    chosen = np.linspace(0, count - 1, min(count, most)).round().astype(int)
    return [text[slice(*spans[number])].strip() for number in chosen]


def _word_start(text: str, position: int) -> int:
    space = text.rfind(" ", position - _LONGEST_WORD, position)
    return position if space < 0 else space + 1
