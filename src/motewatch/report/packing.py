"""Numbers in few bytes, quickly. web/data.js undoes it."""

import zlib

import numpy as np

_ESCAPE = 255
_NAN = -(2**31)
_DIGITS = 7  # that a float32 holds
_SAMPLE = 1000  # values on which each number of decimal places is tried first


def deflated(data: np.ndarray) -> bytes:
    """Runs and a Huffman code only. Looking for repeats in readings is slow, and finds few."""
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return packer.compress(data.data) + packer.flush()


def pack_words(words: np.ndarray) -> bytes:
    """32-bit words as their count, a byte for each step between them, and then the larger steps.

    Steps are modulo 2³², and numbered 0, −1, 1, −2, ... The larger ones go as all their first
    bytes, then all their second bytes, and so on, since each plane has its own statistics.
    """
    steps: np.ndarray = np.diff(words.ravel().view(np.int32), prepend=np.int32(0))
    steps = ((steps << 1) ^ (steps >> 31)).view(np.uint32)
    planes = steps[steps >= _ESCAPE].astype("<u4").view(np.uint8).reshape(-1, 4).T.ravel()
    count = np.array([len(steps)], "<u4").view(np.uint8)
    return deflated(np.concatenate([count, np.minimum(steps, _ESCAPE).astype(np.uint8), planes]))


def as_words(values: np.ndarray, places: int | None = None) -> tuple[np.ndarray, int | None]:
    """Whole numbers of the last decimal place; or else the bits of floats, with no `places`.

    Unless `places` is given, it is the fewest that lose nothing.
    """
    known = ~np.isnan(values)
    some = values[:: len(values) // _SAMPLE + 1]
    some = some[~np.isnan(some)]
    with np.errstate(over="ignore", invalid="ignore"):
        tried = (p for p in range(_DIGITS) if (np.rint(some * 10**p) / 10**p == some).all())
        for each in tried if places is None else [places]:
            words = np.rint(values * 10.0**each)
            exact = (
                places is not None or np.count_nonzero(words / 10**each == values) == known.sum()
            )
            if exact and not (np.abs(words) >= -_NAN).any():
                return np.where(known, words, _NAN).astype(np.int32), each
    return singles(values).view(np.int32), None


def singles(values: np.ndarray) -> np.ndarray:
    most = np.finfo(np.float32).max
    return values.clip(-most, most).astype(np.float32)
