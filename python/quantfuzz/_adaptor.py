"""A Python function as a subject of the engine."""

import inspect
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import DEFAULT_RECIPE, LAYOUT_KEYS, Attrs, Only, Operator, Recipe, filter_text, word
from quantfuzz._arrays import (
    CODE_DTYPES,
    Array,
    OutputTypes,
    Packed,
    Shape,
    Stored,
    WrongOutput,
    pack_outputs,
    stored_elements,
    unpack,
)
from quantfuzz._time_limit import TimedOut, call_within

Kernel: TypeAlias = Callable[..., Any]
_Reply: TypeAlias = tuple[int, str, tuple[int, dict[str, Packed]] | None]
_MAX_MESSAGE_CHARACTERS = 400
# The logical x's dtype and shape, which its array may not show. Only a kernel that names them gets them.
_ON_REQUEST = ("x_dtype", "x_shape")


class Unsupported(Exception):
    """Raise it from a kernel to decline a case. The report shows its message."""


def _parameters(kernel: Kernel) -> tuple[set[str], set[str], bool]:
    """The keywords that the kernel names, those that it cannot do without, and whether it takes any other."""
    try:
        parameters = inspect.signature(kernel).parameters.values()
    except ValueError:  # Some compiled functions have no signature.
        return set(), set(), True
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return {p.name for p in named}, {p.name for p in named if p.default is p.empty}, takes_any


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_MAX_MESSAGE_CHARACTERS].encode(errors="replace").decode()


def _describe(error: BaseException) -> str:
    text = _one_line("".join(traceback.format_exception_only(error)))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    # A kernel may raise one object again and again, and its traceback would grow each time.
    error.__traceback__ = None
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"raised {text}{place}".encode(errors="replace").decode()


def _is_unchanged(array: Array, stored: Stored) -> bool:
    return array.shape == stored[1] and array.tobytes() == stored_elements(stored).tobytes()


class KernelAdaptor:
    """The engine reads the public attributes, and calls the object once for each call of the kernel."""

    def __init__(
        self,
        op: str,
        kernel: Kernel,
        only: Only,
        validation: str,
        isolated: bool,
        has_timeout: bool,
        recipe: Recipe = DEFAULT_RECIPE,
    ) -> None:
        if not callable(kernel):
            raise TypeError(f"the kernel must be callable, not {type(kernel).__name__}")
        if validation not in ("none", "refuses"):
            raise ValueError(f"validation is {validation!r}, and must be 'none' or 'refuses'")
        self._kernel = kernel
        self._named, self._needs, self._takes_any = _parameters(kernel)
        self._operator = Operator.named(op, filter_text(only), recipe)
        # A parameter without a default asks for the version that has it. One with a default may be the kernel's own.
        if self._needs.difference(self._offered()):
            latest = Operator.named(op, filter_text(only), recipe, _engine.LATEST_CONTRACT)
            if self._needs.intersection([*latest.inputs, *latest.defaults, "x_dtype"]).difference(
                self._offered()
            ):
                self._operator = latest
        self._check_signature()
        name = str(getattr(kernel, "__name__", ""))
        self.name = name if name.isidentifier() else "kernel"
        self.op = self._operator.name
        self.version = self._operator.version
        self.recipe = self._operator.recipe
        self.filter = " ".join([self._operator.filter, *self._implied_clauses()])
        self.layouts = {key: value for key, value in self._operator.clauses.items() if key in LAYOUT_KEYS}
        self.refuses = validation == "refuses"
        self.isolated = isolated
        self.stops_slow_calls = has_timeout and not isolated
        self.meaning_of_bytes = self._byte_codes()

    def _accepts(self, keyword: str) -> bool:
        return self._takes_any or keyword in self._named

    def _hidden_inputs(self) -> set[str]:
        """The inputs that a kernel need not take: those inside ggml blocks, and an offset that is fixed."""
        clauses = self._operator.clauses
        hidden = {"scale", "offset"} if clauses.get("layout") == "ggml" else set()
        return hidden | ({"offset"} if "zero_point" in clauses else set())

    def _offered(self) -> list[str]:
        op = self._operator
        inputs = [
            name
            for name in op.inputs
            if op.clauses.get("layout") != "ggml" or name not in self._hidden_inputs()
        ]
        return [*inputs, *op.defaults, *(_ON_REQUEST if op.version > 1 else ())]

    def _check_signature(self) -> None:
        op = self._operator
        offered = self._offered()
        problems = [f"needs {name!r}" for name in sorted(self._needs.difference(offered))]
        required = [name for name, optional in op.inputs.items() if not optional and name in offered]
        if op.name == "dynamic_quant" and not {"block", "granularity", "layout"}.intersection(op.clauses):
            required.append("block")
        problems += [f"does not take {name!r}" for name in required if not self._accepts(name)]
        if problems:
            raise TypeError(
                f"the kernel {' and '.join(problems)}; {op.name} passes {', '.join(offered)} by keyword"
            )

    def _implied_clauses(self) -> list[str]:
        """What the kernel has no parameter for stays at its default, unless `only` says otherwise."""
        op = self._operator
        defaults = {**{name: None for name, optional in op.inputs.items() if optional}, **op.defaults}
        for name, values in op.clauses.items():
            absent = values in ("none", "false") or name in self._hidden_inputs()
            if name in op.inputs and not self._accepts(name) and not absent:
                raise ValueError(f"only asks for {name}={values}, and the kernel does not take {name!r}")
        settled = {"y_dtype", *op.clauses}
        if op.name == "dynamic_quant" or op.clauses.get("layout") == "ggml":
            settled.add("block")
        # A `zero_point` parameter would never get a value, so the run would pass without testing offsets.
        if "offset" not in settled and not self._accepts("offset") and self._accepts("zero_point"):
            raise TypeError("the kernel takes 'zero_point': call it 'offset', or say only={'offset': None}")
        clauses = [f"{k}={word(v)}" for k, v in defaults.items() if k not in settled and not self._accepts(k)]
        if "block" in self._needs and not settled.intersection(("block", "granularity")):
            clauses.append("granularity=tile")
        return clauses

    def _byte_codes(self) -> str | None:
        """The one dtype of x that the kernel can take an array of uint8 for; None if it is told the dtype."""
        if self.version == 1:
            return "hifloat8" if self.op == "antiquant" else "uint8"
        if "x_dtype" in self._named:
            return None
        allowed = [_engine.dtype_name(each) for each in self._operator.clauses.get("x", "uint8").split(",")]
        return next((each for each in ("uint8", "nf4", "hifloat8") if each in allowed), "uint8")

    def keywords(self, call: Mapping[str, Any], x_type: tuple[Any, Any]) -> dict[str, Any]:
        """What the kernel is given for this call. `x_type` is the dtype and the shape of the logical x."""
        absent = {name: None for name in self._needs if name not in call}
        given = {name: value for name, value in call.items() if self._accepts(name)} | absent
        if self.version > 1:
            given |= {
                key: value for key, value in zip(_ON_REQUEST, x_type, strict=True) if key in self._named
            }
        return given

    def __call__(
        self,
        inputs: dict[str, Stored],
        addresses: dict[str, int],
        attrs: Attrs,
        forms: list[OutputTypes],
        x_type: tuple[str, Shape],
        time_limit: float,
    ) -> _Reply:
        """There are no `forms` for a call that the kernel must refuse. A `time_limit` of 0 is none."""
        # uint8, hifloat8 and nf4 all arrive as uint8, so skip a case that needs the kernel to tell them apart.
        if x_type[0] in ("uint8", *CODE_DTYPES) and self.meaning_of_bytes not in (None, x_type[0]):
            return _engine.UNSUPPORTED, f"it needs a parameter x_dtype to know that x is {x_type[0]}", None
        arrays = {name: unpack(stored, addresses[name]) for name, stored in inputs.items()}
        reply = self._run(self.keywords(arrays | attrs, x_type), forms, time_limit)
        if self.isolated:  # The worker is killed at the end, which would lose buffered output.
            sys.stdout.flush()
        for name, stored in inputs.items():
            if not _is_unchanged(arrays[name], stored):
                return _engine.INPUT_MODIFIED, f"changed its input {name}", None
        return reply

    def _run(self, keywords: dict[str, Any], forms: list[OutputTypes], time_limit: float) -> _Reply:
        try:
            # Overflow and NaN are the point of many cases, and pytest may turn NumPy's warnings into errors.
            with np.errstate(all="ignore"):
                if time_limit:
                    result = call_within(lambda: self._kernel(**keywords), time_limit)
                else:
                    result = self._kernel(**keywords)
        except Unsupported as reason:
            reason.__traceback__ = None
            return _engine.UNSUPPORTED, _one_line(str(reason)), None
        except TimedOut:
            return _engine.HUNG, "", None
        except BaseException as error:
            if not (self.isolated or isinstance(error, Exception | SystemExit)):
                raise  # Ctrl-C, or a test runner's control flow, such as pytest.skip().
            refused = self.refuses and isinstance(error, ValueError | RuntimeError)
            return _engine.REFUSED if refused else _engine.FAILED, _describe(error), None
        if not forms:
            return _engine.OK, "", None
        try:
            return _engine.OK, "", pack_outputs(result, forms)
        except WrongOutput as error:
            return _engine.FAILED, str(error), None
        except Exception as error:
            return _engine.FAILED, f"reading its result {_describe(error)}", None
