"""What the runs return."""

import json
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from quantfuzz._adaptor import KernelAdaptor, one_or_tuple
from quantfuzz._memory import DENSE, Input, Output
from quantfuzz._reproducer import reproducer

if TYPE_CHECKING:
    from quantfuzz._engine import FindingDetails, Result

_LONGEST_REPRODUCER_SHOWN = 3000


@dataclass(frozen=True, eq=False)
class Finding:
    """One fault: all failures of one operator and one kind."""

    key: str  # "quantize/saturation"
    kind: str
    count: int  # Of the cases that failed in this way.
    known: bool
    fits: list[str] = field(repr=False)  # Likely causes.
    text: str = field(repr=False)
    call: dict[str, Any] = field(repr=False)  # The smallest case: kernel(**call). Empty from verify.
    reproducer: str = field(
        repr=False
    )  # Python code that fails until the fault is mended. Empty from verify.
    causes: list[str] = field(default_factory=list, repr=False)  # Keys for `known`: "quantize/ties_away".
    file: str | None = field(default=None, repr=False)  # Where its case is saved.

    def __str__(self) -> str:
        code = self.reproducer
        if len(code) > _LONGEST_REPRODUCER_SHOWN:
            code = "# The case is long: print the finding's `reproducer`.\n"
        return self.text + (f"\n{textwrap.indent(code, '    ')}" if code else "")


class _Outcome(str):
    # Subclasses str because pytest truncates any other type of message in `assert report.ok, report`.

    ok: bool

    def __bool__(self) -> bool:
        return self.ok


class Report(_Outcome):
    """The result of a run, and also its text. It is `ok` if something was checked and nothing new found."""

    passed: int
    failed: int
    skipped: int
    findings: list[Finding]
    hazards: list[Finding]  # They have a `call` but no `reproducer`, and fail only a strict run.
    errors: list[str]
    warnings: list[str]
    directed_share: float | None  # How much of a check's directed cases ran, from 0 to 1.
    not_reached: list[str]  # What the kernel claims and no case had, such as "value=nan".
    data: dict[str, Any]  # All that the command line's --json gives.

    def __repr__(self) -> str:
        keys = "".join(f", {finding.key}" for finding in self.findings)
        return f"<Report: {self.passed} passed, {self.failed} failed, {self.skipped} skipped{keys}>"


class Identification(_Outcome):
    """The result of identify, and also its text. `ok` means that the recipe explains everything."""

    fit: Literal["exact", "ordinary", "none"]
    name: str | None  # A preset's, "custom", or None if no recipe fits.
    recipe: str | dict[str, Any] | None  # As check takes it.
    nearest: str | None  # The preset that it is, or is nearest to.
    differences: list[str]  # From that preset, in words.
    equivalent: list[str]  # Other presets that give the same results on every supported case.
    report: Report  # Of the confirming run. Its findings are where the kernel departs.

    def __repr__(self) -> str:
        return f"<Identification: {self.name}, fit {self.fit}>"


def _call(adaptor: KernelAdaptor, details: "FindingDetails") -> dict[str, Any]:
    inputs, attrs, logical, places, outputs = details["calls"][-1]
    library = adaptor.library
    tensors = {name: Input(library, each, places.get(name, DENSE)).tensor for name, each in inputs.items()}
    call = adaptor.signature.keywords(tensors | attrs, logical["x"][:2])
    if adaptor.signature.takes_out:
        call["out"] = one_or_tuple([Output(library, *form).tensor for form in outputs.values()])
    return call


def _finding(data: dict[str, Any], details: "FindingDetails", compared: Sequence[KernelAdaptor]) -> Finding:
    call: dict[str, Any] = {}
    code = ""
    if adaptor := next((each for each in compared if each.name == data["target"]), details.get("adaptor")):
        call = _call(adaptor, details)
        code = reproducer(adaptor, data["kind"], details, compared[0] if "against" in data else None)
    summary = (data["key"], data["kind"], data["count"], data["known"], data["fits"])
    return Finding(*summary, details["text"], call, code, data.get("causes", []), data.get("file"))


def _hazard(data: dict[str, Any], details: "FindingDetails") -> Finding:
    call = _call(details["adaptor"], details) if "adaptor" in details else {}
    summary = (data["key"], data["kind"], data["count"], data["known"], data["fits"])
    return Finding(*summary, details["text"], call, "", file=data.get("file"))


def make_report(result: "Result", compared: Sequence[KernelAdaptor] = ()) -> Report:
    """Raises the exception that stopped the run, if one did."""
    data = json.loads(result["json"])
    findings = [_finding(*pair, compared) for pair in zip(data["findings"], result["findings"], strict=True)]
    text = result["text"]
    for finding in findings:
        text = text.replace(finding.text, str(finding), 1)
    remarks = [f"{kind}: {message}\n" for kind in ("warning", "error") for message in data[f"{kind}s"]]
    report = Report((text + "".join(remarks)).rstrip())
    report.ok, report.errors, report.findings, report.data = data["ok"], data["errors"], findings, data
    report.passed, report.failed, report.skipped = data["passed"], data["failed"], data["skipped"]
    summary = data["operators"][0] if data["operators"] else {}
    report.directed_share, report.not_reached = summary.get("directed_share"), summary.get("not_reached", [])
    report.warnings = data["warnings"]
    report.hazards = [_hazard(*pair) for pair in zip(data["hazards"], result["hazards"], strict=True)]
    if (stopped_by := result["stopped_by"]) is not None:
        if findings and hasattr(stopped_by, "add_note"):
            stopped_by.add_note(f"quantfuzz had found so far:\n{report}")
        raise stopped_by
    for warning in report.warnings:
        if warning.startswith("known:"):
            warnings.warn(warning, stacklevel=3)
    return report


def make_identification(result: "Result") -> Identification:
    report = make_report(result)
    data = report.data["recipes"][0] if report.data["recipes"] else {}
    found = Identification(f"{result['heading']}\n{report}".strip())
    found.ok, found.report = report.ok, report
    found.fit, found.name, found.nearest = data.get("fit", "none"), data.get("name"), data.get("nearest")
    found.recipe = data["recipe"] if found.name else None
    found.differences, found.equivalent = data.get("differences", []), data.get("equivalent", [])
    return found
