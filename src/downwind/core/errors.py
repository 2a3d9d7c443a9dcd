"""The ways in which a request is refused. Each message names the cause and, where there is one, the remedy."""

from __future__ import annotations


class Refused(Exception):
    """What was asked cannot be done, and nothing was changed."""


class Unusable(Refused):
    """A setting or the database is in no state to be used."""


class NotFound(Refused):
    pass


class Conflict(Refused):
    pass


class Invalid(Refused):
    pass
