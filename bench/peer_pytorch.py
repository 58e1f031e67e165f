"""Times PyTorch's eager operators on the headline workloads, on one thread.

PyTorch's quantized operators take no output argument, so their time includes an allocation.
"""

import re
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

SHAPES = ((64, 1024), (4096, 4096))

# The call to time, and what its result should be before rounding.
Contest = tuple[Callable[[], Any], Any]


def contest(work: str, rows: int, columns: int) -> Contest:
    x = torch.randn(rows, columns, generator=torch.manual_seed(1)).clamp(-4, 4)
    scales = torch.linspace(4.5, 5, rows, dtype=torch.float64) / 127
    zeros = torch.zeros(rows, dtype=torch.int64)
    if work == "quantize_f32_i8_channel":
        return lambda: torch.quantize_per_channel(x, scales, zeros, 0, torch.qint8), x / scales[:, None]
    if work == "quantize_f32_i8_tensor":
        return lambda: torch.quantize_per_tensor(x, 0.035, 3, torch.qint8), x / 0.035 + 3
    if work == "quantize_f16_e4m3":
        # The cast alone, with no division and no saturation: less work than the port does.
        half = (x * 100).half()
        out = torch.empty(rows, columns, dtype=torch.float8_e4m3fn)
        return lambda: out.copy_(half), half
    if work == "per_token_quant_bf16_i8":
        tokens = x.bfloat16()
        wide = torch.empty(rows, columns)
        out = torch.empty(rows, columns, dtype=torch.int8)

        def per_token() -> Any:
            low, high = wide.copy_(tokens).amin(1, keepdim=True), wide.amax(1, keepdim=True)
            return out.copy_(wide.div_(torch.maximum(high, -low) / 127).round_())

        return per_token, tokens.float() * 127 / tokens.float().abs().amax(1, keepdim=True)
    codes = (x * 30).to(torch.int8)
    row_scales = scales.float()[:, None]
    out = torch.empty(rows, columns)
    return lambda: out.copy_(codes).mul_(row_scales), codes * scales[:, None]


# The workloads that PyTorch has an operator or an idiom for, each with the absolute and relative tolerance
# that its rounding needs.
WORKS = {
    "quantize_f32_i8_channel": (0.501, 0),
    "quantize_f32_i8_tensor": (0.501, 0),
    "quantize_f16_e4m3": (2**-10, 2**-4),
    "per_token_quant_bf16_i8": (0.501, 0),
    "antiquant_i8_f32_channel": (0, 1e-6),
}


def elements_per_second(call: Callable[[], Any], elements: int, seconds: float) -> float:
    calls, start = 0, time.thread_time()
    while (elapsed := time.thread_time() - start) < seconds or calls == 0:
        call()
        calls += 1
    return calls * elements / elapsed


def measure_pytorch(pattern: re.Pattern[str], seconds: float) -> Iterator[tuple[str, float]]:
    """Yields the name and speed of each row that matches, after checking its result."""
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", message=".*quantize_per_.*deprecated")
    for rows, columns in SHAPES:
        for work, (absolute, relative) in WORKS.items():
            name = f"headline/{work}/{rows}x{columns}/pytorch"
            if not pattern.search(name):
                continue
            call, expected = contest(work, rows, columns)
            result = call()
            result = result.int_repr() if result.is_quantized else result
            if not torch.allclose(result.float(), expected.float(), atol=absolute, rtol=relative):
                raise RuntimeError(f"{name}: wrong result")
            yield name, elements_per_second(call, rows * columns, seconds)
