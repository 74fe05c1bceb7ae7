"""An evaluation, as tables for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.table import Table
from rich.text import Text

from motewatch.evaluation.compare import Evaluation
from motewatch.report.words import count

RATIOS = {
    "precision": "prec.",
    "recall": "recall",
    "f1": "F1",
    "false_alarm_rate": "false\nalarms",
    "g_mean": "g-mean",
    "roc_auc": "ROC\nAUC",
    "average_precision": "avg.\nprec.",
}
TYPES_ACROSS = 5  # what fits in 80 columns


def tables(evaluation: Evaluation) -> Iterator[Table | Text]:
    rows = evaluation.detectors
    yield Text(
        f"Labels: {count(evaluation.faulty, 'faulty reading')} in "
        f"{count(evaluation.incidents, 'incident')}; "
        f"{evaluation.unlabelled:,} unlabelled (not counted)."
    )
    table = _table("Reading by reading", *RATIOS.values())
    for row in rows:
        table.add_row(row.detector, *(_number(getattr(row, name), ".3f") for name in RATIOS))
    yield table

    if evaluation.incidents:
        table = _table("Incidents", "found", f"median delay ({evaluation.delay_unit})")
        for row in rows:
            found = f"{row.incidents_found:,} of {evaluation.incidents:,}"
            table.add_row(row.detector, found, _number(row.delay, ",.10g"))
        yield table

    types = list(rows[0].recall_by_type)
    for first in range(0, len(types) if len(types) > 1 else 0, TYPES_ACROSS):
        shown = types[first : first + TYPES_ACROSS]
        table = _table("Recall by fault type", *shown)
        for row in rows:
            table.add_row(row.detector, *(f"{row.recall_by_type[name]:.3f}" for name in shown))
        yield table


def _table(title: str, *headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=0)
    table.add_column(title, no_wrap=True)
    for header in headers:
        lines = "\n".join(map(_printable, header.split("\n")))
        table.add_column(Text(lines), justify="right", min_width=6, overflow="fold")
    return table


def _number(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
