"""Fuzzing and differential testing for quantization kernels, with recipes in place of tolerances."""

from quantfuzz import _engine
from quantfuzz._adaptor import Unsupported
from quantfuzz._api import check, compare, identify, reference, replay, verify
from quantfuzz._results import Finding, Identification, Report

__all__ = [
    "Finding",
    "Identification",
    "Report",
    "Unsupported",
    "check",
    "compare",
    "identify",
    "reference",
    "replay",
    "verify",
]
__version__: str = _engine.VERSION
