"""Users' text as HTML: Markdown, source code, tracebacks and logs. None of it can bring markup of its own."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache

from markupsafe import Markup, escape

_FRAME = re.compile(r'[ |]*File "(.*)", line \d+')
_OF_A_LIBRARY = re.compile(r"[/\\](site|dist)-packages[/\\]|/lib/python3\.\d+/|^<frozen ")
_IN_A_FRAME = re.compile(r"[ |]*    ")


def is_web_address(value: object) -> bool:
    return isinstance(value, str) and value.lower().startswith(("http://", "https://", "mailto:"))


def markdown(text: str) -> Markup:
    """A picture becomes a link to it, as pages fetch nothing from elsewhere."""
    from markdown_it import MarkdownIt

    first, _, rest = text.partition("\n")
    source = f"{first.strip()}\n{textwrap.dedent(rest)}"
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    html = parser.render(source)
    return Markup(re.sub(r'(<t[hd]) style="text-align:(\w+)"', r'\1 class="\2"', html))


@lru_cache(8)
def python_lines(source: str) -> list[Markup]:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    html = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def whose(lines: Iterable[str]) -> Iterator[str]:
    """For each line: `own` in a traceback's frame of the user's code, `library` in any other frame, or nothing."""
    kind = ""
    for line in lines:
        if frame := _FRAME.match(line):
            kind = "library" if _OF_A_LIBRARY.search(frame[1]) else "own"
        elif not _IN_A_FRAME.match(line):
            kind = ""
        yield kind


def own_frame(trace: str) -> str:
    """The innermost frame of the user's own code, if there is one."""
    lines = trace.splitlines()
    found: list[str] = []
    for line, kind in zip(lines, whose(lines), strict=True):
        if kind == "own" and line.strip(" |^~"):
            found = [line] if _FRAME.match(line) else [*found, line]
    return textwrap.dedent("\n".join(found))


def traceback(trace: str) -> Markup:
    lines = trace.splitlines()
    pairs = zip(lines, whose(lines), strict=True)
    return Markup("".join(f'<span class="line {kind}">{escape(line)}\n</span>' for line, kind in pairs))
