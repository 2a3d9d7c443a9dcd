"""Calling a user's function, be it plain, `async` or a generator of asset `Metadata`."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, Callable, Collection, Generator, Mapping
from functools import lru_cache, partial, wraps
from itertools import islice
from types import AsyncGeneratorType, CoroutineType, FunctionType
from typing import Any

from downwind.sdk.context import current_or_none
from downwind.sdk.lazy import resolve_named, unwrap
from downwind.sdk.log import task_log


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    if isinstance(result, CoroutineType | AsyncGeneratorType):
        import asyncio

        return asyncio.run(result if isinstance(result, CoroutineType) else _drain_async(result))
    return _drain(result) if hasattr(type(result), "send") and inspect.isgeneratorfunction(function) else result


def _drain(generator: Generator[Any, None, Any]) -> Any:
    while True:
        try:
            item = next(generator)
        except StopIteration as end:
            return end.value
        _record(item)


async def _drain_async(generator: AsyncGenerator[Any, None]) -> None:
    async for item in generator:
        _record(item)


def _record(item: Any) -> None:
    from downwind.sdk.assets import Metadata

    context = current_or_none()
    if not isinstance(item, Metadata):
        task_log.warning("Ignoring a yielded %s. A task may yield only Metadata.", type(item).__name__)
    elif context is not None and "outlet_events" in context:
        context["outlet_events"].record(item)


def is_async_callable(function: Any) -> bool:
    while isinstance(function := inspect.unwrap(function, stop=inspect.iscoroutinefunction), partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or (
        callable(function) and inspect.iscoroutinefunction(type(function).__call__)
    )


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """That of a plain function is kept, so that the tasks forked from this process need not work it out."""
    is_plain = type(function) is FunctionType and not vars(function)
    return _kept_signature(function) if is_plain else inspect.signature(function)


_kept_signature = lru_cache(maxsize=1024)(inspect.signature)


def determine_kwargs(func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of these keywords that the function takes."""
    parameters = signature_of(func).parameters.values()
    for parameter in islice(parameters, len(args)):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name in kwargs:
            raise ValueError(
                f"The key {parameter.name!r} in args is a part of kwargs and therefore reserved. "
                "Rename that parameter, or pass it by keyword."
            )
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return resolve_named(func, kwargs)
    named = (each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
    return {name: unwrap(kwargs[name]) for name in named if name in kwargs}


class KeywordParameters:
    def __init__(self, kwargs: Mapping[str, Any]) -> None:
        self._kwargs = kwargs

    @classmethod
    def determine(cls, func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> KeywordParameters:
        return cls(determine_kwargs(func, args, kwargs))

    def unpacking(self) -> Mapping[str, Any]:
        return self._kwargs

    def serializing(self) -> Mapping[str, Any]:
        return {name: unwrap(value) for name, value in self._kwargs.items()}


def make_kwargs_callable(func: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(func)
    def tolerant(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **determine_kwargs(func, args, kwargs))

    return tolerant
