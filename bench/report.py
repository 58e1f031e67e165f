"""Runs quantfuzz-bench and the Python peers in rounds, and prints the median speeds and ratios."""

import argparse
import json
import math
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from chart import write_chart
from peer_pytorch import measure_pytorch
from peer_torchao import measure_torchao

PEERS = ("onnxruntime", "onednn", "xnnpack", "ggml", "pytorch", "torchao", "torchao_compiled")

# A higher ratio says only that the peer has no optimized path for the work.
MAX_PEER_RATIO = 20

# (section, work, shape) -> who -> G elements/s
Speeds = dict[tuple[str, str, str], dict[str, float]]


def record(speeds: Speeds, name: str, elements_per_second: float) -> None:
    section, work, shape, who = name.split("/")[:4]
    speeds[section, work, shape][who] = elements_per_second / 1e9


def run_round(program: Path, pattern: str, seconds: float, speeds: Speeds) -> str:
    """Adds one run of every row that matches, and returns the SIMD target."""
    flags = [f"--benchmark_filter={pattern}", f"--benchmark_min_time={seconds}s", "--benchmark_format=json"]
    run = subprocess.run([program, *flags], stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode not in (0, 1):
        sys.exit(f"{program} ended with status {run.returncode}")
    output = json.loads(run.stdout)
    for row in output["benchmarks"]:
        if row.get("error_occurred"):
            sys.exit(f"{row['name']}: {row['error_message']}")
        record(speeds, row["name"], row["items_per_second"])
    return str(output["context"]["target"])


def ratios(row: dict[str, float]) -> dict[str, float]:
    result = {}
    fastest_peer = max(row.get(peer, 0) for peer in PEERS)
    if "quantfuzz" in row and "copy" in row:
        result["/ copy"] = row["quantfuzz"] / row["copy"]
    if "quantfuzz" in row and fastest_peer:
        result["/ best peer"] = row["quantfuzz"] / fastest_peer
    if "plan" in row and fastest_peer:
        result["plan / best peer"] = row["plan"] / fastest_peer
    for who in ("quantfuzz", "copy"):
        if f"{who}_1" in row and f"{who}_2" in row:
            result[f"{who} 2 / 1"] = row[f"{who}_2"] / row[f"{who}_1"]
    return result


def medians(rounds: list[Speeds]) -> Speeds:
    return {
        key: {name: median(each[key][name] for each in rounds) for name in row}
        for key, row in rounds[0].items()
    }


def print_section(section: str, speeds: Speeds, all_ratios: Speeds) -> None:
    rows = {key: row for key, row in speeds.items() if key[0] == section}
    columns = list(dict.fromkeys(who for row in rows.values() for who in row))
    columns += dict.fromkeys(name for key in rows for name in all_ratios[key])
    table = [[section, "shape", *columns]]
    for key, row in rows.items():
        cells = row | {name: ratio for name, ratio in all_ratios[key].items() if ratio <= MAX_PEER_RATIO}
        table.append([*key[1:], *(f"{cells[name]:.2f}" if name in cells else "" for name in columns)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print()
    for line in table:
        rest = (cell.rjust(width) for cell, width in zip(line[1:], widths[1:], strict=True))
        print(line[0].ljust(widths[0]), *rest, sep="  ")


def print_growth(speeds: Speeds) -> None:
    """For each workload in the `scaling` section, prints how much longer the larger shape takes."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for (section, work, shape), row in speeds.items():
        if section == "scaling":
            seconds[work].append(math.prod(map(int, shape.split("x"))) / row["quantfuzz"])
    for work, times in seconds.items():
        if len(times) == 2:
            print(f"{work}: ten times the input takes {times[1] / times[0]:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/quantfuzz-bench"))
    parser.add_argument(
        "--filter", default="^headline/", help="a regular expression for row names; . for all"
    )
    parser.add_argument("--rounds", type=int, default=5, help="how many times to run each row")
    parser.add_argument("--seconds", type=float, default=0.05, help="the least time for a row in a round")
    parser.add_argument("--chart", type=Path, help="draw the headline rows into this SVG file")
    options = parser.parse_args()
    if options.rounds < 1 or options.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    try:
        pattern = re.compile(options.filter)
    except re.error as error:
        parser.error(f"--filter: {error}")

    rounds: list[Speeds] = [defaultdict(dict) for _ in range(options.rounds)]
    for index, timed in enumerate(rounds):
        print(f"round {index + 1} of {options.rounds}", file=sys.stderr)
        target = run_round(options.program, options.filter, options.seconds, timed)
        for measure in (measure_pytorch, measure_torchao):
            for name, speed in measure(pattern, options.seconds):
                record(timed, name, speed)

    speeds = medians(rounds)
    # The speed of memory drifts with the machine's load, so each ratio is taken within a round.
    all_ratios = medians([{key: ratios(row) for key, row in timed.items()} for timed in rounds])
    print(f"G elements/s on {target}, the median of {options.rounds} rounds")
    for section in dict.fromkeys(key[0] for key in speeds):
        print_section(section, speeds, all_ratios)
    print_growth(speeds)
    if options.chart:
        headline = {key[1:]: row for key, row in speeds.items() if key[0] == "headline"}
        if not headline:
            sys.exit("--chart needs headline rows, and the filter matched none")
        write_chart(options.chart, headline, target)


if __name__ == "__main__":
    main()
