"""Checks the NumPy block quantizers of the gguf package. docs/library-findings.md has the results."""

import sys
from importlib.metadata import version
from typing import Any

import gguf
import numpy.typing as npt
from survey import Subject, main

Array = npt.NDArray[Any]
ONLY = {"layout": "ggml", "min_elements": 1}
ROUNDED_LOGARITHM = "dynamic_quant/scale"


def subjects(name: str, named_format: str, recipe: str, *known: str) -> list[Subject]:
    kind = gguf.GGMLQuantizationType[name]

    def quantize(x: Array) -> Any:
        return gguf.quantize(x, kind)

    def dequantize(x: Array) -> Any:
        return gguf.dequantize(x, kind)

    return [
        Subject(
            f"quantize {name}",
            named_format,
            quantize,
            recipe,
            ONLY | {"x": "float32"},
            sound=True,
            known=known,
        ),
        Subject(
            f"dequantize {name}",
            f"{named_format}-dequant",
            dequantize,
            recipe,
            ONLY | {"y_dtype": "float32"},
            sound=True,
        ),
    ]


SUBJECTS = [
    *subjects("Q8_0", "q8_0", "ggml-q8_0"),
    *subjects("Q4_0", "q4_0", "ggml-q4_0"),
    *subjects("Q4_1", "q4_1", "ggml-q4_1"),
    *subjects("MXFP4", "mxfp4", "ggml-mxfp4", ROUNDED_LOGARITHM),
]

if __name__ == "__main__":
    sys.exit(main(f"gguf {version('gguf')}", SUBJECTS))
