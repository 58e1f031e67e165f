"""Checks the CPU nf4 kernels of bitsandbytes. docs/library-findings.md has the results."""

import sys
from typing import Any

import bitsandbytes
from bitsandbytes.functional import QuantState, dequantize_4bit, quantize_4bit
from survey import Subject, main
from torch_arrays import Array, dtype, tensor


def quantize_nf4(x: Array, block: list[int]) -> tuple[Any, Any]:
    packed, state = quantize_4bit(tensor(x), blocksize=block[0], quant_type="nf4")
    return packed.flatten(), state.absmax


def dequantize_nf4(x: Array, scale: Array, block: list[int], x_shape: tuple[int, ...], y_dtype: str) -> Any:
    state = QuantState(tensor(scale), x_shape, blocksize=block[0], quant_type="nf4", dtype=dtype(y_dtype))
    return dequantize_4bit(tensor(x).reshape(-1, 1), state)


# bitsandbytes flattens its input, so the tiles have rank 1.
BLOCKS = {"block": [[32], [64], [128], [4096]], "min_elements": 1}
DIVIDES = "dynamic_quant/rounding"
SUBJECTS = [
    Subject(
        "quantize_4bit, whole tiles",
        "nf4",
        quantize_nf4,
        "bitsandbytes-nf4",
        BLOCKS | {"ragged": False},
        sound=True,
    ),
    Subject(
        "quantize_4bit, a short last tile",
        "nf4",
        quantize_nf4,
        "bitsandbytes-nf4",
        BLOCKS | {"ragged": True},
        sound=True,
        known=(DIVIDES,),
    ),
    Subject("dequantize_4bit", "nf4-dequant", dequantize_nf4, "bitsandbytes-nf4", BLOCKS, sound=True),
]

if __name__ == "__main__":
    sys.exit(main(f"bitsandbytes {bitsandbytes.__version__}", SUBJECTS))
