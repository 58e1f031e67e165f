"""The layouts of docs/storage.md in NumPy. Each packer gives the array that a library keeps."""

import numpy as np
from numpy_formats import bit_count


def _bits_of(array, dtype):
    return np.ascontiguousarray(array).view(np.uint8).astype(np.uint32) % 2 ** bit_count(dtype)


def _filled_up(matrix, rows, columns, fill=0):
    result = np.full(
        [n + -n % m for n, m in zip(matrix.shape, (rows, columns), strict=True)], fill, matrix.dtype
    )
    result[: matrix.shape[0], : matrix.shape[1]] = matrix
    return result


def _as_matrix(array):
    return array.reshape(int(np.prod(array.shape[:-1])), array.shape[-1])


def _joined(matrix, shifts, dtype):
    matrix = _filled_up(matrix, 1, len(shifts))
    groups = matrix.reshape(len(matrix), matrix.shape[1] // len(shifts), len(shifts))
    return (groups << np.uint32(shifts)).sum(-1).astype(dtype)


def packed_codes(layout, array, dtype):
    bits, codes = bit_count(dtype), _bits_of(array, dtype)
    if layout == "dense":
        return codes.astype(np.uint8)
    if layout in ("low_first", "high_first"):
        shifts = list(range(0, 8, bits))[:: 1 if layout == "low_first" else -1]
        flat = _joined(codes.reshape(1, -1), shifts, np.uint8)[0]
        whole_rows = array.shape[-1] % len(shifts) == 0
        return flat.reshape(*array.shape[:-1], array.shape[-1] // len(shifts)) if whole_rows else flat
    bias = 2 ** (bits - 1) * dtype.startswith("int") - (layout == "gptq_zeros")
    codes = _as_matrix((codes + bias % 2**bits) % 2**bits)
    shifts = [0, 16, 4, 20, 8, 24, 12, 28] if layout == "awq" else list(range(0, 32, bits))
    if layout == "column_words":
        return np.ascontiguousarray(_joined(codes.T, shifts, np.int32).T)
    words = _joined(codes, shifts, np.int32)
    return words.reshape(*array.shape[:-1], words.shape[-1])


def packed_grid(layout, grid, fill=0):
    name, _, sizes = layout.partition(":")
    if name == "dense":
        return grid
    bits = _as_matrix(np.ascontiguousarray(grid).view(f"u{grid.itemsize}"))
    if name == "swizzled":
        bits = _filled_up(bits, 128, 4, fill)
        bits = bits.reshape(len(bits) // 128, 4, 32, bits.shape[1] // 4, 4).transpose(0, 3, 2, 1, 4).ravel()
    else:
        bits = _filled_up(bits, *map(int, (sizes or "1x1").split("x")), fill)
    return np.ascontiguousarray(bits.T if name == "transposed" else bits).view(grid.dtype)


def ggml_blocks(dtype, y, scale, offset=None):
    codes = _bits_of(y, dtype).astype(np.uint8).reshape(*scale.shape, 32)
    body = codes if dtype == "int8" else codes[..., :16] | codes[..., 16:] << 4
    head = [scale] if offset is None else [scale, offset.astype(np.float16)]
    blocks = np.concatenate([*(each[..., None].copy().view(np.uint8) for each in head), body], -1)
    return blocks.reshape(*y.shape[:-1], scale.shape[-1] * blocks.shape[-1])
