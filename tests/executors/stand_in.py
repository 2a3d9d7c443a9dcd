"""`downwind`, but with a remote worker that needs no API server. It notes each ticket in `$SCRATCH/tickets`.

A launch whose id begins with `long` lasts until a file of that name is in `$SCRATCH`. Any other ends at once.
While one that begins with `long-outage` lasts, the API server is out of reach.
"""

import json
import os
import socket
import sys
import threading
import time
from pathlib import Path


def note(**facts):
    with Path(os.environ["SCRATCH"], "tickets").open("a") as file:
        file.write(json.dumps(facts | {"pid": os.getpid(), "worker": os.getppid()}) + "\n")


def say(channel, kind, **facts):
    channel.sendall(json.dumps({"type": kind, **facts}).encode() + b"\n")


def run(channel, launch_id):
    if is_outage := launch_id.startswith("long-outage"):
        say(channel, "Reach", fault="refused")
    while launch_id.startswith("long") and not Path(os.environ["SCRATCH"], launch_id).exists():
        time.sleep(0.01)
    if is_outage:
        say(channel, "Reach", fault=None)
    say(channel, "Released", launch_id=launch_id)


def serve(channel):
    say(channel, "Reach", fault=None)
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
