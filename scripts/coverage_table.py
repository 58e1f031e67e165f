"""Prints each folder's coverage from `llvm-cov export` on standard input, and fails if it is too low."""

import json
import sys
from pathlib import Path

LEAST_PERCENT = {"lines": 95, "branches": 90}


def main(folders: list[str]) -> int:
    files = json.load(sys.stdin)["data"][0]["files"]
    status = 0
    for folder in folders:
        own = [
            each for each in files if Path(each["filename"]).resolve().is_relative_to(Path(folder).resolve())
        ]
        for measure, least in LEAST_PERCENT.items():
            covered, count = (
                sum(each["summary"][measure][key] for each in own) for key in ("covered", "count")
            )
            percent = 100 * covered / max(count, 1)
            shortfall = f"  below {least}%" if percent < least else ""
            print(f"{folder + '/':<10}{measure:<10}{covered:>5} of {count:<5}{percent:6.1f}%{shortfall}")
            status |= percent < least
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
