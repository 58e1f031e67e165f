"""What a Python kernel's parameters say about the cases that it takes."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from quantfuzz import _engine
from quantfuzz._arguments import LAYOUT_KEYS, Operator, Recipe, word

Kernel: TypeAlias = Callable[..., Any]
# The logical x's dtype and shape, which its array may not show. Only a kernel that names them gets them.
_ON_REQUEST = ("x_dtype", "x_shape")


def _parameters(kernel: Kernel) -> tuple[set[str], set[str], bool]:
    """The keywords that the kernel names, those that it cannot do without, and whether it takes any other."""
    try:
        parameters = inspect.signature(kernel).parameters.values()
    except ValueError:  # Some compiled functions have no signature.
        return set(), set(), True
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return {p.name for p in named}, {p.name for p in named if p.default is p.empty}, takes_any


class Signature:
    def __init__(self, op: str, kernel: Kernel, only: str, recipe: Recipe, at_least: int) -> None:
        if not callable(kernel):
            raise TypeError(f"the kernel must be callable, not {type(kernel).__name__}")
        self._named, self._needs, self._takes_any = _parameters(kernel)
        self.takes_out = "out" in self._needs
        self._needs.discard("out")
        self.operator = Operator.named(op, only, recipe, at_least)
        # A parameter without a default asks for the version that has it.
        # One with a default may be the kernel's own.
        if self._needs.difference(self._offered()):
            latest = Operator.named(op, only, recipe, _engine.LATEST_CONTRACT)
            if self._needs.intersection([*latest.inputs, *latest.defaults, "x_dtype"]).difference(
                self._offered()
            ):
                self.operator = latest
        self._check()

    def _accepts(self, keyword: str) -> bool:
        return self._takes_any or keyword in self._named

    def _hidden_inputs(self) -> set[str]:
        """The inputs that a kernel need not take: those inside ggml blocks, and an offset that is fixed."""
        clauses = self.operator.clauses
        hidden = {"scale", "offset"} if clauses.get("layout") == "ggml" else set()
        return hidden | ({"offset"} if "zero_point" in clauses else set())

    def _offered(self) -> list[str]:
        op = self.operator
        inputs = [
            name
            for name in op.inputs
            if op.clauses.get("layout") != "ggml" or name not in self._hidden_inputs()
        ]
        return [*inputs, *op.defaults, *(_ON_REQUEST if op.version > 1 else ())]

    def _check(self) -> None:
        op = self.operator
        offered = self._offered()
        problems = [f"needs {name!r}" for name in sorted(self._needs.difference(offered))]
        required = [name for name, optional in op.inputs.items() if not optional and name in offered]
        if "symmetric" in op.defaults and not {"block", "granularity", "layout"}.intersection(op.clauses):
            required.append("block")
        problems += [f"does not take {name!r}" for name in required if not self._accepts(name)]
        if problems:
            raise TypeError(
                f"the kernel {' and '.join(problems)}; {op.name} passes {', '.join(offered)} by keyword"
            )

    def implied_clauses(self) -> list[str]:
        """What the kernel has no parameter for stays at its default, unless `only` says otherwise."""
        op = self.operator
        defaults = {**{name: None for name, optional in op.inputs.items() if optional}, **op.defaults}
        for name, values in op.clauses.items():
            absent = values in ("none", "false") or name in self._hidden_inputs()
            if name in op.inputs and not self._accepts(name) and not absent:
                raise ValueError(f"only asks for {name}={values}, and the kernel does not take {name!r}")
        settled = {"y_dtype", *op.clauses}
        if "symmetric" in op.defaults or op.clauses.get("layout") == "ggml":
            settled.add("block")
        # A `zero_point` parameter would never get a value, so the run would pass without testing offsets.
        if "offset" not in settled and not self._accepts("offset") and self._accepts("zero_point"):
            raise TypeError("the kernel takes 'zero_point': call it 'offset', or say only={'offset': None}")
        clauses = [f"{k}={word(v)}" for k, v in defaults.items() if k not in settled and not self._accepts(k)]
        if "block" in self._needs and not settled.intersection(("block", "granularity")):
            clauses.append("granularity=tile")
        return clauses

    def byte_codes(self) -> str | None:
        """The one dtype of x that the kernel can take an array of uint8 for; None if it is told the dtype."""
        if self.operator.version == 1:
            return "hifloat8" if self.operator.name == "antiquant" else "uint8"
        if "x_dtype" in self._named:
            return None
        allowed = [_engine.dtype_name(each) for each in self.operator.clauses.get("x", "uint8").split(",")]
        return next((each for each in ("uint8", "nf4", "hifloat8") if each in allowed), "uint8")

    def keywords(self, call: Mapping[str, Any], x_type: tuple[Any, Any]) -> dict[str, Any]:
        """What the kernel is given for this call. `x_type` is the dtype and the shape of the logical x."""
        absent = {name: None for name in self._needs if name not in call}
        given = {name: value for name, value in call.items() if self._accepts(name)} | absent
        if self.operator.version > 1:
            given |= {
                key: value for key, value in zip(_ON_REQUEST, x_type, strict=True) if key in self._named
            }
        return given

    def hidden_terms(self) -> str:
        """The terms of the filter that the parameters do not show, and that a replay therefore needs."""
        op = self.operator
        keys = {*LAYOUT_KEYS, "zero_point", *(key for key in op.defaults if not self._accepts(key))} - {
            "y_dtype"
        }
        if op.version > 1:
            keys |= {"granularity", "x"}
        return " ".join(f"{key}={values}" for key, values in op.clauses.items() if key in keys)
