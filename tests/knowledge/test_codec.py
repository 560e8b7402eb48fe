import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from kernrec_plugins.knowledge import codec

NUMBERS = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes()


@given(arrays.arrays(NUMBERS, arrays.array_shapes(min_dims=0, min_side=0, max_side=12)))
def test_every_bit_comes_back(array):
    back = codec.decode(codec.encode(array))
    assert back.shape == array.shape
    assert back.astype(array.dtype).tobytes() == array.tobytes()


@pytest.mark.parametrize("distinct", [16, 256, 257, 1000])
def test_few_distinct_values_cost_little_more_than_their_entropy(distinct):
    rng = np.random.default_rng(0)
    array = rng.choice(rng.random(distinct, dtype=np.float32), size=(100, 200))
    stored = codec.encode(array)
    assert np.array_equal(codec.decode(stored), array)
    assert len(stored) < 1.25 * array.size * np.log2(distinct) / 8 + 4 * distinct


def test_objects_are_neither_written_nor_read():
    with pytest.raises(TypeError):
        codec.encode(np.array([object()]))
    with pytest.raises(ValueError, match="not a type of number"):
        codec.decode(zlib.compress(b'["O",[1],0]\n12345678'))


def test_rounding_to_ten_bits_is_half_precision():
    values = np.random.default_rng(0).uniform(0.01, 1000, 1000).astype(np.float32)
    assert np.array_equal(codec.rounded(values, 10), values.astype(np.float16))
    assert np.array_equal(codec.rounded(values, 23), values)
