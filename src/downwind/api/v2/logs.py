"""The logs of tries. They are streamed, as one may be larger than the server's memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from starlette.responses import StreamingResponse

from downwind.actions import logs
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import Routes
from downwind.api.v2.instances import TASK, one_try
from downwind.core import wire
from downwind.core.errors import Invalid
from downwind.core.states import FINISHED, TaskState

routes = Routes("Task Instance")

_NDJSON = "application/x-ndjson"


class StructuredLogMessage(Struct, omit_defaults=True):
    event: str
    timestamp: str | None = None
    level: str | None = None
    filename: str | None = None
    lineno: int | None = None


class TaskInstancesLogResponse(Struct):
    content: list[StructuredLogMessage]
    continuation_token: str | None


def _messages(block: bytes) -> Iterator[StructuredLogMessage]:
    for line in block.decode(errors="replace").removesuffix("\n").split("\n"):
        if head := logs.LINE_HEAD.match(line):
            time, source, number, level = head.groups()
            yield StructuredLogMessage(line[head.end() :], time, level.lower(), source, int(number) if number else None)
        else:
            yield StructuredLogMessage(line)


def _as_document(blocks: Iterable[bytes], token: str | None) -> Iterator[bytes]:
    yield b'{"continuation_token":' + wire.encode(token) + b',"content":['
    for place, block in enumerate(blocks):
        yield b"," * bool(place) + b",".join(map(wire.encode, _messages(block)))
    yield b"]}"


@routes.get(TASK + "/logs/{try_number}", Can.READ_DAGS)
def get_log(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    task_id: Text,
    try_number: Count,
    map_index: Int = -1,
    token: Text | None = None,
    full_content: bool = False,
) -> TaskInstancesLogResponse | StreamingResponse:
    """All that is there so far, whatever `full_content` says. While the try goes on, a token leads to what follows.

    `Accept` may also be `application/x-ndjson` or `text/plain`.
    """
    if token and not re.fullmatch(r"[0-9]{1,18}", token):
        raise Invalid("The token is not a continuation_token of this log.")
    state = one_try(call, dag_id, dag_run_id, task_id, map_index, try_number).instance.state
    path = logs.find(call.database, dag_id, dag_run_id, task_id, map_index, try_number)
    size = logs.size_of(path)
    blocks = logs.read_blocks(path, int(token or 0), size)
    onward = None if state in FINISHED or state is TaskState.UP_FOR_RETRY else str(size)
    headers = {"Airflow-Continuation-Token": onward} if onward else None
    if call.accepts(_NDJSON):
        lines = (b"".join(map(wire.line, _messages(block))) for block in blocks)
        return StreamingResponse(lines, headers=headers, media_type=_NDJSON)
    if call.accepts("text/plain"):
        return StreamingResponse(blocks, headers=headers, media_type="text/plain")
    return StreamingResponse(_as_document(blocks, onward), media_type="application/json")


@routes.get(TASK + "/externalLogUrl/{try_number}", Can.READ_DAGS)
def get_external_log_url(call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, try_number: Count) -> None:
    """Always refused, as it is in Airflow when logs are files."""
    raise Invalid("Logs are kept in files, which have no address outside Downwind.")
