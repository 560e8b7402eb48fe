import gzip
import tracemalloc

import pytest

ARFF = "@relation r\n" + "".join(f"@attribute a{j} numeric\n" for j in range(2000)) + "@data\n"


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: "a,b\n" + "1,x\n" * 5_000_001, "5,000,000 rows"),
        (lambda: "1," * 100_001 + "\n", "100,000 columns"),
        (lambda: "a,b\n" + "1,x\n2,y\n" * 200 + "1," * 2_000_000 + "\n3,x\n", "100,000 columns"),
        (lambda: ("1," * 1999 + "1\n") * 30 + "1\n" * 70_000, "134,217,728 cells"),
        (lambda: ARFF + "1\n" * 70_000, "134,217,728 cells"),
        (lambda: ARFF + "1," * 4_200_000, "8 MiB"),
        (lambda: "".join(f"{k % 2} {k}:1\n" for k in range(12_000)) + "1 0:?\n", "134,217,728 cells"),
        (lambda: "a,b\n1," + "x" * 200_000 + "\n", "131,072 characters"),
    ],
)
def test_refused_in_little_memory(refusal, content, limit):
    content = content().encode()
    tracemalloc.start()
    try:
        assert limit in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20  # each table would take several times that
    finally:
        tracemalloc.stop()


def test_compressed_file_is_measured_before_it_is_held(refusal):
    bomb = gzip.compress(bytes(2**20)) * 1025
    tracemalloc.start()
    try:
        assert "1,024 MiB when unpacked" in refusal(bomb)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()
