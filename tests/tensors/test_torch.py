"""tensors="torch", on the CPU and on any GPU. `./run examples` runs these, since they need torch."""

import pytest
import torch

import quantfuzz

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
INT8 = {"recipe": "ieee", "only": {"y_dtype": "int8", "saturate": True}, "tensors": "torch", "max_calls": 40}


def per_token(x):
    x = x.float()
    # On a GPU, torch multiplies by the reciprocal of a Python number.
    scale = x.abs().amax(-1) / x.new_tensor(127)
    return (x / scale[..., None]).round().nan_to_num().clamp(-128, 127).to(torch.int8), scale


def ignores_strides(x):
    return per_token(x.as_strided(x.shape, torch.empty(x.shape).stride()))


def ignores_the_offset(x):
    return per_token(x.as_strided(x.shape, x.stride(), 0))


def leaves_a_column(x, out):
    y, scale = per_token(x)
    out[0][..., 1:] = y[..., 1:]
    out[1].copy_(scale)


def overruns(x, out):
    out[0].as_strided((x.numel() + 1,), (1,)).zero_()


def scales_in_place(x):
    outputs = per_token(x)
    x += 1
    return outputs


@pytest.mark.parametrize("device", DEVICES)
def test_a_right_kernel_passes_and_gets_aligned_tensors_of_its_own(device):
    def kernel(x):
        assert (x.device.type, x.is_contiguous(), x.storage_offset(), x.data_ptr() % 64) == (
            device,
            True,
            0,
            0,
        )
        return per_token(x)

    for each, strided in ((kernel, False), (per_token, True)):
        report = quantfuzz.check("per_token_quant", each, device=device, strided=strided, **INT8)
        assert report.ok, report


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        (ignores_strides, "strides"),
        (ignores_the_offset, "strides"),
        (leaves_a_column, "unwritten"),
        (overruns, "out_of_bounds_write"),
        (scales_in_place, "input_modified"),
    ],
)
def test_a_fault_is_found_reproduced_and_replayed(kernel, kind, device, tmp_path):
    report = quantfuzz.check(
        "per_token_quant", kernel, device=device, strided=True, findings=tmp_path, **INT8
    )
    finding = report.findings[0]
    assert finding.kind == kind
    assert isinstance(finding.call["x"], torch.Tensor)
    with pytest.raises(AssertionError):
        exec(finding.reproducer, {kernel.__name__: kernel})
    assert not quantfuzz.replay(tmp_path, kernel, tensors="torch", device=device).ok
    assert quantfuzz.replay(tmp_path, per_token, tensors="torch", device=device).ok


@pytest.mark.parametrize(
    ("op", "only"),
    [("antiquant", {}), ("antiquant", {"granularity": "tile"}), ("quantize", {"granularity": "tile"})],
)
def test_every_dtype_goes_in_and_out(op, only):
    def kernel(x, x_dtype, scale, y_dtype, out, **rest):
        narrow = {"x_dtype": x_dtype} if x.element_size() == 1 and not x.is_floating_point() else {}
        y = quantfuzz.reference(op, x=x, scale=scale, y_dtype=y_dtype, **narrow, **rest)
        out.view(torch.uint8).copy_(
            torch.from_numpy((y.astype("int8") if y_dtype in ("int2", "int4") else y).view("uint8"))
        )

    only = only | {"offset": ["none", "float32", "float16", "bfloat16", "int8", "int32"], "min_elements": 1}
    report = quantfuzz.check(op, kernel, only=only, tensors="torch", max_calls=150, sizes="small")
    assert report.ok, report


def test_a_spoiled_device_gets_a_new_interpreter():
    def kernel(x):
        if len(x) == 3:
            torch.ones = lambda *_, **__: torch.zeros(1).view(2)  # Now every use of the device fails.
        torch.ones(1)
        return per_token(x)

    keywords = INT8 | {"shapes": [(2, 4), (3, 4)], "max_calls": 4, "only": INT8["only"] | {"x": "float32"}}
    report = quantfuzz.check("per_token_quant", kernel, isolate="spawn", **keywords)
    assert (report.passed, report.failed) == (2, 2), report


def test_a_missing_device_is_named():
    with pytest.raises(ValueError, match="finds no such device"):
        quantfuzz.check("per_token_quant", per_token, tensors="torch", device="cuda:99")
