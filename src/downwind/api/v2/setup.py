"""How this installation is set up: its settings, plugins and providers."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from starlette.responses import PlainTextResponse, Response

from downwind import AIRFLOW_VERSION, __version__
from downwind.actions import questions
from downwind.actions.access import Can, Forbidden
from downwind.api.calls import Call
from downwind.api.inputs import Count, Text
from downwind.api.routing import ANYONE, Routes
from downwind.core.errands import ListPlugins, PluginFacts, Plugins
from downwind.core.errors import NotFound
from downwind.settings import Settings

routes = Routes("Setup")


class VersionInfo(Struct):
    version: str = AIRFLOW_VERSION
    git_version: str = f"downwind-{__version__}"


class ConfigOption(Struct):
    key: str
    value: str


class ConfigSection(Struct):
    name: str
    options: list[ConfigOption]


class Config(Struct):
    sections: list[ConfigSection]


class PluginResponse(PluginFacts, kw_only=True):
    """What a plugin adds to Airflow's own web server is not served."""

    flask_blueprints: tuple[()] = ()
    fastapi_apps: tuple[()] = ()
    fastapi_root_middlewares: tuple[()] = ()
    external_views: tuple[()] = ()
    react_apps: tuple[()] = ()
    appbuilder_views: tuple[()] = ()
    appbuilder_menu_items: tuple[()] = ()


class PluginCollectionResponse(Struct):
    plugins: list[PluginResponse]
    total_entries: int


class PluginImportErrorResponse(Struct):
    source: str
    error: str


class PluginImportErrorCollectionResponse(Struct):
    import_errors: list[PluginImportErrorResponse]
    total_entries: int


class ProviderResponse(Struct):
    package_name: str
    description: str
    version: str
    documentation_url: str | None


class ProviderCollectionResponse(Struct):
    providers: list[ProviderResponse]
    total_entries: int


@routes.get("/version", ANYONE)
def get_version(call: Call) -> VersionInfo:
    return VersionInfo()


@routes.get("/config", Can.READ_SETUP)
@routes.get("/config/section/{section}/option/{option}", Can.READ_SETUP, name="get_config_value")
def get_config(call: Call, section: Text | None = None, option: Text | None = None) -> Config | Response:
    """`Accept: text/plain` gives the form of a settings file."""
    settings = call.settings
    if not settings.expose_config:
        raise Forbidden("Settings are not shown here. Set [api] expose_config to True, or run `downwind config list`.")
    sections = defaultdict(list)
    for row in Settings.table():
        name, key = row.names[0]
        if name == (section or name).lower() and key == (option or key).lower():
            sections[name].append(ConfigOption(key, "< hidden >" if row.hidden else row.in_force(settings).text))
    if not sections:
        raise NotFound(f"Downwind has no setting {f'{option!r} ' if option else ''}in the section {section!r}.")
    if call.accepts("text/plain"):
        blocks = (
            f"[{name}]\n" + "".join(f"{one.key} = {one.value}\n" for one in rows) for name, rows in sections.items()
        )
        return PlainTextResponse("\n".join(blocks))
    return Config([ConfigSection(*pair) for pair in sections.items()])


def _plugins(call: Call) -> Plugins:
    found: Plugins = questions.ask(call.database, ListPlugins(), Plugins, "Loading the plugins")
    return found


@routes.get("/plugins", Can.READ_SETUP)
def get_plugins(call: Call, limit: Count | None = None, offset: Count = 0) -> PluginCollectionResponse:
    found = sorted(_plugins(call).plugins, key=lambda plugin: plugin.name)
    return PluginCollectionResponse(
        [PluginResponse(**asdict(one)) for one in found[call.page(limit, offset)]], len(found)
    )


@routes.get("/plugins/importErrors", Can.READ_SETUP, name="import_errors")
def get_plugin_import_errors(call: Call) -> PluginImportErrorCollectionResponse:
    errors = [PluginImportErrorResponse(*pair) for pair in _plugins(call).errors.items()]
    return PluginImportErrorCollectionResponse(errors, len(errors))


@routes.get("/providers", Can.READ_SETUP)
def get_providers(call: Call, limit: Count | None = None, offset: Count = 0) -> ProviderCollectionResponse:
    """Those installed beside the API server, read from their packages' metadata, which runs none of their code."""
    from importlib.metadata import entry_points

    installed = {
        entry.dist.name: entry.dist.metadata for entry in entry_points(group="apache_airflow_provider") if entry.dist
    }
    found = [_provider(installed[name]) for name in sorted(installed)]
    return ProviderCollectionResponse(found[call.page(limit, offset)], len(found))


def _provider(metadata: Any) -> ProviderResponse:
    links = dict(link.split(", ", 1) for link in metadata.get_all("Project-URL", ()) if ", " in link)
    return ProviderResponse(
        metadata["Name"], metadata.get("Summary", ""), metadata["Version"], links.get("Documentation")
    )
