"""Checks the fuzz programs in a folder as ClusterFuzzLite does, and then fuzzes each briefly from its seeds.

The limits are those of OSS-Fuzz's infra/base-images/base-runner/bad_build_check.
"""

import argparse
import configparser
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from math import inf
from pathlib import Path

# The fewest and the most direct calls into each sanitizer's runtime. The service does not check a coverage
# build.
ALLOWED_CALLS: dict[str, dict[str, tuple[float, float]]] = {
    "address": {"asan": (1000, inf), "ubsan": (0, 200), "msan": (0, 3), "dfsan": (0, 0)},
    "undefined": {"asan": (0, 0), "ubsan": (168, inf), "msan": (0, 3), "dfsan": (0, 0)},
    "coverage": {},
}
FEWEST_EDGES = 100
# The service's settings that decide whether a run fails. A program's options file overrides them.
SANITIZER_OPTIONS = {
    "asan": "detect_container_overflow=1:detect_leaks=1:detect_stack_use_after_return=1:strict_memcmp=1",
    "ubsan": "silence_unsigned_overflow=1",
}


def call_problems(program: Path, sanitizer: str) -> Iterator[str]:
    with subprocess.Popen(
        ["objdump", "-d", "--no-show-raw-insn", program], stdout=subprocess.PIPE
    ) as objdump:
        listing = objdump.communicate()[0]
    if objdump.returncode != 0:
        yield "objdump cannot read it"
        return
    calls = Counter(re.findall(rb"\b(?:callq?|bl)\s+[0-9a-f]+\s+<__([a-z]+?san)", listing))
    for runtime, (fewest, most) in ALLOWED_CALLS[sanitizer].items():
        if not fewest <= (count := calls[runtime.encode()]) <= most:
            yield f"it has {count} direct calls to __{runtime}*, and the service wants {fewest} to {most}"


def fuzz(program: Path, *arguments: str) -> tuple[int, str]:
    """The exit status and the log of a run with the program's options file."""
    options = configparser.ConfigParser()
    options.read(f"{program}.options")

    def section(name: str) -> list[str]:
        return [f"{key}={value}" for key, value in options[name].items()] if name in options else []

    environment = {
        f"{name.upper()}_OPTIONS": ":".join([settings, *section(name)])
        for name, settings in SANITIZER_OPTIONS.items()
    }
    flags = [
        "-rss_limit_mb=2560",
        "-timeout=25",
        "-seed=1337",
        *(f"-{flag}" for flag in section("libfuzzer")),
    ]
    done = subprocess.run(
        [program, *flags, *arguments], cwd=program.parent, env=environment, capture_output=True, check=False
    )
    return done.returncode, done.stderr.decode(errors="replace")


def run_problems(program: Path, sanitizer: str) -> Iterator[str]:
    seeds = program.with_name(f"{program.name}_seeds")
    with zipfile.ZipFile(f"{program}_seed_corpus.zip") as archive:
        archive.extractall(seeds)
    if sanitizer == "coverage":
        (program.parent / "merged").mkdir(exist_ok=True)
        status, log = fuzz(program, "-merge=1", "merged", seeds.name)
    else:
        status, log = fuzz(program, "-runs=4")
        if "Done 4 runs" not in log:
            yield f"it does not finish four runs without a corpus:\n{log}"
            return
        edges = re.search(r"INFO: Loaded \d+ module.*\((\d+) inline 8-bit counters\)", log)
        if not edges or int(edges[1]) < FEWEST_EDGES:
            yield f"it has fewer than {FEWEST_EDGES} instrumented edges"
        status, log = fuzz(program, "-len_control=0", "-runs=3000", seeds.name)
    if status != 0:
        yield f"it fails when it starts from its seeds:\n{log[-4000:]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sanitizer", choices=ALLOWED_CALLS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    failed = False
    # The service moves the programs first, to catch one that depends on its place.
    with tempfile.TemporaryDirectory() as scratch:
        moved = shutil.copytree(arguments.folder, Path(scratch) / "out")
        programs = sorted(path for path in moved.iterdir() if not path.suffix)
        if not programs:
            parser.error(f"{arguments.folder} holds no programs")
        for program in programs:
            problems = [
                *call_problems(program, arguments.sanitizer),
                *run_problems(program, arguments.sanitizer),
            ]
            for line in problems or ["passed"]:
                print(f"{program.name}: {line}", flush=True)
            failed |= bool(problems)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
