"""How well flags and scores match labels. Every reading counts once: nothing is point-adjusted."""

from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl


class Counts(NamedTuple):
    """The confusion matrix. A ratio is None where it would divide by zero."""

    hits: int
    false_alarms: int
    misses: int
    passes: int

    @classmethod
    def of(cls, faulty: np.ndarray, flagged: np.ndarray) -> "Counts":
        cells = (faulty & flagged, ~faulty & flagged, faulty & ~flagged, ~faulty & ~flagged)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def precision(self) -> float | None:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float | None:
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses)

    @property
    def false_alarm_rate(self) -> float | None:
        return _ratio(self.false_alarms, self.false_alarms + self.passes)

    @property
    def g_mean(self) -> float | None:
        if self.recall is None or self.false_alarm_rate is None:
            return None
        return (self.recall * (1 - self.false_alarm_rate)) ** 0.5


class Curve(NamedTuple):
    """What flagging from each distinct score upwards would give, highest score first."""

    recall: np.ndarray
    precision: np.ndarray
    false_alarm_rate: np.ndarray

    @classmethod
    def of(cls, faulty: np.ndarray, scores: np.ndarray) -> "Curve | None":
        """A score of NaN ranks lowest. There is no curve unless both classes occur."""
        if faulty.all() or not faulty.any():
            return None
        _, level = np.unique(-scores, return_inverse=True)  # NaNs tie, and come last
        flagged = np.bincount(level).cumsum()
        hits = np.bincount(level, faulty).cumsum()
        alarms = flagged - hits
        return cls(hits / hits[-1], hits / flagged, alarms / alarms[-1])

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.false_alarm_rate]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def thinned(self, cells: int = 1000) -> "Curve":
        """The points at which the curves enter a new cell of a grid: enough to draw them."""
        grid = np.floor(np.array(self) * cells)
        moved = np.diff(grid, prepend=-1).any(axis=0)
        return Curve(*(axis[moved] for axis in self))


class Metrics(msgspec.Struct, frozen=True):
    """One detector's row of the table. None stands where the labels leave a figure undefined."""

    detector: str
    precision: float | None
    recall: float | None
    f1: float | None
    false_alarm_rate: float | None
    g_mean: float | None
    roc_auc: float | None
    average_precision: float | None
    incidents_found: int
    delay: float | None
    recall_by_type: dict[str, float]


def faulty_runs(table: pl.DataFrame) -> pl.DataFrame:
    """The faulty readings of a table of `time`, `node` and `fault`.

    Each has its `row`, its `fault`, its `incident` (a run of one type on one node), and its `age`
    in that incident: in seconds, or in reading numbers where the log has no clock.
    """
    age = pl.col("time") - pl.col("time").first().over("incident")
    return (
        table.with_row_index("row")
        .sort("node", "time", maintain_order=True)
        .with_columns(incident=pl.struct("node", "fault").rle_id())
        .drop_nulls("fault")
        .select(
            "row",
            "fault",
            "incident",
            age=age.dt.total_microseconds() / 1e6 if table["time"].dtype.is_temporal() else age,
        )
    )


def measure(
    detector: str, runs: pl.DataFrame, flagged: np.ndarray, scores: np.ndarray
) -> tuple[Metrics, Curve | None]:
    """Score one detector's flags and scores against `faulty_runs`."""
    rows = runs["row"].to_numpy()
    faulty = np.zeros(len(flagged), bool)
    faulty[rows] = True
    counts, curve = Counts.of(faulty, flagged), Curve.of(faulty, scores)
    runs = runs.with_columns(found=flagged[rows])
    delays = runs.filter("found").group_by("incident").agg(pl.min("age"))
    by_type = runs.group_by("fault").agg(pl.mean("found")).sort("fault")
    metrics = Metrics(
        detector=detector,
        precision=counts.precision,
        recall=counts.recall,
        f1=counts.f1,
        false_alarm_rate=counts.false_alarm_rate,
        g_mean=counts.g_mean,
        roc_auc=curve.roc_auc if curve else None,
        average_precision=curve.average_precision if curve else None,
        incidents_found=delays.height,
        delay=delays.select(pl.median("age")).item(),
        recall_by_type=dict(by_type.iter_rows()),
    )
    return metrics, curve.thinned() if curve else None


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
