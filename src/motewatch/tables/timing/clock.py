"""What is known of a log's time columns, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """How to get times from a block's cells.

    `kind` is `stamp` (text, in one column or several), `calendar` (a column for each part),
    `typed`, `epoch`, `serial` (spreadsheet days), `daytime` (no date), `elapsed`, `number` or
    `rows` (nothing but the order of rows). `within_day` has the columns that add a time of day
    to a bare date, each with its unit, such as `hour`, `hhmm` or `text`.
    """

    kind: str
    columns: tuple[str, ...] = ()
    meaning: str = ""
    why: str = ""
    order: str = "ymd"
    format: str | None = None
    parts: tuple[str, ...] = ()
    within_day: tuple[tuple[str, str], ...] = ()
    per_second: float = 1
    aware: bool = False  # the cells give their offset from UTC
    zone: str | None = None  # of cells that do not
    decimal: str = "."

    @property
    def numbered(self) -> bool:
        return self.kind in ("number", "rows")

    @property
    def dated(self) -> bool:
        return self.kind in ("stamp", "calendar", "typed", "epoch", "serial")

    @property
    def local(self) -> bool:
        """Whether it gives dates and times in a zone that is not known."""
        return self.dated and not self.aware and self.zone is None

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.columns, *dict(self.within_day)]))
