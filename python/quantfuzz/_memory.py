"""A kernel's inputs and output buffers, each inside memory whose other bytes it must leave alone."""

import math
from typing import TypeAlias

import numpy as np

from quantfuzz._arrays import NARROW_BITS, Array, Shape, Stored, numpy_dtype, stored_elements
from quantfuzz._libraries import Library, NumPy, contiguous_strides

# The tensor's offset in the engine's memory, the elements between its rows, and whether it is transposed.
Place: TypeAlias = tuple[int, int, bool]
DENSE: Place = (0, 0, False)

_VECTOR_BYTES = 64
_INPUT_MARGIN = 512
OUTPUT_MARGIN = 4096


def _filled(size: int, byte: int, misalignment: int = 0) -> Array:
    memory = np.empty(size + _VECTOR_BYTES, np.uint8)
    memory.fill(byte)
    start = (misalignment - memory.ctypes.data) % _VECTOR_BYTES
    return memory[start : start + size]


def columns_before(row_gap: int) -> int:
    """How much of the gap comes before each row, which makes the view an offset slice."""
    return row_gap % 8


def _strides(shape: Shape, place: Place) -> Shape | None:
    _, row_gap, transposed = place
    if transposed:
        return (*contiguous_strides(shape[:-1]), math.prod(shape[:-1]))
    return contiguous_strides(shape, row_gap) if row_gap else None


class Input:
    def __init__(self, library: Library, stored: Stored, place: Place = DENSE, poison: int = 0x7B) -> None:
        name, shape, count, _ = stored
        elements = stored_elements(stored)
        total = math.prod(shape)
        if count != total:
            elements = np.resize(elements, total)
        holder = library.holder(name)
        if holder == "int8":
            elements = elements.astype(np.int8)
        strides, first = _strides(shape, place), columns_before(place[1])
        size = (total + math.prod(shape[:-1]) * place[1]) * elements.itemsize + _INPUT_MARGIN
        # torch aligns every tensor that it allocates, and kernels count on that.
        memory = _filled(size, poison, place[0] if library.name == "numpy" else 0)
        if strides is None:
            memory[: elements.nbytes] = elements.view(np.uint8)
        else:
            NumPy().wrap(memory, elements.dtype.name, shape, strides, first)[0][...] = elements.reshape(shape)
        self._shape = shape
        self._before = memory.tobytes()
        self.tensor, self._read = library.wrap(memory, name, shape, strides, first)

    def is_unchanged(self) -> bool:
        return self.tensor.shape == self._shape and self._read().tobytes() == self._before


def fill_byte(library: Library, dtype: str, fill: int) -> int:
    """The byte nearest to `fill` that holds an element of the dtype."""
    bits = NARROW_BITS.get(dtype, 8)
    code = fill % (1 << bits)
    return code + (256 - (1 << bits) if library.holder(dtype) == "int8" and code >= 2 ** (bits - 1) else 0)


class Output:
    def __init__(self, library: Library, dtype: str, shape: Shape, fill: int = 0x5A) -> None:
        self._dtype, self._shape = numpy_dtype(library.holder(dtype)), shape
        self._size = math.prod(shape) * self._dtype.itemsize
        self._fill = fill_byte(library, dtype, fill)
        # A kernel that rounds its rows up to a whole tile must still write inside the margin.
        after = OUTPUT_MARGIN + min(self._size, 1 << 20)
        memory = _filled(OUTPUT_MARGIN + self._size + after, self._fill)
        self.tensor, self._read = library.wrap(
            memory, dtype, shape, None, OUTPUT_MARGIN // self._dtype.itemsize
        )

    def result(self) -> tuple[Array, int | None]:
        """The elements, and a byte outside them that was written, counted from the first element."""
        memory = self._read()
        written = memory != self._fill
        written[OUTPUT_MARGIN : OUTPUT_MARGIN + self._size] = False
        elements = memory[OUTPUT_MARGIN : OUTPUT_MARGIN + self._size].view(self._dtype).reshape(self._shape)
        return elements, int(written.argmax()) - OUTPUT_MARGIN if written.any() else None
