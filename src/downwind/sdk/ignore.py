"""The rules of `.airflowignore` files, in either syntax."""

from __future__ import annotations

import re
import sys
from functools import lru_cache
from typing import Literal, NamedTuple

from downwind.sdk.stamps import Stamp

IGNORE_FILE = ".airflowignore"


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    subject: Literal["path", "name", "tail"] = "path"
    """What is matched: the whole relative path, the last name in it, or the part below `folder`."""
    folder: str = ""
    ignores: bool = True

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.subject != "path":
            path = path.rpartition("/")[2] if self.subject == "name" else path.removeprefix(self.folder)
            path += "/" * is_folder
        return bool(self.pattern.search(path))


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
            rules += [Rule(re.compile(pattern))] if syntax == "regexp" else _glob(pattern, folder)
        except (re.error, ValueError) as error:
            remedy = "[core] dag_ignore_file_syntax chooses between glob and regexp"
            print(
                f"{file}: skipped {pattern!r}, which is no {syntax} ({error}). {remedy}.", file=sys.stderr, flush=True
            )
    return tuple(rules)


def _glob(pattern: str, folder: str) -> list[Rule]:
    from pathspec import GitIgnoreSpec

    compiled = GitIgnoreSpec.from_lines([pattern]).patterns if pattern != "/" else ()
    subject: Literal["name", "tail"] = "tail" if "/" in pattern.rstrip("/") else "name"
    return [
        Rule(each.regex, subject, folder, each.include) for each in compiled if each.regex and each.include is not None
    ]
