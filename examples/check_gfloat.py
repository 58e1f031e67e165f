"""Checks gfloat's encoder of the OCP MX formats. docs/library-findings.md has the results."""

import sys
from importlib.metadata import version
from typing import Any

import numpy as np
import numpy.typing as npt
from gfloat import compute_scale_amax, encode_block, formats
from survey import Subject, main

Array = npt.NDArray[Any]
FORMATS = {
    "float4_e2m1fn": formats.format_info_mxfp4_e2m1,
    "float6_e2m3fn": formats.format_info_mxfp6_e2m3,
    "float6_e3m2fn": formats.format_info_mxfp6_e3m2,
    "float8_e4m3fn": formats.format_info_mxfp8_e4m3,
    "float8_e5m2": formats.format_info_mxfp8_e5m2,
}


def encode_mx(x: Array, y_dtype: str) -> tuple[Array, Array]:
    form = FORMATS[y_dtype]
    blocks = []
    for tile in x.astype(np.float64).reshape(-1, 32):
        scale = compute_scale_amax(form.etype.emax, tile)
        blocks.append(list(encode_block(form, scale, tile / scale)))
    codes = np.array(blocks, np.uint8).reshape(*x.shape[:-1], -1, 33)
    return codes[..., 1:].reshape(x.shape).view(y_dtype), codes[..., 0]


# gfloat rounds one element at a time in Python, so large cases would take minutes.
ONLY = {"y_dtype": list(FORMATS), "min_elements": 1, "max_elements": 1024}
SUBJECTS = [Subject("encode_block", "mxfp8", encode_mx, "ocp-mx", ONLY, sound=True)]

if __name__ == "__main__":
    sys.exit(main(f"gfloat {version('gfloat')}", SUBJECTS))
