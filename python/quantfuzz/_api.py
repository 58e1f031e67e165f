"""The four things that the package does."""

import math
import operator
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Literal

from quantfuzz import _engine
from quantfuzz._adaptor import Kernel, KernelAdaptor
from quantfuzz._arguments import DEFAULT_RECIPE, Only, Recipe
from quantfuzz._arrays import pack_outputs, unpack
from quantfuzz._call import split_call
from quantfuzz._results import Identification, Report, make_identification, make_report

if TYPE_CHECKING:
    from quantfuzz._engine import Result

_SIZES = ("small", "large")
_MAX_SECONDS = 1e9


def _never() -> bool:
    return False


def _run(engine: Callable[[Callable[[], bool]], "Result"], isolate: bool) -> "Result":
    if not isolate:
        return engine(_never)
    # A child that is forked from a thread which has used GNU OpenMP, as PyTorch does, waits for ever for that
    # thread's pool. A new thread has no pool, so workers are forked from one.
    sys.stdout.flush()
    stop = threading.Event()
    with ThreadPoolExecutor(1, "quantfuzz") as pool:
        future = pool.submit(engine, stop.is_set)
        try:
            future.exception()
        except BaseException as interruption:
            stop.set()
            future.result()["stopped_by"] = interruption
        return future.result()


def _checked_seconds(name: str, seconds: float) -> float:
    if not (math.isfinite(seconds) and 0 < seconds <= _MAX_SECONDS):
        raise ValueError(f"{name} is {seconds}, and must be a positive number of seconds")
    return float(seconds)


def _checked_timeout(timeout: float | None) -> float:
    return _checked_seconds("timeout", 30 if timeout is None else timeout)


def _checked_seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**63:
        raise ValueError(f"seed is {seed}, and must be from 0 to 2**63 - 1")
    return int(seed)


def check(
    op: str,
    kernel: Kernel,
    *,
    recipe: Recipe = DEFAULT_RECIPE,
    only: Only = None,
    seconds: float | None = None,
    seed: int = 1,
    validation: Literal["none", "refuses"] = "none",
    known: Iterable[str] = (),
    sizes: Literal["small", "large"] = "large",
    isolate: bool = False,
    timeout: float | None = None,
    strict: bool = False,
) -> Report:
    """Runs directed, then generated cases through `kernel`, and shrinks those that fail.

    The kernel gets NumPy inputs and the attributes by keyword, and returns `y`, or a tuple of `y`, the
    scale and any offset that it computes. It raises Unsupported to decline a case.

    op: an operator, or a named format such as "mxfp4", which brings its own filter and recipe.
    recipe: a preset's name, a dict of choices, or the path of a recipe file.
    only: narrows the cases, e.g. {"x": "float32", "offset": None, "granularity": "channel", "rank": [1, 2]}.
    seconds: how long to run cases for. Without it, a fixed set of them runs.
    validation: with "refuses" the kernel also gets invalid cases, and must raise ValueError or RuntimeError.
    known: keys of findings, such as "quantize/nan", that are reported and leave the report ok.
    sizes: "small" stays under about 100,000 elements.
    isolate: calls the kernel in a forked process, so that a crash is a finding.
    timeout: a call that takes more seconds is a hang. The default is 30 with `isolate`, and otherwise none.
    strict: fails a run that left directed cases out, or in which the kernel declined a class of values.
    """
    if sizes not in _SIZES:
        raise ValueError(f"sizes is {sizes!r}, and must be 'small' or 'large'")
    adaptor = KernelAdaptor(op, kernel, only, validation, bool(isolate), timeout is not None, recipe)
    settings = (
        adaptor.recipe,
        _checked_seed(seed),
        None if seconds is None else _checked_seconds("seconds", seconds),
        _SIZES.index(sizes),
        _checked_timeout(timeout),
        [known] if isinstance(known, str) else list(known),
        bool(strict),
    )
    return make_report(_run(lambda stop: _engine.check(adaptor, stop, *settings), isolate), adaptor)


def identify(
    op: str,
    kernel: Kernel,
    *,
    only: Only = None,
    seed: int = 1,
    save: str | os.PathLike[str] | None = None,
    isolate: bool = False,
    timeout: float | None = None,
) -> Identification:
    """Names the recipe that `kernel` follows, and confirms it on fresh cases.

    save: a file for the recipe, if one fits. The other arguments are as in check.
    """
    adaptor = KernelAdaptor(op, kernel, only, "none", bool(isolate), timeout is not None)
    settings = (_checked_seed(seed), _checked_timeout(timeout), os.fspath(save or ""))
    return make_identification(
        _run(lambda stop: _engine.identify(adaptor, stop, *settings), isolate), adaptor
    )


def verify(
    op: str, outputs: Any, *, recipe: Recipe = DEFAULT_RECIPE, strict: bool = False, **call: Any
) -> Report:
    """Judges the `y`, or the tuple of outputs, that a kernel gave for the inputs and attributes in `call`.

    strict: fails on a warning, such as that every element was saturated.
    """
    given, text = split_call(op, recipe, call)
    return make_report(
        _engine.verify(
            *given, *pack_outputs(outputs, _engine.output_forms(*given)), text, bool(strict), _never
        )
    )


def reference(op: str, *, recipe: Recipe = DEFAULT_RECIPE, **call: Any) -> Any:
    """The oracle's `y`, or its tuple of outputs, for the inputs and attributes in `call`.

    Raises ValueError for a call that the operator refuses. An element that the recipe leaves unspecified
    holds one of the values that it may have: compare with verify, which knows which those are.
    """
    given, text = split_call(op, recipe, call)
    outputs = tuple(unpack(stored) for stored in _engine.reference(*given, text))
    return outputs if len(outputs) > 1 else outputs[0]
