"""The Variables and Connections that a file read as it loaded.

Given the same answers, a plain load comes out the same. So asking again can stand in for executing the file again.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from downwind.core import wire
from downwind.core.asks import AnyAsk, GetConnection, GetVariable
from downwind.core.messages import Reply
from downwind.worker.footprint import Answer
from downwind.worker.link import Requests


class Transcript:
    """Of one load."""

    def __init__(self) -> None:
        self.answers: set[Answer] = set()
        self.only_reads = True

    def note(self, ask: AnyAsk, reply: Reply) -> None:
        if isinstance(ask, GetVariable | GetConnection):
            self.answers.add(Answer(wire.encode(ask), _digest(reply)))
        else:
            self.only_reads = False


def confirm(answers: frozenset[Answer], link: Requests, launch_id: str | None, then: Callable[[bool], object]) -> None:
    """Ask them all again at once, and tell whether every answer is the same."""
    verdicts = []

    def compare(answer: Answer, reply: Reply) -> None:
        verdicts.append(answer.digest == _digest(reply))
        if len(verdicts) == len(answers):
            then(all(verdicts))

    for answer in answers:
        link.request(wire.decode(answer.ask, AnyAsk), launch_id, partial(compare, answer))
    if not answers:
        then(True)


def _digest(reply: Reply) -> int:
    return hash((bytes(reply.value), reply.refusal))
