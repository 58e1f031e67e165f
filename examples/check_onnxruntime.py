"""Checks ONNX Runtime's QuantizeLinear and DequantizeLinear on the CPU. See docs/library-findings.md."""

import functools
import sys
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt
import onnxruntime
from onnx import helper
from survey import Subject, main

Array = npt.NDArray[Any]
OPSET = 21
INT4 = np.dtype(ml_dtypes.int4)


@functools.cache
def session(op: str, input_types: tuple[int, ...], y_type: int, **attributes: int) -> Any:
    """A model of one node, for tensors of any shape."""
    inputs = [helper.make_tensor_value_info(f"in{i}", dtype, None) for i, dtype in enumerate(input_types)]
    node = helper.make_node(op, [each.name for each in inputs], ["y"], **attributes)
    graph = helper.make_graph([node], op, inputs, [helper.make_tensor_value_info("y", y_type, None)])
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
    model = session(op, types, y_type, **attributes)
    binding = model.io_binding()
    buffers = [pack_int4(each) if each.dtype == INT4 else each for each in inputs]
    for i, buffer in enumerate(buffers):
        binding.bind_input(f"in{i}", "cpu", 0, types[i], inputs[i].shape, buffer.ctypes.data)
    y = np.zeros(inputs[0].shape, y_dtype)
    binding.bind_output("y", "cpu", 0, y_type, y.shape, y.ctypes.data)
    model.run_with_iobinding(binding)
    if y_dtype != INT4:
        return y
    packed = y.reshape(-1).view(np.uint8)[: y.size // 2]
    codes: Array = np.stack([packed & 0xF, packed >> 4], axis=-1).view(INT4)
    return codes.reshape(y.shape)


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


def quantizing(source: str, title: str, y_dtypes: list[str], sound: bool = False) -> Subject:
    offsets = [None] if "float8" in y_dtypes[0] else [None, "int32"]
    only = {"x": source, "scale": source, "offset": offsets, "y_dtype": y_dtypes}
    return Subject(f"QuantizeLinear, {source} to {title}", "quantize", quantize_linear, "onnx", only, sound)


def dequantizing(title: str, x_dtypes: list[str], target: str, sound: bool = False) -> Subject:
    only = {"x": x_dtypes, "scale": target, "y_dtype": target}
    return Subject(
        f"DequantizeLinear, {title} to {target}", "antiquant", dequantize_linear, "onnx", only, sound
    )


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
]

if __name__ == "__main__":
    sys.exit(main(f"ONNX Runtime {onnxruntime.__version__}", SUBJECTS))
