"""Arrays of numbers as compact bytes, without loss and without pickle.

One zlib stream, whose checksum covers all of it, holds a line of JSON `[dtype, shape, palette size]` and
the values. Values are written as byte planes (every first byte, then every second one), because the high
bytes of similar numbers repeat. If it is shorter, the distinct values come first and then each cell's index
among them: accuracies and counts take few values.
"""

import json
import zlib

import numpy as np

_NUMERIC = "biuf"
_LARGEST_PALETTE = 2**16


def encode(array: np.ndarray) -> bytes:
    """The shorter of the two layouts."""
    if array.dtype.kind not in _NUMERIC:
        raise TypeError(f"Only numbers can be stored, not {array.dtype}.")
    array = array.astype(array.dtype.newbyteorder("<"))
    bits = array.reshape(-1).view(f"<u{array.itemsize}")  # as bits, so that NaN equals itself
    palette, indices = np.unique(bits, return_inverse=True)
    layouts = [(0, _planes(bits))]
    if 0 < len(palette) <= min(_LARGEST_PALETTE, len(bits) - 1):
        layouts.append((len(palette), _planes(palette) + _planes(indices.astype(_index_type(len(palette))))))
    streams = []
    for size, planes in layouts:
        stream = zlib.compressobj(9)
        header = json.dumps([array.dtype.str, array.shape, size], separators=(",", ":")).encode() + b"\n"
        streams.append(zlib.compress(header + b"".join(planes), 9))
        # A block for each plane gives each its own Huffman code, which pays when planes are long.
        blocks = [stream.compress(plane) + stream.flush(zlib.Z_BLOCK) for plane in (header, *planes)]
        streams.append(b"".join(blocks) + stream.flush())
    return min(streams, key=len)


def decode(stored: bytes) -> np.ndarray:
    """The array again. Raises ValueError if the bytes are not what `encode` wrote."""
    try:
        header, _, body = zlib.decompress(stored).partition(b"\n")
        name, shape, size = json.loads(header)
        dtype = np.dtype(name)
        if dtype.kind not in _NUMERIC:
            raise ValueError(f"{dtype} is not a type of number")
        if not size:
            return _values(body, dtype).reshape(shape)
        split = size * dtype.itemsize
        return _values(body[:split], dtype)[_values(body[split:], _index_type(size))].reshape(shape)
    except (zlib.error, TypeError, IndexError) as error:
        raise ValueError(str(error)) from error


def rounded(values: np.ndarray, bits: int) -> np.ndarray:
    """The nearest float32 values with `bits` bits of mantissa: a relative error of at most 2^-(bits + 1)."""
    fraction, exponent = np.frexp(np.asarray(values, dtype=np.float64))
    return np.ldexp(np.rint(np.ldexp(fraction, bits + 1)), exponent - bits - 1).astype(np.float32)


def _index_type(palette_size: int) -> np.dtype:
    return np.dtype("u1" if palette_size <= 256 else "<u2")


def _planes(values: np.ndarray) -> list[bytes]:
    return [plane.tobytes() for plane in values.view(np.uint8).reshape(-1, values.itemsize).T]


def _values(planes: bytes, dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(planes, np.uint8).reshape(dtype.itemsize, -1).T.copy().view(dtype).reshape(-1)
