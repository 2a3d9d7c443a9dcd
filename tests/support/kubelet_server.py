"""The two things that the API server asks of a kubelet on a client's behalf: a container's log, and `exec`."""

import base64
import contextlib
import hashlib
import json
import os
import ssl
import subprocess
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from websocket import ABNF
from websocket._abnf import frame_buffer

_WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_INPUT, _OUTPUT, _RESULT = b"\0", b"\1", b"\3"


class KubeletServer(ThreadingHTTPServer):
    def __init__(self, kubelet):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kubelet = kubelet
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(kubelet.kubernetes.certificate, kubelet.kubernetes.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        verb, _, pod, name = address.path.strip("/").split("/")
        container, query = self.server.kubelet.find(pod).containers[name], parse_qs(address.query)
        with contextlib.suppress(OSError):
            {"containerLogs": self._send_log, "exec": self._exec}[verb](container, query)

    def log_message(self, *_):
        pass

    def _send_log(self, container, query):
        self.send_response(200)
        self.end_headers()
        with container.log.open() as log:
            while True:
                goes_on = query.get("follow") == ["true"] and container.process.poll() is None
                for line in log:
                    stamp = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z " if query.get("timestamps") == ["true"] else ""
                    self.wfile.write(f"{stamp}{line}".encode())
                if not goes_on:
                    return
                time.sleep(0.05)

    def _exec(self, container, query):
        accepted = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_SALT).encode()).digest()
        self.protocol_version = "HTTP/1.1"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(accepted).decode())
        self.send_header("Sec-WebSocket-Protocol", "v4.channel.k8s.io")
        self.end_headers()
        with container.exec(query["command"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if "input" in query:  # One message is all that is ever sent.
                process.stdin.write(frame_buffer(self.rfile.read, True).recv_frame().data.removeprefix(_INPUT))
            process.stdin.close()
            while chunk := os.read(process.stdout.fileno(), 65536):
                self._frame(_OUTPUT + chunk)
        self._frame(_RESULT + json.dumps({"status": "Failure" if process.returncode else "Success"}).encode())
        self._frame(b"", ABNF.OPCODE_CLOSE)

    def _frame(self, data, opcode=ABNF.OPCODE_BINARY):
        self.wfile.write(ABNF(fin=1, opcode=opcode, mask_value=0, data=data).format())
