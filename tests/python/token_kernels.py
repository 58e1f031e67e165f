"""per_token_quant to int8 in NumPy, with places to plant a fault."""

import numpy as np

import quantfuzz

INT8 = {"y_dtype": "int8", "saturate": True}


@np.errstate(all="ignore")
def per_token(x, columns=None, rounding=np.rint):
    x = x.astype(np.float32)
    scale = np.abs(x[..., :columns]).max(-1) / np.float32(127)
    return np.clip(np.nan_to_num(rounding(x / scale[..., None])), -128, 127).astype(np.int8), scale


def ties_away(values):
    return np.where(
        np.abs(values - np.trunc(values)) == 0.5, values + np.copysign(0.5, values), np.rint(values)
    )


def check(kernel, only=None, **keywords):
    keywords = {"recipe": "ieee", "max_calls": 50} | keywords
    return quantfuzz.check("per_token_quant", kernel, only=INT8 | (only or {}), **keywords)


def kinds(report):
    return {finding.kind for finding in report.findings}


def reproduces(finding, **kernels):
    try:
        exec(finding.reproducer, kernels)
    except AssertionError:
        return True
    return False
