"""Tasks and notifiers that make HTTP requests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from downwind.operators.http.hook import HttpHook
from downwind.operators.http.triggers import HttpSensorTrigger, HttpTrigger
from downwind.sdk.calling import determine_kwargs
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.notifier import BaseNotifier
from downwind.sdk.operator import BaseOperator
from downwind.sdk.sensor import BaseSensorOperator, PokeReturnValue, wants_deferral

if TYPE_CHECKING:
    from downwind.sdk.context import Context


class _Requesting(BaseOperator):
    """The arguments that the operator and the sensor share."""

    def __init__(
        self,
        *,
        http_conn_id: str = HttpHook.default_conn_name,
        headers: dict[str, Any] | None = None,
        extra_options: dict[str, Any] | None = None,
        request_kwargs: dict[str, Any] | None = None,
        response_check: Callable[..., Any] | None = None,
        tcp_keep_alive: bool = True,
        tcp_keep_alive_idle: int = 120,
        tcp_keep_alive_count: int = 20,
        tcp_keep_alive_interval: int = 30,
        deferrable: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.http_conn_id = http_conn_id
        self.headers = headers or {}
        self.extra_options = extra_options or {}
        self.request_kwargs = request_kwargs or {}
        self.response_check = response_check
        self.deferrable = wants_deferral(deferrable)
        self._keep_alive = (tcp_keep_alive, tcp_keep_alive_idle, tcp_keep_alive_count, tcp_keep_alive_interval)

    def _request(self, endpoint: str | None, data: Any) -> dict[str, Any]:
        return {"endpoint": endpoint, "data": data, "headers": self.headers, "extra_options": self.extra_options}


class HttpOperator(_Requesting):
    """Makes a request and returns the response's text, or what `response_filter` makes of the response.

    `pagination_function` is given each response, and returns what to change for the next request, or None after the
    last. The check, the filter and the result then deal in lists of pages.
    """

    conn_id_field = "http_conn_id"
    template_fields: Sequence[str] = ("endpoint", "data", "headers", "http_conn_id")
    template_fields_renderers = {"headers": "json", "data": "py"}  # noqa: RUF012
    ui_color = "#f4a460"

    def __init__(
        self,
        *,
        endpoint: str | None = None,
        method: str = "POST",
        data: Any = None,
        pagination_function: Callable[..., Any] | None = None,
        response_filter: Callable[..., Any] | None = None,
        log_response: bool = False,
        auth_type: type | None = None,
        retry_args: dict[str, Any] | None = None,
        warn_on_non_idempotent: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.endpoint = endpoint
        self.method = method
        self.data = {} if data is None else data
        self.pagination_function = pagination_function
        self.response_filter = response_filter
        self.log_response = log_response
        self.auth_type = auth_type
        self.retry_args = retry_args
        self.warn_on_non_idempotent = warn_on_non_idempotent

    @property
    def hook(self) -> HttpHook:
        return HttpHook(self.method, getattr(self, self.conn_id_field), self.auth_type, *self._keep_alive)

    def execute(self, context: Context) -> Any:
        request: dict[str, Any] | None = self._request(self.endpoint, self.data)
        # A trigger cannot be handed tenacity's objects.
        if request and self.deferrable and not self.retry_args:
            if self.warn_on_non_idempotent and self.method.upper() in ("POST", "PATCH"):
                self.log.warning("A deferred %s is sent again if the worker restarts during it.", self.method)
            self._defer(request, [])
        pages = []
        while request:
            pages.append(self._send(request | self.request_kwargs))
            request = self._next_request(pages[-1])
        return self.process_response(context, pages if self.pagination_function else pages[0])

    def execute_complete(self, context: Context, event: dict[str, Any], earlier: Sequence[Any] = ()) -> Any:
        from downwind.operators.http.session import unpacked

        if event["status"] != "success":
            raise AirflowException(f"The request failed: {event['message']}")
        last = unpacked(event["response"])
        if request := self._next_request(last):
            self._defer(request, [*earlier, event["response"]])
        return self.process_response(context, [*map(unpacked, earlier), last] if self.pagination_function else last)

    def process_response(self, context: Context, response: Any) -> Any:
        def text() -> Any:
            return [page.text for page in response] if isinstance(response, list) else response.text

        if self.log_response:
            self.log.info("%s", text())
        if self.response_check and not _apply(self.response_check, response, context):
            raise AirflowException("Response check returned False.")
        return _apply(self.response_filter, response, context) if self.response_filter else text()

    def _send(self, arguments: dict[str, Any]) -> Any:
        if self.retry_args:
            return self.hook.run_with_advanced_retry(self.retry_args, **arguments)
        return self.hook.run(**arguments)

    def _defer(self, request: dict[str, Any], earlier: list[Any]) -> None:
        trigger = HttpTrigger(
            http_conn_id=getattr(self, self.conn_id_field),
            auth_type=f"{self.auth_type.__module__}.{self.auth_type.__qualname__}" if self.auth_type else None,
            method=self.method,
            request_kwargs=self.request_kwargs,
            **request,
        )
        self.defer(trigger=trigger, method_name="execute_complete", kwargs={"earlier": earlier})

    def _next_request(self, response: Any) -> dict[str, Any] | None:
        if not (changes := self.pagination_function and self.pagination_function(response)):
            return None
        first = self._request(self.endpoint, self.data)
        return {name: _merged(value, changes.get(name) or value) for name, value in first.items()}


class HttpSensor(_Requesting, BaseSensorOperator):
    """Waits for a request to succeed and pass `response_check`. A 404 means not yet, and other errors fail it.

    Functions cannot be handed to a trigger, so a sensor with a check pokes from its task even if `deferrable`.
    """

    template_fields: Sequence[str] = ("endpoint", "request_params", "headers", "http_conn_id")

    def __init__(
        self,
        *,
        endpoint: str,
        method: str = "GET",
        request_params: dict[str, Any] | None = None,
        response_error_codes_allowlist: Sequence[str | int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.endpoint = endpoint
        self.method = method
        self.request_params = request_params or {}
        codes = ["404"] if response_error_codes_allowlist is None else response_error_codes_allowlist
        self.response_error_codes_allowlist = tuple(map(str, codes))

    def poke(self, context: Context) -> bool | PokeReturnValue:
        hook = HttpHook(self.method, self.http_conn_id, None, *self._keep_alive)
        try:
            response = hook.run(**self._request(self.endpoint, self.request_params), **self.request_kwargs)
        except AirflowException as error:
            if str(error).startswith(self.response_error_codes_allowlist):
                return False
            raise
        answer: bool | PokeReturnValue = not self.response_check or _apply(self.response_check, response, context)
        return answer

    def execute(self, context: Context) -> Any:
        if not self.deferrable or self.response_check or self.silent_fail:
            return super().execute(context)
        trigger = HttpSensorTrigger(
            http_conn_id=self.http_conn_id,
            method=self.method,
            request_kwargs=self.request_kwargs,
            poke_interval=self.poke_interval,
            not_ready_codes=self.response_error_codes_allowlist,
            **self._request(self.endpoint, self.request_params),
        )
        return self._poke_or_defer(context, trigger)

    def execute_complete(self, context: Context, event: Any = None) -> None:
        self.log.info("Success criteria met. Exiting.")


class HttpNotifier(BaseNotifier):
    """A callback that makes one request."""

    template_fields: Sequence[str] = ("http_conn_id", "endpoint", "data", "json", "headers", "extra_options")

    def __init__(
        self,
        *,
        http_conn_id: str = HttpHook.default_conn_name,
        endpoint: str | None = None,
        method: str = "POST",
        data: Any = None,
        json: Any = None,
        headers: dict[str, Any] | None = None,
        extra_options: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.http_conn_id = http_conn_id
        self.endpoint = endpoint
        self.method = method
        self.data = data
        self.json = json
        self.headers = headers
        self.extra_options = extra_options

    def notify(self, context: Context) -> None:
        hook = HttpHook(self.method, self.http_conn_id)
        hook.run(self.endpoint, self.data, self.headers, self.extra_options, json=self.json)


send_http_notification = HttpNotifier


def _apply(function: Callable[..., Any], response: Any, context: Context) -> Any:
    return function(response, **determine_kwargs(function, [response], context))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
    return new
