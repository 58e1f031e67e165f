"""Each preset of docs/recipes.md as its changes to `ascend`."""

_ONNX = {
    "antiquant_intermediate": "unspecified", "offset_order": "after_rounding", "antiquant_offset": "subtract",
    "float16_overflow": "plain", "integer_nan": "unspecified", "float_nan": "nan", "flush": "none",
    "token_scale": "unspecified", "zero_row": "unspecified", "amax_nan": "unspecified", "offsets": "codes",
    "offset_form": "zero_point",
}  # fmt: skip
_EAGER = {
    "peak_code": "half_range",
    "scale_intermediate": "x_dtype",
    "intermediate": "scale_dtype",
    "tiles": "finite",
}
# The name, its base, and the changes to that.
_ROWS = [
    ("onnx", "ascend", _ONNX),
    ("ieee", "onnx", {"token_scale": "divide", "zero_row": "unguarded", "amax_nan": "propagate",
                      "antiquant_intermediate": "float32", "offsets": "any"}),
    ("onnx-dynamic", "ieee", {"zero_row": "scale_one", "tiles": "normal"}),
    ("ocp-mx", "ieee", {"tiles": "finite"}),
    ("torchao-mx-floor", "ieee", {"scales": "positive", "antiquant_intermediate": "y_dtype"}),
    ("torchao-mx-ceil", "torchao-mx-floor", {"exponent": "ceil"}),
    ("torchao-mx-even", "torchao-mx-floor", {"exponent": "rounded"}),
    ("torchao-mx-rceil", "torchao-mx-floor", {"exponent": "ratio_ceil"}),
    ("torchao-nvfp4", "ieee", {"division": "reciprocal", "global_scale": "multiply_folded",
                               "scale_floor": 2**-6, "scales": "positive"}),
    ("torchao-affine", "ieee", _EAGER | {"division": "reciprocal", "scale_floor": 2**-23,
                                         "antiquant_intermediate": "y_dtype"}),
    ("torchao-float8", "ieee", {"scale_intermediate": "x_dtype"}),
    ("ggml-q8_0", "ieee", {"division": "reciprocal", "token_codes": "unrounded", "zero_row": "times_zero",
                           "ties": "away", "tiles": "normal"}),
    ("ggml-q8_0-simd", "ggml-q8_0", {"token_codes": "amax", "ties": "even"}),
    ("ggml-q4_0", "ggml-q8_0", {"peak_code": "lowest", "ties": "add_half",
                                "offset_order": "before_rounding"}),
    ("ggml-q4_1", "ggml-q8_0", {"offset_form": "minimum", "ties": "add_half"}),
    ("ggml-mxfp4", "ocp-mx", {"float_ties": "toward_zero", "negative_zero": "never", "scales": "positive"}),
    ("compressed-tensors", "ieee", _EAGER | {"exponent": "seven_quarters", "global_scale": "divide",
                                             "offset_order": "before_rounding", "zero_row": "scale_epsilon",
                                             "negative_zero": "add_zero",
                                             "antiquant_intermediate": "scale_dtype"}),
    ("bitsandbytes-nf4", "ieee", {"division": "reciprocal", "zero_row": "times_zero", "tiles": "normal"}),
    ("vllm-group", "ieee", {"amax_floor": 1e-10, "amax_nan": "ignore", "ties": "truncate",
                            "integer_nan": "lowest", "float_nan": "unspecified"}),
    ("vllm-group-ue8m0", "vllm-group", {"exponent": "ratio_ceil", "scale_floor": 1e-10, "tiles": "finite"}),
    ("vllm-group-triton", "vllm-group", {"quotient": "two_ulp", "tiles": "finite"}),
    ("vllm-nvfp4", "ieee", {"token_scale": "reciprocal", "division": "reciprocal", "quotient": "one_ulp",
                            "global_scale": "divide_reciprocal", "flush": "divide", "zero_row": "times_zero",
                            "tiles": "finite"}),
]  # fmt: skip

PRESETS = {"ascend": {}}
for name, base, changes in _ROWS:
    PRESETS[name] = PRESETS[base] | changes
