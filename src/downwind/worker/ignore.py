"""The rules of `.airflowignore` files, in either syntax."""

from __future__ import annotations

import re
import sys
from functools import lru_cache
from typing import NamedTuple

from downwind.worker.stamps import Stamp

IGNORE_FILE = ".airflowignore"


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    folder: str | None
    """For a glob, the folder of its file, ending in a slash. A regular expression sees the whole relative path."""
    ignores: bool = True

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.folder is None:
            return bool(self.pattern.search(path))
        return bool(self.pattern.search(path.removeprefix(self.folder) + "/" * is_folder))


def is_ignored(rules: tuple[Rule, ...], path: str, is_folder: bool) -> bool:
    """The last rule that matches decides. `path` is relative to the DAGs folder."""
    return next((rule.ignores for rule in reversed(rules) if rule.matches(path, is_folder)), False)


@lru_cache(maxsize=256)
def read_rules(file: str, folder: str, syntax: str, version: Stamp) -> tuple[Rule, ...]:
    """`version` is there for the cache, so that a bad line is reported once for each edit."""
    try:
        with open(file, encoding="utf-8-sig", errors="surrogateescape") as lines:
            patterns = [line.partition("#")[0].strip() for line in lines]
    except OSError as error:
        print(f"{file} cannot be read: {error.strerror}.", file=sys.stderr, flush=True)
        return ()
    rules = []
    for pattern in filter(None, patterns):
        try:
            rules += [Rule(re.compile(pattern), None)] if syntax == "regexp" else _glob(pattern, folder)
        except (re.error, ValueError) as error:
            remedy = "[core] dag_ignore_file_syntax chooses between glob and regexp"
            print(
                f"{file}: skipped {pattern!r}, which is no {syntax} ({error}). {remedy}.", file=sys.stderr, flush=True
            )
    return tuple(rules)


def _glob(pattern: str, folder: str) -> list[Rule]:
    from pathspec import GitIgnoreSpec

    compiled = GitIgnoreSpec.from_lines([pattern]).patterns if pattern != "/" else ()
    return [Rule(each.regex, folder, each.include) for each in compiled if each.include is not None]
