"""Numbers in few bytes, quickly. web/data.js undoes it."""

import zlib

import numpy as np

from motewatch.numerics.jit import compiled

_ESCAPE = 255
_NAN = -(2**31)
_DIGITS = 7  # that a float32 holds
LARGEST_SINGLE = float(np.finfo(np.float32).max)


def deflated(data: np.ndarray) -> bytes:
    """Runs and a Huffman code only. Looking for repeats in readings is slow, and finds few."""
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return packer.compress(data.data) + packer.flush()


def pack_words(words: np.ndarray) -> bytes:
    """32-bit words as their count, a byte for each step between them, and then the larger steps.

    Steps are modulo 2³², and numbered 0, −1, 1, −2, ... The larger ones go as all their first
    bytes, then all their second bytes, and so on, since each plane has its own statistics.
    """
    count = np.array([words.size], "<u4").view(np.uint8)
    steps, larger = np.empty(words.size, np.uint8), np.empty(words.size, "<u4")
    larger = larger[: _take_steps(words.ravel().view(np.int32), steps, larger)]
    return deflated(np.concatenate([count, steps, *larger.view(np.uint8).reshape(-1, 4).T]))


@compiled
def _take_steps(words: np.ndarray, steps: np.ndarray, larger: np.ndarray) -> int:
    before = count = 0
    for i in range(len(words)):
        step, before = np.int32(words[i] - before), words[i]
        larger[count] = numbered = np.uint32((step << 1) ^ (step >> 31))
        steps[i] = min(numbered, _ESCAPE)
        count += int(numbered >= _ESCAPE)
    return count


def as_words(values: np.ndarray, places: int | None = None) -> tuple[np.ndarray, int | None]:
    """Whole numbers of the last decimal place; or else the bits of floats, with no `places`.

    Unless `places` is given, it is the fewest that lose nothing.
    """
    words = np.empty(len(values), np.int32)
    for each in range(_DIGITS) if places is None else [places]:
        if _round(values, 10.0**each, places is None, words):
            return words, each
    return singles(values).view(np.int32), None


@compiled
def _round(values: np.ndarray, scale: float, exact: bool, words: np.ndarray) -> bool:
    """Whether every value fits."""
    for i in range(len(values)):
        known, word = values[i] == values[i], np.rint(values[i] * scale)
        if known and (abs(word) >= -_NAN or (exact and word / scale != values[i])):
            return False
        words[i] = word if known else _NAN
    return True


def singles(values: np.ndarray) -> np.ndarray:
    return values.clip(-LARGEST_SINGLE, LARGEST_SINGLE).astype(np.float32)
