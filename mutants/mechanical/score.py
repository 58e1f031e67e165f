"""Mutates each kernel of this folder with universalmutator, and prints which tests kill which mutants."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from usual import usual_test_fails

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("QUANTFUZZ_BIN", HERE.parents[1] / "build/bin"))
FLAGS = [
    "-O2",
    "-fPIC",
    "-mavx2",
    "-mf16c",
    "-ffp-contract=off",
    "-w",
    f"-I{HERE}",
    f"-I{HERE.parents[1]}/include",
]
FUZZ_RUNS = 10_000

FLOATS = "scale=float32 offset=float32 round_mode=round sqrt_mode=false"
SUPPORTS = {
    "quantize": f"x=float32 y_dtype=int8 {FLOATS} granularity=tensor scale_op=divide",
    "ascend_quant": f"x=float32 y_dtype=int4 {FLOATS} granularity=channel axis=-1",
    "group_quant": f"x=float32 y_dtype=int8 {FLOATS} group_index=int32",
    "per_token_quant": "x=float32 y_dtype=int8 saturate=true",
    "antiquant": f"x=int8 y_dtype=float32 {FLOATS} group_size=32 axis=1 device_asserts=false",
    "dynamic_quant": "x=float32 y_dtype=int8 block=1x32 scale_dtype=float32 symmetric=true "
    "smooth=none global_scale=none group_index=none",
}


def clang(*arguments: object) -> bool:
    return (
        subprocess.run(["clang", *FLAGS, *map(str, arguments)], capture_output=True, check=False).returncode
        == 0
    )


def build(source: Path, fuzzed: bool = False) -> Path | None:
    library = source.with_suffix(".fuzzed.so" if fuzzed else ".so")
    flags = (
        ["-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp", "-fno-sanitize-link-runtime"]
        if fuzzed
        else []
    )
    folder = source.parent
    built = clang(
        "-shared",
        "-s",
        *flags,
        "-include-pch",
        folder / "kernel.pch",
        source,
        folder / "plugin.o",
        "-o",
        library,
        "-lm",
    )
    return library if built else None


def check_fails(library: Path) -> bool:
    """Stops at the first finding. A hang is slow to shrink, so Ctrl-C comes after a while."""
    for patience in 2.5, 600:
        command = [
            BIN / "quantfuzz",
            "check",
            "--kernel",
            library,
            "--timeout",
            "0.2",
            "--findings",
            library.parent / "findings",
        ]
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as run:
            timer = threading.Timer(patience, run.send_signal, [signal.SIGINT])
            timer.start()
            assert run.stderr is not None
            found = any(line.startswith("found ") for line in run.stderr)
            timer.cancel()
            if found:
                run.kill()
        if found or run.returncode in (0, 1):
            return found or run.returncode == 1
    raise RuntimeError(f"check broke down on {library}")


def fuzz_fails(library: Path) -> bool:
    flags = [
        "-seed=1",
        f"-runs={FUZZ_RUNS}",
        "-timeout=1",
        "-exact_artifact_path=/dev/null",
        "-print_funcs=0",
    ]
    settings = {
        "QUANTFUZZ_FUZZ_KERNEL": str(library),
        "ASAN_OPTIONS": "symbolize=0",
    }
    status = subprocess.run(
        [str(BIN / "quantfuzz-fuzz"), *flags], env=os.environ | settings, capture_output=True, check=False
    ).returncode
    if status == 2:
        raise RuntimeError(f"the fuzzer cannot run {library}")
    return status != 0


def kills(source: Path) -> dict[str, bool]:
    library, fuzzed = source.with_suffix(".so"), build(source, fuzzed=True)
    assert fuzzed is not None
    return {
        "usual": usual_test_fails(source.parent.name, source.parent / "right.so", library),
        "check": check_fails(library),
        "fuzz": fuzz_fails(fuzzed),
    }


def mutants_of(op: str, folder: Path, pool: ProcessPoolExecutor) -> list[Path]:
    """Those that compile, and to other code than the kernel and each other."""
    folder.mkdir()
    recipe = {"base": "ieee", "tiles": "finite"} if op == "dynamic_quant" else {"flush": "none"}
    names = {"OP": op, "SUPPORTS": SUPPORTS[op] + " rank=2", "RECIPE": json.dumps(recipe)}
    clang(
        "-c",
        HERE / "plugin.c",
        *(f"-D{key}={json.dumps(text)}" for key, text in names.items()),
        "-o",
        folder / "plugin.o",
    )
    clang("-c", "-xc-header", HERE / "kernel.h", "-o", folder / "kernel.pch")
    right = folder / "right.c"
    right.write_text((HERE / f"{op}.c").read_text())
    if build(right) is None or any(kills(right).values()):
        raise RuntimeError(f"the kernel {op} does not build, or fails a test as it is")
    subprocess.run(["mutate", right.name, "c", "--noCheck"], cwd=folder, capture_output=True, check=True)
    sources = sorted(folder.glob("right.mutant.*.c"))
    by_code: dict[bytes, Path] = {}
    for source, library in zip([right, *sources], pool.map(build, [right, *sources]), strict=True):
        if library is not None:
            by_code.setdefault(hashlib.sha256(library.read_bytes()).digest(), source)
    return list(by_code.values())[1:]


def change(source: Path) -> str:
    before, after = (each.read_text().splitlines() for each in (source.parent / "right.c", source))
    number = next(i for i, (a, b) in enumerate(zip([*before, ""], after, strict=False)) if a != b)
    return f"{source.parent.name}.c:{number + 1}: {after[number].strip()}"


def main() -> None:
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as work, ProcessPoolExecutor() as pool:
        for op in sys.argv[1:] or SUPPORTS:
            sources = mutants_of(op, Path(work) / op, pool)
            counts = Counter(mutants=len(sources))
            for source, killed in zip(sources, pool.map(kills, sources), strict=True):
                counts.update(name for name in killed if killed[name])
                if not killed["check"]:
                    print(
                        "survives check:", change(source), *(f"[{name}]" for name in killed if killed[name])
                    )
            print(op, dict(counts), flush=True)
            totals += counts
    print("all", dict(totals))


if __name__ == "__main__":
    main()
