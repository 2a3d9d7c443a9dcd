"""The Jinja environments that templates run in. Importing this imports Jinja."""

from __future__ import annotations

from collections.abc import Callable, MutableMapping
from datetime import datetime
from types import CodeType
from typing import Any

import jinja2
import jinja2.ext
from jinja2 import nativetypes, sandbox
from jinja2.filters import FILTERS as JINJA_FILTERS
from jinja2.tests import TESTS as JINJA_TESTS

from downwind.sdk.lazy import unwrap


def _date_filter(spell: Callable[[datetime], str]) -> Callable[[datetime | None], str | None]:
    return lambda value: None if value is None else spell(value)


FILTERS = {
    "ds": _date_filter(lambda value: value.strftime("%Y-%m-%d")),
    "ds_nodash": _date_filter(lambda value: value.strftime("%Y%m%d")),
    "ts": _date_filter(lambda value: value.isoformat()),
    "ts_nodash": _date_filter(lambda value: value.strftime("%Y%m%dT%H%M%S")),
    "ts_nodash_with_tz": _date_filter(lambda value: value.isoformat().replace("-", "").replace(":", "")),
}
_STOCK_FILTERS = JINJA_FILTERS | FILTERS
_MOST_COMPILED = 1000
_compiled: dict[tuple[object, ...], CodeType] = {}


class _Context(jinja2.runtime.Context):
    def resolve_or_missing(self, key: str) -> Any:
        return unwrap(super().resolve_or_missing(key))


class SandboxedEnvironment(sandbox.SandboxedEnvironment):
    context_class = _Context

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters.update(FILTERS)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Airflow lets templates read `_private` attributes, but not Python's internals."""
        return not sandbox.is_internal_attribute(obj, attr)

    @property
    def is_stock(self) -> bool:
        """Whether compiling runs none of the user's code. Jinja applies filters to constants as it compiles."""
        plain = self.finalize is None and self.autoescape is False and not self.is_async
        tools = self.filters == _STOCK_FILTERS and self.tests == JINJA_TESTS
        return plain and tools and self.extensions.keys() <= {jinja2.ext.do.identifier}

    def render_text(self, source: str, context: Any) -> Any:
        if "\r" in source or not self._is_plain_text(source):
            return self.from_string(source).render(context)
        text = source if self.keep_trailing_newline else source.removesuffix("\n")
        return type(self).concat([text] if text else [])

    def _is_plain_text(self, source: str) -> bool:
        """Most fields hold no template at all, and compiling is by far the dearest part of rendering."""
        if self.line_statement_prefix or self.line_comment_prefix or self.newline_sequence != "\n":
            return False
        marks = (self.variable_start_string, self.block_start_string, self.comment_start_string)
        return not any(mark in source for mark in marks) and self.is_stock

    def from_string(
        self,
        source: str | jinja2.nodes.Template,
        globals: MutableMapping[str, Any] | None = None,
        template_class: type[jinja2.Template] | None = None,
    ) -> jinja2.Template:
        """Compiled code is kept, so that tasks find what their warm parent compiled."""
        if not isinstance(source, str) or not self.is_stock or len(_compiled) >= _MOST_COMPILED:
            return super().from_string(source, globals, template_class)
        key = (source, type(self), self.lexer, self.undefined)
        if key not in _compiled:
            _compiled[key] = self.compile(source)
        return (template_class or self.template_class).from_code(self, _compiled[key], self.make_globals(globals))


class NativeEnvironment(SandboxedEnvironment):
    """Renders to Python values rather than to text, in the same sandbox."""

    template_class = nativetypes.NativeTemplate
    code_generator_class = nativetypes.NativeCodeGenerator
    concat = staticmethod(nativetypes.native_concat)  # type: ignore[assignment]
