"""Tasks that fail when the first row of a query is not as expected."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from downwind.operators.sql.query import BaseSQLOperator
from downwind.sdk.exceptions import AirflowFailException

if TYPE_CHECKING:
    from downwind.operators.sql.hook import Parameters
    from downwind.sdk.context import Context


class _Check(BaseSQLOperator):
    template_ext: Sequence[str] = (".hql", ".sql")
    ui_color = "#fff7e6"


class SQLCheckOperator(_Check):
    """Every cell must be true."""

    template_fields: Sequence[str] = ("sql", *BaseSQLOperator.template_fields)

    def __init__(self, *, sql: str, parameters: Parameters = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sql = sql
        self.parameters = parameters

    def execute(self, context: Context) -> None:
        row = self._first_row(self.sql, self.parameters)
        if not all(row):
            self._raise_exception(f"Test failed: not every cell of {row} is true. Query: {self.sql}")


class SQLValueCheckOperator(_Check):
    """Every cell must equal `pass_value`. A number may be off by the share `tolerance`."""

    template_fields: Sequence[str] = ("sql", "pass_value", *BaseSQLOperator.template_fields)

    def __init__(
        self, *, sql: str, pass_value: Any, tolerance: Any = None, parameters: Parameters = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.sql = sql
        self.pass_value = pass_value
        self.tol = None if tolerance is None else float(tolerance)
        self.parameters = parameters

    def execute(self, context: Context) -> None:
        row = self._first_row(self.sql, self.parameters)
        if not all(map(self._passes, row)):
            leeway = f", give or take {self.tol:.1%}" if self.tol else ""
            self._raise_exception(f"Test failed: expected {self.pass_value}{leeway}, got {row}. Query: {self.sql}")

    def _passes(self, cell: Any) -> bool:
        expected, found = _number(str(self.pass_value)), _number(cell)
        if expected is None:
            return str(cell) == str(self.pass_value)
        margin = abs(expected) * (self.tol or 0)
        return found is not None and expected - margin <= found <= expected + margin


class SQLThresholdCheckOperator(_Check):
    """The first cell must lie between two thresholds, each a number or a query of its own."""

    template_fields: Sequence[str] = ("sql", "min_threshold", "max_threshold", *BaseSQLOperator.template_fields)

    def __init__(self, *, sql: str, min_threshold: Any, max_threshold: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sql = sql
        self.min_threshold = min_threshold
        self.max_threshold = max_threshold

    def execute(self, context: Context) -> None:
        result = self._first_row(self.sql)[0]
        low, high = self._threshold(self.min_threshold), self._threshold(self.max_threshold)
        within = None not in (low, result, high) and low <= result <= high
        facts = {"result": result, "min_threshold": low, "max_threshold": high, "within_threshold": within}
        self.push({"task_id": self.task_id, **facts})
        if not within:
            self._raise_exception(f"Test failed: {result} is not within {low} and {high}. Query: {self.sql}")

    def push(self, meta_data: dict[str, Any]) -> None:
        """Subclasses send the outcome somewhere."""
        self.log.info("Threshold check: %s", meta_data)

    def _threshold(self, given: Any) -> Any:
        number = _number(given)
        return self._first_row(given)[0] if number is None else number


class SQLIntervalCheckOperator(_Check):
    """The ratio of each metric on the run's day to that of `days_back` before must stay under its threshold."""

    template_fields: Sequence[str] = ("sql1", "sql2", *BaseSQLOperator.template_fields)
    ratio_formulas: ClassVar[dict[str, Callable[[Any, Any], Any]]] = {
        "max_over_min": lambda now, then: max(now, then) / min(now, then),
        "relative_diff": lambda now, then: abs(now - then) / then,
    }

    def __init__(
        self,
        *,
        table: str,
        metrics_thresholds: dict[str, float],
        date_filter_column: str | None = "ds",
        days_back: int = -7,
        ratio_formula: str = "max_over_min",
        ignore_zero: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if ratio_formula not in self.ratio_formulas:
            raise AirflowFailException(f"ratio_formula is {ratio_formula!r}. Use {' or '.join(self.ratio_formulas)}.")
        self.metrics_thresholds = metrics_thresholds
        self.ratio_formula = ratio_formula
        self.ignore_zero = ignore_zero
        select = f"SELECT {', '.join(metrics_thresholds)} FROM {table} WHERE {date_filter_column}="
        self.sql1 = select + "'{{ ds }}'"
        self.sql2 = select + f"'{{{{ macros.ds_add(ds, {-abs(days_back)}) }}}}'"

    def execute(self, context: Context) -> None:
        rows = zip(self.metrics_thresholds.items(), self._first_row(self.sql1), self._first_row(self.sql2), strict=True)
        failures = [
            f"{metric} went from {then} to {now}, and its threshold is {threshold}"
            for (metric, threshold), now, then in rows
            if not self._steady(now, then, threshold)
        ]
        if failures:
            self._raise_exception(f"The following tests have failed: {'; '.join(failures)}")

    def _steady(self, now: Any, then: Any, threshold: float) -> bool:
        if now is None or then is None:
            return False
        if now == 0 or then == 0:
            return self.ignore_zero
        return bool(self.ratio_formulas[self.ratio_formula](now, then) < threshold)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
