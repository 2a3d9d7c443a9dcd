"""The style sheet, scripts and icon. Their address holds a digest of them all, so a browser keeps them for good."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path

from starlette.responses import Response

from downwind.api.calls import Call
from downwind.api.inputs import Text
from downwind.api.routing import ANYONE, Routes
from downwind.core.errors import NotFound

routes = Routes("Files", prefix="")

_FOLDER = Path(__file__).with_name("static")
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {path.name: path.read_bytes() for path in sorted(_FOLDER.glob("*.*"))}
_FILES["all.css"] = b"".join(_FILES[f"{name}.css"] for name in ("theme", "controls", "layout", "pictures"))

DIGEST = sha256(b"".join(_FILES.values())).hexdigest()[:10]


@routes.get("/static/{digest}/{name}", ANYONE)
def static_file(call: Call, digest: Text, name: Text) -> Response:
    if name not in _FILES:
        raise NotFound(f"There is no file {name!r}.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"} if digest == DIGEST else None
    return Response(_FILES[name], headers=headers, media_type=_TYPES[name.rpartition(".")[2]])
