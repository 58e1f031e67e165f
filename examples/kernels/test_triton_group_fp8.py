"""A Triton kernel that quantizes groups of 128 to float8, under pytest. Without a GPU it is interpreted."""

import torch
import triton
import triton.language as tl

import quantfuzz

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def group_kernel(x, y, scales, row_stride, column_stride, groups, GROUP: tl.constexpr):
    group = tl.program_id(0)
    lanes = tl.arange(0, GROUP)
    columns = group % groups * GROUP + lanes
    values = tl.load(x + group // groups * row_stride + columns * column_stride).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(values)), 1e-10) / 448
    tl.store(y + group * GROUP + lanes, tl.clamp(values / scale, -448, 448).to(y.dtype.element_ty))
    tl.store(scales + group, scale)


def quantize(x, out):
    y, scales = out
    group_kernel[(scales.numel(),)](x, y, scales, *x.stride(), scales.shape[1], GROUP=128)


def quantize_with_torch_cast(x, out):
    """The interpreter's own cast to float8 is not the GPU's, so this leaves the last step to torch."""
    quotients = torch.empty(x.shape, device=x.device)
    quantize(x, (quotients, out[1]))
    out[0].copy_(quotients)


def check(kernel):
    return quantfuzz.check(
        "fp8-group128", kernel, recipe="vllm-group-triton", only={"x": ["float32", "float16"]},
        tensors="torch", device=DEVICE, strided=True, shapes=[(1, 7168), (5, 384)], max_calls=50,
    )  # fmt: skip


def test_quantize():
    report = check(quantize if DEVICE == "cuda" else quantize_with_torch_cast)
    assert report.ok, report


def test_a_launch_that_assumes_contiguous_rows_is_caught():
    def careless(x, out):
        quantize_with_torch_cast(x.as_strided(x.shape, (x.shape[1], 1)), out)

    assert [finding.kind for finding in check(careless).findings] == ["strides"]
