"""Assets: data that tasks update and that DAGs may wait for. Airflow 2 calls them datasets."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit, urlunsplit

from downwind.core import assets as core
from downwind.sdk import providers
from downwind.sdk.display import plain
from downwind.sdk.importing import import_string
from downwind.sdk.refusals import NO_TEAMS, Unsupported
from downwind.sdk.triggers import BaseEventTrigger, trigger_spec

_LONGEST = 1500


class BaseAsset:
    """An asset, or a condition on several, made with `&` and `|`."""

    def to_spec(self) -> core.Condition:
        raise NotImplementedError

    def iter_assets(self) -> Iterator[tuple[str, Asset]]:
        return iter(())

    def iter_datasets(self) -> Iterator[tuple[str, Asset]]:
        return self.iter_assets()

    def __and__(self, other: BaseAsset) -> AssetAll:
        return AssetAll(*(self.objects if isinstance(self, AssetAll) else [self]), other)

    def __or__(self, other: BaseAsset) -> AssetAny:
        return AssetAny(*(self.objects if isinstance(self, AssetAny) else [self]), other)


@dataclass
class AssetWatcher:
    """Updates an asset each time that a trigger fires."""

    name: str
    trigger: BaseEventTrigger

    def __post_init__(self) -> None:
        if not isinstance(self.trigger, BaseEventTrigger):
            raise ValueError(
                f"The trigger of the watcher {self.name!r} must be a BaseEventTrigger, not {self.trigger!r}."
            )


class Asset(BaseAsset, os.PathLike[str]):
    """Either of `name` and `uri` stands in for the other."""

    asset_type: ClassVar[str] = "asset"

    def __init__(
        self,
        name: str | None = None,
        uri: str | os.PathLike[str] | None = None,
        *,
        group: str | None = None,
        extra: dict[str, Any] | None = None,
        watchers: Iterable[AssetWatcher] | None = None,
        access_control: object = None,
    ) -> None:
        if name is None and uri is None:
            raise TypeError("An asset needs a name or a uri.")
        self.name = _identifier("name", str(uri) if name is None else name)
        if name is None or uri is None:
            self.name = _without_password(self.name)
        self.uri = _canonical(_identifier("uri", name if uri is None else str(uri)))
        if self.name in ("self", "context"):
            raise ValueError(f"An asset may not be named {self.name!r}, which @asset functions use for themselves.")
        if access_control is not None:
            raise Unsupported(f"teams, and so not access_control= on the asset {self.name!r}", NO_TEAMS)
        self.group = self.asset_type if group is None else group
        self.extra = extra or {}
        self.watchers = list(watchers or ())

    @staticmethod
    def ref(*, name: str = "", uri: str = "") -> AssetRef:
        if bool(name) == bool(uri):
            raise TypeError("Asset.ref() takes either name= or uri=.")
        return AssetNameRef(name) if name else AssetUriRef(uri)

    @staticmethod
    def from_spec(spec: core.AssetSpec) -> Asset:
        return Asset(spec.name, spec.uri, group=spec.group, extra=spec.extra)

    def to_spec(self) -> core.AssetSpec:
        watchers = tuple(trigger_spec(*watcher.trigger.serialize()) for watcher in self.watchers)
        return core.AssetSpec(self.name, self.uri, self.group, plain(self.extra), watchers)

    def iter_assets(self) -> Iterator[tuple[str, Asset]]:
        yield self.uri, self

    @property
    def normalized_uri(self) -> str | None:
        """The URI, if a provider knows its scheme and so has checked it."""
        return self.uri if _normalizer(urlsplit(self.uri).scheme) else None

    def __fspath__(self) -> str:
        return self.uri

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri, self.extra) == (other.name, other.uri, other.extra)

    def __hash__(self) -> int:
        return hash((self.name, self.uri))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(name={self.name!r}, uri={self.uri!r}, group={self.group!r}, extra={self.extra!r})"
        )


class Dataset(Asset):
    """Also takes Airflow 2's `Dataset(uri, extra)`. That has no names, so the URI alone identifies it."""

    asset_type = "dataset"

    def __init__(self, name: str | None = None, uri: Any = None, **kwargs: Any) -> None:
        if isinstance(uri, dict):
            uri, kwargs["extra"] = None, uri
        super().__init__(name, uri, **kwargs)
        if name is None or uri is None:
            self.name = self.uri


class Model(Asset):
    asset_type = "model"


class AssetRef(BaseAsset):
    """An asset that is declared elsewhere."""


@dataclass(frozen=True)
class AssetNameRef(AssetRef):
    name: str

    def to_spec(self) -> core.AssetRef:
        return core.AssetRef(name=self.name)


@dataclass(frozen=True)
class AssetUriRef(AssetRef):
    uri: str

    def to_spec(self) -> core.AssetRef:
        return core.AssetRef(uri=self.uri)


@dataclass(frozen=True)
class AssetAlias(BaseAsset):
    """Stands for whichever assets a task names under it while it runs."""

    name: str
    group: str = field(default="asset", kw_only=True)

    def __post_init__(self) -> None:
        _identifier("name", self.name)

    def to_spec(self) -> core.AliasSpec:
        return core.AliasSpec(self.name, self.group)


DatasetAlias = AssetAlias


class AssetBooleanCondition(BaseAsset):
    _spec: ClassVar[type[core.AllOf | core.AnyOf]]

    def __init__(self, *objects: BaseAsset) -> None:
        for item in objects:
            if not isinstance(item, BaseAsset):
                raise TypeError(f"A condition is made of assets, asset references and aliases, and {item!r} is none.")
        self.objects = objects

    def to_spec(self) -> core.Condition:
        return self._spec(tuple(item.to_spec() for item in self.objects))

    def iter_assets(self) -> Iterator[tuple[str, Asset]]:
        return iter(dict(pair for item in self.objects for pair in item.iter_assets()).items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.objects == other.objects

    def __hash__(self) -> int:
        return hash(self.objects)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.objects))})"


class AssetAll(AssetBooleanCondition):
    _spec = core.AllOf


class AssetAny(AssetBooleanCondition):
    _spec = core.AnyOf


def condition_of(assets: BaseAsset | Iterable[BaseAsset]) -> BaseAsset:
    """A list means all of them. A set is put in order, so that each parse gives the same DAG."""
    if isinstance(assets, BaseAsset):
        return assets
    return AssetAll(*(sorted(assets, key=repr) if isinstance(assets, set | frozenset) else assets))


class Metadata:
    """What a task yields to add `extra` to an asset's event, or to name the asset under an alias."""

    def __init__(
        self,
        asset: Asset | str | None = None,
        extra: dict[str, Any] | None = None,
        alias: AssetAlias | str | None = None,
        *,
        target: Asset | str | None = None,
    ) -> None:
        """`target`, and strings in place of the asset and the alias, are Airflow 2's."""
        if not (given := asset or target):
            raise TypeError("Metadata needs the asset that it is about.")
        self.asset = Dataset(given) if isinstance(given, str) else given
        self.extra = extra or {}
        self.alias = AssetAlias(alias) if isinstance(alias, str) else alias

    def __repr__(self) -> str:
        return f"Metadata(asset={self.asset!r}, extra={self.extra!r}, alias={self.alias!r})"


def _identifier(kind: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > _LONGEST:
        raise ValueError(f"An asset's {kind} must be text of 1 to {_LONGEST} characters, not {value!r}.")
    return value


def _without_password(uri: str) -> str:
    parts = urlsplit(uri)
    return uri.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1) if parts.password else uri


def _canonical(uri: str) -> str:
    """One spelling for URIs that mean the same."""
    scheme = urlsplit(uri).scheme
    if not scheme or scheme.startswith("x-"):
        return uri
    if scheme == "airflow":
        raise ValueError(f"The scheme of the asset {uri!r} is reserved. Use another, such as x-airflow.")
    parts = urlsplit(_without_password(uri))
    parts = parts._replace(
        path=parts.path.rstrip("/") or "/", query=urlencode(sorted(parse_qsl(parts.query))), fragment=""
    )
    normalize = _normalizer(scheme)
    return urlunsplit(normalize(parts) if normalize else parts)


def _normalizer(scheme: str) -> Callable[[SplitResult], SplitResult] | None:
    if scheme == "file":
        return lambda parts: parts
    for _, entry in providers.declared("asset-uris"):
        if scheme in entry["schemes"] and entry.get("handler"):
            return _forgiving(import_string(entry["handler"]))
    return None


def _forgiving(normalize: Callable[[SplitResult], SplitResult]) -> Callable[[SplitResult], SplitResult]:
    """Airflow 2 keeps a URI that its provider finds incomplete, and a DAG's generation is not known yet."""

    def forgiving(parts: SplitResult) -> SplitResult:
        try:
            return normalize(parts)
        except ValueError:
            return parts

    return forgiving
