"""Draws the headline rows as bars, with a panel for each shape."""

from pathlib import Path

COLOURS = {
    "quantfuzz": "#0b62c4",
    "copy": "#b9bec6",
    "onnxruntime": "#e08a00",
    "onednn": "#1f9168",
    "xnnpack": "#c8372d",
    "ggml": "#6b4f2a",
    "pytorch": "#b8468f",
    "torchao": "#a58be0",
    "torchao_compiled": "#5f3db0",
}
LABEL_WIDTH, PANEL_WIDTH, BAR, GAP, TOP = 190, 340, 11, 12, 78


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{content}</text>'


def bar(x: float, y: float, width: float, who: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{COLOURS[who]}"/>'


def write_chart(path: Path, speeds: dict[tuple[str, str], dict[str, float]], target: str) -> None:
    """`speeds` maps (work, shape) to each implementation's speed in G elements/s."""
    works = list(dict.fromkeys(work for work, _ in speeds))
    shapes = list(dict.fromkeys(shape for _, shape in speeds))
    bold = 'font-weight="bold"'
    parts = [text(10, 20, f"G elements/s on one thread, {target}; longer is faster", bold)]
    for index, who in enumerate(COLOURS):
        parts += [bar(10 + 92 * index, 32, 14, who), text(27 + 92 * index, 41, who)]

    bottom = TOP
    for panel, shape in enumerate(shapes):
        left = LABEL_WIDTH + panel * PANEL_WIDTH
        fastest = max(max(row.values()) for key, row in speeds.items() if key[1] == shape)
        parts.append(text(left, TOP - 10, shape, bold))
        y = TOP
        for work in works:
            if panel == 0:
                parts.append(text(10, y + BAR, work))
            for who, speed in speeds.get((work, shape), {}).items():
                width = speed / fastest * (PANEL_WIDTH - 50)
                parts += [
                    bar(left, y, width, who),
                    text(left + width + 4, y + 9, f"{speed:.1f}", 'font-size="10"'),
                ]
                y += BAR
            y += GAP
        bottom = max(bottom, y)

    size = f'width="{LABEL_WIDTH + len(shapes) * PANEL_WIDTH}" height="{bottom}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    path.write_text("\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]))
