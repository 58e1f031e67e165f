"""Checks ONNX Runtime's quantization operators on the CPU. docs/library-findings.md has the results."""

import functools
import sys
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt
import onnxruntime
from onnx import TensorProto, helper
from survey import Subject, main

Array = npt.NDArray[Any]
OPSET = 21
NIBBLES = (np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.uint4))


@functools.cache
def session(op: str, input_types: tuple[int, ...], output_types: tuple[int, ...], **attributes: int) -> Any:
    """A model of one node, for tensors of any shape."""
    inputs = [helper.make_tensor_value_info(f"in{i}", dtype, None) for i, dtype in enumerate(input_types)]
    outputs = [helper.make_tensor_value_info(f"out{i}", dtype, None) for i, dtype in enumerate(output_types)]
    node = helper.make_node(op, [each.name for each in inputs], [each.name for each in outputs], **attributes)
    graph = helper.make_graph([node], op, inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # There is a session for each set of dtypes and attributes.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def pack_int4(array: Array) -> Array:
    nibbles = np.append(array.view(np.uint8), np.zeros(array.size % 2, np.uint8))
    packed: Array = nibbles[0::2] & 0xF | nibbles[1::2] << 4
    return packed


def run(op: str, inputs: list[Array], y_dtype: np.dtype[Any], **attributes: int) -> Array:
    """Through raw buffers, since ONNX Runtime does not exchange the narrow dtypes with NumPy."""
    types = tuple(helper.np_dtype_to_tensor_dtype(each.dtype) for each in inputs)
    y_type = helper.np_dtype_to_tensor_dtype(y_dtype)
    model = session(op, types, (y_type,), **attributes)
    binding = model.io_binding()
    buffers = [pack_int4(each) if each.dtype in NIBBLES else each for each in inputs]
    for i, buffer in enumerate(buffers):
        binding.bind_input(f"in{i}", "cpu", 0, types[i], inputs[i].shape, buffer.ctypes.data)
    y = np.zeros(inputs[0].shape, y_dtype)
    binding.bind_output("out0", "cpu", 0, y_type, y.shape, y.ctypes.data)
    model.run_with_iobinding(binding)
    if y_dtype not in NIBBLES:
        return y
    packed = y.reshape(-1).view(np.uint8)
    codes: Array = np.stack([packed & 0xF, packed >> 4], axis=-1).reshape(-1)[: y.size]
    return codes.view(y_dtype).reshape(y.shape)


def quantize_linear(x: Array, scale: Array, offset: Array | None = None, *, y_dtype: str, axis: int) -> Array:
    dtype = np.dtype(y_dtype)
    if offset is not None:
        return run("QuantizeLinear", [x, scale, offset.astype(dtype)], dtype, axis=axis)
    return run(
        "QuantizeLinear", [x, scale], dtype, axis=axis, output_dtype=helper.np_dtype_to_tensor_dtype(dtype)
    )


def dequantize_linear(
    x: Array, scale: Array, offset: Array | None = None, *, axis: int, group_size: int
) -> Array:
    zero_point = [] if offset is None else [offset.astype(np.float32).astype(x.dtype)]
    return run("DequantizeLinear", [x, scale, *zero_point], scale.dtype, axis=axis, block_size=group_size)


def blocked_axis(x: Array, block: list[int]) -> dict[str, int]:
    """ONNX has one blocked axis, so the other extents must be 1."""
    axis = next((i for i, extent in enumerate(block) if extent != 1), 0)
    return {"axis": axis, "block_size": block[axis] or x.shape[axis]}


def zero_points(offset: Array | None, scale: Array, dtype: np.dtype[Any]) -> list[Array]:
    return [] if offset is None else [np.resize(offset, scale.shape).astype(np.int32).astype(dtype)]


def quantize_blocks(
    x: Array, scale: Array, offset: Array | None = None, *, y_dtype: str, block: list[int]
) -> Array:
    dtype = np.dtype(y_dtype)
    inputs = [x, scale, *zero_points(offset, scale, dtype)]
    y_type = helper.np_dtype_to_tensor_dtype(dtype)
    return run("QuantizeLinear", inputs, dtype, output_dtype=y_type, **blocked_axis(x, block))


def dequantize_blocks(x: Array, scale: Array, offset: Array | None = None, *, block: list[int]) -> Array:
    inputs = [x, scale, *zero_points(offset, scale, x.dtype)]
    return run("DequantizeLinear", inputs, scale.dtype, **blocked_axis(x, block))


def dynamic_quantize_linear(x: Array) -> tuple[Array, Array, Array]:
    outputs = (TensorProto.UINT8, TensorProto.FLOAT, TensorProto.UINT8)
    y, scale, zero_point = session("DynamicQuantizeLinear", (TensorProto.FLOAT,), outputs).run(
        None, {"in0": x}
    )
    grid = [1] * x.ndim
    return y, scale.reshape(grid), zero_point.astype(np.float32).reshape(grid)


def quantizing(source: str, title: str, y_dtypes: list[str], sound: bool = False) -> Subject:
    offsets = [None] if "float8" in y_dtypes[0] else [None, "int32"]
    only = {"x": source, "scale": source, "offset": offsets, "y_dtype": y_dtypes}
    return Subject(f"QuantizeLinear, {source} to {title}", "quantize", quantize_linear, "onnx", only, sound)


def dequantizing(title: str, x_dtypes: list[str], target: str, sound: bool = False) -> Subject:
    only = {"x": x_dtypes, "scale": target, "y_dtype": target}
    return Subject(
        f"DequantizeLinear, {title} to {target}", "antiquant", dequantize_linear, "onnx", only, sound
    )


def blocked(title: str, op: str, only: dict[str, Any], has_offset: bool) -> Subject:
    kernel = quantize_blocks if op == "quantize" else dequantize_blocks
    only = only | {"offset": [None, "int32"] if has_offset else None, "block": BLOCKS, "min_elements": 1}
    # The known fault is that a vector of one block is refused.
    return Subject(f"blocked {title}", op, kernel, "onnx", only, sound=True, known=(f"{op}/error",))


def blocked_subjects(real: str) -> list[Subject]:
    source, target = {"x": real, "scale": real}, {"scale": real, "y_dtype": real}
    return [
        blocked(f"QuantizeLinear, {real} to 8 and 16 bits", "quantize", source | {"y_dtype": WIDE}, True),
        blocked(f"QuantizeLinear, {real} to 4 bits", "quantize", source | {"y_dtype": NARROW}, True),
        blocked(f"QuantizeLinear, {real} to 8-bit floats", "quantize", source | {"y_dtype": FLOAT8}, False),
        blocked(f"DequantizeLinear, integers to {real}", "antiquant", target | {"x": WIDE + NARROW}, True),
        blocked(f"DequantizeLinear, 8-bit floats to {real}", "antiquant", target | {"x": FLOAT8}, False),
    ]


BLOCKS = [
    [32],
    [1, 2],
    [1, 3],
    [1, 32],
    [1, 128],
    [2, 1],
    [3, 1],
    [32, 1],
    [1, 1, 16],
    [1, 16, 1],
    [16, 1, 1],
]
WIDE = ["int8", "uint8", "int16", "uint16"]
NARROW = ["int4", "uint4"]
FLOAT8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
PER_TENSOR = {
    "x": "float32",
    "y_dtype": "uint8",
    "symmetric": False,
    "granularity": "tensor",
    "min_elements": 1,
}
SUBJECTS = [
    quantizing("float32", "8-bit integers", ["int8", "uint8"], sound=True),
    quantizing("float32", "int4", ["int4"]),
    quantizing("float32", "float8_e4m3fn", ["float8_e4m3fn"]),
    quantizing("float32", "float8_e5m2", ["float8_e5m2"]),
    quantizing("float16", "8-bit integers", ["int8", "uint8"]),
    quantizing("float16", "int4", ["int4"]),
    quantizing("float16", "8-bit floats", ["float8_e4m3fn", "float8_e5m2"]),
    dequantizing("integers", ["int8", "int4"], "float32", sound=True),
    dequantizing("integers", ["int8", "int4"], "float16"),
    dequantizing("8-bit floats", ["float8_e4m3fn", "float8_e5m2"], "float32"),
    dequantizing("8-bit floats", ["float8_e4m3fn", "float8_e5m2"], "float16"),
    *blocked_subjects("float32"),
    *blocked_subjects("float16"),
    Subject(
        "DynamicQuantizeLinear",
        "dynamic_quant",
        dynamic_quantize_linear,
        "onnx-dynamic",
        PER_TENSOR,
        sound=True,
    ),
]

if __name__ == "__main__":
    sys.exit(main(f"ONNX Runtime {onnxruntime.__version__}", SUBJECTS))
