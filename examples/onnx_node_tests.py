"""Writes each quantization node test of the onnx package as a quantfuzz call, and compares the outputs."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx.backend.test.loader import load_model_tests

import quantfuzz

Array = npt.NDArray[Any]
Call = dict[str, Any]
OPERATORS = {"QuantizeLinear": "quantize", "DequantizeLinear": "antiquant"}


def read_tensors(folder: Path, prefix: str) -> list[Array]:
    return [
        onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob(f"{prefix}_*.pb"))
    ]


def linear_call(node: Any, inputs: list[Array], y_dtype: np.dtype[Any]) -> Call:
    """Per tensor, per axis and blocked are all tiles, whose scales have the rank of x."""
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    if unread := attributes.keys() - {"axis", "block_size", "output_dtype"}:
        raise ValueError(f"the attributes {sorted(unread)} are not translated")
    x, scale, *zero_point = inputs
    axis = attributes.get("axis", 1)
    block, grid = [0] * x.ndim, [1] * x.ndim
    if attributes.get("block_size"):
        block, grid = [1] * x.ndim, list(scale.shape)
        block[axis] = attributes["block_size"]
    elif scale.size > 1:
        block[axis], grid[axis] = 1, scale.size
    call = {"x": x, "scale": scale.reshape(grid), "block": block, "y_dtype": y_dtype}
    if zero_point:
        # An offset cannot be a minifloat, and float32 holds every value of one.
        is_minifloat = zero_point[0].dtype.name.startswith("float")
        call["offset"] = (zero_point[0].astype(np.float32) if is_minifloat else zero_point[0]).reshape(grid)
    return call


def translate(node: Any, inputs: list[Array], outputs: list[Array]) -> tuple[str, str, Call, list[Array]]:
    """The operator, the recipe, the call, and the test's outputs in quantfuzz's shapes."""
    if node.op_type in OPERATORS:
        return OPERATORS[node.op_type], "onnx", linear_call(node, inputs, outputs[0].dtype), outputs
    y, scale, zero_point = outputs
    grid = [1] * y.ndim
    call = {"x": inputs[0], "block": [0] * y.ndim, "y_dtype": y.dtype, "symmetric": False}
    return (
        "dynamic_quant",
        "onnx-dynamic",
        call,
        [y, scale.reshape(grid), zero_point.astype(np.float32).reshape(grid)],
    )


def disagreement(folder: Path) -> str:
    """Empty if the reference has the bits of the expected outputs, and verify accepts them."""
    # An expanded test spells its operator as a graph of others, so the node comes from the plain test.
    node = onnx.load(folder.with_name(folder.name.removesuffix("_expanded")) / "model.onnx").graph.node[0]
    data = folder / "test_data_set_0"
    op, recipe, call, expected = translate(node, read_tensors(data, "input"), read_tensors(data, "output"))
    result = quantfuzz.reference(op, recipe=recipe, **call)
    for got, wanted in zip(result if len(expected) > 1 else [result], expected, strict=True):
        if (got.dtype, got.shape, got.tobytes()) != (wanted.dtype, wanted.shape, wanted.tobytes()):
            return f"the test expects {wanted!r}, and the reference gives {got!r}"
    report = quantfuzz.verify(
        op, tuple(expected) if len(expected) > 1 else expected[0], recipe=recipe, **call
    )
    return "" if report.ok else str(report)


def main() -> int:
    tests = sorted(
        (each for each in load_model_tests(kind="node") if "quantizelinear" in each.name),
        key=lambda each: each.name,
    )
    matched = 0
    for test in tests:
        problem = disagreement(Path(test.model_dir))
        matched += not problem
        print(f"{test.name}: {problem or 'matches'}")
    print(f"{matched} of the {len(tests)} node tests of onnx {onnx.__version__} match")
    return 0 if 0 < matched == len(tests) else 1


if __name__ == "__main__":
    sys.exit(main())
