"""The scan of a log that is held whole."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from motewatch.detect.copies import without_copies
from motewatch.detect.engine import Engine, State
from motewatch.detect.learning.sample import Sampler
from motewatch.detect.learning.stages import learn
from motewatch.detect.series import Series
from motewatch.detect.settings import Settings
from motewatch.detect.span import ends_of, span_of
from motewatch.incidents.runs import all_silences, silent_runs
from motewatch.numerics.spans import take_spans
from motewatch.progress import Progress, quietly
from motewatch.scanning.job import Job
from motewatch.scanning.outputs import Destination, Outputs
from motewatch.scanning.result import Result
from motewatch.tables.account import Extent, quantities
from motewatch.tables.arrays import repeats_in, to_series
from motewatch.tables.marks import Marks
from motewatch.tables.matching import coordinates
from motewatch.tables.read import noting_strays
from motewatch.tables.readings import Readings


@cache
def warm_up() -> None:
    """Load the largest compiled loops, by learning from one reading."""
    zero = np.zeros(1, np.int64)
    reading = Series(zero.astype(np.int32), zero, np.zeros((1, 1)), zero)
    learn(reading, ["node"], ["channel"], True, Settings())


def scan_in_memory(
    readings: Readings, job: Job, progress: Progress = quietly
) -> tuple[Result, State]:
    """Every verdict, and the state in which the nodes are left."""
    nodes = readings.table["node"].unique().sort().to_list()
    model, positions = job.first_model(readings, nodes), job.positions_for(readings)
    series = to_series(readings.table, model.nodes, model.channels).sorted()
    ends = ends_of(series.time)
    span = span_of(ends, len(series.time))
    if job.model is None:
        progress("Learning", 0.2)
        sample = without_copies(_sample(series, len(nodes), span), len(nodes))
        places = coordinates(positions, nodes)
        model = learn(sample, nodes, model.channels, model.clock, job.settings, places)

    progress("Judging", 0.6)
    engine = Engine(model, job.first_state(model, series.node, series.time), whole=True)
    gaps = silent_runs(model, series, engine.state.latest)
    verdicts = engine.advance(series)
    silences = all_silences(model, gaps, engine.state.latest, span, int(ends[0]))
    source = noting_strays(readings, span != (ends[0], ends[-1]))
    source = replace(source, paths=job.inputs(readings, model))
    return Result(source, model, verdicts, silences, span, positions, job.command), engine.state


def write_from_memory(
    readings: Readings, job: Job, to: Destination, progress: Progress
) -> tuple[Outputs, State]:
    """Scan, and publish the outputs."""
    result, state = scan_in_memory(readings, job, progress)
    if job.state:
        to.spare_earlier(Marks.of(result.verdicts.cells).counts())
    progress("Writing", 0.8)
    paths = result.write(to.folder, to.format or "csv", to.clean)
    flags = dict(result.readings["qc_flag"].value_counts().rows())
    source = replace(result.source, table=readings.table.clear())
    series, model = result.verdicts.series, result.model
    repeats = repeats_in(series, model.channels, quantities(readings), len(model.nodes))
    nodes = int(np.count_nonzero(np.diff(series.starts(len(model.nodes)))))
    span = readings.table.select(start=pl.min("time"), end=pl.max("time")).row(0)
    extent = Extent(readings.table.height, nodes, repeats, *span)
    return Outputs(paths, flags, result.incidents, result.model, source, extent), state


def _sample(series: Series, nodes: int, span: tuple[int, int]) -> Series:
    starts = series.starts(nodes)
    first, last = series.time[[starts[:-1], starts[1:] - 1]].clip(*span)
    sampler = Sampler(np.diff(starts), last - first, series.values.shape[1])
    if sampler.shares.min() >= 1:
        return series
    _, start, end = sampler.spans(series.time, np.arange(nodes), starts[:-1], starts[1:])
    return Series(*take_spans(start, end, *series))
