"""A Python function as a subject of the engine."""

import sys
import traceback
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import LAYOUT_KEYS, Attrs, Recipe
from quantfuzz._arrays import CODE_DTYPES, OutputTypes, Packed, Shape, Stored, WrongOutput, pack_outputs
from quantfuzz._memory import Input, Output, Place
from quantfuzz._settings import RunSettings
from quantfuzz._signature import Kernel, Signature
from quantfuzz._spawn import Spawned
from quantfuzz._time_limit import TimedOut, call_within

_Reply: TypeAlias = tuple[int, str, tuple[int, dict[str, Packed]] | None]
_MAX_MESSAGE_CHARACTERS = 400


class Unsupported(Exception):
    """Raise it from a kernel to decline a case. The report shows its message."""


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_MAX_MESSAGE_CHARACTERS].encode(errors="replace").decode()


def _describe(error: BaseException) -> str:
    text = _one_line("".join(traceback.format_exception_only(error)))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    # A kernel may raise one object again and again, and its traceback would grow each time.
    error.__traceback__ = None
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"raised {text}{place}".encode(errors="replace").decode()


def one_or_tuple(outputs: list[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


class KernelAdaptor:
    """The engine reads the public attributes, and calls the object once for each call of the kernel."""

    def __init__(
        self,
        op: str,
        kernel: Kernel,
        only: str,
        recipe: Recipe,
        settings: RunSettings,
        validation: str = "none",
        at_least: int = 1,
    ) -> None:
        if validation not in ("none", "refuses"):
            raise ValueError(f"validation is {validation!r}, and must be 'none' or 'refuses'")
        self._kernel = kernel
        self.signature = Signature(op, kernel, only, recipe, at_least)
        operator = self.signature.operator
        name = str(getattr(kernel, "__name__", ""))
        self.name = name if name.isidentifier() else "kernel"
        self.op, self.version, self.recipe = operator.name, operator.version, operator.recipe
        self.filter = " ".join([operator.filter, *self.signature.implied_clauses()])
        self.hidden_terms = self.signature.hidden_terms()
        self.layouts = {key: value for key, value in operator.clauses.items() if key in LAYOUT_KEYS}
        self.refuses = validation == "refuses"
        self.library = settings.library
        self.isolated = settings.isolation != "none"
        self.spawns = settings.isolation == "spawn"
        self.stops_slow_calls = settings.has_timeout and not self.isolated
        self.meaning_of_bytes = self.signature.byte_codes()
        self.spoiled_device = False
        self._spawned: Spawned | None = None
        if self.spawns:
            self._spawned = Spawned(self)

    def spawn(self) -> str:
        assert self._spawned is not None
        return self._spawned.start()

    def replay_command(self, path: str) -> str:
        keywords = {"tensors": self.library.name, "device": self.library.device}
        rest = "".join(
            f", {key}={value!r}" for key, value in keywords.items() if value not in ("numpy", "cpu")
        )
        return f"quantfuzz.replay({path!r}, {self.name}{rest})"

    def __call__(self, *arguments: Any) -> _Reply:
        reply: _Reply = self._call(*arguments) if self._spawned is None else self._spawned.call(*arguments)
        return reply

    def _call(
        self,
        stored: dict[str, Stored],
        places: dict[str, Place],
        attrs: Attrs,
        forms: list[OutputTypes],
        valid: bool,
        x_type: tuple[str, Shape],
        poison: int,
        fill: int,
        time_limit: float,
    ) -> _Reply:
        """A `time_limit` of 0 is none."""
        # uint8, hifloat8 and nf4 all arrive as uint8, so skip a case that depends on which it is.
        if x_type[0] in ("uint8", *CODE_DTYPES) and self.meaning_of_bytes not in (None, x_type[0]):
            return _engine.UNSUPPORTED, f"it needs a parameter x_dtype to know that x is {x_type[0]}", None
        inputs = {name: Input(self.library, each, places[name], poison) for name, each in stored.items()}
        keywords = self.signature.keywords(
            {name: each.tensor for name, each in inputs.items()} | attrs, x_type
        )
        outputs = {}
        if self.signature.takes_out:
            outputs = {name: Output(self.library, *form, fill) for name, form in forms[0].items()}
            keywords["out"] = one_or_tuple([each.tensor for each in outputs.values()])
        try:
            reply = self._run(keywords, outputs, forms if valid else [], time_limit)
            changed = [name for name, each in inputs.items() if not each.is_unchanged()]
        except Exception as error:  # A device reports an error of the kernel's at the next copy.
            reply, changed = (_engine.FAILED, f"reading its result {_describe(error)}", None), []
        if reply[0] in (_engine.FAILED, _engine.REFUSED) and not self.library.is_usable():
            self.spoiled_device = True
            reply = _engine.FAILED, reply[1], None
        if self.isolated:  # The worker is killed at the end, which would lose buffered output.
            sys.stdout.flush()
        return (_engine.INPUT_MODIFIED, f"changed its input {changed[0]}", None) if changed else reply

    def _run(
        self,
        keywords: dict[str, Any],
        outputs: dict[str, Output],
        forms: list[OutputTypes],
        time_limit: float,
    ) -> _Reply:
        """There are no `forms` for a call that the kernel must refuse."""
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
        written = []
        for name, output in outputs.items():
            array, stray = output.result()
            if stray is not None:
                return (
                    _engine.STRAY_WRITE,
                    f"wrote byte {stray} of {name}, which has {array.nbytes} bytes",
                    None,
                )
            written.append(array)
        try:
            return (
                _engine.OK,
                "",
                pack_outputs(one_or_tuple(written) if outputs else result, forms) if forms else None,
            )
        except WrongOutput as error:
            return _engine.FAILED, str(error), None
