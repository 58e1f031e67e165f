"""Quantizes a language model with torchao and with compressed-tensors, and verifies all that they store."""

import copy
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from check_compressed_tensors import observe
from compressed_tensors.compressors import ModelCompressor
from compressed_tensors.compressors.pack_quantized.helpers import unpack_from_int32
from compressed_tensors.quantization import (
    QuantizationConfig,
    apply_quantization_config,
    preset_name_to_scheme,
)
from compressed_tensors.quantization.utils import generate_gparam
from torchao.prototype.mx_formats import NVFP4WeightOnlyConfig
from torchao.quantization import IntxWeightOnlyConfig, MappingType, PerGroup, quantize_
from transformers import AutoModelForCausalLM

import quantfuzz

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GROUP = 64  # The usual 128 does not divide this model's 576 columns.


@dataclass(frozen=True)
class Stored:
    """One layer's stored codes, scales and any zero points, and the call that should give them."""

    op: str
    recipe: str | dict[str, Any]
    outputs: tuple[Any, ...]
    call: dict[str, Any]

    @property
    def tile(self) -> int:
        return 16 if self.op == "nvfp4" else GROUP

    def verify(self, weight: Any, outputs: tuple[Any, ...]) -> quantfuzz.Report:
        return quantfuzz.verify(self.op, outputs, recipe=self.recipe, x=weight, **self.call)


def linear_layers(model: Any) -> list[Any]:
    return [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]


def torchao_nvfp4(model: Any) -> Iterator[Stored]:
    quantize_(model, NVFP4WeightOnlyConfig())
    for layer in linear_layers(model):
        weight = layer.weight
        call = {"global_scale": weight.per_tensor_scale.reshape(1), "scale_layout": "swizzled"}
        yield Stored("nvfp4", "torchao-nvfp4", (weight.qdata, weight.scale.flatten()), call)


def torchao_int4(model: Any) -> Iterator[Stored]:
    quantize_(model, IntxWeightOnlyConfig(torch.int4, PerGroup(GROUP), MappingType.ASYMMETRIC))
    # This workflow leaves `eps` at its default, the smallest normal number of the weight's dtype.
    recipe = {"base": "torchao-affine", "scale_floor": torch.finfo(torch.bfloat16).smallest_normal}
    call = {"y_dtype": "int4", "block": [1, GROUP], "scale_dtype": "bfloat16", "symmetric": False}
    for layer in linear_layers(model):
        weight = layer.weight
        yield Stored("dynamic_quant", recipe, (weight.qdata, weight.scale, weight.zero_point.float()), call)


def compress(model: Any, scheme: Any) -> None:
    """Min-max calibration, which llm-compressor does for most users, and then the checkpoint's packing."""
    apply_quantization_config(model, QuantizationConfig(config_groups={"weights": scheme}))
    for layer in linear_layers(model):
        has_global_scale = hasattr(layer, "weight_global_scale")
        global_scale = generate_gparam(*layer.weight.aminmax()) if has_global_scale else None
        for name, value in observe(layer.weight, scheme.weights, global_scale).items():
            if hasattr(layer, name):
                getattr(layer, name).copy_(value)
    ModelCompressor.from_pretrained_model(model).compress_model(model)


def compressed_tensors_nvfp4(model: Any) -> Iterator[Stored]:
    compress(model, preset_name_to_scheme("NVFP4A16", ["Linear"]))
    for layer in linear_layers(model):
        call = {"global_scale": layer.weight_global_scale}
        yield Stored("nvfp4", "compressed-tensors", (layer.weight_packed, layer.weight_scale), call)


def compressed_tensors_int4(model: Any) -> Iterator[Stored]:
    scheme = preset_name_to_scheme("W4A16_ASYM", ["Linear"])
    scheme.weights.group_size = GROUP
    compress(model, scheme)
    call = {
        "y_dtype": "int4",
        "block": [1, GROUP],
        "scale_dtype": "bfloat16",
        "symmetric": False,
        "layout": "row_words",
    }
    for layer in linear_layers(model):
        # dynamic_quant's offsets are float32, so the packed zero points are widened for it.
        zero_point = unpack_from_int32(layer.weight_zero_point, 4, layer.weight_scale.shape, packed_dim=0)
        outputs = (layer.weight_packed, layer.weight_scale, zero_point.float())
        yield Stored("dynamic_quant", "compressed-tensors", outputs, call)


def notices_each_flipped_bit(stored: Stored, weight: Any) -> bool:
    for number, output in enumerate(stored.outputs):
        damaged = output.clone(memory_format=torch.contiguous_format)
        damaged.view(torch.uint8).view(-1)[0] ^= 1
        if stored.verify(weight, (*stored.outputs[:number], damaged, *stored.outputs[number + 1 :])).ok:
            return False
    return True


def is_right(model: Any, workflow: Callable[[Any], Iterator[Stored]]) -> bool:
    start = time.monotonic()
    weights = [layer.weight for layer in linear_layers(model)]
    layers = list(zip(workflow(copy.deepcopy(model)), weights, strict=True))
    quantized = time.monotonic()
    reports = [stored.verify(weight, stored.outputs) for stored, weight in layers]
    verified = time.monotonic()
    for report in reports:
        if not report.ok:
            print(report)

    # Each tile has one scale, and may have one zero point. A pass counts only if verify judged all of them.
    codes = sum(weight.numel() for weight in weights)
    scales = codes // layers[0][0].tile
    zero_points = scales if len(layers[0][0].outputs) == 3 else 0
    counts = [report.data["operators"][0]["elements"] for report in reports]
    checked, unspecified = (sum(each[key] for each in counts) for key in ("checked", "unspecified"))
    noticed = notices_each_flipped_bit(*layers[0])
    print(
        f"{workflow.__name__}: {sum(report.ok for report in reports)} of {len(reports)} layers pass",
        f"  stored: {codes:,} codes, {scales:,} scales, {zero_points:,} zero points",
        f"  checked: {checked:,} elements, and {unspecified:,} unspecified",
        f"  a flipped bit in each output: {'noticed' if noticed else 'MISSED'}",
        f"  {quantized - start:.1f} s to quantize, {verified - quantized:.1f} s to verify",
        sep="\n",
    )
    return all(reports) and noticed and unspecified == 0 and checked == codes + scales + zero_points


def main() -> int:
    torch.set_grad_enabled(False)
    # The output layer is left out, as is usual: it shares its weight with the embedding.
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16).model
    workflows = (torchao_nvfp4, torchao_int4, compressed_tensors_nvfp4, compressed_tensors_int4)
    results = [is_right(model, workflow) for workflow in workflows]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
