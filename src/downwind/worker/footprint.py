"""What a load depended on, and whether any of it has changed since."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from downwind.sdk.stamps import Stamp, Use, stamp


class Read(Struct, frozen=True, array_like=True):
    path: str
    use: Use
    stamp: Stamp


class Answer(Struct, frozen=True):
    ask: bytes
    digest: int
    """Not the value, which may be a secret."""


@lru_cache(maxsize=8192)
def _shared(read: Read) -> Read:
    return read


class Footprint(Struct, frozen=True):
    """All that was seen while a DAG file executed."""

    reads: tuple[Read, ...] = ()
    libraries: tuple[str, ...] = ()
    """The installed modules that may be imported ahead of it, in order."""
    impurity: str | None = None
    """Why two executions might differ. A plain load has none."""
    is_volatile: bool = False
    """It depends on something that cannot be watched, such as the clock or the network."""
    reached: tuple[str, int] | None = None
    """The user's file and line that first reached the network or a database."""
    answers: frozenset[Answer] = frozenset()
    """Filled in by the supervisor, through which they passed."""

    def compacted(self) -> Footprint:
        """Shares its reads with other footprints, as hundreds of files may read the same hundreds of modules."""
        return replace(self, reads=tuple(map(_shared, self.reads)))

    def vouches(self) -> bool:
        """A load that was plain is plain again while all that it read is the same, so it need not be observed.

        What it will be answered cannot be known beforehand.
        """
        return bool(self.reads) and not (self.impurity or self.answers or self.changes())

    def changes(self, look: Callable[[str, Use], Stamp] = stamp) -> set[Use]:
        return {read.use for read in self.reads if look(read.path, read.use) != read.stamp}
