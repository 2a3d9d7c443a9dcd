"""What to say about an `airflow` name that cannot be served."""

from __future__ import annotations

from downwind.compat import tables
from downwind.compat.tables import PROVIDERS

# These only group providers: `apache.spark` is a provider and `apache` is not.
FAMILIES = frozenset(("apache", "atlassian", "cncf", "common", "dbt", "ibm", "microsoft"))
BUILT_IN_PROVIDERS = frozenset(("common.compat", "common.sql", "http", "postgres", "smtp", "sqlite"))


class UnsupportedName(ModuleNotFoundError):
    """Downwind has nothing under this `airflow` name."""

    def __str__(self) -> str:
        """A near name is looked for only now, as providers probe for many names and show none of the errors."""
        from downwind.core.reasons import suggestion

        parent, _, leaf = (self.name or "").rpartition(".")
        beside = (module.rpartition(".") for module in tables.modules())
        known = [*tables.rows(parent), *(last for above, _, last in beside if above == parent)]
        return self.msg + suggestion(leaf, known)


class MissingProvider(ModuleNotFoundError):
    """The name belongs to a provider that is not installed."""


def provider_of(name: str) -> str | None:
    """`apache.spark` for `airflow.providers.apache.spark.hooks`. None for a name that is in no provider."""
    if not name.startswith(f"{PROVIDERS}."):
        return None
    parts = name.split(".")[2:]
    length = 2 if parts[0] in FAMILIES else 1
    return ".".join(parts[:length]) if len(parts) >= length else None


def unsupported(name: str) -> UnsupportedName:
    return UnsupportedName(
        f"Downwind does not support `{name}`. See docs/compatibility.md for what it lacks.", name=name
    )


def missing_provider(name: str, provider: str) -> MissingProvider:
    if provider in BUILT_IN_PROVIDERS:
        cause = f"`{name}` is not in Downwind's built-in {provider} provider. To use the official one"
    else:
        cause = f"`{name}` needs the {provider} provider, which is not installed. To install it"
    return MissingProvider(f"{cause}, run: downwind providers add {provider}", name=name)
