"""Usage: quantfuzz-mutants --max-calls 200 --json | python mutants/calls_chart.py > docs/calls.svg"""

import json
import math
import sys
from typing import Any

from kill_chart import FAINT, INK, OURS, text

LEFT, WIDTH, TOP, HEIGHT = 56, 520, 64, 220


def chart(report: dict[str, Any]) -> str:
    tries = [calls for seeds in report["calls_to_kill"].values() for calls in seeds]
    most: int = report["max_calls"]

    def x(calls: int) -> float:
        return LEFT + WIDTH * math.log(calls) / math.log(most)

    def y(share: float) -> float:
        return TOP + HEIGHT * (1 - share)

    def killed(calls: int) -> float:
        return len([each for each in tries if each is not None and each <= calls]) / len(tries)

    mutants = len(report["calls_to_kill"])
    parts = [
        text(
            16, 28, f"Faulty kernels caught, of {mutants}, against calls", 'font-size="17" font-weight="600"'
        ),
        text(16, 48, f"Mean of {len(tries) // mutants} seeds.", f'fill="{FAINT}"'),
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M{LEFT} {y(share):.1f}h{WIDTH}" stroke="#d1d9e0"/>')
        parts.append(text(LEFT - 8, y(share) + 4, f"{share:.0%}", 'text-anchor="end"'))
    for calls in (each for each in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if each <= most):
        parts.append(text(x(calls), y(0) + 18, str(calls), 'text-anchor="middle"'))
        parts.append(text(x(calls), y(killed(calls)) + 20, f"{killed(calls):.0%}", f'fill="{OURS}"'))
    points = " ".join(f"{x(calls):.1f},{y(killed(calls)):.1f}" for calls in range(1, most + 1))
    width, height = LEFT + WIDTH + 44, TOP + HEIGHT + 32
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
            f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
            *parts,
            f'<polyline points="{points}" fill="none" stroke="{OURS}" stroke-width="2"/>',
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(chart(json.load(sys.stdin)))
