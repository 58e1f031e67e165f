"""The test that kernels usually get: normal data, round shapes, padded buffers, a tolerance of 1."""

import ctypes
import os
import signal
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SHAPES = [(1, 32), (4, 128), (16, 256), (32, 1024)]
PADDING = 512


def results(op: str, library: Path, rows: int, columns: int) -> list[NDArray[np.float64]]:
    random = np.random.default_rng(rows)
    size = rows * columns + PADDING
    x = random.normal(size=size).astype(np.float32)
    gain = {"quantize": 1 / 32, "antiquant": 1 / 32, "ascend_quant": 1.75}.get(op, 32)
    scale = (gain * (1 + random.random(size) / 3)).astype(np.float32)
    offset = random.integers(-4, 5, size).astype(np.float32)
    groups = min(rows, 4)
    ends = np.arange(1, PADDING, dtype=np.int32) * (rows // groups)
    y, y_scale = np.zeros(size, np.float32), np.zeros(size, np.float32)
    data = (x * 32).clip(-127, 127).astype(np.int8) if op == "antiquant" else x
    addresses = [each.ctypes.data for each in (data, scale, offset, ends, y, y_scale)]
    ctypes.CDLL(str(library)).kernel((ctypes.c_int64 * 8)(*addresses, rows, columns))
    codes = y.view(np.int8)[: rows * columns]
    if op == "ascend_quant":
        codes = np.stack([codes[: codes.size // 2] << 4 >> 4, codes[: codes.size // 2] >> 4])
    values = y[: rows * columns] if op == "antiquant" else codes
    return [
        values.astype(np.float64),
        y_scale[: rows * max(columns // 32 * (op == "dynamic_quant"), 1)].astype(np.float64),
    ]


def agree(op: str, right: Path, mutant: Path) -> bool:
    for shape in SHAPES:
        (y, scale), (expected_y, expected_scale) = (results(op, each, *shape) for each in (mutant, right))
        close = np.allclose(y, expected_y, 1e-3, 0) if op == "antiquant" else np.allclose(y, expected_y, 0, 1)
        if not close or not np.allclose(scale, expected_scale, 1e-3, 0):
            return False
    return True


def usual_test_fails(op: str, right: Path, mutant: Path) -> bool:
    """Runs in a child process, since a mutant may crash or hang."""
    if (child := os.fork()) == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
        os._exit(0 if agree(op, right, mutant) else 1)
    return os.waitpid(child, 0)[1] != 0
