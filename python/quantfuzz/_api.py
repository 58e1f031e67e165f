"""The things that the package does."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Literal

from quantfuzz import _engine
from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arguments import DEFAULT_RECIPE, Only, Recipe, filter_text
from quantfuzz._arrays import pack_outputs, unpack
from quantfuzz._call import split_call
from quantfuzz._results import Identification, Report, make_identification, make_report
from quantfuzz._settings import AnyPath, Isolate, RunSettings, tensor_terms
from quantfuzz._signature import Kernel

if TYPE_CHECKING:
    from quantfuzz._engine import CaseKind, Result


def _never() -> bool:
    return False


def _run(engine: Callable[[Callable[[], bool]], "Result"], settings: RunSettings) -> "Result":
    if settings.isolation == "none":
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
    isolate: Isolate = None,
    timeout: float | None = None,
    strict: bool = False,
    tensors: Literal["numpy", "torch"] = "numpy",
    device: object = None,
    strided: bool = False,
    shapes: Iterable[Iterable[int]] | None = None,
    max_calls: int | None = None,
    findings: AnyPath | None = None,
) -> Report:
    """Runs directed, then generated cases through `kernel`, and shrinks those that fail.

    The kernel gets the inputs and the attributes by keyword, and returns `y`, or a tuple of `y`, the
    scale and any offset that it computes. If it has a parameter `out` without a default, it fills that
    instead. It raises Unsupported to decline a case.

    op: an operator, or a named format such as "mxfp4", which brings its own filter and recipe.
    recipe: a preset's name, a dict of choices, or the path of a recipe file.
    only: narrows the cases, e.g. {"x": "float32", "offset": None, "granularity": "channel", "rank": [1, 2]}.
    seconds: how long to run cases for. Without it, a fixed set of them runs.
    validation: with "refuses" the kernel also gets invalid cases, and must raise ValueError or RuntimeError.
    known: keys of findings or causes, such as "quantize/nan", that are reported and leave the report ok.
    sizes: "small" stays under about 100,000 elements.
    isolate: calls the kernel in a forked process, so that a crash is a finding. "spawn" starts a new
        interpreter for it, which is the default on a device other than the CPU.
    timeout: a call that takes more seconds is a hang. The default is 30 with `isolate`, and otherwise none.
    strict: fails on a hazard, on directed cases that were left out, and on a declined class of values.
    tensors, device: the kind of tensor that the kernel gets, and for torch where it lies.
    strided: also gives it padded rows, offset slices and transposed views.
    shapes: the only shapes of x that it gets.
    max_calls: how often to call it, the strongest cases first. Shrinking a failure takes more calls.
    findings: a folder in which to save each finding, for replay.
    """
    settings = RunSettings(
        tensors,
        device,
        isolate,
        timeout,
        seed=seed,
        seconds=seconds,
        max_calls=max_calls,
        sizes=sizes,
        known=known,
        strict=strict,
        findings=findings,
    )
    terms = filter_text(only) + tensor_terms(strided, shapes)
    adaptor = KernelAdaptor(op, kernel, terms, recipe, settings, validation)
    return make_report(_run(lambda stop: _engine.check([adaptor], settings, stop), settings))


def compare(op: str, first: Kernel, second: Kernel, **keywords: Any) -> Report:
    """Sends the same cases to two kernels, and shrinks those on which any bit differs.

    It needs no recipe, and takes the keywords of check. A finding says which kernel a recipe explains.
    """
    recipe = keywords.pop("recipe", DEFAULT_RECIPE)
    validation = keywords.pop("validation", "none")
    terms = filter_text(keywords.pop("only", None)) + tensor_terms(
        keywords.pop("strided", False), keywords.pop("shapes", None)
    )
    settings = RunSettings(**keywords)

    def adaptors(version: int) -> list[KernelAdaptor]:
        return [
            KernelAdaptor(op, each, terms, recipe, settings, validation, version) for each in (first, second)
        ]

    pair = adaptors(max(each.version for each in adaptors(1)))
    if pair[0].name == pair[1].name:
        pair[0].name, pair[1].name = "first", "second"
    return make_report(_run(lambda stop: _engine.check(pair, settings, stop), settings), pair)


def replay(
    path: AnyPath | Iterable[AnyPath],
    kernel: Kernel,
    *,
    recipe: Recipe = DEFAULT_RECIPE,
    known: Iterable[str] = (),
    isolate: Isolate = None,
    timeout: float | None = None,
    strict: bool = False,
    tensors: Literal["numpy", "torch"] = "numpy",
    device: object = None,
) -> Report:
    """Runs case files, or folders of them, through `kernel`. Each keeps its operator, recipe and strides.

    recipe: holds the kernel to this one, not to each file's. The other arguments are as in check.
    """
    settings = RunSettings(tensors, device, isolate, timeout, known=known, strict=strict)
    paths = [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    files: dict[CaseKind, list[str]] = {}
    errors = []
    for file, kind in _engine.describe_cases(paths):
        if isinstance(kind, str):
            errors.append(kind)
        else:
            files.setdefault(kind, []).append(file)
    groups = []
    left_out = []
    for (op, version, terms, own_recipe, is_invalid), group in files.items():
        held_to = own_recipe if recipe is DEFAULT_RECIPE and own_recipe is not None else recipe
        validation = "refuses" if is_invalid else "none"
        try:
            groups.append(
                (
                    KernelAdaptor(
                        op, kernel, f"{terms} strides=inputs", held_to, settings, validation, version
                    ),
                    group,
                )
            )
        except TypeError as error:  # A folder may hold the cases of several kernels.
            if len(files) == 1:
                raise
            left_out.append(f"{group[0]} and {len(group) - 1} more were left out: {error}")
    return make_report(_run(lambda stop: _engine.replay(groups, settings, errors, left_out, stop), settings))


def identify(
    op: str,
    kernel: Kernel,
    *,
    only: Only = None,
    seed: int = 1,
    save: AnyPath | None = None,
    isolate: Isolate = None,
    timeout: float | None = None,
    tensors: Literal["numpy", "torch"] = "numpy",
    device: object = None,
    shapes: Iterable[Iterable[int]] | None = None,
) -> Identification:
    """Names the recipe that `kernel` follows, and confirms it on fresh cases.

    save: a file for the recipe, if one fits. The other arguments are as in check.
    """
    settings = RunSettings(tensors, device, isolate, timeout, seed=seed)
    adaptor = KernelAdaptor(
        op, kernel, filter_text(only) + tensor_terms(False, shapes), DEFAULT_RECIPE, settings
    )
    return make_identification(
        _run(lambda stop: _engine.identify(adaptor, settings, os.fspath(save or ""), stop), settings)
    )


def verify(
    op: str, outputs: Any, *, recipe: Recipe = DEFAULT_RECIPE, strict: bool = False, **call: Any
) -> Report:
    """Judges the `y`, or the tuple of outputs, that a kernel gave for the inputs and attributes in `call`.

    strict: fails on a hazard, and on a warning, such as that every element was saturated.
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
