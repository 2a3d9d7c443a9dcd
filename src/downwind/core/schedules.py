"""When a DAG's runs are due, and which span of data each covers."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from downwind.core.cron import PRESETS, Cron
from downwind.core.errors import Invalid


class Interval(Struct, frozen=True):
    start: datetime
    end: datetime


class Partition(Struct, frozen=True):
    key: str
    date: datetime | None = None


class Plan(Struct, frozen=True):
    """A run that a schedule calls for. Its logical date is the start of its interval."""

    run_after: datetime
    interval: Interval
    run_id: str | None = None
    """Set by a user's timetable that names its own runs."""
    partition: Partition | None = None
    """With one, the run has no logical date, and the interval only marks how far the schedule has come."""

    @classmethod
    def covering(cls, start: datetime, end: datetime) -> Plan:
        return cls(end, Interval(start, end))


class Bounds(Struct, frozen=True):
    """The logical dates that a DAG allows, and whether missed ones are made up."""

    earliest: datetime | None
    latest: datetime | None
    catchup: bool

    def admit(self, logical_date: datetime) -> bool:
        return self.latest is None or logical_date <= self.latest


class Relative(Struct, frozen=True):
    """A `dateutil.relativedelta`, by its keyword arguments. `weekday` is `[day, n]`."""

    fields: dict[str, Any]


Span = timedelta | Relative


def _delta(span: Span) -> Any:
    if isinstance(span, timedelta):
        return span
    from dateutil.relativedelta import relativedelta, weekday

    day = span.fields.get("weekday")
    arguments: dict[str, Any] = span.fields | {"weekday": day and weekday(*day)}
    return relativedelta(**arguments)


class Every(Struct, frozen=True, tag=True):
    """A fixed step. Unlike a cron expression it has no grid: any moment may begin it."""

    span: Span

    def after(self, moment: datetime) -> datetime:
        later: datetime = moment + _delta(self.span)
        if later <= moment:  # A relativedelta can, from some dates only.
            raise Invalid(f"A schedule must step forward in time, which {_delta(self.span)!r} does not from {moment}.")
        return later

    def before(self, moment: datetime) -> datetime:
        earlier: datetime = moment - _delta(self.span)
        return earlier

    def at_or_after(self, moment: datetime) -> datetime:
        return moment

    at_or_before = at_or_after

    def round_down(self, moment: datetime, anchor: datetime) -> datetime:
        """The last whole step: counted from `anchor` when it spans months, else from the epoch."""
        if isinstance(self.span, Relative) and (self.span.fields.get("months") or self.span.fields.get("years")):
            while (following := self.after(anchor)) <= moment:
                anchor = following
            return anchor
        epoch = datetime.fromtimestamp(0, UTC)
        return moment - (moment - epoch) % (self.after(epoch) - epoch)


def _summarize(rule: Cron | Every) -> str:
    return PRESETS.get(rule.expression, rule.expression) if isinstance(rule, Cron) else str(_delta(rule.span))


class _Schedule(Struct, frozen=True, tag=True):
    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        """The run that follows the one which covered `last`. All moments are in UTC."""
        return None

    def manual_interval(self, moment: datetime) -> Interval:
        return Interval(moment, moment)

    def summary(self) -> str | None:
        return None


class Never(_Schedule, frozen=True):
    pass


class Once(_Schedule, frozen=True):
    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        moment = bounds.earliest or now
        return Plan.covering(moment, moment) if last is None and bounds.admit(moment) else None

    def summary(self) -> str:
        return "@once"


class Continuous(_Schedule, frozen=True):
    """A new run as soon as the last one ends."""

    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        earliest = bounds.earliest or now
        # The first run may cover no time at all, and the second still needs a logical date of its own.
        start = max(last.end, last.start + timedelta(microseconds=1)) if last else earliest
        end = max(start, earliest, now)
        return Plan.covering(start, end) if bounds.admit(end) else None

    def summary(self) -> str:
        return "@continuous"


class Ticks(_Schedule, frozen=True):
    """A run at each tick, for that moment. Airflow 3's meaning of a cron or `timedelta` schedule."""

    rule: Cron | Every
    looks_back: Span = timedelta()
    run_immediately: bool | timedelta = False

    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        if last is None:
            ticks = [self.rule.at_or_after(bounds.earliest) if bounds.earliest else self._first_tick(now)]
        else:
            ticks = [self.rule.after(last.end)]
        if not bounds.catchup:
            ticks.append(self.rule.at_or_before(now))
            if bounds.earliest:
                ticks.append(self.rule.at_or_after(bounds.earliest))
        tick = max(ticks)
        return Plan(tick, self.manual_interval(tick)) if bounds.admit(tick) else None

    def _first_tick(self, now: datetime) -> datetime:
        """With no start date, the tick just missed still runs if it is recent enough."""
        missed, coming = self.rule.at_or_before(now), self.rule.at_or_after(now)
        if self.run_immediately is True:
            return missed
        recent = self.run_immediately
        if recent is False:
            recent = max((coming - missed) / 10, timedelta(minutes=5))
        return missed if now - missed <= recent else coming

    def manual_interval(self, moment: datetime) -> Interval:
        return Interval(moment - _delta(self.looks_back), moment)

    def summary(self) -> str:
        return _summarize(self.rule)


class Intervals(_Schedule, frozen=True):
    """A run at each tick, for the span since the tick before. Airflow 2's meaning."""

    rule: Cron | Every

    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        starts = [self.rule.at_or_after(bounds.earliest)] if bounds.earliest else []
        if not bounds.catchup:
            starts.append(self.rule.before(self._last_tick(now, bounds.earliest or now)))
        if last:
            starts.append(self.rule.at_or_before(last.end))
        if not starts:
            return None
        start = max(starts)
        while last and start <= last.start:  # After an edit to the schedule.
            start = self.rule.after(start)
        return Plan.covering(start, self.rule.after(start)) if bounds.admit(start) else None

    def _last_tick(self, now: datetime, anchor: datetime) -> datetime:
        return self.rule.at_or_before(now) if isinstance(self.rule, Cron) else self.rule.round_down(now, anchor)

    def manual_interval(self, moment: datetime) -> Interval:
        end = self.rule.at_or_before(moment)
        return Interval(self.rule.before(end), end)

    def summary(self) -> str:
        return _summarize(self.rule)


class SeveralTicks(_Schedule, frozen=True):
    parts: tuple[Ticks, ...]

    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        plans = [plan for part in self.parts if (plan := part.next(last, bounds, now))]
        plans.sort(key=lambda plan: plan.interval.start)
        missed = [] if bounds.catchup else [plan for plan in plans if plan.interval.start <= now]
        return missed[-1] if missed else next(iter(plans), None)

    def manual_interval(self, moment: datetime) -> Interval:
        return self.parts[0].manual_interval(moment)

    def summary(self) -> str:
        return ", ".join(part.summary() for part in self.parts)


class Dates(_Schedule, frozen=True):
    """A run at each of some sorted moments."""

    dates: tuple[datetime, ...]
    snap_manual_runs: bool = False
    description: str | None = None

    def next(self, last: Interval | None, bounds: Bounds, now: datetime) -> Plan | None:
        for date in self.dates:
            too_early = (bounds.earliest and date < bounds.earliest) or (not bounds.catchup and date < now)
            if not too_early and (last is None or date > last.end):
                return Plan.covering(date, date) if bounds.admit(date) else None
        return None

    def manual_interval(self, moment: datetime) -> Interval:
        if self.snap_manual_runs and self.dates:
            moment = max((date for date in self.dates if date <= moment), default=self.dates[0])
        return Interval(moment, moment)

    def summary(self) -> str:
        return self.description or f"{len(self.dates)} events"


class Custom(_Schedule, frozen=True):
    """A user's own timetable. That is user code, so a worker is asked for its plans."""

    name: str
    description: str = ""
    fingerprint: str = ""
    """Changes with the timetable's arguments, so that an edit discards plans made before it."""

    def summary(self) -> str:
        return self.name


Schedule = Never | Once | Continuous | Ticks | Intervals | SeveralTicks | Dates | Custom
