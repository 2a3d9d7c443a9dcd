"""Rendering the template fields of operators and notifiers."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from downwind.sdk.lazy import unwrap

if TYPE_CHECKING:
    import jinja2


@dataclass(frozen=True)
class LiteralValue:
    value: Any

    def iter_references(self) -> Iterable[tuple[Any, str]]:
        return ()

    def resolve(self, context: Any, **options: Any) -> Any:
        return self.value


def literal(value: Any) -> LiteralValue:
    """Keep a value from being rendered, or from being taken for the name of a template file."""
    return LiteralValue(value)


_spares: dict[tuple[int, bool], tuple[Any, jinja2.Environment]] = {}


def keep_spare_environment(dag: Any) -> jinja2.Environment:
    """Make the DAG's next environment now, so that each fork of this process finds one ready."""
    native = bool(dag.render_template_as_native_obj)
    env = environment(dag, native=native)
    _spares[id(dag), native] = dag, env
    return env


def environment(dag: Any = None, *, native: bool = False) -> jinja2.Environment:
    """A new environment with a DAG's search path, macros, filters and options."""
    if spare := _spares.pop((id(dag), native), None):
        return spare[1]
    import jinja2

    from downwind.sdk.jinja import NativeEnvironment, SandboxedEnvironment

    kind = NativeEnvironment if native else SandboxedEnvironment
    if dag is None:
        return kind(cache_size=0)
    more = dag.template_searchpath or ()
    folders = [dag.folder, *([more] if isinstance(more, str | os.PathLike) else more)]
    options = {
        "loader": jinja2.FileSystemLoader(folders, encoding="utf-8-sig"),
        "undefined": dag.template_undefined or jinja2.StrictUndefined,
        "extensions": [jinja2.ext.do],
        "cache_size": 0,
    }
    env = kind(**options | (dag.jinja_environment_kwargs or {}))
    env.globals.update(dag.user_defined_macros or {})
    env.filters.update(dag.user_defined_filters or {})
    return env


def render_text(source: str, context: Any, env: jinja2.Environment) -> Any:
    quick = getattr(env, "render_text", None)  # Users may pass an environment of their own.
    return quick(source, context) if quick else env.from_string(source).render(context)


class Templater:
    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()

    def get_template_env(self, dag: Any = None) -> jinja2.Environment:
        if dag is None and hasattr(self, "get_dag"):
            dag = self.get_dag()
        native = getattr(self, "render_template_as_native_obj", None)
        if dag is None or native is not None:
            return environment(dag, native=bool(native))
        env: jinja2.Environment = dag.get_template_env(force_sandboxed=False)
        return env

    def prepare_template(self) -> None:
        """Called once fields that name a template file hold its text."""

    def resolve_template_files(self) -> None:
        """Put each template file's text in place of its name. One that is missing fails when it is rendered."""
        for field in self.template_fields if self.template_ext else ():
            value = None if field in getattr(self, "_data_fields", ()) else getattr(self, field, None)
            if self._names_a_file(value):
                setattr(self, field, self._file_text(value))
            elif isinstance(value, list) and any(map(self._names_a_file, value)):
                setattr(self, field, [self._file_text(item) if self._names_a_file(item) else item for item in value])
        self.prepare_template()

    def _names_a_file(self, value: Any) -> bool:
        return isinstance(value, str) and value.endswith(tuple(self.template_ext))

    def _file_text(self, name: Any) -> Any:
        env = self.get_template_env()
        with suppress(OSError):
            return env.loader.get_source(env, name)[0] if env.loader else name
        return name

    def render_template_fields(self, context: Any, jinja_env: jinja2.Environment | None = None) -> None:
        env = jinja_env or self.get_template_env()
        self._do_render_template_fields(self, self.template_fields, context, env, set())

    def _do_render_template_fields(
        self,
        parent: Any,
        template_fields: Iterable[str],
        context: Any,
        jinja_env: jinja2.Environment,
        seen_oids: set[int],
    ) -> None:
        """Providers call and override this, for all that its name is private."""
        data_fields = getattr(parent, "_data_fields", ()) if parent is self else ()
        for field in template_fields:
            if not hasattr(parent, field):
                kind = type(parent).__name__
                raise AttributeError(f"{field!r} is in the template_fields of {kind}, which has no such attribute.")
            value = getattr(parent, field)
            if field in data_fields or _is_empty(value):
                continue
            try:
                if callable(value) and not hasattr(value, "resolve"):
                    rendered = value(context=context, jinja_env=jinja_env)
                else:
                    rendered = self.render_template(value, context, jinja_env, seen_oids)
            except Exception as error:
                error.add_note(f"This came up in rendering the field {field!r} of {type(parent).__name__}.")
                raise
            setattr(parent, field, rendered)

    def render_template(
        self,
        content: Any,
        context: Any,
        jinja_env: jinja2.Environment | None = None,
        seen_oids: set[int] | None = None,
    ) -> Any:
        """Containers are rebuilt; any other object has its own `template_fields` rendered in place."""
        env = jinja_env or self.get_template_env()
        seen = set() if seen_oids is None else seen_oids

        def render(item: Any) -> Any:
            return self.render_template(item, context, env, seen)

        if isinstance(content, str):
            if self._names_a_file(content):
                return unwrap(self._template_file(content, env).render(context))
            return unwrap(render_text(content, context, env))
        if isinstance(content, os.PathLike) or hasattr(type(content), "with_rendered_path"):
            rebuild = getattr(content, "with_rendered_path", None)
            return rebuild(lambda text: render_text(text, context, env)) if rebuild else content
        if not isinstance(content, type) and callable(resolve := getattr(content, "resolve", None)):
            return resolve(context)
        if isinstance(content, tuple):
            items = [render(item) for item in content]
            return type(content)(*items) if hasattr(content, "_fields") else tuple(items)
        if isinstance(content, list):
            return [render(item) for item in content]
        if isinstance(content, dict):
            return {key: render(item) for key, item in content.items()}
        if isinstance(content, set):
            return {render(item) for item in content}
        if id(content) not in seen:
            self._render_nested_template_fields(content, context, env, seen)
        return content

    def _render_nested_template_fields(
        self, value: Any, context: Any, jinja_env: jinja2.Environment, seen_oids: set[int]
    ) -> None:
        if id(value) not in seen_oids and (fields := getattr(value, "template_fields", None)):
            seen_oids.add(id(value))
            self._do_render_template_fields(value, fields, context, jinja_env, seen_oids)

    def _template_file(self, name: str, env: jinja2.Environment) -> jinja2.Template:
        try:
            return env.get_template(name)
        except OSError as error:
            error.add_note(
                f"A value that ends in {' or '.join(self.template_ext)} names a template file. "
                "To use it as it is, end it with a space or wrap it in `literal(...)`."
            )
            raise


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | tuple | list | dict | set) and not value)
