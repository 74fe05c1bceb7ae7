"""The main job: read logs, learn the network, and judge every reading."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.network.engine import Engine
from motewatch.network.learning import learn
from motewatch.network.model import Model
from motewatch.network.model_file import load_model
from motewatch.network.runs import flagged_runs, silent_runs, still_silent
from motewatch.network.sample import Sampler
from motewatch.network.series import Series
from motewatch.network.settings import ChannelFacts, Settings, read_facts
from motewatch.result import Result
from motewatch.tables.matching import coordinates, matched
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read, read_positions
from motewatch.tables.readings import Readings
from motewatch.tables.verdicts import to_series

Progress = Callable[[str, float], None]  # told what is being done, and the share done before it


def scan(
    source: Any,
    *,
    model: Model | str | Path | None = None,
    positions: Any = None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, ChannelFacts] | None = None,
    progress: Progress = lambda stage, share: None,
    **reading: Any,
) -> Result:
    """Judge every reading of some logs.

    Parameters
    ----------
    source
        A path, several paths, a folder, or a Polars or pandas frame.
    model
        A model, or the path of a `model.mw`, to judge with. Nothing is then learnt.
    positions
        A file or frame of node, x and y (or latitude and longitude), to choose neighbours by.
    sensitivity, detector, neighbours
        As in `Settings`. The defaults are 1, "auto" and True, or those of `model`.
    config
        What is known of the channels: the path of a TOML file, or `ChannelFacts` by name.
    **reading
        `time`, `node`, `channels` and the other `ReadOptions`, to override what is inferred.
    """
    if isinstance(model, str | Path):
        model = load_model(model)
    settings = choose_settings(model, sensitivity, detector, neighbours, config)
    progress("Reading", 0.0)
    places = None if positions is None else read_positions(positions)
    return scan_readings(read(source, ReadOptions(**reading)), settings, model, places, progress)


def choose_settings(
    model: Model | None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, ChannelFacts] | None = None,
) -> Settings:
    """The settings given, over those of the model or the defaults."""
    facts = read_facts(config) if isinstance(config, str | Path) else config and dict(config)
    given = {
        "sensitivity": sensitivity,
        "detector": detector,
        "neighbours": neighbours,
        "facts": facts,
    }
    base = msgspec.structs.asdict(model.settings if model else Settings())
    if model and detector not in (None, model.settings.detector):
        raise InputError(f"the model was learnt with the detector {model.settings.detector!r}")
    return Settings(**base | {name: value for name, value in given.items() if value is not None})


def scan_readings(
    readings: Readings,
    settings: Settings,
    model: Model | None = None,
    positions: pl.DataFrame | None = None,
    progress: Progress = lambda stage, share: None,
) -> Result:
    """`scan`, for logs that have been read."""
    nodes = readings.table["node"].unique().sort().to_list()
    positions = readings.positions if positions is None else positions
    if model is None:
        progress("Learning", 0.2)
        series = to_series(readings.table, nodes, readings.channels).sorted()
        clock = readings.table["time"].dtype == pl.Datetime
        settings.check_facts(readings.channels)
        places = coordinates(positions, nodes)
        model = learn(
            _sample(series, len(nodes)), nodes, readings.channels, clock, settings, places
        )
    else:
        model = matched(model.tuned(settings).including(nodes), readings)
        series = to_series(readings.table, model.nodes, model.channels).sorted()

    progress("Judging", 0.6)
    engine = Engine(model)
    runs = [silent_runs(model, series, engine.state.latest)]
    verdicts = engine.advance(series)
    runs += [
        flagged_runs(model, verdicts),
        still_silent(model, engine.state.latest, series.time.max()),
    ]
    cells = np.empty_like(verdicts.cells)
    cells[verdicts.series.ticket] = verdicts.cells
    return Result(readings, model, cells, pl.concat(runs), positions)


def _sample(series: Series, nodes: int) -> Series:
    starts = series.starts(nodes)
    spans = series.time[starts[1:] - 1] - series.time[starts[:-1]]
    kept = Sampler(np.diff(starts), spans, series.values.shape[1]).keeps(series.node, series.time)
    return series if kept.all() else series.take(np.flatnonzero(kept))
