"""The fused operators in NumPy, each in several of the ways that are right."""

import numpy as np

F32 = np.float32
ROWS = {"y_dtype": "int8", "block": [1, 0]}


def in_lanes(squares):
    padded = np.pad(squares, [(0, 0), (0, -squares.shape[1] % 16)])
    return padded.reshape(len(squares), padded.shape[1] // 16, 16).cumsum(1)[:, -1].cumsum(1)[:, -1]


SUMS = {
    "forwards": lambda squares: squares.cumsum(1)[:, -1],
    "backwards": lambda squares: squares[:, ::-1].cumsum(1)[:, -1],
    "pairwise": lambda squares: squares.sum(1),
    "lanes": in_lanes,
    "largest_first": lambda squares: (-np.sort(-squares)).cumsum(1)[:, -1],
    "float64": lambda squares: squares.sum(1, np.float64).astype(F32),
}


def quantize_rows(v, rounding=np.rint):
    scale = np.abs(v).max(1, keepdims=True) / F32(127)
    return np.clip(np.nan_to_num(rounding(v / scale)), -128, 127).astype(np.int8), scale


def normalized(x, weight, epsilon, residual=None, total=SUMS["pairwise"], steps=F32):
    h = x.astype(F32) if residual is None else x.astype(F32) + residual.astype(F32)
    root = 1 / np.sqrt(total(h * h) / F32(h.shape[1]) + F32(epsilon))
    return ((h * root[:, None]).astype(steps).astype(F32) * weight.astype(F32)).astype(steps).astype(F32)


def rms_norm(x, weight, epsilon, residual=None):
    return quantize_rows(normalized(x, weight, epsilon, residual))


def silu_mul(x):
    gate, up = np.split(x.astype(F32), 2, axis=1)
    return quantize_rows(gate / (1 + np.exp(-gate)) * up)
