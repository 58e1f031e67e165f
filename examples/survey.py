"""Puts a library's operators through identify and check, and prints what comes of it."""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import quantfuzz


@dataclass(frozen=True)
class Subject:
    title: str
    op: str
    kernel: Callable[..., Any]
    recipe: str
    only: dict[str, Any]
    # It follows the recipe on ordinary data. If it is found not to, the survey fails.
    sound: bool = False
    # The keys of the library's faults that even ordinary data shows. A sound subject may have these.
    known: tuple[str, ...] = ()


def is_sound(subject: Subject, seed: int, isolate: bool) -> bool:
    found = quantfuzz.identify(subject.op, subject.kernel, only=subject.only, seed=seed, isolate=isolate)
    print(f"identify: {found.splitlines()[0]}" + "".join(f"; so is {name}" for name in found.equivalent))
    report = quantfuzz.check(
        subject.op,
        subject.kernel,
        recipe=subject.recipe,
        only=subject.only | {"data": "ordinary"},
        seed=seed,
        known=subject.known,
        isolate=isolate,
    )
    known = "".join(f"; {finding.key} is a known fault" for finding in report.findings)
    print(f"ordinary data: {report.passed} passed, {report.failed} failed{known}" if report.ok else report)
    # A fault on ordinary data may leave the preset as only the nearest.
    named = (found.nearest if subject.known else found.name, *found.equivalent)
    return report.ok and subject.recipe in named


def main(library: str, subjects: Sequence[Subject]) -> int:
    """A library's faults are the expected result. The status is 1 only if a sound subject raises an alarm."""
    parser = argparse.ArgumentParser(description=f"Check {library}'s CPU quantization operators.")
    parser.add_argument("--seconds", type=float, default=3, help="for each operator (default 3)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--match", default="", help="only the operators whose title has this")
    parser.add_argument("--isolate", action="store_true", help="call the library in a worker process")
    arguments = parser.parse_args()

    alarms = []
    tally = []
    for subject in subjects:
        if arguments.match not in subject.title:
            continue
        print(f"\n=== {library}: {subject.title}, recipe {subject.recipe}", flush=True)
        if subject.sound and not is_sound(subject, arguments.seed, arguments.isolate):
            alarms.append(subject.title)
        start = time.monotonic()
        report = quantfuzz.check(
            subject.op,
            subject.kernel,
            recipe=subject.recipe,
            only=subject.only,
            seconds=arguments.seconds,
            seed=arguments.seed,
            isolate=arguments.isolate,
        )
        print(report)
        kinds = ", ".join(finding.kind for finding in report.findings) or "nothing"
        tally.append(f"{subject.title}: {kinds} ({time.monotonic() - start:.1f} s)")

    print(f"\n=== Found in {library}", *tally, sep="\n")
    for title in alarms:
        print(f"UNEXPECTED: {title} departs from its recipe on ordinary data, or identify names another")
    return 1 if alarms else 0
