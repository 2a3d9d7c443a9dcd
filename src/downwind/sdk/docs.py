"""The documentation of a DAG or a group, which may be the name of a Markdown file."""

from __future__ import annotations

from pathlib import Path


def read_doc(text: str | None, folder: str = ".") -> str | None:
    if not text or not text.endswith(".md"):
        return text
    for path in (Path(text), Path(folder, text)):
        try:
            return path.read_text("utf-8-sig")
        except OSError:  # Prose may end in ".md" too.
            continue
    return text
