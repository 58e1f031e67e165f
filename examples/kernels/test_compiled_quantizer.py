"""One bfloat16 quantizer, eager and under torch.compile. The two differ, and only one follows a recipe."""

import torch

import quantfuzz


def eager(x):
    scale = x.abs().amax(-1).clamp(min=2**-16) / 127
    return (x / scale[..., None]).round().clamp(-128, 127).to(torch.int8), scale.float()


compiled = torch.compile(eager)
CASES = {"only": {"x": "bfloat16", "y_dtype": "int8", "data": "finite"}, "shapes": [(1, 7168), (33, 4096)]}


def test_compiled():
    recipe = {"base": "ieee", "amax_floor": 2**-16}
    report = quantfuzz.check(
        "per_token_quant", compiled, recipe=recipe, tensors="torch", max_calls=200, **CASES
    )
    assert report.ok, report


def test_eager_rounds_each_step_to_bfloat16():
    report = quantfuzz.compare("per_token_quant", eager, compiled, tensors="torch", max_calls=50, **CASES)
    print(report)
    assert "per_token_quant/scale" in [finding.key for finding in report.findings]
