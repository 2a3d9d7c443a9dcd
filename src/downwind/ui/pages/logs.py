"""More of a log for a page that shows part of it, and the whole as a file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from msgspec import Meta
from starlette.responses import Response, StreamingResponse

from downwind.actions import logs
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import Routes
from downwind.ui import log_files
from downwind.ui.rendering import render

routes = Routes("Logs", prefix="/ui/logs/{dag_id}/{run_id}/{task_id}/{map_index}/{try_number}")

Offset = Annotated[int, Meta(ge=0)] | None


@routes.get("", Can.READ_DAGS)
@routes.get("/{whole}", Can.READ_DAGS, name="log_file")
def log_lines(
    call: Call,
    dag_id: Text,
    run_id: Text,
    task_id: Text,
    map_index: Int,
    try_number: Count,
    whole: Text = "",
    after: Offset = None,
    before: Offset = None,
) -> Response:
    path = logs.find(call.database, dag_id, run_id, task_id, map_index, try_number)
    if whole:
        return _download(path, f"{dag_id}-{task_id}-try{try_number}.log")
    place = {"before": before} if before is not None else {"after": after}
    return render(call, "log_lines.html", log=log_files.excerpt(path, find="", **place))


def _download(path: Path, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return StreamingResponse(logs.read_blocks(path, 0, logs.size_of(path)), headers=headers, media_type="text/plain")
