"""Compiled loops that turn LETOR's numbers into bytes and back, without holding the GIL."""

import numpy as np

from mltc_toolkit.core.compiling import njit

TAB, NEWLINE, SPACE, HASH, PLUS, MINUS, POINT, ZERO, NINE, COLON, LOWER_E = b"\t\n #+-.09:e"
Q, I, D = b"qid"  # noqa: E741

#: What `parse_rows` can find wrong with a token.
FINE, BAD_GRADE, BAD_PAIR, BAD_VALUE, OUT_OF_RANGE, REPEATED = range(6)
#: The length of "-1.234567e-10".
LONGEST_NUMBER = 13

_REACH = 70
_TENS = np.array([float(f"1e{power}") for power in range(-_REACH, _REACH + 1)])
_LARGEST = 3.4028235677e38  # anything above rounds to infinity in single precision


@njit(cache=True, nogil=True)
def _put_number(out: np.ndarray, at: int, value: float) -> int:
    """Write a single-precision value as `%.7g` does."""
    if value == 0:
        out[at] = ZERO
        return at + 1
    if value < 0:
        out[at] = MINUS
        at += 1
        value = -value
    power = 0
    while value < _TENS[_REACH + power]:
        power -= 1
    while value >= _TENS[_REACH + power + 1]:
        power += 1
    scale = _TENS[_REACH + abs(6 - power)]
    digits = int(np.rint(value * scale if power <= 6 else value / scale))
    if digits == 10_000_000:
        digits = 1_000_000
        power = power + 1

    scientific = power < -4 or power > 6
    decimals = 6 if scientific else 6 - power
    rest = np.uint64(digits)  # unsigned division is the faster
    ten = np.uint64(10)
    while decimals > 0 and rest % ten == 0:
        rest //= ten
        decimals -= 1
    point = at + (1 if scientific or power < 0 else power + 1)
    end = point + decimals + 1 if decimals else point
    for place in range(end - 1, at - 1, -1):
        if place == point:
            out[place] = POINT
        else:
            out[place] = ZERO + np.int64(rest % ten)
            rest //= ten
    if not scientific:
        return end
    out[end] = LOWER_E
    out[end + 1] = MINUS if power < 0 else PLUS
    out[end + 2] = ZERO + abs(power) // 10
    out[end + 3] = ZERO + abs(power) % 10
    return end + 4


@njit(cache=True, nogil=True)
def format_rows(
    values: np.ndarray, row_pieces: np.ndarray, text: np.ndarray, cuts: np.ndarray, out: np.ndarray
) -> int:
    """Fill `out` with lines and return their length. Piece i is `text[cuts[i]:cuts[i + 1]]`.

    Piece c goes before column c's value. Of its `row_pieces`, two open a line and two end it.
    """
    at = 0
    width = values.shape[1]
    for row in range(len(values)):
        for column in range(-2, width + 2):
            if column < 0:
                piece = row_pieces[row, column + 2]
            elif column < width:
                piece = column
            else:
                piece = row_pieces[row, column - width + 2]
            for source in range(cuts[piece], cuts[piece + 1]):
                out[at] = text[source]
                at += 1
            if 0 <= column < width:
                at = _put_number(out, at, np.float64(values[row, column]))
    return at


@njit(cache=True, nogil=True)
def _take_number(text: np.ndarray, at: int) -> tuple[float, int]:
    """The number at `at`, or NaN if the token is something else, and where it ends."""
    sign = -1.0 if text[at] == MINUS else 1.0
    at += text[at] == MINUS or text[at] == PLUS
    mantissa = 0
    power = 0
    digits = 0
    fraction = 0
    while True:
        if ZERO <= text[at] <= NINE:
            digits += 1
            if mantissa < 10**17:
                mantissa = mantissa * 10 + (text[at] - ZERO)
                power -= fraction
            else:
                power += 1 - fraction
        elif text[at] == POINT and not fraction:
            fraction = 1
        else:
            break
        at += 1
    if digits and text[at] | 32 == LOWER_E:
        direction = -1 if text[at + 1] == MINUS else 1
        at += 2 if text[at + 1] == MINUS or text[at + 1] == PLUS else 1
        exponent = 0
        digits = 0
        while ZERO <= text[at] <= NINE:
            exponent = min(exponent * 10 + (text[at] - ZERO), 10**6)
            digits += 1
            at += 1
        power += direction * exponent
    scale = _TENS[_REACH + min(abs(power), _REACH)]
    value = mantissa / scale if power < 0 else mantissa * scale
    ended = text[at] == SPACE or text[at] == NEWLINE or text[at] == TAB or text[at] == HASH
    return (sign * value if digits and ended and value <= _LARGEST else np.nan), at


@njit(cache=True, nogil=True)
def rounded(values: np.ndarray) -> np.ndarray:
    """Each value, written and read again."""
    result = np.empty_like(values)
    text = np.empty(LONGEST_NUMBER + 1, np.uint8)
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            text[_put_number(text, 0, np.float64(values[row, column]))] = SPACE
            result[row, column] = _take_number(text, 0)[0]
    return result


@njit(cache=True, nogil=True)
def parse_rows(
    text: np.ndarray,
    first_id: int,
    lines: np.ndarray,
    grades: np.ndarray,
    values: np.ndarray,
    notes: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Parse whole lines into the arrays. `notes` gets two lines a row: its qid and its comment.

    Returns the fault and its token's position, the rows and columns used, and the notes' length.
    """
    last_row_with = np.full(values.shape[1], -1)
    at = 0
    line = 0
    row = 0
    width = 0
    noted = 0
    while at < len(text):
        tokens = 0
        while True:
            while text[at] == SPACE or text[at] == TAB:
                at += 1
            if text[at] == NEWLINE or text[at] == HASH:
                break
            start = at
            tokens += 1
            if tokens == 1:
                grades[row], at = _take_number(text, at)
                if np.isnan(grades[row]):
                    return BAD_GRADE, start, 0, 0, 0
            elif tokens == 2 and text[at] == Q and text[at + 1] == I and text[at + 2] == D:
                if text[at + 3] != COLON or text[at + 4] <= SPACE or text[at + 4] == HASH:
                    return BAD_PAIR, start, 0, 0, 0
                at += 4
                while text[at] > SPACE and text[at] != HASH:
                    notes[noted] = text[at]
                    noted += 1
                    at += 1
            else:
                column = 0
                while ZERO <= text[at] <= NINE:
                    column = min(column * 10 + (text[at] - ZERO), 10**12)
                    at += 1
                if at == start or text[at] != COLON:
                    return BAD_PAIR, start, 0, 0, 0
                column -= first_id
                if not 0 <= column < values.shape[1]:
                    return OUT_OF_RANGE, start, 0, column + 1, 0
                if last_row_with[column] == row:
                    return REPEATED, start, 0, 0, 0
                last_row_with[column] = row
                width = max(width, column + 1)
                value, at = _take_number(text, at + 1)
                if np.isnan(value):
                    return BAD_VALUE, start, 0, 0, 0
                values[row, column] = value
        at += text[at] == HASH
        start = at
        while text[at] != NEWLINE:
            at += 1
        at += 1
        if tokens:
            notes[noted] = NEWLINE
            noted += 1
            for source in range(start, at):
                notes[noted] = text[source]
                noted += 1
            lines[row] = line
            row += 1
        line += 1
    return FINE, at, row, width, noted
