"""`downwind`, but with a remote worker that needs no API server. It notes each ticket in `$SCRATCH/tickets`.

A launch whose id begins with `long` lasts until a file of that name is in `$SCRATCH`. Any other ends at once.
"""

import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path


def note(**facts):
    with Path(os.environ["SCRATCH"], "tickets").open("a") as file:
        file.write(json.dumps(facts | {"pid": os.getpid(), "worker": os.getppid()}) + "\n")


def run(channel, launch_id):
    while launch_id.startswith("long") and not Path(os.environ["SCRATCH"], launch_id).exists():
        time.sleep(0.01)
    channel.sendall(json.dumps({"launch_id": launch_id}).encode() + b"\n")


def serve(channel):
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    for ticket in map(json.loads, channel.makefile()):
        note(**ticket, environment=dict(os.environ))
        threading.Thread(target=run, args=(channel, ticket["launch_id"])).start()


if sys.argv[1].isdigit():
    serve(socket.socket(fileno=int(sys.argv[1])))
else:
    from downwind.cli.main import main
    from downwind.executors.celery import slots

    slots.REMOTE_WORKER = (sys.executable, __file__)
    sys.exit(main())
