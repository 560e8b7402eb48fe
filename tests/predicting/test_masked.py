import numpy as np

from kernrec_core import Dataset


def test_a_masked_cell_is_a_missing_value():
    data = Dataset.of(np.ma.masked_equal([[1, -999], [2, 5]], -999), ["a", "b"])
    np.testing.assert_array_equal(data.values, [[1, np.nan], [2, 5]])
