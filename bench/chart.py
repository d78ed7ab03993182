"""The results of peers.py as an SVG bar chart, on a scale of its own for each workload."""

from html import escape

_WIDTH, _BAR_START, _LONGEST_BAR, _ROW, _GAP = 720, 160, 470, 16, 10
_BOLD = 'font-weight="bold"'


def rounded(rate: float) -> str:
    return f"{float(f'{rate:.3g}'):,.0f}"


def _text(x: int, top: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{top + 11}" {style}>{escape(text)}</text>'


def draw(results: dict[str, dict[str, float]], ours: list[str]) -> str:
    parts = [_text(8, 6, "Records a second", _BOLD)]
    y = 30
    for workload, rates in results.items():
        parts.append(_text(8, y, workload, _BOLD))
        for engine, rate in rates.items():
            length = max(1, round(_LONGEST_BAR * rate / max(rates.values())))
            colour = "#2166ac" if engine in ours else "#b0b0b0"
            bar = f'x="{_BAR_START}" y="{y}" width="{length}" height="{_ROW - 3}" fill="{colour}"'
            parts += [
                _text(_BAR_START - 6, y, engine, 'text-anchor="end"'),
                f"<rect {bar}/>",
                _text(_BAR_START + length + 6, y, rounded(rate)),
            ]
            y += _ROW
        y += _GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *parts, "</svg>\n"])
