"""Times torchao's MX and NVFP4 casts on the headline workloads, eager and under torch.compile, on one thread.

They take no output argument, so their time includes an allocation.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch
from peer_pytorch import SHAPES, elements_per_second
from torch._inductor.codegen.cpp_utils import DTYPE_TO_CPP
from torchao.prototype.mx_formats.mx_tensor import to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize

# PyTorch 2.10's CPU compiler has no C++ type for e8m0. to_mx only reinterprets such scales, so a byte serves.
DTYPE_TO_CPP.setdefault(torch.float8_e8m0fnu, "uint8_t")

# Each returns the scales and the codes.
WORKS: dict[str, Callable[[Any], Any]] = {
    "mxfp8": lambda x: to_mx(x, torch.float8_e4m3fn, 32),
    "mxfp4": lambda x: to_mx(x, torch.float4_e2m1fn_x2, 32),
    "nvfp4": lambda x: nvfp4_quantize(x, 16),
}
E2M1_SIZES = (0, 0.5, 1, 1.5, 2, 3, 4, 6)


def restored(scales: Any, codes: Any) -> Any:
    if codes.dtype != torch.float8_e4m3fn:
        pairs = codes.view(torch.uint8).long()
        sizes = torch.tensor(E2M1_SIZES)
        codes = torch.cat([sizes, -sizes])[torch.stack([pairs & 15, pairs >> 4], -1)]
    return codes.float().reshape(scales.numel(), -1) * scales.float().reshape(-1, 1)


def make_input(rows: int, columns: int) -> Any:
    # Compiled to_mx leaves saturation to the cast, which on the CPU gives NaN. So no value here needs it.
    tiles = torch.randn(rows * columns // 32, 32, generator=torch.manual_seed(1)).clamp(-4, 4)
    limit = 1.75 * tiles.abs().amax(1, keepdim=True).log2().floor().exp2()
    return tiles.clamp(-limit, limit).bfloat16().reshape(rows, columns)


@functools.cache
def checked_call(work: str, who: str, rows: int, columns: int) -> Callable[[], Any]:
    x = make_input(rows, columns)
    cast = WORKS[work] if who == "torchao" else torch.compile(WORKS[work], dynamic=False, fullgraph=True)
    tiles = restored(*cast(x))
    expected = x.float().reshape(tiles.shape)
    # The coarsest format, MXFP4, is off by under a quarter of the tile's largest magnitude.
    if not ((tiles - expected).abs() <= expected.abs().amax(1, keepdim=True) / 4).all():
        raise RuntimeError(f"{work}, {who}: wrong result")
    return lambda: cast(x)


def measure_torchao(pattern: re.Pattern[str], seconds: float) -> Iterator[tuple[str, float]]:
    """Yields the name and speed of each row that matches, after checking its result."""
    torch.set_num_threads(1)
    for rows, columns in SHAPES:
        for work in WORKS:
            for who in ("torchao", "torchao_compiled"):
                name = f"headline/{work}/{rows}x{columns}/{who}"
                if pattern.search(name):
                    call = checked_call(work, who, rows, columns)
                    yield name, elements_per_second(call, rows * columns, seconds)
