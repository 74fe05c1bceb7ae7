"""The main job: read logs, learn the network, and judge every reading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import msgspec
import polars as pl

from motewatch.carrying import save_state
from motewatch.errors import InputError
from motewatch.in_memory import scan_in_memory, write_from_memory
from motewatch.job import Job, Progress, quietly
from motewatch.network.engine import State
from motewatch.network.model import Model
from motewatch.network.model_file import load_model
from motewatch.network.settings import ChannelFacts, Settings, read_facts
from motewatch.outputs import Destination, Outputs
from motewatch.report.provenance import scan_command
from motewatch.result import Result
from motewatch.tables.formats.logs import Logs
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read, read_if_small, read_positions
from motewatch.tables.readings import Readings


@overload
def scan(source: Any, *, out: str | Path, **options: Any) -> Outputs: ...
@overload
def scan(source: Any, *, out: None = None, **options: Any) -> Result: ...
def scan(
    source: Any,
    *,
    out: str | Path | None = None,
    format: str | None = None,
    clean: bool = False,
    model: Model | str | Path | None = None,
    state: str | Path | None = None,
    positions: Any = None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, ChannelFacts] | None = None,
    client: Any = None,
    progress: Progress = quietly,
    **reading: Any,
) -> Result | Outputs:
    """Judge every reading of some logs.

    Parameters
    ----------
    source
        A path, several paths, a folder, or a Polars or pandas frame.
    out
        A folder to write the outputs to, in bounded memory however large the logs are.
    format, clean
        With `out`: "csv" or "parquet", and whether to write the data with failed values blanked.
    model
        A model, or the path of a `model.mw`, to judge with. Nothing is then learnt.
    state
        With `out`: a file to leave the nodes' last state in, and with `model` to carry on from.
    positions
        A file or frame of node, x and y (or latitude and longitude), to choose neighbours by.
    sensitivity, detector, neighbours
        As in `Settings`. The defaults are 1, "auto" and True, or those of `model`.
    config
        What is known of the channels: the path of a TOML file, or `ChannelFacts` by name.
    client
        With `out`: a Dask `Client`, whose workers then do the scan.
    **reading
        `time`, `node`, `channels` and the other `ReadOptions`, to override what is inferred.

    Returns
    -------
    Result or Outputs
        Every verdict, in memory; or with `out`, what was written.
    """
    if out is None and (format or clean or state or client):
        raise InputError("format, clean, state and client need out, the folder for the outputs")
    asked = {"model": model, "state": state, "positions": positions, "config": config}
    asked |= {"sensitivity": sensitivity, "detector": detector, "neighbours": neighbours}
    asked |= {"format": format, "clean": clean}
    saved = load_model(model) if isinstance(model, str | Path) else model
    job = Job(
        choose_settings(saved, sensitivity, detector, neighbours, config),
        saved,
        None if positions is None else read_positions(positions),
        files=tuple(Path(file) for file in (positions, config) if isinstance(file, str | Path)),
        model_file=Path(model) if isinstance(model, str | Path) else None,
        command=scan_command(source, **asked, **reading),
    )
    options = ReadOptions(**reading)
    progress("Reading", 0.0)
    if out is None:
        return scan_in_memory(read(source, options), job, progress)[0]

    logs, to = Logs(source, options), Destination(Path(out), format, clean)
    if state:
        to.keep_clear_of(Path(state))
        job = job.carrying_on(Path(state))
    outputs, last = _written(logs, options, job, to, client, progress)
    if state:
        save_state(Path(state), outputs.model, last)
    return outputs


def _written(
    logs: Logs, options: ReadOptions, job: Job, to: Destination, client: Any, progress: Progress
) -> tuple[Outputs, State]:
    if client is None and (readings := read_if_small(logs, options)):
        return write_from_memory(readings, job, to, progress)
    from motewatch.cluster import Cluster
    from motewatch.fleet.crew import Threads
    from motewatch.fleet.partitioned import scan_in_parts

    crew = Threads() if client is None else Cluster(client)
    return scan_in_parts(logs, options, job, to, crew, progress)


def choose_settings(
    model: Model | None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, ChannelFacts] | None = None,
) -> Settings:
    """The settings given, over those of the model or the defaults."""
    facts = read_facts(config) if isinstance(config, str | Path) else config and dict(config)
    given: dict[str, Any] = {
        "sensitivity": sensitivity and float(sensitivity),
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
    progress: Progress = quietly,
) -> Result:
    """`scan`, for logs that have been read."""
    return scan_in_memory(readings, Job(settings, model, positions), progress)[0]
