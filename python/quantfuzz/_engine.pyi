from collections.abc import Callable
from typing import TypedDict

from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arguments import Attrs
from quantfuzz._arrays import OutputTypes, Packed, Stored

class FindingDetails(TypedDict):
    text: str
    recipe: str
    # The inputs as the kernel gets them, the attributes, and the logical inputs.
    calls: list[tuple[dict[str, Stored], Attrs, dict[str, Stored]]]
    valid: bool

class Result(TypedDict):
    json: str
    heading: str
    text: str
    findings: list[FindingDetails]
    stopped_by: BaseException | None

VERSION: str
LATEST_CONTRACT: int
OK: int
UNSUPPORTED: int
REFUSED: int
FAILED: int
HUNG: int
INPUT_MODIFIED: int

def describe_operator(
    op: str, only: str, recipe: str | None, at_least: int, /
) -> tuple[str, dict[str, bool], Attrs, int, str, str, bool]: ...
def output_forms(
    op: str, version: int, inputs: dict[str, Packed], attrs: dict[str, str], /
) -> list[OutputTypes]: ...
def unpack(
    name: str, layout: str, dtype: str, shape: tuple[int, ...], buffer: Packed, has_minimum: bool, /
) -> Stored: ...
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
    strict: bool,
    /,
) -> Result: ...
def identify(
    adaptor: KernelAdaptor, should_stop: Callable[[], bool], seed: int, timeout: float, save: str, /
) -> Result: ...
def verify(
    op: str,
    version: int,
    inputs: dict[str, Packed],
    attrs: dict[str, str],
    form: int,
    outputs: dict[str, Packed],
    recipe: str,
    strict: bool,
    should_stop: Callable[[], bool],
    /,
) -> Result: ...
def reference(
    op: str, version: int, inputs: dict[str, Packed], attrs: dict[str, str], recipe: str, /
) -> list[Stored]: ...
