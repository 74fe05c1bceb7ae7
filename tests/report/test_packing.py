import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motewatch.report.packing import as_words, pack_words


def unpacked(packed):
    data = zlib.decompress(packed)
    count, words, total = int.from_bytes(data[:4], "little"), [], 0
    planes = data[4 + count :]
    large = (planes[k :: len(planes) // 4] for k in range(len(planes) // 4))
    for step in data[4 : 4 + count]:
        step = int.from_bytes(next(large), "little") if step == 255 else step
        total += -(step + 1) // 2 if step % 2 else step // 2
        words.append((total + 2**31) % 2**32 - 2**31)
    return words


@given(st.lists(st.integers(-(2**31), 2**31 - 1) | st.integers(-200, 200)))
def test_words_come_back_as_they_were(words):
    assert unpacked(pack_words(np.array(words, np.int32))) == words


@pytest.mark.parametrize(
    ("values", "places"),
    [
        ([3, np.nan, -7], 0),
        ([19.9884, 122.153], 4),
        ([20.5] * 3001 + [20.25, 20.5], 2),  # a finer value comes late
        ([1e300, 0], None),
        ([1e-30, 1 / 3], None),
        ([4e9, 1], None),
    ],
)
def test_no_digit_that_a_float32_holds_is_lost(values, places):
    values = np.array(values, float)
    words, found = as_words(values)
    assert found == places
    if places is None:
        np.testing.assert_allclose(words.view(np.float32), values.clip(max=3.4028235e38), 1e-7)
    else:
        np.testing.assert_array_equal(
            np.where(words == -(2**31), np.nan, words / 10**places), values
        )
