"""max_calls and shapes."""

import numpy as np
import pytest
from token_kernels import check, kinds, per_token, reproduces

import quantfuzz


def recording(calls, kernel=per_token):
    def recorded(x):
        calls.append((x.shape, x.tobytes()))
        return kernel(x)

    return recorded


def first_4096(x):
    return per_token(x, columns=4096)


def drops_tail(x):
    y, scale = per_token(x)
    y[..., x.shape[-1] // 1024 * 1024 or x.shape[-1] :] = 0
    return y, scale


def grid_of_16_bits(x):
    y, scale = per_token(x)
    y.reshape(-1, x.shape[-1])[65535:] = 0
    return y, scale


def test_a_budget_is_kept_and_reproducible_on_few_shapes():
    runs = [[], [], []]
    for calls, seed in zip(runs, (1, 1, 2), strict=True):
        assert check(recording(calls), max_calls=200, seed=seed).ok
    assert len(runs[0]) == 200
    assert runs[0] == runs[1] != runs[2]
    assert len({shape for shape, _ in runs[0]}) <= 20


@pytest.mark.parametrize("kernel", [first_4096, drops_tail, grid_of_16_bits])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_first_ten_calls_reach_long_rows_and_tall_matrices(kernel, seed):
    assert check(kernel, max_calls=10, seed=seed).findings


def test_a_declining_kernel_keeps_to_the_budget():
    def halves_only(x):
        if x.dtype != np.float16:
            raise quantfuzz.Unsupported("float16 only")
        return per_token(x)

    calls = []
    report = check(recording(calls, halves_only), max_calls=200)
    assert report.ok, report
    assert len(calls) <= 200
    assert report.passed > 100


def test_a_handful_of_calls_is_no_pass_and_a_budget_is_not_strict():
    assert "next to nothing" in check(per_token, max_calls=3).errors[0]
    assert not check(per_token, strict=True).ok


def test_only_listed_shapes_are_sent_while_shrinking_too():
    calls = []
    shapes = [(33, 14336), (1, 7168)]
    (finding,) = check(recording(calls, first_4096), shapes=shapes).findings
    assert {shape for shape, _ in calls} == set(shapes)
    assert finding.call["x"].shape == (1, 7168)
    assert len(finding.reproducer) < 400
    assert reproduces(finding, recorded=first_4096)


def test_one_large_shape_still_gives_a_short_reproducer():
    (finding,) = check(first_4096, shapes=[(33, 14336)], max_calls=12).findings
    assert len(finding.reproducer) < 400


def test_listed_shapes_need_no_budget_and_one_that_cannot_run_is_named():
    report = check(per_token, {"row_multiple": 4}, shapes=[(2, 8), (2, 3, 4), (2, 7)], max_calls=None)
    assert report.ok, report
    assert report.warnings == ["per_token_quant: no case of shape [2,7] was checked"]
    assert kinds(check(lambda x: per_token(x, rounding=np.trunc), shapes=[(2, 8)], max_calls=None)) == {
        "rounding"
    }


@pytest.mark.parametrize(
    ("keywords", "complaint"),
    [
        ({"max_calls": 0}, "max_calls is 0"),
        ({"shapes": (1, 7168)}, "must be a list of shapes"),
        ({"shapes": []}, "at least one shape"),
        ({"shapes": [(1, -8)]}, "negative"),
        ({"shapes": [(2**20, 2**20)]}, "at most 2"),
        ({"tensors": "jax"}, "must be 'numpy' or 'torch'"),
        ({"device": "cuda"}, "needs tensors='torch'"),
        ({"findings": __file__}, "must be a folder"),
        ({"recipe": None}, "identify gives when no recipe fits"),
    ],
)
def test_a_bad_keyword_is_named(keywords, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        check(per_token, **keywords)
