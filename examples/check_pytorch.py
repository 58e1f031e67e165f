"""Checks PyTorch's CPU quantize and dequantize operators. docs/library-findings.md has the results."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
import torch.ao.quantization.fx._decomposed  # Registers torch.ops.quantized_decomposed.
from survey import Subject, main

Array = npt.NDArray[Any]
QUANTIZED = {"int8": torch.qint8, "uint8": torch.quint8, "int32": torch.qint32}
decomposed = torch.ops.quantized_decomposed


def zero_point(offset: Array | None) -> int:
    return 0 if offset is None else int(offset.item())


def channel_parameters(scale: Array, offset: Array | None) -> tuple[Any, Any]:
    zero_points = np.zeros(scale.shape) if offset is None else offset
    return torch.from_numpy(scale.astype(np.float64)), torch.from_numpy(zero_points.astype(np.int64))


def quantize_per_tensor(x: Array, scale: Array, offset: Array | None = None, *, y_dtype: str) -> Any:
    return torch.quantize_per_tensor(
        torch.from_numpy(x), scale.item(), zero_point(offset), QUANTIZED[y_dtype]
    )


def quantize_per_channel(
    x: Array, scale: Array, offset: Array | None = None, *, y_dtype: str, axis: int
) -> Any:
    scales, zero_points = channel_parameters(scale, offset)
    return torch.quantize_per_channel(
        torch.from_numpy(x), scales, zero_points, axis % x.ndim, QUANTIZED[y_dtype]
    )


def dequantize_per_tensor(x: Array, scale: Array, offset: Array | None = None) -> Any:
    return torch._make_per_tensor_quantized_tensor(
        torch.from_numpy(x), scale.item(), zero_point(offset)
    ).dequantize()


def dequantize_per_channel(x: Array, scale: Array, offset: Array | None = None, *, axis: int) -> Any:
    scales, zero_points = channel_parameters(scale, offset)
    return torch._make_per_channel_quantized_tensor(
        torch.from_numpy(x), scales, zero_points, axis % x.ndim
    ).dequantize()


def decomposed_per_tensor(x: Array, scale: Array, offset: Array | None = None, *, y_dtype: str) -> Any:
    dtype = getattr(torch, y_dtype)
    limits = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
    return decomposed.quantize_per_tensor(
        torch.from_numpy(x), scale.item(), zero_point(offset), int(limits.min), int(limits.max), dtype
    )


def decomposed_per_token(x: Array) -> tuple[Any, Any]:
    tensor = torch.from_numpy(x)
    scales, zero_points = decomposed.choose_qparams_per_token(tensor, torch.int8)
    return decomposed.quantize_per_token(tensor, scales, zero_points, -128, 127, torch.int8), scales.squeeze(
        -1
    )


def quantizing(kernel: Callable[..., Any], granularity: str, *y_dtypes: str, sound: bool = False) -> Subject:
    offsets = [None] if "float8" in y_dtypes[0] else [None, "int32"]
    only = {
        "x": "float32",
        "scale": "float32",
        "offset": offsets,
        "y_dtype": y_dtypes,
        "granularity": granularity,
    }
    return Subject(f"{kernel.__name__} to {' and '.join(y_dtypes)}", "quantize", kernel, "torch", only, sound)


def dequantizing(kernel: Callable[..., Any], granularity: str) -> Subject:
    only = {"x": "int8", "scale": "float32", "y_dtype": "float32", "granularity": granularity}
    return Subject(kernel.__name__, "antiquant", kernel, "torch", only, sound=True)


PER_TOKEN = {"x": "float32", "y_dtype": "int8", "saturate": True, "min_elements": 1}
SUBJECTS = [
    quantizing(quantize_per_channel, "channel", "int8", "uint8", sound=True),
    quantizing(quantize_per_channel, "channel", "int32"),
    quantizing(quantize_per_tensor, "tensor", "int8"),
    quantizing(quantize_per_tensor, "tensor", "uint8"),
    quantizing(quantize_per_tensor, "tensor", "int32"),
    dequantizing(dequantize_per_tensor, "tensor"),
    dequantizing(dequantize_per_channel, "channel"),
    quantizing(decomposed_per_tensor, "tensor", "int8", "uint8", sound=True),
    quantizing(decomposed_per_tensor, "tensor", "int32"),
    quantizing(decomposed_per_tensor, "tensor", "float8_e4m3fn"),
    Subject("decomposed_per_token", "per_token_quant", decomposed_per_token, "torch", PER_TOKEN, sound=True),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # Quantized tensors are deprecated.
    sys.exit(main(f"PyTorch {torch.__version__}", SUBJECTS))
