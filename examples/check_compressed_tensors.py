"""Checks the checkpoint compressors of compressed-tensors. docs/library-findings.md has the results."""

import sys
from collections.abc import Callable
from typing import Any

import compressed_tensors
from compressed_tensors.compressors import (
    MXFP4PackedCompressor,
    MXFP8QuantizationCompressor,
    NaiveQuantizationCompressor,
    NVFP4PackedCompressor,
    PackedQuantizationCompressor,
)
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme, preset_name_to_scheme
from compressed_tensors.quantization.utils import calculate_qparams, maybe_pad_tensor_for_block_quant
from survey import Subject, main
from torch_arrays import Array, tensor

ELEMENTS: dict[str, dict[str, Any]] = {
    "int4": {"num_bits": 4},
    "int8": {"num_bits": 8},
    "float8_e4m3fn": {"num_bits": 8, "type": "float"},
}
NVFP4, MXFP4, MXFP8 = (
    preset_name_to_scheme(f"{name}A16", ["Linear"]) for name in ("NVFP4", "MXFP4", "MXFP8")
)


def scheme(element: str, **arguments: Any) -> Any:
    return QuantizationScheme(targets=["Linear"], weights=QuantizationArgs(**ELEMENTS[element], **arguments))


def observe(weight: Any, arguments: Any, global_scale: Any = None) -> dict[str, Any]:
    """A layer's parameters after min-max calibration. The library's caller finds each tile's extremes."""
    rows, columns = arguments.block_structure or (1, arguments.group_size)
    padded = maybe_pad_tensor_for_block_quant(weight, (rows, columns))
    tiles = padded.unflatten(1, (-1, columns)).unflatten(0, (-1, rows))
    scale, zero_point = calculate_qparams(tiles.amin((1, 3)), tiles.amax((1, 3)), arguments, global_scale)
    state = {"weight": weight, "weight_scale": scale, "weight_zero_point": zero_point}
    return state if global_scale is None else state | {"weight_global_scale": global_scale}


def compress_groups(x: Array, block: list[int], y_dtype: str, symmetric: bool) -> tuple[Any, ...]:
    groups = scheme(y_dtype, symmetric=symmetric, group_size=block[1])
    state = observe(tensor(x), groups.weights)
    stored = PackedQuantizationCompressor.compress(state, groups)
    outputs = stored["weight_packed"], stored["weight_scale"]
    return outputs if symmetric else (*outputs, state["weight_zero_point"].float())


def decompress_groups(
    x: Array,
    scale: Array,
    offset: Array | None = None,
    *,
    block: list[int],
    x_dtype: str,
    x_shape: tuple[int, ...],
) -> Any:
    stored = {"weight_packed": tensor(x), "weight_scale": tensor(scale), "weight_shape": x_shape}
    if offset is not None:
        stored["weight_zero_point"] = tensor(offset)
    groups = scheme(x_dtype, symmetric=offset is None, group_size=block[1])
    return PackedQuantizationCompressor.decompress(stored, groups)["weight"]


def compress_tiles(x: Array, block: list[int], y_dtype: str, symmetric: bool) -> tuple[Any, ...]:
    tiles = scheme(y_dtype, symmetric=symmetric, strategy="block", block_structure=block)
    stored = NaiveQuantizationCompressor.compress(observe(tensor(x), tiles.weights), tiles)
    outputs = stored["weight"], stored["weight_scale"]
    return outputs if symmetric else (*outputs, stored["weight_zero_point"].float())


def decompress_tiles(x: Array, scale: Array, block: list[int], x_dtype: str) -> Any:
    tiles = scheme(x_dtype, strategy="block", block_structure=block)
    return NaiveQuantizationCompressor.decompress(
        {"weight": tensor(x), "weight_scale": tensor(scale)}, tiles
    )["weight"]


def compress_nvfp4(x: Array, global_scale: Array) -> tuple[Any, Any]:
    stored = NVFP4PackedCompressor.compress(
        observe(tensor(x), NVFP4.weights, tensor(global_scale).reshape(1)), NVFP4
    )
    return stored["weight_packed"], stored["weight_scale"]


def decompress_nvfp4(x: Array, scale: Array, global_scale: Array) -> Any:
    stored = {
        "weight_packed": tensor(x),
        "weight_scale": tensor(scale),
        "weight_global_scale": tensor(global_scale).reshape(1),
    }
    return NVFP4PackedCompressor.decompress(stored, NVFP4)["weight"]


def compress_mxfp4(x: Array) -> tuple[Any, Any]:
    stored = MXFP4PackedCompressor.compress(observe(tensor(x), MXFP4.weights), MXFP4)
    return stored["weight_packed"], stored["weight_scale"]


def compress_mxfp8(x: Array) -> tuple[Any, Any]:
    stored = MXFP8QuantizationCompressor.compress(observe(tensor(x), MXFP8.weights), MXFP8)
    return stored["weight"], stored["weight_scale"]


def subject(title: str, op: str, kernel: Callable[..., Any], only: dict[str, Any]) -> Subject:
    return Subject(title, op, kernel, "compressed-tensors", {"rank": 2, "min_elements": 1} | only, sound=True)


GROUPS = {"block": [[1, 16], [1, 32], [1, 128]], "ragged": False, "layout": "row_words"}
TILES = {"block": [[128, 128], [16, 32], [1, 128]]}


def subjects_in(name: str) -> list[Subject]:
    """The scales have the dtype of the weights."""
    source, target = {"x": name, "scale_dtype": name}, {"scale": name, "y_dtype": name}
    packed = GROUPS | target | {"offset_layout": "column_words"}
    return [
        subject(
            f"compress {name}, packed groups",
            "dynamic_quant",
            compress_groups,
            GROUPS | source | {"y_dtype": ["int4", "int8"]},
        ),
        *(
            subject(
                f"decompress packed {each} to {name}",
                "antiquant",
                decompress_groups,
                packed | {"x": each, "offset": [None, each]},
            )
            for each in ("int4", "int8")
        ),
        subject(
            f"compress {name}, tiles",
            "dynamic_quant",
            compress_tiles,
            TILES | source | {"y_dtype": list(ELEMENTS)},
        ),
        subject(
            f"decompress tiles to {name}",
            "antiquant",
            decompress_tiles,
            TILES | target | {"x": list(ELEMENTS)},
        ),
    ]


SUBJECTS = [
    *subjects_in("float32"),
    *subjects_in("float16"),
    *subjects_in("bfloat16"),
    subject("compress to NVFP4", "nvfp4", compress_nvfp4, {"global_scale": "float32"}),
    subject(
        "decompress NVFP4",
        "nvfp4-dequant",
        decompress_nvfp4,
        {"global_scale": "float32", "y_dtype": "bfloat16"},
    ),
    # For MX the recipe divides in float32 and the library in the dtype of x. So with 16-bit x, a quotient
    # that underflows is reported as +0 for -0. That is a limit of the recipe, and no fault.
    subject("compress to MXFP4", "mxfp4", compress_mxfp4, {"x": ["float32", "bfloat16"]}),
    subject("compress to MXFP8", "mxfp8", compress_mxfp8, {"x": ["float32", "bfloat16"]}),
    Subject(
        "compress float16 to MXFP8",
        "mxfp8",
        compress_mxfp8,
        "compressed-tensors",
        {"x": "float16", "rank": 2, "min_elements": 1},
    ),
]

if __name__ == "__main__":
    sys.exit(main(f"compressed-tensors {compressed_tensors.__version__}", SUBJECTS))
