from collections.abc import Callable
from typing import TypeAlias, TypedDict

from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arrays import OutputTypes, Packed, Stored

_Attrs: TypeAlias = dict[str, str | int | bool]

class FindingDetails(TypedDict):
    text: str
    recipe: str
    calls: list[tuple[dict[str, Stored], _Attrs]]
    valid: bool

class Result(TypedDict):
    json: str
    heading: str
    text: str
    findings: list[FindingDetails]
    stopped_by: BaseException | None

VERSION: str
OK: int
UNSUPPORTED: int
REFUSED: int
FAILED: int
INPUT_MODIFIED: int

def describe_operator(op: str, only: str | None, /) -> tuple[str, dict[str, bool], _Attrs, int]: ...
def output_types(op: str, inputs: dict[str, Packed], attrs: dict[str, str], /) -> OutputTypes: ...
def dtype_name(spelling: str, /) -> str: ...
def check(
    adaptor: KernelAdaptor,
    should_stop: Callable[[], bool],
    recipe: str,
    seed: int,
    seconds: float | None,
    sizes: int,
    timeout: float,
    known: list[str],
    /,
) -> Result: ...
def identify(
    adaptor: KernelAdaptor, should_stop: Callable[[], bool], seed: int, timeout: float, save: str, /
) -> Result: ...
def verify(
    op: str,
    inputs: dict[str, Packed],
    attrs: dict[str, str],
    outputs: list[Packed],
    recipe: str,
    should_stop: Callable[[], bool],
    /,
) -> Result: ...
def reference(op: str, inputs: dict[str, Packed], attrs: dict[str, str], recipe: str, /) -> list[Stored]: ...
