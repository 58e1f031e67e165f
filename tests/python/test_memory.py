"""Strided inputs, output buffers, and the spawned worker."""

import os
import signal
import time

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from token_kernels import check, kinds, per_token, reproduces

import quantfuzz


def ignores_strides(x):
    return per_token(as_strided(x, x.shape, np.empty_like(x, order="C").strides))


def takes_only_the_row_stride(x):
    return per_token(as_strided(x, x.shape, (*x.strides[:-1], x.itemsize)))


@pytest.mark.parametrize("kernel", [ignores_strides, takes_only_the_row_stride])
def test_a_kernel_that_ignores_strides_fails_only_when_it_gets_them(kernel):
    assert check(kernel).ok
    (finding,) = check(kernel, strided=True).findings
    assert finding.kind == "strides"
    assert not finding.call["x"].flags.c_contiguous
    assert reproduces(finding, **{kernel.__name__: kernel})
    assert not reproduces(finding, **{kernel.__name__: per_token})


def test_each_kind_of_view_comes_and_a_right_kernel_passes():
    seen = set()

    def kernel(x):
        if x.ndim == 2 and min(x.shape) > 1:
            seen.add("dense" if x.flags.c_contiguous else "transposed" if x.flags.f_contiguous else "padded")
        return per_token(x)

    assert check(kernel, strided=True).ok
    assert seen == {"dense", "transposed", "padded"}


def into_buffers(x, out):
    out[0][...], out[1][...] = per_token(x)


def skips_the_last_scale(x, out):
    y, scale = per_token(x)
    out[0][...] = y
    out[1].reshape(-1)[:-1] = scale.reshape(-1)[:-1]


def rounds_up_to_16(x, out):
    as_strided(out[0], (-(-x.size // 16) * 16,), (1,))[:] = 0
    into_buffers(x, out)


def writes_before(x, out):
    as_strided(out[1], (2,), (-4,))[1] = 0
    into_buffers(x, out)


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        (skips_the_last_scale, "unwritten"),
        (rounds_up_to_16, "out_of_bounds_write"),
        (writes_before, "out_of_bounds_write"),
    ],
)
def test_output_buffers_show_unwritten_elements_and_overruns(kernel, kind):
    finding = check(kernel).findings[0]
    assert finding.kind == kind
    assert reproduces(finding, **{kernel.__name__: kernel})
    assert not reproduces(finding, **{kernel.__name__: into_buffers})


def test_one_output_is_not_a_tuple_and_a_default_out_is_the_kernels_own():
    def single(x, scale, y_dtype, out):
        out[...] = quantfuzz.reference("quantize", x=x, scale=scale, y_dtype=y_dtype)

    def optional(x, out=None):
        assert out is None
        return per_token(x)

    report = quantfuzz.check("quantize", single, max_calls=60, sizes="small")
    assert report.ok, report
    assert check(optional).ok
    assert check(into_buffers, strided=True).ok


def test_a_spawned_worker_is_a_new_interpreter_and_survives_a_crash():
    parent = os.getpid()

    def kernel(x):
        assert parent not in (os.getpid(), os.getppid())
        if x.size == 0:
            os.kill(os.getpid(), signal.SIGSEGV)
        return per_token(x)

    report = check(kernel, isolate="spawn", shapes=[(2, 8), (0, 8)], only={"x": "float32"}, max_calls=12)
    assert kinds(report) == {"crash"}, report
    assert "signal 11" in report
    assert report.passed > 0


def test_a_hang_in_a_spawned_worker_is_a_finding(tmp_path):
    def kernel(x):
        time.sleep(1000)

    case = """{"format": 1, "op": "per_token_quant", "attrs": {"y_dtype": "int8"},
               "inputs": {"x": {"dtype": "float32", "shape": [1, 1], "values": [1]}}}"""
    (tmp_path / "case.json").write_text(case)
    assert kinds(quantfuzz.replay(tmp_path / "case.json", kernel, isolate="spawn", timeout=0.2)) == {"hang"}


def test_a_kernel_that_cannot_be_sent_is_named():
    lines = (line for line in "ab")
    with pytest.raises(TypeError, match="cannot be sent to a spawned worker"):
        check(lambda x: next(lines), isolate="spawn")
