"""Callbacks with template fields."""

from __future__ import annotations

from collections.abc import Generator
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from downwind.sdk.context import Context
from downwind.sdk.log import LoggingMixin
from downwind.sdk.templates import Templater

if TYPE_CHECKING:
    import jinja2


class BaseNotifier(LoggingMixin, Templater):
    def __init__(self, context: Context | None = None) -> None:
        super().__init__()
        self.context = context or Context()

    def notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define notify().")

    async def async_notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define async_notify().")

    def _update_context(self, context: Context) -> Context:
        """One field's template may name another field."""
        context.update({field: getattr(self, field) for field in self.template_fields})
        return context

    def render_template_fields(self, context: Any, jinja_env: jinja2.Environment | None = None) -> None:
        super().render_template_fields(context, jinja_env or self.get_template_env(context.get("dag")))

    def _rendered(self, context: Context) -> tuple[Self, Context]:
        """A copy. One notifier serves many tasks, and what it rendered for one must never be rendered again."""
        twin = copy(self)
        context = twin._update_context(Context(context))
        twin.render_template_fields(context)
        return twin, context

    def __call__(self, context: Context) -> None:
        twin, context = self._rendered(context)
        twin.notify(context)

    def __await__(self) -> Generator[Any, None, None]:
        twin, context = self._rendered(self.context)
        return twin.async_notify(context).__await__()
