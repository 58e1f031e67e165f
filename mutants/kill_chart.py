"""Usage: quantfuzz-mutants --full --json | python mutants/kill_chart.py > docs/mutants.svg"""

import json
import statistics
import sys
from typing import Any

LABELS = {
    "usual": "The usual test, ±1",
    "usual_exact": "The usual test, exact",
    "properties": "RapidCheck properties",
    "fuzz_edges": "libFuzzer",
    "check": "quantfuzz check",
}
LEFT, WIDTH, TOP, ROW = 220, 440, 70, 32
INK, FAINT, BASELINE, OURS = "#1f2328", "#59636e", "#9aa4af", "#0969da"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def bar(row: int, label: str, kills: list[int], total: int, colour: str) -> str:
    """The mean of the seeds, with a line from the least to the most."""
    y = TOP + row * ROW
    mean = statistics.mean(kills)
    least, most = (LEFT + WIDTH * count / total for count in (min(kills), max(kills)))
    return "\n".join(
        [
            text(LEFT - 10, y + 15, label, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{WIDTH}" height="20" fill="#eff2f5"/>',
            f'<rect x="{LEFT}" y="{y}" width="{WIDTH * mean / total:.1f}" height="20" fill="{colour}"/>',
            f'<path d="M{least:.1f} {y + 10}H{most:.1f}" stroke="{INK}" stroke-width="2"/>',
            text(LEFT + WIDTH + 10, y + 15, f"{mean:.0f} ({mean / total:.0%})"),
        ]
    )


def chart(report: dict[str, Any]) -> str:
    race = report["full"]
    total = len(race["methods"][0]["seconds_to_kill"])
    rows = [
        (LABELS[each["name"]], each["kills_by_seed"], BASELINE if each["name"].startswith("usual") else OURS)
        for each in race["methods"]
    ]
    if report["mutants"]:
        rows.append(
            ("quantfuzz check, whole run", [sum(each["killed"] for each in report["mutants"])], "#1a7f37")
        )
    width, height = LEFT + WIDTH + 100, TOP + len(rows) * ROW + 8
    terms = f"{race['seconds']} s of CPU each (last row: no limit). Mean and range of {race['seeds']} seeds."
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
            f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
            text(16, 28, f"Faulty kernels caught, of {total}", 'font-size="17" font-weight="600"'),
            text(16, 48, terms, f'fill="{FAINT}"'),
            *(bar(row, label, kills, total, colour) for row, (label, kills, colour) in enumerate(rows)),
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(chart(json.load(sys.stdin)))
