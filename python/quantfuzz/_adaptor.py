"""A Python function as a subject of the engine."""

import inspect
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import Attrs, Only, Operator, filter_clauses, meaning_of_uint8, word
from quantfuzz._arrays import (
    Array,
    OutputTypes,
    Packed,
    Stored,
    WrongOutput,
    pack_outputs,
    stored_elements,
    unpack,
)

Kernel: TypeAlias = Callable[..., Any]
_Reply: TypeAlias = tuple[int, str, list[Packed]]
_MAX_MESSAGE_CHARACTERS = 400


class Unsupported(Exception):
    """Raise it from a kernel to skip a case."""


def _parameters(kernel: Kernel) -> tuple[set[str] | None, set[str]]:
    """The keywords that the kernel takes (None for any), and those that it cannot do without."""
    try:
        parameters = inspect.signature(kernel).parameters.values()
    except ValueError:  # Some compiled functions have no signature.
        return None, set()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return None if takes_any else {p.name for p in named}, {p.name for p in named if p.default is p.empty}


def _describe(error: BaseException) -> str:
    text = " ".join("".join(traceback.format_exception_only(error)).split())[:_MAX_MESSAGE_CHARACTERS]
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    # A kernel may raise one object again and again, and its traceback would grow each time.
    error.__traceback__ = None
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"raised {text}{place}".encode(errors="replace").decode()


def _is_unchanged(array: Array, stored: Stored) -> bool:
    return array.shape == stored[1] and array.tobytes() == stored_elements(stored).tobytes()


class KernelAdaptor:
    """The engine reads the public attributes, and calls the object once for each call of the kernel."""

    def __init__(self, op: str, kernel: Kernel, only: Only, validation: str, isolated: bool) -> None:
        if not callable(kernel):
            raise TypeError(f"the kernel must be callable, not {type(kernel).__name__}")
        if validation not in ("none", "refuses"):
            raise ValueError(f"validation is {validation!r}, and must be 'none' or 'refuses'")
        clauses = filter_clauses(only)
        self._operator = Operator.named(op, " ".join(clauses))
        self._kernel = kernel
        self._takes, self._needs = _parameters(kernel)
        self._check_signature()
        name = str(getattr(kernel, "__name__", ""))
        self.name = name if name.isidentifier() else "kernel"
        self.op = self._operator.name
        self.version = self._operator.version
        self.filter = " ".join(self._narrowed(clauses))
        self.refuses = validation == "refuses"
        self.isolated = isolated

    def _accepts(self, keyword: str) -> bool:
        return self._takes is None or keyword in self._takes

    def _check_signature(self) -> None:
        op = self._operator
        offered = [*op.inputs, *op.defaults]
        problems = [f"needs {name!r}" for name in sorted(self._needs.difference(offered))]
        problems += [
            f"does not take {n!r}" for n, optional in op.inputs.items() if not (optional or self._accepts(n))
        ]
        if problems:
            raise TypeError(
                f"the kernel {' and '.join(problems)}; {op.name} passes {', '.join(offered)} by keyword"
            )

    def _narrowed(self, clauses: list[str]) -> list[str]:
        """What the kernel has no parameter for stays at its default, unless `only` says otherwise."""
        op = self._operator
        defaults = {**{name: None for name, optional in op.inputs.items() if optional}, **op.defaults}
        for name, _, values in (clause.partition("=") for clause in clauses):
            if name in op.inputs and not self._accepts(name) and values != "none":
                raise ValueError(f"only asks for {name}={values}, and the kernel does not take {name!r}")
        settled = {"y_dtype", *(clause.partition("=")[0] for clause in clauses)}
        # A `zero_point` parameter would never get a value, so the run would pass without testing offsets.
        if "offset" not in settled and not self._accepts("offset") and self._accepts("zero_point"):
            raise TypeError("the kernel takes 'zero_point': call it 'offset', or say only={'offset': None}")
        return clauses + [
            f"{k}={word(v)}" for k, v in defaults.items() if k not in settled and not self._accepts(k)
        ]

    def keywords(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """What the kernel is given for this call."""
        absent = {name: None for name in self._needs if name not in call}
        return {name: value for name, value in call.items() if self._accepts(name)} | absent

    def __call__(
        self, inputs: dict[str, Stored], addresses: dict[str, int], attrs: Attrs, outputs: OutputTypes | None
    ) -> _Reply:
        """`outputs` is None for a call that the kernel must refuse."""
        # uint8 and hifloat8 both arrive as uint8, so skip a case that needs the kernel to tell them apart.
        for name, (dtype, *_) in inputs.items():
            if dtype in ("uint8", "hifloat8") and dtype != meaning_of_uint8(self._operator, name):
                return _engine.UNSUPPORTED, "", []
        arrays = {name: unpack(stored, addresses[name]) for name, stored in inputs.items()}
        reply = self._run(arrays, attrs, outputs)
        if self.isolated:  # The worker is killed at the end, which would lose buffered output.
            sys.stdout.flush()
        for name, stored in inputs.items():
            if not _is_unchanged(arrays[name], stored):
                return _engine.INPUT_MODIFIED, f"changed its input {name}", []
        return reply

    def _run(self, arrays: dict[str, Array], attrs: Attrs, outputs: OutputTypes | None) -> _Reply:
        try:
            # Overflow and NaN are the point of many cases, and pytest may turn NumPy's warnings into errors.
            with np.errstate(all="ignore"):
                result = self._kernel(**self.keywords(arrays | attrs))
        except Unsupported:
            return _engine.UNSUPPORTED, "", []
        except BaseException as error:
            if not (self.isolated or isinstance(error, Exception | SystemExit)):
                raise  # Ctrl-C, or a test runner's control flow, such as pytest.skip().
            refused = self.refuses and isinstance(error, ValueError | RuntimeError)
            return _engine.REFUSED if refused else _engine.FAILED, _describe(error), []
        if outputs is None:
            return _engine.OK, "", []
        try:
            return _engine.OK, "", pack_outputs(result, outputs)
        except WrongOutput as error:
            return _engine.FAILED, str(error), []
        except Exception as error:
            return _engine.FAILED, f"reading its result {_describe(error)}", []
