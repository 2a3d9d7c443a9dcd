"""Tasks that make many checks of one table."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from downwind.operators.sql.query import BaseSQLOperator

if TYPE_CHECKING:
    from downwind.sdk.context import Context

_MEASURES = {
    "null_check": "SUM(CASE WHEN {0} IS NULL THEN 1 ELSE 0 END)",
    "distinct_check": "COUNT(DISTINCT({0}))",
    "unique_check": "COUNT({0}) - COUNT(DISTINCT({0}))",
    "min": "MIN({0})",
    "max": "MAX({0})",
}
_LOWER = {"greater_than": operator.gt, "geq_to": operator.ge}
_UPPER = {"less_than": operator.lt, "leq_to": operator.le}


class _TableChecks(BaseSQLOperator):
    """One query, with a column for each check, so that all of them see the same rows."""

    template_fields: Sequence[str] = ("table", "partition_clause", "sql", *BaseSQLOperator.template_fields)

    def __init__(
        self,
        *,
        table: str,
        measures: Sequence[tuple[str, Mapping[str, Any]]],
        partition_clause: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not measures:
            raise ValueError(f"Task {self.task_id!r} has no checks. Give it at least one.")
        if ";" in (partition_clause or ""):
            raise ValueError("Invalid partition_clause: semicolons (;) not allowed.")
        self.table = table
        self.partition_clause = partition_clause
        columns = (f"({self._select(*measure)}) AS check_{number}" for number, measure in enumerate(measures))
        self.sql = f"SELECT {', '.join(columns)}"

    def _select(self, expression: str, check: Mapping[str, Any]) -> str:
        clauses = [f"({clause})" for clause in (self.partition_clause, check.get("partition_clause")) if clause]
        return f"SELECT {expression} FROM {self.table}" + (f" WHERE {' AND '.join(clauses)}" if clauses else "")

    def _conclude(self, failures: Sequence[str]) -> None:
        if failures:
            self._raise_exception(f"The following tests of {self.table} have failed: {'; '.join(failures)}")
        self.log.info("All tests have passed")


class SQLColumnCheckOperator(_TableChecks):
    """Checks measures of columns against bounds, as in `{"price": {"min": {"geq_to": 0}}}`."""

    def __init__(
        self, *, column_mapping: dict[str, dict[str, dict[str, Any]]], accept_none: bool = True, **kwargs: Any
    ) -> None:
        self._checks = [(column, *check) for column, checks in column_mapping.items() for check in checks.items()]
        for check in self._checks:
            _validate(*check)
        super().__init__(measures=[(_MEASURES[name].format(on), bounds) for on, name, bounds in self._checks], **kwargs)
        self.column_mapping = column_mapping
        self.accept_none = accept_none

    def execute(self, context: Context) -> None:
        failures = []
        for (column, name, bounds), value in zip(self._checks, self._first_row(self.sql), strict=True):
            if not _within(0 if value is None and self.accept_none else value, bounds):
                failures.append(f"{name} of {column} is {value}, and should be {bounds}")
        self._conclude(failures)


class SQLTableCheckOperator(_TableChecks):
    """Checks conditions on every row or on aggregates, as in `{"not_empty": {"check_statement": "COUNT(*) > 0"}}`."""

    def __init__(self, *, checks: dict[str, dict[str, Any]], accept_none: bool = False, **kwargs: Any) -> None:
        tests = [(f"CASE WHEN {each['check_statement']} THEN 1 ELSE 0 END AS held", each) for each in checks.values()]
        super().__init__(measures=tests, **kwargs)
        self.checks = checks
        self.accept_none = accept_none

    def _select(self, expression: str, check: Mapping[str, Any]) -> str:
        return f"SELECT MIN(held) FROM ({super()._select(expression, check)}) AS tested"

    def execute(self, context: Context) -> None:
        results = zip(self.checks, self._first_row(self.sql), strict=True)
        failed = [(name, held) for name, held in results if not held and not (held is None and self.accept_none)]
        self._conclude([f"{name} {'found no rows' if held is None else 'does not hold'}" for name, held in failed])


def _validate(column: str, name: str, bounds: Mapping[str, Any]) -> None:
    if name not in _MEASURES:
        raise ValueError(f"Invalid column check {name!r} on {column}. Use one of {', '.join(_MEASURES)}.")
    lower, upper = [key for key in _LOWER if key in bounds], [key for key in _UPPER if key in bounds]
    if len(lower) > 1 or len(upper) > 1 or bool(lower or upper) == ("equal_to" in bounds):
        raise ValueError(
            f"The {name} of {column} needs equal_to, or else at most one of {' and '.join(_LOWER)} "
            f"and one of {' and '.join(_UPPER)}."
        )
    if lower and upper:
        low, high = bounds[lower[0]], bounds[upper[0]]
        if not (_LOWER[lower[0]](high, low) and _UPPER[upper[0]](low, high)):
            raise ValueError(f"No value can pass the {name} of {column}: {lower[0]} is {low} and {upper[0]} is {high}.")


def _within(value: Any, bounds: Mapping[str, Any]) -> bool:
    if value is None:
        return False
    if "equal_to" in bounds:
        bounds = {**bounds, "geq_to": bounds["equal_to"], "leq_to": bounds["equal_to"]}
    tolerance = bounds.get("tolerance")
    return all(
        holds(value, bounds[key] + outwards * abs(bounds[key]) * tolerance if tolerance else bounds[key])
        for side, outwards in ((_LOWER, -1), (_UPPER, 1))
        for key, holds in side.items()
        if key in bounds
    )
