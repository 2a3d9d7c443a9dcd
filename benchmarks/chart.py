"""A run's figures as an SVG: a panel of bars for each measure, each on a linear scale of its own."""

from html import escape
from itertools import zip_longest

from benchmarks.results import OURS, rows

MARGIN, PANEL, GUTTER = 20, 400, 30
NAME, LONGEST_BAR = 164, 152
TITLE, ROW, GAP = 24, 20, 18

# It brings its own background, as a page's theme need not be the one that the media query sees.
STYLE = """
svg { font: 12px system-ui, sans-serif }
.card { fill: #fff; stroke: #d1d9e0 } text { fill: #59636e } rect { fill: #9aa4af }
.title, text.ours { fill: #1f2328; font-weight: 600 } .title { font-size: 13px } rect.ours { fill: #0969da }
@media (prefers-color-scheme: dark) {
  .card { fill: #151b23; stroke: #3d444d } text { fill: #aab2bd } rect { fill: #656c76 }
  .title, text.ours { fill: #f0f6fc } rect.ours { fill: #4493f8 }
}
"""


def draw(engines):
    measures, parts, top = list(rows(engines)), [], MARGIN
    for pair in zip_longest(measures[::2], measures[1::2]):
        panels = list(filter(None, pair))
        for column, (measure, values) in enumerate(panels):
            left = MARGIN + column * (PANEL + GUTTER)
            parts += [f'<g transform="translate({left} {top})">', *_panel(measure, values), "</g>"]
        top += TITLE + ROW * max(len(values) for _, values in panels) + GAP
    width, height = 2 * (MARGIN + PANEL) + GUTTER, top
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        "<title>Benchmark figures</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="6"/>',
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def _panel(measure, values):
    yield f'<text class="title" y="13">{escape(measure.title)}</text>'
    yield f'<text x="{PANEL}" y="13" text-anchor="end">{"more" if measure.more_is_better else "less"} is better</text>'
    for row, (engine, value) in enumerate(values.items()):
        kind, top = ' class="ours"' * (engine == OURS), TITLE + row * ROW
        length = max(1, LONGEST_BAR * value / max(values.values()))
        yield f'<text{kind} y="{top + 11}">{escape(engine)}</text>'
        yield f'<rect{kind} x="{NAME}" y="{top}" width="{length:.1f}" height="14"/>'
        yield f'<text{kind} x="{NAME + length + 6:.1f}" y="{top + 11}">{measure.text(value)}</text>'
