"""The keywords that several runs share, checked."""

import math
import operator
import os
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from quantfuzz._libraries import library_named

Isolate: TypeAlias = bool | Literal["spawn"] | None
AnyPath: TypeAlias = str | os.PathLike[str]

_SIZES = ("small", "large")
_MAX_SECONDS = 1e9


def _checked_seconds(name: str, seconds: float) -> float:
    if not (math.isfinite(seconds) and 0 < seconds <= _MAX_SECONDS):
        raise ValueError(f"{name} is {seconds}, and must be a positive number of seconds")
    return float(seconds)


class RunSettings:
    """The engine reads these attributes."""

    def __init__(
        self,
        tensors: str = "numpy",
        device: object = None,
        isolate: Isolate = None,
        timeout: float | None = None,
        *,
        seed: int = 1,
        seconds: float | None = None,
        max_calls: int | None = None,
        sizes: str = "large",
        known: Iterable[str] = (),
        strict: bool = False,
        findings: AnyPath | None = None,
    ) -> None:
        if sizes not in _SIZES:
            raise ValueError(f"sizes is {sizes!r}, and must be 'small' or 'large'")
        if not 0 <= operator.index(seed) < 2**63:
            raise ValueError(f"seed is {seed}, and must be from 0 to 2**63 - 1")
        if max_calls is not None and not 0 < operator.index(max_calls) < 2**62:
            raise ValueError(f"max_calls is {max_calls}, and must be a positive number of calls")
        if findings is not None and (not os.fspath(findings) or os.path.isfile(findings)):
            raise ValueError(f"findings is {os.fspath(findings)!r}, and must be a folder")
        self.library = library_named(tensors, device)
        if isolate == "spawn" or (self.library.device != "cpu" and (isolate is None or isolate)):
            self.isolation = "spawn"
        else:
            self.isolation = "fork" if isolate else "none"
        self.has_timeout = timeout is not None
        self.timeout = _checked_seconds("timeout", 30 if timeout is None else timeout)
        self.seed = int(seed)
        self.seconds = None if seconds is None else _checked_seconds("seconds", seconds)
        self.max_calls = None if max_calls is None else int(max_calls)
        self.sizes = _SIZES.index(sizes)
        self.known = [known] if isinstance(known, str) else list(known)
        self.strict = bool(strict)
        self.findings = os.fspath(findings or "")


def tensor_terms(strided: bool, shapes: Iterable[Any] | None) -> str:
    """Those two keywords as terms of a filter."""
    terms = " strides=inputs" if strided else ""
    if shapes is None:
        return terms
    try:
        listed = [[operator.index(length) for length in shape] for shape in shapes]
    except TypeError:
        raise TypeError(f"shapes is {shapes!r}, and must be a list of shapes, such as [(1, 7168)]") from None
    if not listed or not all(listed):
        raise ValueError("shapes needs at least one shape, and each at least one dimension")
    return f"{terms} shape={','.join('x'.join(map(str, shape)) for shape in listed)}"
