"""What came of parsing DAG files: versions, sources, import errors and warnings."""

from __future__ import annotations

from base64 import urlsafe_b64decode
from contextlib import suppress
from datetime import datetime

from msgspec import Struct
from starlette.responses import PlainTextResponse, Response

from downwind.actions import access, lookup, warnings
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes.versions import DagVersionResponse, version
from downwind.core.addresses import Address
from downwind.core.errors import NotFound
from downwind.store import dag_files, dags
from downwind.store.dag_files import FileRecord
from downwind.store.listings.dags import IMPORT_ERRORS, VERSIONS, Version, display_names, source
from downwind.store.listings.paging import Wanted, arranged

routes = Routes("DAG files")


class DAGVersionCollectionResponse(Struct):
    dag_versions: list[DagVersionResponse]
    total_entries: int


class DAGSourceResponse(Struct):
    content: str | None
    dag_id: str
    version_number: int
    dag_display_name: str


class ImportErrorResponse(Struct):
    import_error_id: int
    timestamp: datetime | None
    filename: str
    bundle_name: str
    stack_trace: str


class ImportErrorCollectionResponse(Struct):
    import_errors: list[ImportErrorResponse]
    total_entries: int


class DAGWarningResponse(Struct):
    dag_id: str
    warning_type: str
    message: str
    timestamp: datetime
    dag_display_name: str
    kind: str
    """What `warning_type` would be, were Airflow's clients not to refuse the kinds that Airflow lacks."""


class DAGWarningCollectionResponse(Struct):
    dag_warnings: list[DAGWarningResponse]
    total_entries: int


def numbered_version(call: Call, dag_id: str, number: int | None) -> Version:
    """Without a number, the latest."""
    latest = lookup.dag(call.tx, dag_id).version_id
    if found := VERSIONS.first(call.tx, dag_id=dag_id, version_number=number, ids=[latest] if number is None else None):
        return found
    raise NotFound(f"The DAG {dag_id!r} has no version {number}.")


@routes.get("/dags/{dag_id}/dagVersions", Can.READ_DAGS, listing=VERSIONS)
def get_dag_versions(call: Call, dag_id: Text, wanted: Wanted) -> DAGVersionCollectionResponse:
    if dag_id != EVERY:
        wanted.filters["dag_id"] = lookup.dag(call.tx, dag_id).dag_id
    page = VERSIONS.page(call.tx, wanted)
    return DAGVersionCollectionResponse([version(call.tx, row) for row in page.rows], page.total)


@routes.get("/dags/{dag_id}/dagVersions/{version_number}", Can.READ_DAGS)
def get_dag_version(call: Call, dag_id: Text, version_number: Int) -> DagVersionResponse:
    return version(call.tx, numbered_version(call, dag_id, version_number))


@routes.get("/dagSources/{dag_id}", Can.READ_DAGS)
def get_dag_source(call: Call, dag_id: Text, version_number: Int | None = None) -> DAGSourceResponse | Response:
    """The whole file, so the caller must be allowed to read every DAG in it. `Accept: text/plain` gives it bare."""
    found = numbered_version(call, dag_id, version_number)
    for neighbour in dags.of_file(call.tx, lookup.dag(call.tx, dag_id).path):
        call.require(neighbour.dag_id)
    text = source(call.tx, found)
    if call.accepts("text/plain"):
        return PlainTextResponse(text)
    return DAGSourceResponse(text, dag_id, found.number, found.display_name)


@routes.put("/parseDagFile/{file_token}", Can.EDIT_DAGS, status=201, checks_dags=True)
def reparse_dag_file(call: Call, file_token: Text) -> None:
    file = None
    with suppress(ValueError):
        path = urlsafe_b64decode(file_token + "==").decode()
        file = dag_files.get(call.tx, path) if path.isprintable() else None
    if file is None:
        raise NotFound("No DAG file has this token. It is the file_token of a DAG.")
    defined = dags.of_file(call.tx, file.path)
    if not defined and call.visible is not None:
        raise access.refusal(call.user, Can.EDIT_DAGS)
    for dag in defined:
        call.require(dag.dag_id)
    call.tx.post("file", file.path)


def _import_error(file: FileRecord) -> ImportErrorResponse:
    address = Address.of(file.path)
    return ImportErrorResponse(file.id, file.parsed_at, address.path or file.path, address.bundle, file.error or "")


@routes.get("/importErrors", Can.READ_DAGS, listing=IMPORT_ERRORS)
def get_import_errors(call: Call, wanted: Wanted) -> ImportErrorCollectionResponse:
    page = IMPORT_ERRORS.page(call.tx, wanted)
    return ImportErrorCollectionResponse([_import_error(file) for file in page.rows], page.total)


@routes.get("/importErrors/{import_error_id}", Can.READ_DAGS, checks_dags=True)
def get_import_error(call: Call, import_error_id: Int) -> ImportErrorResponse:
    for file in IMPORT_ERRORS.page(call.tx, Wanted({"id": import_error_id}, visible=call.visible)).rows:
        return _import_error(file)
    raise NotFound(f"There is no import error {import_error_id}.")


@routes.get("/dagWarnings", Can.READ_DAGS, checks_dags=True)
def list_dag_warnings(
    call: Call,
    dag_id: Text | None = None,
    warning_type: Text | None = None,
    limit: Count | None = None,
    offset: Count = 0,
    order_by: list[Text] | None = None,
) -> DAGWarningCollectionResponse:
    found = [
        one
        for one in warnings.find(call.tx, dag_id)
        if warning_type in (None, one.warning_type, _airflow_type(one))
        and (call.visible is None or one.dag_id in call.visible)
    ]
    shown = arranged(found, order_by or ["dag_id"], warnings.DagWarning._fields)[call.page(limit, offset)]
    names = display_names(call.tx, {one.dag_id for one in shown})
    rows = [
        DAGWarningResponse(
            one.dag_id, _airflow_type(one), one.message, one.timestamp, names[one.dag_id], one.warning_type
        )
        for one in shown
    ]
    return DAGWarningCollectionResponse(rows, len(found))


def _airflow_type(warning: warnings.DagWarning) -> str:
    return warning.warning_type if warning.warning_type == "non-existent pool" else "runtime varying value"
