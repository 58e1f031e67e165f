"""An OpenCL kernel under pytest. PoCL stands in for a device: it is asynchronous, with its own memory."""

import functools

import numpy as np
import pyopencl as cl

import quantfuzz

SOURCE = """
kernel void quantize_rows(global const float* x, global char* y, global float* scales, long width) {
  const long first = get_global_id(0) * width;
  float amax = 0;
  for (long i = 0; i < width; ++i) amax = fmax(amax, fabs(x[first + i]));
  const float scale = amax / 127;
  for (long i = 0; i < width; ++i) y[first + i] = convert_char_sat_rte(x[first + i] / scale);
  scales[get_global_id(0)] = scale;
}
"""


@functools.cache
def device():
    context = cl.create_some_context(interactive=False)
    program = cl.Program(context, SOURCE).build("-cl-fp32-correctly-rounded-divide-sqrt")
    return cl.CommandQueue(context), cl.Kernel(program, "quantize_rows")


def launch(x, out, wait):
    queue, kernel = device()
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in (x, *out)]
    kernel(queue, (out[1].size,), None, *buffers, np.int64(x.shape[-1]))
    return [cl.enqueue_copy(queue, *pair, is_blocking=wait) for pair in zip(out, buffers[1:], strict=True)]


def check(kernel):
    only = {"x": "float32", "y_dtype": "int8", "saturate": True, "min_elements": 1}
    return quantfuzz.check(
        "per_token_quant", kernel, recipe={"base": "ieee", "amax_nan": "ignore"}, only=only, max_calls=200
    )


def test_quantize_rows():
    report = check(lambda x, out: launch(x, out, wait=True))
    assert report.ok, report


def test_a_launch_that_does_not_wait_is_caught():
    pending = []  # An event waits for its copy when it is destroyed.
    assert not check(lambda x, out: pending.append(launch(x, out, wait=False))).ok
