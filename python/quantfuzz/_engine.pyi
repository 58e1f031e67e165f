from collections.abc import Callable
from typing import TypeAlias, TypedDict

from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arguments import Attrs
from quantfuzz._arrays import OutputTypes, Packed, Stored
from quantfuzz._memory import Place
from quantfuzz._settings import RunSettings

# The inputs as the kernel gets them, the attributes, the logical inputs, the inputs' views, and the outputs.
CallDetails: TypeAlias = tuple[dict[str, Stored], Attrs, dict[str, Stored], dict[str, Place], OutputTypes]
# The operator, its version, the file's `supports`, the text of its recipe, and whether the call is invalid.
CaseKind: TypeAlias = tuple[str, int, str, str | None, bool]

class FindingDetails(TypedDict):
    text: str
    recipe: str
    calls: list[CallDetails]
    adaptor: KernelAdaptor  # Absent from verify.
    valid: bool

class Result(TypedDict):
    json: str
    heading: str
    text: str
    findings: list[FindingDetails]
    hazards: list[FindingDetails]
    stopped_by: BaseException | None

VERSION: str
LATEST_CONTRACT: int
OK: int
UNSUPPORTED: int
REFUSED: int
FAILED: int
HUNG: int
INPUT_MODIFIED: int
STRAY_WRITE: int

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
    adaptors: list[KernelAdaptor], settings: RunSettings, should_stop: Callable[[], bool], /
) -> Result: ...
def identify(
    adaptor: KernelAdaptor, settings: RunSettings, save: str, should_stop: Callable[[], bool], /
) -> Result: ...
def describe_cases(paths: list[str], /) -> list[tuple[str, CaseKind | str]]: ...
def replay(
    groups: list[tuple[KernelAdaptor, list[str]]],
    settings: RunSettings,
    errors: list[str],
    warnings: list[str],
    should_stop: Callable[[], bool],
    /,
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
