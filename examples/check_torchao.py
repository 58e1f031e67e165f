"""Checks torchao's MX, NVFP4, affine and float8 kernels on the CPU. See docs/library-findings.md."""

import sys
from collections.abc import Callable
from typing import Any

import torch
import torchao
from survey import Subject, main
from torch_arrays import Array, dtype, tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import MXTensor, to_dtype, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
from torchao.quantization import quant_primitives as primitives

MX_ELEMENTS = {
    "float4_e2m1fn": torch.float4_e2m1fn_x2,
    "float6_e2m3fn": "fp6_e2m3",
    "float6_e3m2fn": "fp6_e3m2",
    "float8_e4m3fn": torch.float8_e4m3fn,
    "float8_e5m2": torch.float8_e5m2,
}
INTEGERS = {
    "int2": (torch.int8, -2, 1),
    "int4": (torch.int8, -8, 7),
    "int8": (torch.int8, -128, 127),
    "uint2": (torch.uint8, 0, 3),
    "uint4": (torch.uint8, 0, 15),
    "uint8": (torch.uint8, 0, 255),
}


def mx_quantizer(mode: str, swizzled: bool = False) -> Callable[..., Any]:
    def quantize_mx(x: Array, y_dtype: str) -> tuple[Any, Any]:
        scale, y = to_mx(tensor(x), MX_ELEMENTS[y_dtype], 32, ScaleCalculationMode(mode), swizzled)
        return y, scale.flatten() if swizzled else scale

    return quantize_mx


def dequantize_mx(x: Array, scale: Array, x_dtype: str, y_dtype: str) -> Any:
    return to_dtype(tensor(x), tensor(scale), MX_ELEMENTS[x_dtype], 32, dtype(y_dtype))


def dequantize_mx_swizzled(x: Array, scale: Array, x_dtype: str, y_dtype: str) -> Any:
    stored = MXTensor(tensor(x), tensor(scale), MX_ELEMENTS[x_dtype], 32, dtype(y_dtype), None, None, True)
    return stored.dequantize()


def quantize_nvfp4(x: Array, global_scale: Array | None = None) -> tuple[Any, Any]:
    per_tensor = None if global_scale is None else torch.tensor(global_scale.item())
    stored = NVFP4Tensor.to_nvfp4(tensor(x), per_tensor_scale=per_tensor, is_swizzled_scales=True)
    return stored.qdata, stored.scale.flatten()


def dequantize_nvfp4(x: Array, scale: Array, global_scale: Array | None = None, *, y_dtype: str) -> Any:
    per_tensor = None if global_scale is None else torch.tensor(global_scale.item())
    stored = NVFP4Tensor(tensor(x), tensor(scale), 16, dtype(y_dtype), per_tensor, is_swizzled_scales=True)
    return stored.dequantize()


def block_size(x: Array, block: list[int]) -> list[int]:
    """torchao wants the true extent where quantfuzz allows 0, or more than the dimension has."""
    return [min(extent or n, n) for extent, n in zip(block, x.shape, strict=True)]


def quantize_affine(
    x: Array, block: list[int], y_dtype: str, scale_dtype: str, symmetric: bool
) -> tuple[Any, ...]:
    values, size, limits = tensor(x), block_size(x, block), INTEGERS[y_dtype]
    mapping = primitives.MappingType["SYMMETRIC" if symmetric else "ASYMMETRIC"]
    scale, zero_point = primitives.choose_qparams_affine(
        values, mapping, size, *limits, eps=2**-23, scale_dtype=dtype(scale_dtype), keepdim=True
    )
    y = primitives.quantize_affine(values, size, scale, zero_point, *limits)
    return (y, scale) if symmetric else (y, scale, zero_point.float())


def dequantize_affine(
    x: Array, scale: Array, offset: Array | None = None, *, block: list[int], x_dtype: str, y_dtype: str
) -> Any:
    zero_point = None if offset is None else tensor(offset).expand(scale.shape)
    return primitives.dequantize_affine(
        tensor(x),
        block_size(x, block),
        tensor(scale),
        zero_point,
        *INTEGERS[x_dtype],
        output_dtype=dtype(y_dtype),
    )


def quantize_float8(x: Array, block: list[int], y_dtype: str) -> tuple[Any, Any]:
    scale = primitives._choose_scale_float8(tensor(x), block_size(x, block), dtype(y_dtype))
    return primitives._quantize_affine_float8(tensor(x), scale, dtype(y_dtype)), scale


WHOLE_TILES = {"ragged": False, "min_elements": 1}
MX_SOURCE = WHOLE_TILES | {"x": ["float32", "bfloat16"]}
SWIZZLED = {"scale_layout": "swizzled", "rank": 2}
UNPACKED = [name for name in MX_ELEMENTS if name != "float4_e2m1fn"]
FLOAT8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
FLOATS = ["float32", "float16", "bfloat16"]


def subject(
    title: str, op: str, kernel: Callable[..., Any], recipe: str, only: dict[str, Any], *known: str
) -> Subject:
    return Subject(title, op, kernel, f"torchao-{recipe}", WHOLE_TILES | only, sound=True, known=known)


def mx_subjects(mode: str, *known: str) -> list[Subject]:
    packed, unpacked = MX_SOURCE | SWIZZLED, MX_SOURCE | {"y_dtype": UNPACKED}
    return [
        subject(
            f"to_mx {mode}, 4 bits, swizzled", "mxfp4", mx_quantizer(mode, True), f"mx-{mode}", packed, *known
        ),
        subject(f"to_mx {mode}, 6 and 8 bits", "mxfp8", mx_quantizer(mode), f"mx-{mode}", unpacked, *known),
    ]


def affine_subject(scale_dtype: str, x_dtypes: list[str]) -> Subject:
    """The recipe is for scales in the dtype of x, torchao's default, or in float32."""
    only = {"x": x_dtypes, "scale_dtype": scale_dtype, "y_dtype": list(INTEGERS)}
    return subject(
        f"quantize_affine, {scale_dtype} scales",
        "dynamic_quant",
        quantize_affine,
        "affine",
        only,
        ONE_ELEMENT_TILES,
    )


ROUNDED_LOGARITHM = "dynamic_quant/scale"
ONE_ELEMENT_TILES = "dynamic_quant/error"
SUBJECTS = [
    *mx_subjects("floor"),
    *mx_subjects("ceil"),
    *mx_subjects("even"),
    *mx_subjects("rceil", ROUNDED_LOGARITHM),
    subject(
        "MXTensor.dequantize, 4 bits, swizzled", "mxfp4-dequant", dequantize_mx_swizzled, "mx-floor", SWIZZLED
    ),
    subject("to_dtype, 6 and 8 bits", "mxfp8-dequant", dequantize_mx, "mx-floor", {"x": UNPACKED}),
    subject("to_nvfp4, swizzled", "nvfp4", quantize_nvfp4, "nvfp4", MX_SOURCE | SWIZZLED),
    subject("NVFP4Tensor.dequantize, swizzled", "nvfp4-dequant", dequantize_nvfp4, "nvfp4", SWIZZLED),
    affine_subject("float32", FLOATS),
    affine_subject("float16", ["float16"]),
    affine_subject("bfloat16", ["bfloat16"]),
    *(
        subject(
            f"dequantize_affine to {name}",
            "antiquant",
            dequantize_affine,
            "affine",
            {"x": list(INTEGERS), "scale": name, "y_dtype": name, "offset": [None, "int8", "int32"]},
        )
        for name in FLOATS
    ),
    subject(
        "quantize_affine_float8",
        "dynamic_quant",
        quantize_float8,
        "float8",
        {"y_dtype": FLOAT8},
        ONE_ELEMENT_TILES,
    ),
]

if __name__ == "__main__":
    sys.exit(main(f"torchao {torchao.__version__}", SUBJECTS))
